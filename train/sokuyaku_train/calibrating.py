"""Fits the `unsure` warning: a logistic regression that tells a model's bad translations from its good ones."""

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
_LEAST_EXAMPLES = 10


def calibrate(
    checkpoint: Checkpoint, corpora: Sequence[Sequence[Pair]], directions: Sequence[Languages], sightings: Counter[int]
) -> Doubting:
    """`sightings` counts the source tokens that the model was trained on.

    Good translations come from the first corpus, and bad ones from the others, if there are any. On easy text, a low
    score more often means another wording than a model that is lost.
    """
    counts = np.array([sightings[token] for token in range(len(checkpoint.weights["embedding.weight"]))])
    rarities = np.rint(8 * np.log((counts.max() + 1) / (counts + 1))).astype(np.uint8).tobytes()
    weights = {}
    with TemporaryDirectory() as folder:
        export_bundle(checkpoint, Path(folder, "bundle"))
        for side, (source, target) in enumerate(directions):
            with Translator(Path(folder, "bundle"), source=source, target=target) as translator:
                easy, *hard = (_judged(translator, pairs, side, rarities) for pairs in corpora)
            good = [row for chrf, row in easy if chrf > GOOD_CHRF]
            bad = [row for chrf, row in chain(*hard or [easy]) if chrf < BAD_CHRF]
            if min(len(good), len(bad)) < _LEAST_EXAMPLES:
                raise TrainingError(
                    f"`calibrate` needs {_LEAST_EXAMPLES} good and {_LEAST_EXAMPLES} bad {source}-{target} "
                    f"translations, but got {len(good)} and {len(bad)}. The run is saved without it."
                )
            weights[source] = _fit(np.array(good + bad), np.arange(len(good) + len(bad)) >= len(good))
    return Doubting(rarities=rarities, weights=weights)


def _judged(
    translator: Translator, pairs: Sequence[Pair], side: int, rarities: bytes
) -> list[tuple[float, list[float]]]:
    """Each translation's chrF, and its evidence."""
    encode, profile, metric = translator.pipeline.tokenizer.encode, translator.manifest.profile, CHRF()
    fitting = [pair for pair in pairs if 0 < len(encode(pair[side])) <= profile.max_source_tokens]
    judged = []
    for pair, result in zip(
        fitting, translator.translate_batch([pair[side] for pair in fitting], raw=True), strict=True
    ):
        length = result.segments[0].tokens
        row = evidence(rarities, encode(pair[side]), result.score * length**profile.length_penalty, length)
        judged.append((metric.sentence_score(result.text, [pair[1 - side]]).score, row))
    return judged


def _fit(rows: NDArray[np.float64], bad: NDArray[np.bool]) -> tuple[float, ...]:
    weights = np.zeros(rows.shape[1])
    for _ in range(25):  # Newton's method, with a penalty that keeps the weights finite
        chances = (1 + np.tanh(rows @ weights / 2)) / 2
        curvature = rows.T * (chances * (1 - chances)) @ rows + 0.1 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (chances - bad) + 0.1 * weights)
    weights[0] -= np.quantile(rows[~bad] @ weights, 1 - _FALSE_ALARMS)
    return tuple(weights.round(5).tolist())
