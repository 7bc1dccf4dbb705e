"""Fits the `unsure` warning: a logistic regression that tells a model's bad translations from its good ones."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sacrebleu.metrics.chrf import CHRF

from sokuyaku import Translator
from sokuyaku.bundle import Confidence
from sokuyaku.documents.pairs import Languages, Pair
from sokuyaku.languages.formality import formality_of
from sokuyaku.options import Options
from sokuyaku.pipeline.confidence import evidence_of
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import export_bundle

BAD_CHRF, GOOD_CHRF = 25, 60
_FALSE_ALARMS = 0.035  # among each corpus's good translations
_LEAST_EXAMPLES, _MOST_NONSENSE = 10, 200
_FAMILIAR = 48  # the rarity of a token that is four hundred times less common than the commonest


class _Judged(NamedTuple):
    chrf: float
    rows: list[list[float]]  # the evidence of each of its sentences


def calibrate(
    checkpoint: Checkpoint, corpora: Sequence[Sequence[Pair]], directions: Sequence[Languages], sightings: Counter[int]
) -> Confidence:
    """`sightings` counts the source tokens that the model was trained on."""
    counts = np.array([sightings[token] for token in range(len(checkpoint.weights["embedding.weight"]))])
    rarities = np.rint(8 * np.log((counts.max() + 1) / (counts + 1))).astype(np.uint8)
    if earlier := checkpoint.profile.confidence:  # it has not forgotten what it saw before fine-tuning
        known = np.frombuffer(earlier.rarities, np.uint8)
        rarities = np.where(counts, np.minimum(known, rarities), known)
    with TemporaryDirectory() as folder:
        export_bundle(checkpoint, bundle := Path(folder, "bundle"))
        return fit_confidence(bundle, corpora, directions, rarities.tobytes())


def fit_confidence(
    bundle: Path, corpora: Sequence[Sequence[Pair]], directions: Sequence[Languages], rarities: bytes
) -> Confidence:
    """One rule for all the corpora, with a threshold at which few of any one's good translations warn."""
    weights: dict[str, tuple[float, ...]] = {}
    for side, languages in enumerate(directions):
        sides = [[(pair[side], pair[1 - side]) for pair in pairs] for pairs in corpora]
        with _open(bundle, languages) as translator:
            domains = [_judged(translator, pairs, rarities) for pairs in sides]
            good = list(filter(None, map(_good, domains)))
            bad = [one for own in domains for one in own[_LEAST_EXAMPLES:] if one.chrf < BAD_CHRF]
            if len(bad) < _LEAST_EXAMPLES:  # a strong model is given nonsense to be bad at
                bad += _judged(translator, _nonsense(sides[0]), rarities)
        if not good:  # it translated nothing, so it is always to be doubted
            weights[languages[0]] = (1.0,)
            continue
        # A bad text's longest sentence is the likeliest to be what is wrong with it.
        rows = [max(one.rows, key=lambda row: row[1]) for one in chain(*good, bad)]
        fitted = _fit(np.array(rows), np.arange(len(rows)) >= len(rows) - len(bad))
        weights[languages[0]] = _with_threshold(fitted, good)
    return Confidence(rarities=rarities, weights=weights)


def recalibrate(
    bundle: Path, earlier: Confidence | None, learnt: Sequence[Pair], unseen: Sequence[Pair], languages: Languages
) -> Confidence | None:
    """After a little fine-tuning. A few pairs cannot refit the rule, but they show what is no longer rare."""
    if not earlier or languages[0] not in earlier.weights:
        return earlier
    rarities = bytearray(earlier.rarities)
    with _open(bundle, languages) as translator:
        seen = Counter(token for source, _ in learnt for token in translator.pipeline.tokenizer.encode(source))
        for token in (token for token, count in seen.items() if count > 2):
            rarities[token] = min(rarities[token], _FAMILIAR)
        good = _good(_judged(translator, unseen, bytes(rarities)))
    weights = earlier.weights[languages[0]]
    if len(good) >= 1 / _FALSE_ALARMS:  # it may warn less, but not more than it did on other text
        weights = min(weights, _with_threshold(np.array(weights), [good]))
    return Confidence(rarities=bytes(rarities), weights={languages[0]: weights})


def _open(bundle: Path, languages: Languages) -> Translator:
    return Translator(bundle, source=languages[0], target=languages[1], threads=torch.get_num_threads())


def _good(ranked: Sequence[_Judged]) -> list[_Judged]:
    """A weak model has its best taken as good."""
    return [one for rank, one in enumerate(ranked) if one.chrf > GOOD_CHRF or rank < _LEAST_EXAMPLES]


def _nonsense(pairs: Sequence[Pair]) -> list[Pair]:
    """Sources with their characters shuffled, of which any translation is bad."""
    chance = random.Random(0)
    return [("".join(chance.sample(source, len(source))), target) for source, target in pairs[:_MOST_NONSENSE]]


def _judged(translator: Translator, pairs: Sequence[Pair], rarities: bytes) -> list[_Judged]:
    """The best first. Each is translated in its reference's formality, so that a low score means a wrong one."""
    pipeline, metric, judged = translator.pipeline, CHRF(), []
    offered, groups = translator.manifest.profile.targets[translator.target].formalities, defaultdict(list)
    for pair in pairs:
        groups[formality_of(pair[1]) if offered else None].append(pair)
    for formality, own in groups.items():
        results = pipeline.sentences([source for source, _ in own], Options(formality=formality))
        for (_, reference), sentences in zip(own, results, strict=True):
            if translated := [one for one in sentences if one.choices]:
                text = " ".join(one.part.source.restore(one.choices[0].text).text for one in translated)
                rows = [evidence_of(one, rarities, pipeline.tokenizer) for one in translated]
                judged.append(_Judged(metric.sentence_score(text, [reference]).score, rows))
    return sorted(judged, key=lambda one: -one.chrf)


def _fit(rows: NDArray[np.float64], bad: NDArray[np.bool]) -> NDArray[np.float64]:
    weights = np.zeros(rows.shape[1])
    for _ in range(25):  # Newton's method, with a penalty that keeps the weights finite
        chances = (1 + np.tanh(rows @ weights / 2)) / 2
        curvature = rows.T * (chances * (1 - chances)) @ rows + 0.1 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (chances - bad) + 0.1 * weights)
    return weights


def _with_threshold(weights: NDArray[np.float64], good: Sequence[Sequence[_Judged]]) -> tuple[float, ...]:
    doubts = ([(np.array(one.rows)[:, : len(weights)] @ weights).max() for one in own] for own in good)
    threshold = max(np.quantile(own, 1 - _FALSE_ALARMS) for own in doubts)
    return tuple(np.concatenate([weights[:1] - threshold, weights[1:]]).round(5).tolist())
