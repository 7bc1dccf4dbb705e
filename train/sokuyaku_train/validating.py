"""Scores the weights on the dev set through the real runtime, and remembers the best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from sokuyaku import Translator
from sokuyaku.documents.pairs import Pair
from sokuyaku.scoring import bleu
from sokuyaku_export.checkpoint import Checkpoint, Tensor
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.writing import write_bundle
from sokuyaku_train.recipe import Recipe

_MOST_PAIRS = 1000


class Validator:
    def __init__(self, recipe: Recipe, dev: Sequence[Pair]) -> None:
        self._recipe, self._dev = recipe, dev[:: -(-len(dev) // _MOST_PAIRS) or 1]
        self.history: list[dict[str, float]] = []  # step, minutes, loss, bleu
        self.best: Mapping[str, Tensor] | None = None
        self._recent: list[Mapping[str, Tensor]] = []

    def validate(self, checkpoint: Checkpoint, **figures: float) -> float:
        """Score the mean of the latest weights, as many as the recipe averages."""
        self._recent = [*self._recent, checkpoint.weights][-self._recipe.training.average :]
        mean = {name: np.mean([weights[name] for weights in self._recent], axis=0) for name in checkpoint.weights}
        score = self._score(replace(checkpoint, weights=mean))
        # Of equal scores, as while BLEU is still 0, the later has learnt more.
        if all(score >= entry["bleu"] for entry in self.history):
            self.best = mean
        self.history.append(figures | {"bleu": score})
        return score

    @property
    def has_stalled(self) -> bool:
        patience, scores = self._recipe.training.patience, [entry["bleu"] for entry in self.history]
        return bool(patience and scores) and len(scores) - 1 - scores.index(max(scores)) >= (patience or 0)

    def state(self) -> dict[str, Any]:
        kept = [{name: torch.from_numpy(array) for name, array in weights.items()} for weights in self._held()]
        return {"history": self.history, "weights": kept}

    def restore(self, state: dict[str, Any]) -> None:
        kept = [{name: tensor.numpy() for name, tensor in weights.items()} for weights in state["weights"]]
        self.history, self.best, self._recent = state["history"], kept[0] if kept else None, [*kept[1:]]

    def _held(self) -> list[Mapping[str, Tensor]]:
        # The oldest drops out before the next mean is taken.
        needed = self._recent[max(0, len(self._recent) + 1 - self._recipe.training.average) :]
        return [self.best, *needed] if self.best else []

    def _score(self, checkpoint: Checkpoint) -> float:
        """Greedy BLEU, averaged over the directions. In fp32, which exports at once."""
        scores, threads = [], torch.get_num_threads()
        with TemporaryDirectory() as folder:
            write_bundle(checkpoint, Path(folder), "fp32", Scales())
            for side, (source, target) in enumerate(self._recipe.data.directions):
                with Translator(folder, source=source, target=target, threads=threads) as translator:
                    texts = [pair[side] for pair in self._dev]
                    results = translator.translate_batch(texts, beam=1, split=False, formality="auto")
                scores.append(bleu([r.text for r in results], [pair[1 - side] for pair in self._dev], target).score)
        return fmean(scores)
