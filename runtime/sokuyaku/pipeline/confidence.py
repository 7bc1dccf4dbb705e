"""Tells, from a model's own evidence, when it is probably writing fluent nonsense."""

import math
from collections.abc import Sequence
from operator import mul

from sokuyaku.bundle import Confidence
from sokuyaku.checks.faults import Fault
from sokuyaku.pipeline.values import Translated
from sokuyaku.protect.stand_ins import STAND_IN
from sokuyaku.tokenizer import Tokenizer

_UNSURE = Fault("unsure", "The model is out of its depth, so this is probably wrong")


def _evidence(rarities: bytes, source: Sequence[int], log_probability: float, length: int) -> list[float]:
    """A constant; how unlikely the translation is; how rare the source's tokens are; how much of it is covered.

    Bundles store a weight for each, so a new one goes at the end.
    """
    rare = [rarities[token] for token in source]
    coverage = math.log(length / (len(source) + 1))
    surprise = math.sqrt(max(0.0, -log_probability))
    known = [1.0, surprise, surprise / math.sqrt(length), sum(rare) / len(rare), max(rare), coverage, abs(coverage)]
    return [*known, math.log(length), 1 / length]


def evidence_of(result: Translated, rarities: bytes, tokenizer: Tokenizer) -> list[float]:
    best, source, ids = result.choices[0], result.part.source, result.part.ids
    length = best.length
    if source.kept:  # a stand-in is common and easy to copy, which would make the rest look surer than it is
        own = tokenizer.encode(STAND_IN.sub("", source.text)) or ids
        ids, length = own, max(2, length - (len(ids) - len(own)))
    return _evidence(rarities, ids, best.log_probability, length)


def with_doubt(result: Translated, confidence: Confidence, language: str, tokenizer: Tokenizer) -> Translated:
    if not result.choices:
        return result
    found = evidence_of(result, confidence.rarities, tokenizer)
    is_unsure = sum(map(mul, confidence.weights.get(language, ()), found)) > 0
    return result._replace(warnings=[*result.warnings, _UNSURE]) if is_unsure else result
