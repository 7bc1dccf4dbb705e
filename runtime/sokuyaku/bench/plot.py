"""Latency against quality, a point for each setting."""

from pathlib import Path

import matplotlib
import matplotlib_fontja  # noqa: F401  (a font for Japanese model names)
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from sokuyaku.atomic import staged
from sokuyaku.bench.figures import Budget, latencies, percentile
from sokuyaku.bench.records import Report
from sokuyaku.errors import OptionError

_MARKERS = "osD^vP*X"


def plot_format(path: Path) -> str:
    if (kind := path.suffix.lower().removeprefix(".")) not in FigureCanvasBase.get_supported_filetypes():
        raise OptionError(f"A plot cannot be saved as {path.name}; end the name in .png, .svg or .pdf.")
    return kind


def save_plot(report: Report, budget: Budget | None, path: Path) -> None:
    rank = budget.rank if budget else 95
    # A dollar sign in a model's name is not mathematics.
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(9, 4.5), layout="constrained")
        axes = figure.subplots()
        for index, measurement in enumerate(report.measurements):
            assert measurement.chrf is not None
            point = percentile(latencies(measurement), rank), measurement.chrf
            axes.scatter(*point, marker=_MARKERS[index % len(_MARKERS)], label=f"{index + 1}: {measurement.setting}")
            axes.annotate(str(index + 1), point, xytext=(5, 5), textcoords="offset points")
        if budget:
            axes.axvline(budget.milliseconds, color="grey", linestyle="--", label="budget")
        axes.margins(0.1, 0.15)
        axes.set_xlim(left=0)
        axes.set(xlabel=f"p{rank:g} latency (ms)", ylabel="chrF", title=f"{report.source}-{report.target}")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper", fontsize="small")
        with staged(path) as temporary:
            figure.savefig(temporary, format=plot_format(path), dpi=130)
