"""Latency against quality, a point for each setting."""

from pathlib import Path

from sokuyaku.bench.figures import Budget, latencies, percentile
from sokuyaku.bench.records import Report
from sokuyaku.plotting import drawing

_MARKERS = "osD^vP*X"


def save_plot(report: Report, budget: Budget | None, path: Path) -> None:
    rank = budget.rank if budget else 95
    with drawing(path, (9, 4.5)) as figure:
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
