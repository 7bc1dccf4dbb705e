"""Sentence pairs as token ids, in length-bucketed batches, a window of the corpus at a time."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sokuyaku_train.models import PADDING

Numbers = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Example:
    source: list[int]  # with its markers and the end id
    target: list[int]  # the start ids, the sentence, the end id


class Batch(NamedTuple):
    """Padded ids, a row for each example."""

    source: Numbers
    target: Numbers

    @property
    def predicted_tokens(self) -> int:
        return int(np.count_nonzero(self.target[:, 1:] != PADDING))

    def part(self, rows: slice) -> "Batch":
        return Batch(self.source[rows], self.target[rows])


class _Side:
    """Sentences end to end in one array. As lists, a GPU would wait for Python to load and pad them."""

    def __init__(self, rows: Sequence[list[int]]) -> None:
        self.lengths = np.fromiter(map(len, rows), np.int64)
        self.ids, self._starts = np.fromiter(chain.from_iterable(rows), np.int32), self.lengths.cumsum() - self.lengths

    def padded(self, members: Numbers) -> Numbers:
        places = np.arange(self.lengths[members].max())
        ids = self.ids.take(self._starts[members, None] + places, mode="clip").astype(np.int64)
        return np.where(places < self.lengths[members, None], ids, PADDING)


class Window:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.source, self.target = _Side([one.source for one in examples]), _Side([one.target for one in examples])

    def groups(self, batch_tokens: int, seed: Sequence[int]) -> list[Numbers]:
        """Each batch's examples. The seed decides the order and the members, but never the number of batches."""
        random, sources, targets = np.random.default_rng(seed), self.source.lengths, self.target.lengths
        order = random.permutation(len(sources))
        # Source lengths run up, then down, so that a batch across two target lengths needs little padding.
        order = order[np.lexsort([(sources * (-1) ** targets)[order], targets[order]])]
        starts, longest_source = [0], 0
        for place, (source, target) in enumerate(zip(sources[order].tolist(), targets[order].tolist(), strict=True)):
            longest_source = max(longest_source, source)
            if place and (place - starts[-1] + 1) * (longest_source + target) > batch_tokens:
                starts.append(place)
                longest_source = source
        groups = np.split(order, starts[1:])
        return [groups[index] for index in random.permutation(len(groups))]

    def batch(self, members: Numbers) -> Batch:
        return Batch(self.source.padded(members), self.target.padded(members))


class Examples:
    """They wait in an unnamed temporary file."""

    def __init__(self, windows: Iterable[list[Example]], batch_tokens: int) -> None:
        self._file, self._batch_tokens = tempfile.TemporaryFile(), batch_tokens  # noqa: SIM115
        self._windows: list[tuple[int, int]] = []  # each one's offset, and its number of batches
        self.source_lengths, self.source_tokens = Counter[int](), Counter[int]()
        for window in map(Window, filter(None, windows)):
            self._windows.append((self._file.tell(), len(window.groups(batch_tokens, [0]))))
            self.source_lengths.update(window.source.lengths.tolist())
            self.source_tokens.update(dict(enumerate(np.bincount(window.source.ids).tolist())))
            pickle.dump(window, self._file)
        self.epoch_steps = sum(count for _, count in self._windows)

    def batches(self, seed: int, step: int) -> Iterator[Batch]:
        """Without end, from that step on."""
        epoch, skipped = divmod(step, self.epoch_steps)
        while True:
            for index in np.random.default_rng([seed, epoch]).permutation(len(self._windows)):
                offset, count = self._windows[index]
                if skipped < count:
                    self._file.seek(offset)
                    window: Window = pickle.load(self._file)
                    yield from map(window.batch, window.groups(self._batch_tokens, [seed, epoch, index])[skipped:])
                skipped = max(0, skipped - count)
            epoch += 1


def make_batches(examples: Sequence[Example], batch_tokens: int, seed: Sequence[int]) -> list[Batch]:
    window = Window(examples)
    return list(map(window.batch, window.groups(batch_tokens, seed)))
