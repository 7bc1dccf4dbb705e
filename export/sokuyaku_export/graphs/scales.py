"""The int8 scales that calibration has fixed. Without them, a graph assumes nothing of its activations."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scales:
    # The greatest magnitude in each channel of each layer's keys and values, which are then kept in int8.
    state_peaks: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    # The range of a product's input, which then need not be scanned on every run.
    input_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
