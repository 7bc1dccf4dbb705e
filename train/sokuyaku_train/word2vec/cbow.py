"""Continuous bag of words: the mean of a word's neighbours predicts it."""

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

_GROUP = 32  # words that share negative samples


class Cbow(Model):
    def __init__(self, counts: Ids, settings: Settings, device: torch.device) -> None:
        window = settings.window
        super().__init__(counts, settings, device, chunk=128 * -(-window // 8), step=2048)
        offsets = torch.cat([torch.arange(-window, 0), torch.arange(1, window + 1)]).to(device)
        reaches = torch.arange(window + 1, device=device)[:, None]
        # A row for each reach to the left and to the right: which neighbours count.
        self._windows = ((offsets >= -reaches[:, None]) & (offsets <= reaches)).flatten(0, 1).float()
        # [words, neighbours]. A chunk's last word has the next chunk's first beside it, but does not reach it.
        places = torch.arange(self.chunks_a_step * self.chunk, device=device)[:, None]
        self._around = places // self.chunk * self.chunk + (places + offsets) % self.chunk
        # Where, among all the words' neighbours, each neighbour has this word.
        self._mirrored = self._around * len(offsets) + torch.arange(len(offsets), device=device).flip(0)
        self._starts = places.flatten() * len(offsets)

    def columns(self, ids: Ids, lines: Ids, rates: Matrix, random: np.random.Generator) -> Sequence[NDArray[Any]]:
        window = self.settings.window
        widths = random.integers(1, window + 1, ids.shape, np.int16)
        left, right = np.minimum(widths, _before(lines)), np.minimum(widths, _before(lines[:, ::-1])[:, ::-1])
        sizes = (left + right).astype(np.float32)[:, :, None]
        targets = self.with_noise(ids, self.chunk // _GROUP, random)
        output_rates = self.calmed(rates, targets, 1)[:, :, None]
        return (
            ids,
            targets[:, self.chunk :].copy(),
            (left * (window + 1) + right).astype(np.int32),
            1 / sizes.clip(1),
            sizes.clip(0, 1),
            self.calmed(rates, ids, window + 1)[:, :, None],
            output_rates[:, : self.chunk].copy(),
            output_rates[:, self.chunk :].copy(),
        )

    def step(self, *columns: Tensor) -> None:
        ids, noise_ids, reaches, *factors = (column.flatten(0, 1) for column in columns)
        shares, has_context, input_rates, output_rates, noise_rates = factors
        around, windows = self._around[: len(ids)], self._windows.index_select(0, reaches)
        means = self._sums(self.inputs, ids.take(around), windows * shares)
        real, noise = rows_of(self.outputs, ids), rows_of(self.outputs, noise_ids.view(-1, self.shared))
        # [groups, words, dim]
        grouped = means.view(len(noise), _GROUP, -1)
        hits = torch.linalg.vecdot(means, real).neg_().sigmoid_()[:, None].mul_(has_context)
        misses = (grouped @ noise.mT).sigmoid_()
        misses.mul_(has_context.view(-1, _GROUP, 1) * (-self.settings.negative / self.shared))
        errors = real.mul_(hits).view_as(grouped).baddbmm_(misses, noise)
        add_rows(self.outputs, noise_ids, (misses.mT @ grouped).flatten(0, 1).mul_(noise_rates))
        add_rows(self.outputs, ids, means.mul_(hits.mul_(output_rates)))
        # As in word2vec, each neighbour takes the whole error, not its share.
        weights = windows.take(self._mirrored[: len(ids)]).mul_(input_rates)
        add_rows(self.inputs, ids, self._sums(errors.flatten(0, 1), around, weights))

    def _sums(self, table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        starts = self._starts[: len(rows)]
        return torch.nn.functional.embedding_bag(
            rows.flatten(), table, starts, mode="sum", per_sample_weights=weights.flatten()
        )


def _before(lines: Ids) -> NDArray[np.int16]:
    """How many words of its line stand before each in its chunk."""
    places = np.arange(lines.shape[1], dtype=np.int16)
    starts = np.zeros(lines.shape, np.int16)
    np.multiply(lines[:, 1:] != lines[:, :-1], places[1:], out=starts[:, 1:])
    return places - np.maximum.accumulate(starts, axis=1)
