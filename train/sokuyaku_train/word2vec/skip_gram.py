"""Skip-gram: each word predicts each of its neighbours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sokuyaku.vectors.folder import Matrix
from sokuyaku_train.word2vec.corpus import Ids
from sokuyaku_train.word2vec.model import Model, add_rows, rows_of
from sokuyaku_train.word2vec.settings import Settings


class SkipGram(Model):
    """One matrix product scores a chunk against itself and its negative samples. A band stands for the window."""

    def __init__(self, counts: Ids, settings: Settings, device: torch.device) -> None:
        super().__init__(counts, settings, device, chunk=8 * -(-(settings.window + 10) // 4), step=1024)
        # word2vec draws each window's width at random. These are the weights that it gives on average.
        gaps = (torch.arange(self.chunk)[:, None] - torch.arange(self.chunk)).abs().to(device)
        self._band = ((settings.window + 1 - gaps) / settings.window).clamp(min=0) * (gaps > 0)

    def columns(self, ids: Ids, lines: Ids, rates: Matrix, random: np.random.Generator) -> Sequence[NDArray[Any]]:
        targets, neighbours = self.with_noise(ids, 1, random), self.settings.window + 1
        calmed = (self.calmed(rates, words, neighbours)[:, :, None] for words in (ids, targets))
        return ids, targets, lines.astype(np.float32), *calmed

    def step(self, *columns: Tensor) -> None:
        ids, targets, lines, input_rates, output_rates = columns
        x, y = rows_of(self.inputs, ids), rows_of(self.outputs, targets)
        # [chunks, chunk, chunk], and zero between two lines.
        window = torch.sub(self._band, (lines[:, :, None] - lines[:, None]).abs_()).relu_()
        errors = (x @ y.mT).sigmoid_()
        real, noise = errors.split_with_sizes([self.chunk, self.shared], 2)
        torch.addcmul(window, window, real, value=-1, out=real)
        noise.mul_(window.sum(2, keepdim=True).mul_(-self.settings.negative / self.shared))
        add_rows(self.inputs, ids, (errors @ y).mul_(input_rates))
        add_rows(self.outputs, targets, (errors.mT @ x).mul_(output_rates))
