"""Chooses fixed int8 scales from what was observed."""

import numpy as np

from sokuyaku.engine.session import Array
from sokuyaku_export.graphs.candidates import DECODED
from sokuyaku_export.quantization.calibration import Observations

_HEADROOM = 1.2  # real text reaches a little further than the sample did
# An input keeps a scale for each row if a fixed one would be this many times coarser for a typical row.
_MOST_COARSENING = 13


def state_peaks(seen: Observations) -> dict[str, Array]:
    peaks = {}
    for name, activation in seen.activations.items():
        attention, _, kind = name.rpartition(".")
        if kind == "joined":
            _, peaks[f"{attention}.keys"], peaks[f"{attention}.values"] = np.split(activation.peaks * _HEADROOM, 3)
        elif kind in ("keys", "values"):
            peaks[name] = activation.peaks * _HEADROOM
    return peaks


def input_ranges(seen: Observations) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name, activation in seen.activations.items():
        lowest = min(0.0, float(activation.lowest.min())) * _HEADROOM
        highest = max(1e-6, float(activation.highest.max())) * _HEADROOM
        own = (2 if lowest else 1) * np.median(np.concatenate(activation.row_peaks))
        # Rounding in the output layer's input goes straight into the choice of token.
        if name != DECODED and highest - lowest <= _MOST_COARSENING * own:
            ranges[name] = lowest, highest
    return ranges
