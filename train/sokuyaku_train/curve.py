"""Draws a run's learning curve."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from sokuyaku.atomic import staged


def save_curve(history: Sequence[Mapping[str, float]], destination: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    minutes = [entry["minutes"] for entry in history]
    for axes, (key, label) in zip(figure.subplots(1, 2), {"loss": "Dev loss", "bleu": "Dev BLEU"}.items(), strict=True):
        axes.plot(minutes, [entry[key] for entry in history], marker="o")
        axes.set(xlabel="Minutes of training", ylabel=label)
        axes.grid(alpha=0.3)
    with staged(destination) as path:
        figure.savefig(path, format="png", dpi=120)
