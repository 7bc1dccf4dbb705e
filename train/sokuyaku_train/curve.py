"""Draws a run's learning curve."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sokuyaku.plotting import drawing

_PANELS = {"loss": "Dev loss", "bleu": "Dev BLEU"}


def save_curve(history: Sequence[Mapping[str, float]], destination: Path) -> None:
    minutes = [entry["minutes"] for entry in history]
    with drawing(destination, (8, 3)) as figure:
        for axes, (key, label) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
            axes.plot(minutes, [entry[key] for entry in history], marker="o")
            axes.set(xlabel="Minutes of training", ylabel=label)
            axes.grid(alpha=0.3)
