"""Skip-gram: each word predicts each of its neighbours."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sokuyaku.vectors.folder import Matrix
from sokuyaku_train.devices import fastest_dtype
from sokuyaku_train.word2vec.corpus import Ids
from sokuyaku_train.word2vec.model import Model
from sokuyaku_train.word2vec.settings import Settings


class SkipGram(Model):
    """One matrix product scores a chunk against itself and its negative samples. A band stands for the window."""

    rare_allowance = 1.5  # 3 diverges with wide windows

    def __init__(self, counts: Ids, settings: Settings, device: torch.device) -> None:
        self.dtype = fastest_dtype(device)  # of the matrix products; the tables and their sums stay float32
        # Larger products learn more from each word, but only in bfloat16 do they cost next to nothing.
        reach, samples = (10, 32) if self.dtype == torch.bfloat16 else (3, 16)
        chunk = 8 * -(-(settings.window + reach) // 4)
        super().__init__(counts, settings, device, chunk, step=1024, samples=max(samples, settings.negative))
        # word2vec draws each window's width at random. These are the weights that it gives on average.
        gaps = (torch.arange(self.chunk)[:, None] - torch.arange(self.chunk)).abs().to(device)
        self._band = ((settings.window + 1 - gaps) / settings.window).clamp(min=0) * (gaps > 0)

    def columns(self, ids: Ids, lines: Ids, rates: Matrix, random: np.random.Generator) -> Sequence[Tensor]:
        targets, neighbours = self.with_noise(ids, random), self.settings.window + 1
        both_rates = self.calmed(rates, ids, neighbours)[:, :, None], self.calmed(rates, targets, neighbours)[:, None]
        lines = lines.astype(np.float32)
        return self.tensors(ids.ravel(), targets.ravel(), lines[:, :, None], lines[:, None], *both_rates)

    def step(self, *columns: Tensor) -> None:
        ids, targets, row_lines, column_lines, input_rates, output_rates = columns
        dim, dtype = self.inputs.shape[1], self.dtype
        x = self.rows(self.inputs, ids).view(-1, self.chunk, dim).to(dtype)
        y = self.rows(self.outputs, targets).view(len(x), -1, dim).to(dtype)
        # [chunks, chunk, chunk], and zero between two lines.
        window = torch.sub(self._band, (row_lines - column_lines).abs_()).relu_()
        errors = torch.bmm(x, y.mT).float().sigmoid_()
        real, noise = errors.split_with_sizes([self.chunk, self.samples], 2)
        torch.addcmul(window, window, real, value=-1, out=real)
        noise.mul_(window.sum(2, keepdim=True).mul_(-self.settings.negative / self.samples))
        self.inputs.index_add_(0, ids, torch.bmm((errors * input_rates).to(dtype), y).float().view(-1, dim))
        self.outputs.index_add_(0, targets, torch.bmm(errors.mul_(output_rates).to(dtype).mT, x).float().view(-1, dim))
