"""Sentence pairs as token ids, in length-bucketed batches, a window of the corpus at a time."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from sokuyaku_train.models import PADDING


@dataclass(frozen=True, slots=True)
class Example:
    source: list[int]  # with its markers and the end id
    target: list[int]  # the start ids, the sentence, the end id


class Examples:
    """They wait in an unnamed temporary file."""

    def __init__(self, windows: Iterable[list[Example]], batch_tokens: int) -> None:
        self._file, self._batch_tokens = tempfile.TemporaryFile(), batch_tokens  # noqa: SIM115
        self._windows: list[tuple[int, int]] = []  # each one's offset, and its number of batches
        self.source_lengths, self.source_tokens = Counter[int](), Counter[int]()
        for window in filter(None, windows):
            self._windows.append((self._file.tell(), len(make_batches(window, batch_tokens, [0]))))
            self.source_lengths.update(len(example.source) for example in window)
            self.source_tokens.update(chain.from_iterable(example.source for example in window))
            pickle.dump([(example.source, example.target) for example in window], self._file)
        self.epoch_steps = sum(count for _, count in self._windows)

    def batches(self, seed: int, step: int) -> Iterator[list[Example]]:
        """Without end, from that step on."""
        epoch, skipped = divmod(step, self.epoch_steps)
        while True:
            for index in np.random.default_rng([seed, epoch]).permutation(len(self._windows)):
                offset, count = self._windows[index]
                if skipped < count:
                    self._file.seek(offset)
                    window = [Example(*pair) for pair in pickle.load(self._file)]
                    yield from make_batches(window, self._batch_tokens, [seed, epoch, index])[skipped:]
                skipped = max(0, skipped - count)
            epoch += 1


def make_batches(examples: Sequence[Example], batch_tokens: int, seed: Sequence[int]) -> list[list[Example]]:
    """The seed decides the order and the members, but never the number of batches."""
    random = np.random.default_rng(seed)
    shuffled = [examples[index] for index in random.permutation(len(examples))]
    # Source lengths run up, then down, so that a batch across two target lengths needs little padding.
    shuffled.sort(key=lambda example: (len(example.target), len(example.source) * (-1) ** len(example.target)))
    batches: list[list[Example]] = [[]]
    longest_source = 0
    for example in shuffled:
        longest_source = max(longest_source, len(example.source))
        if batches[-1] and (len(batches[-1]) + 1) * (longest_source + len(example.target)) > batch_tokens:
            batches.append([])
            longest_source = len(example.source)
        batches[-1].append(example)
    return [batches[index] for index in random.permutation(len(batches))]


def pad(rows: Sequence[list[int]], device: torch.device) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([row + [PADDING] * (length - len(row)) for row in rows], device=device)
