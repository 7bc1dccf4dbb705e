"""Makes a model's int8 graphs faster, from what it does with some sentences. It needs no corpus, but gains from one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sokuyaku.bundle import Bundle
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint, LazyWeights, Tensor
from sokuyaku_export.graphs.candidates import PREVIEWED, ban
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.quantization.calibration import observe
from sokuyaku_export.quantization.equalising import equalise
from sokuyaku_export.quantization.ranges import input_ranges, state_peaks
from sokuyaku_export.quantization.screening import fit_screen
from sokuyaku_export.weights_file import output_table


@dataclass(frozen=True)
class Tuned:
    checkpoint: Checkpoint  # with the further weights that calibration derives
    scales: Scales
    scores: dict[str, float]
    given_up: tuple[str, ...] = ()


def tune(
    checkpoint: Checkpoint, write_for_watching: Callable[[Checkpoint], Bundle], sample: Sequence[str] = ()
) -> list[Tuned]:
    """Ways to run the model in int8, from the fastest to the one that assumes least."""
    size = len(checkpoint.weights["embedding.weight"])
    if isinstance(checkpoint.architecture, Architecture) and not checkpoint.architecture.equalised:
        checkpoint = equalise(checkpoint, observe(write_for_watching(checkpoint), size, 4, sample))
    seen, weights = observe(write_for_watching(checkpoint), size, 12, sample), checkpoint.weights
    peaks, ranges = state_peaks(seen), input_ranges(seen)
    # The output layer's input lies far from zero in a few channels, which would set the int8 step for all.
    table, decoded = weights[output_table(weights)], np.concatenate(seen.decoded)
    decoded -= (centre := decoded.mean(axis=0))
    bias = weights.get("output.bias", 0) + table @ centre
    centred = _with_weights(checkpoint, {"tuned.centre": centre, "tuned.bias": bias})
    ways, given_up = [], tuple[str, ...]()
    if screen := fit_screen(table, bias + ban(checkpoint.architecture, len(table)), decoded):
        scales = Scales(peaks, ranges | {PREVIEWED: (-screen.peak, screen.peak)})
        ways.append(Tuned(_with_weights(centred, screen.weights), scales, {"screen_miss_rate": screen.miss_rate}))
        given_up = ("screen",)
    return [
        *ways,
        Tuned(centred, Scales(peaks, ranges), {}, given_up),
        Tuned(centred, Scales(), {}, (*given_up, "fixed scales")),
    ]


def _with_weights(checkpoint: Checkpoint, further: dict[str, Tensor]) -> Checkpoint:
    weights = checkpoint.weights
    both = LazyWeights([*weights, *further], lambda name: (further if name in further else weights)[name])
    return replace(checkpoint, weights=both)
