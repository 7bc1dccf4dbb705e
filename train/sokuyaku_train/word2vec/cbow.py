"""Continuous bag of words: the mean of a word's neighbours predicts it."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sokuyaku.vectors.folder import Matrix
from sokuyaku_train.word2vec.corpus import Ids
from sokuyaku_train.word2vec.model import Model, sums_of
from sokuyaku_train.word2vec.settings import Settings

_GROUP = 64  # words that share negative samples


class Cbow(Model):
    rare_allowance = 2.5

    def __init__(self, counts: Ids, settings: Settings, device: torch.device) -> None:
        window = settings.window
        super().__init__(counts, settings, device, chunk=128 * -(-window // 8), step=2048)
        offsets = torch.cat([torch.arange(-window, 0), torch.arange(1, window + 1)]).to(device)
        reaches = torch.arange(window + 1, device=device)[:, None]
        # A row for each reach to the left and to the right: which neighbours count.
        self._windows = ((offsets >= -reaches[:, None]) & (offsets <= reaches)).flatten(0, 1).float()
        # Each word's neighbours. A chunk's last word has the chunk's first beside it, but does not reach it.
        places = torch.arange(self.chunks_a_step * self.chunk, device=device)[:, None]
        around = places // self.chunk * self.chunk + (places + offsets) % self.chunk
        # Where, among all the words' neighbours, each neighbour has this word.
        mirrored = around * len(offsets) + torch.arange(len(offsets), device=device).flip(0)
        self._layout = around.flatten(), mirrored.flatten(), places.flatten() * len(offsets)

    def columns(self, ids: Ids, lines: Ids, rates: Matrix, random: np.random.Generator) -> Sequence[Tensor]:
        window = self.settings.window
        widths = random.integers(1, window + 1, ids.shape, np.int16)
        left, right = np.minimum(widths, _before(lines)), np.minimum(widths, _before(lines[:, ::-1])[:, ::-1])
        sizes = (left + right).astype(np.float32).reshape(-1, 1)
        has_context, targets = sizes.clip(0, 1), self.with_noise(ids, self.chunk // _GROUP, random)
        output_rates = self.calmed(rates, targets, 1)
        return self.tensors(
            ids.ravel(),
            targets[:, self.chunk :].ravel(),
            (left * (window + 1) + right).astype(np.int32).ravel(),
            1 / sizes.clip(1),
            has_context,
            has_context.reshape(-1, _GROUP, 1) * np.float32(-self.settings.negative / self.shared),
            self.calmed(rates, ids, window + 1).reshape(-1, 1),
            output_rates[:, : self.chunk].reshape(-1, 1),
            output_rates[:, self.chunk :].reshape(-1, 1, self.shared),
        )

    def step(self, *columns: Tensor) -> None:
        ids, noise_ids, reaches, shares, has_context, noise_weights, input_rates, output_rates, noise_rates = columns
        dim, dtype, windows = self.settings.dim, self.dtype, self._windows.index_select(0, reaches)
        around, mirrored, starts = self._layout
        if len(ids) < len(starts):
            around, mirrored, starts = around[: windows.numel()], mirrored[: windows.numel()], starts[: len(ids)]
        means = sums_of(self.inputs, ids.index_select(0, around), starts, (windows * shares).view(-1))
        real = self.rows(self.outputs, ids)
        # [groups, words, dim]
        grouped = means.view(-1, _GROUP, dim).to(dtype)
        noise = self.rows(self.outputs, noise_ids).view(-1, self.shared, dim).to(dtype)
        hits = torch.addcmul(has_context, has_context, (means * real).sum(1, keepdim=True).sigmoid_(), value=-1)
        misses = torch.bmm(grouped, noise.mT).float().sigmoid_().mul_(noise_weights)
        errors = torch.bmm(misses.to(dtype), noise).float().view(-1, dim).addcmul_(real, hits)
        pushes = torch.bmm(misses.mul_(noise_rates).to(dtype).mT, grouped)
        self.outputs.index_add_(0, noise_ids, pushes.float().view(-1, dim))
        self.outputs.index_add_(0, ids, means.mul_(hits.mul_(output_rates)))
        # As in word2vec, each neighbour takes the whole error, not its share.
        weights = windows.view(-1).index_select(0, mirrored).view_as(windows).mul_(input_rates)
        self.inputs.index_add_(0, ids, sums_of(errors, around, starts, weights.view(-1)))


def _before(lines: Ids) -> NDArray[np.int16]:
    """How many words of its line stand before each in its chunk."""
    places = np.arange(lines.shape[1], dtype=np.int16)
    starts = np.zeros(lines.shape, np.int16)
    np.multiply(lines[:, 1:] != lines[:, :-1], places[1:], out=starts[:, 1:])
    return places - np.maximum.accumulate(starts, axis=1)
