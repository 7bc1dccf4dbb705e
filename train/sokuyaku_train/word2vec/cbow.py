"""Continuous bag of words: the mean of a word's neighbours predicts it."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sokuyaku.vectors.folder import Matrix
from sokuyaku_train.word2vec.corpus import Ids
from sokuyaku_train.word2vec.links import Links
from sokuyaku_train.word2vec.model import Model
from sokuyaku_train.word2vec.settings import Settings

_LONG_VECTOR = 256


class Cbow(Model):
    """Each place in a step has its own width of window and its own places among the negative samples.

    Words land on places at random, so that is as good as word2vec's draw for each word, and is laid out only once.
    """

    rare_allowance = 2.5

    def __init__(self, counts: Ids, settings: Settings, device: torch.device) -> None:
        window, chunk = settings.window, 64 * -(-settings.window // 5)
        # Of a negative sample. Long vectors are dearer to fetch, and stand more noise.
        self._sharers = 16 if settings.dim < _LONG_VECTOR else 32
        samples = chunk // self._sharers * settings.negative
        super().__init__(counts, settings, device, chunk, step=2048, samples=samples)
        random = np.random.default_rng(settings.seed)
        self.widths = random.permutation(np.arange(chunk) * window // chunk + 1).astype(np.int16)
        self._lay_out_windows()
        self._lay_out_targets(random)

    def _lay_out_windows(self) -> None:
        window, places = self.settings.window, np.arange(self.chunk)
        gaps, firsts = abs(places[:, None] - places), np.arange(self.chunks_a_step) * self.chunk
        in_chunk = np.nonzero((gaps > 0) & (gaps <= self.widths[:, None]))
        words, near = (np.add.outer(firsts, ends).ravel() for ends in in_chunk)
        self._neighbours, self._centres = Links(words, near, self.device), Links(near, words, self.device)
        # A row for each reach of a word's line to the left and to the right: the offsets that are on the line.
        offsets, reaches = np.arange(-window, window + 1), np.arange(window + 1)
        on_line = (offsets >= -reaches[:, None, None]) & (offsets <= reaches[:, None])
        # A step scales each word's row twice, for its mean and for its update. Each link reads one number of each.
        self._on_line, self._in_means, self._in_updates = self.tensors(
            on_line.reshape(-1, 1, len(offsets)).astype(np.float32),
            (2 * words * len(offsets) + near - words + window)[self._neighbours.order],
            ((2 * near + 1) * len(offsets) + words - near + window)[self._centres.order],
        )

    def _lay_out_targets(self, random: np.random.Generator) -> None:
        """A word's targets are itself and one sample from each of `negative` pools.

        A sample's sharers are from all over the step. Neighbours have much the same context, and cost three points.
        """
        places = np.arange(self.chunks_a_step * (self.chunk + self.samples)).reshape(self.chunks_a_step, -1)
        real, pools = places[:, : self.chunk].ravel(), places[:, self.chunk :].reshape(self.settings.negative, 1, -1)
        samples = random.permuted(pools.repeat(self._sharers, axis=1), axis=2).reshape(len(pools), -1)
        self.targets = np.sort(np.vstack([real, samples]).T)
        words, targets = np.indices(self.targets.shape)[0].ravel(), self.targets.ravel()
        self._asked, self._askers = Links(words, targets, self.device), Links(targets, words, self.device)
        self._labels, self._by_target, self._rate_places = self.tensors(
            (targets == real[words]).astype(np.float32), self._askers.order, targets[self._askers.order]
        )
        starts, places_asked = self.tensors(np.arange(0, len(targets) + 1, self.targets.shape[1]), targets)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            size = len(real), places.size
            self._pairs = torch.sparse_csr_tensor(starts, places_asked, self._labels, size, check_invariants=True)

    def columns(self, ids: Ids, lines: Ids, rates: Matrix, random: np.random.Generator) -> Sequence[Tensor]:
        window, targets = self.settings.window, self.with_noise(ids, random)
        left, right = _before(lines).clip(max=window), _before(lines[:, ::-1])[:, ::-1].clip(max=window)
        shares = np.float32(1) / (np.minimum(self.widths, left) + np.minimum(self.widths, right)).clip(1)
        # As in word2vec, each neighbour takes the whole error, not its share.
        scales = np.stack([shares, self.calmed(rates, ids, window + 1)], axis=2)
        return self.tensors(
            ids.ravel(),
            ids.astype(np.int32).ravel(),  # links are int32, and index_add_ is fast only with int64
            (left * (window + 1) + right).astype(np.int32).ravel(),
            scales.reshape(-1, 2, 1),
            targets.ravel(),
            self.calmed(rates, targets, 1).ravel(),
        )

    def step(self, *columns: Tensor) -> None:
        """A word without neighbours has a mean of zero and nobody to pass its error to, so it changes nothing."""
        ids, short_ids, reaches, scales, targets, output_rates = columns
        weights = (self._on_line.index_select(0, reaches) * scales).view(-1)
        means = self._neighbours.sums(self.inputs, weights.index_select(0, self._in_means), short_ids)
        outputs = self.rows(self.outputs, targets)
        scores = torch.sparse.sampled_addmm(self._pairs, means, outputs.T, beta=0).values()
        errors = self._labels - scores.sigmoid_()
        pulls = errors.index_select(0, self._by_target).mul_(output_rates.index_select(0, self._rate_places))
        passed_back = self._asked.sums(outputs, errors)
        del outputs  # the next rows then get memory that is still in the processor's cache, which saves a tenth
        self.outputs.index_add_(0, targets, self._askers.sums(means, pulls))
        del means
        self.inputs.index_add_(0, ids, self._centres.sums(passed_back, weights.index_select(0, self._in_updates)))


def _before(lines: Ids) -> NDArray[np.int16]:
    """How many words of its line stand before each in its chunk."""
    places = np.arange(lines.shape[1], dtype=np.int16)
    starts = np.zeros(lines.shape, np.int16)
    np.multiply(lines[:, 1:] != lines[:, :-1], places[1:], out=starts[:, 1:])
    return places - np.maximum.accumulate(starts, axis=1)
