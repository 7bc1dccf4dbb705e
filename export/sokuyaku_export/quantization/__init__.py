"""Makes a model's int8 graphs faster, from what it does with some sentences. It needs no corpus, but gains from one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sokuyaku.bundle import Bundle
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.graphs.candidates import PREVIEWED, ban
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.quantization.calibration import Observations, observe
from sokuyaku_export.quantization.equalising import equalise
from sokuyaku_export.quantization.ranges import input_ranges, state_peaks
from sokuyaku_export.quantization.screening import fit_screen
from sokuyaku_export.weights_file import output_table


@dataclass(frozen=True)
class Tuned:
    checkpoint: Checkpoint  # with the further weights that calibration derives
    scales: Scales
    scores: dict[str, float]


def tune(
    checkpoint: Checkpoint, write_for_watching: Callable[[Checkpoint], Bundle], sample: Sequence[str] = ()
) -> Tuned:
    def watch(sentences: int) -> Observations:
        return observe(write_for_watching(checkpoint), len(checkpoint.weights["embedding.weight"]), sentences, sample)

    if isinstance(checkpoint.architecture, Architecture) and not checkpoint.architecture.equalised:
        checkpoint = equalise(checkpoint, watch(96))
    seen, weights = watch(384), dict(checkpoint.weights)
    scales = Scales(state_peaks(seen), input_ranges(seen))
    # The output layer's input lies far from zero in a few channels, which would set the int8 step for all.
    table, decoded = weights[output_table(weights)], np.concatenate(seen.decoded)
    weights["tuned.centre"] = centre = decoded.mean(axis=0)
    weights["tuned.bias"] = bias = weights.get("output.bias", 0) + table @ centre
    scores = {}
    if screen := fit_screen(table, bias + ban(checkpoint.architecture, len(table)), decoded - centre):
        weights |= screen.weights
        scales.input_ranges[PREVIEWED] = -screen.peak, screen.peak
        scores["screen_miss_rate"] = screen.miss_rate
    return Tuned(replace(checkpoint, weights=weights), scales, scores)
