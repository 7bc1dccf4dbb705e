"""Fits the `unsure` warning: a logistic regression that tells a model's bad translations from its good ones."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.chrf import CHRF

from sokuyaku import Translator
from sokuyaku.bundle import Doubting
from sokuyaku.errors import TrainingError
from sokuyaku.pipeline.doubting import evidence
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import export_bundle
from sokuyaku_train.corpus_files import Languages, Pair

BAD_CHRF, GOOD_CHRF = 25, 60
_FALSE_ALARMS = 0.04  # among the good translations
_LEAST_EXAMPLES, _MOST_NONSENSE = 10, 200


def calibrate(
    checkpoint: Checkpoint, corpora: Sequence[Sequence[Pair]], directions: Sequence[Languages], sightings: Counter[int]
) -> Doubting:
    """`sightings` counts the source tokens that the model was trained on."""
    counts = np.array([sightings[token] for token in range(len(checkpoint.weights["embedding.weight"]))])
    rarities = np.rint(8 * np.log((counts.max() + 1) / (counts + 1))).astype(np.uint8)
    if earlier := checkpoint.profile.doubting:  # it has not forgotten what it saw before fine-tuning
        known = np.frombuffer(earlier.rarities, np.uint8)
        rarities = np.where(counts, np.minimum(known, rarities), known)
    with TemporaryDirectory() as folder:
        export_bundle(checkpoint, bundle := Path(folder, "bundle"))
        return fit_doubting(bundle, corpora, directions, rarities.tobytes())


def fit_doubting(
    bundle: Path, corpora: Sequence[Sequence[Pair]], directions: Sequence[Languages], rarities: bytes
) -> Doubting:
    """Good translations come from the first corpus, and bad ones from the others, if there are any.

    On easy text, a low score more often means another wording than a model that is lost.
    """
    weights = {}
    for side, (source, target) in enumerate(directions):
        sides = [[(pair[side], pair[1 - side]) for pair in pairs] for pairs in corpora]
        with Translator(bundle, source=source, target=target) as translator:
            easy, *hard = (_judged(translator, pairs, rarities) for pairs in sides)
            # A weak model has its best taken as good, and a strong one is given nonsense to be bad at.
            ranked = sorted(easy, key=lambda judged: -judged[0])
            good = [row for rank, (chrf, row) in enumerate(ranked) if chrf > GOOD_CHRF or rank < _LEAST_EXAMPLES]
            bad = [row for chrf, row in chain(*hard or [ranked[len(good) :]]) if chrf < BAD_CHRF]
            if len(bad) < _LEAST_EXAMPLES:
                bad += [row for _, row in _judged(translator, _nonsense(sides[0]), rarities)]
        if not good:
            raise TrainingError(
                f"No {source} sentence is short enough to calibrate `unsure` on. The run is saved without it."
            )
        weights[source] = _fit(np.array(good + bad), np.arange(len(good) + len(bad)) >= len(good))
    return Doubting(rarities=rarities, weights=weights)


def _nonsense(pairs: Sequence[Pair]) -> list[Pair]:
    """Sources with their characters shuffled, of which any translation is bad."""
    chance = random.Random(0)
    return [("".join(chance.sample(source, len(source))), target) for source, target in pairs[:_MOST_NONSENSE]]


def _judged(translator: Translator, pairs: Sequence[Pair], rarities: bytes) -> list[tuple[float, list[float]]]:
    """Each translation's chrF, and its evidence."""
    encode, profile, metric = translator.pipeline.tokenizer.encode, translator.manifest.profile, CHRF()
    fitting = [pair for pair in pairs if 0 < len(encode(pair[0])) <= profile.max_source_tokens]
    results, judged = translator.translate_batch([source for source, _ in fitting], raw=True), []
    for (source, reference), result in zip(fitting, results, strict=True):
        length = result.segments[0].tokens
        row = evidence(rarities, encode(source), result.score * length**profile.length_penalty, length)
        judged.append((metric.sentence_score(result.text, [reference]).score, row))
    return judged


def _fit(rows: NDArray[np.float64], bad: NDArray[np.bool]) -> tuple[float, ...]:
    weights = np.zeros(rows.shape[1])
    for _ in range(25):  # Newton's method, with a penalty that keeps the weights finite
        chances = (1 + np.tanh(rows @ weights / 2)) / 2
        curvature = rows.T * (chances * (1 - chances)) @ rows + 0.1 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (chances - bad) + 0.1 * weights)
    weights[0] -= np.quantile(rows[~bad] @ weights, 1 - _FALSE_ALARMS)
    return tuple(weights.round(5).tolist())
