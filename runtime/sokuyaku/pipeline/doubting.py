"""Tells, from a model's own evidence, when it is probably writing fluent nonsense."""

import math
from collections.abc import Sequence
from operator import mul

from sokuyaku.bundle import Doubting
from sokuyaku.pipeline.parts import Part


def evidence(rarities: bytes, source: Sequence[int], log_probability: float, length: int) -> list[float]:
    """A constant; how unlikely the translation is; how rare the source's tokens are; how much of it is covered."""
    rare = [rarities[token] for token in source]
    coverage = math.log(length / (len(source) + 1))
    surprise = math.sqrt(max(0.0, -log_probability))
    return [1.0, surprise, surprise / math.sqrt(length), sum(rare) / len(rare), max(rare), coverage, abs(coverage)]


def warn_if_unsure(parts: Sequence[Part], doubting: Doubting, language: str) -> None:
    weights = doubting.weights.get(language, ())
    for part in parts:
        for best in part.choices[:1]:
            if sum(map(mul, weights, evidence(doubting.rarities, part.ids, best.log_probability, best.length))) > 0:
                part.warnings.append(("unsure", "The model is out of its depth, so this is probably wrong"))
