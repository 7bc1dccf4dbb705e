"""What both methods share: two tables, steps of many words at once, and negative samples. There is no autograd."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sokuyaku.vectors import NOISE_POWER
from sokuyaku.vectors.folder import Matrix
from sokuyaku_train.word2vec.corpus import Ids
from sokuyaku_train.word2vec.links import sums_of
from sokuyaku_train.word2vec.settings import Settings

_LEAST_STEPS = 10_000
_CACHED_NUMBERS, _LEAST_STEP = 245_760, 512  # a step's vectors should stay in the processor's cache
_LINE = 16  # numbers in a cache line
_SETTLED_COUNT = 1000  # sightings, which outweigh a word's random start
_RARE_SHARE = 1e-4
_NOISE_TABLE = 1 << 22
_SLOTS = 8192  # in which a step's words are counted; sharing one only makes a word more careful


class Model:
    """The text is cut into chunks, which are shuffled. A window does not reach over a chunk's edge.

    `chunk` and `step` are numbers of words, and a chunk brings `samples` negative samples.
    """

    rare_allowance: float  # how many times a common word's pull a rare one may take

    def __init__(
        self, counts: Ids, settings: Settings, device: torch.device, chunk: int, step: int, samples: int
    ) -> None:
        self.settings, self.device, self.chunk, self.samples = settings, device, chunk, samples
        step = min(step, max(_LEAST_STEP, _CACHED_NUMBERS // settings.dim))
        # A small corpus needs small steps, to take enough of them.
        self.chunks_a_step = max(1, min(step, int(counts.sum()) * settings.epochs // _LEAST_STEPS) // chunk)
        # The most that one step's rates may add up to for a word. Twice this diverges on a text of very few words.
        # Threads do not see each other's steps, so they share it.
        most = 0.5 * min(1.0, 5 / settings.negative) ** 0.65 * min(1.0, 2 / (settings.threads or 1))
        self._most_pull = np.full(len(counts), most, np.float32)
        # A word that few steps hold is not pulled by two threads at once, nor again before it has settled.
        self._most_pull[counts < _RARE_SHARE * counts.sum()] *= self.rare_allowance
        # The columns that fill the last cache line are zero in both tables, and so stay zero.
        inputs, outputs = (_zeros(len(counts), -(-settings.dim // _LINE) * _LINE) for _ in range(2))
        np.random.default_rng(settings.seed).random(dtype=np.float32, out=inputs)
        # word2vec starts from vectors so short that the first epoch is mostly spent on growing them.
        spans = 4 * np.sqrt(counts.clip(max=_SETTLED_COUNT) / _SETTLED_COUNT / settings.dim, dtype=np.float32)
        self.inputs, self.outputs = self.tensors(inputs, outputs)
        self.inputs.sub_(0.5).mul_(*self.tensors(spans[:, None]))[:, settings.dim :] = 0
        self._singly = torch.arange(self.chunks_a_step * (chunk + samples), device=device)
        ends = np.cumsum(counts**NOISE_POWER)
        ends *= max(_NOISE_TABLE, 16 * len(counts)) / ends[-1]
        self._noise = np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(ends.astype(int), prepend=0))

    def columns(self, ids: Ids, lines: Ids, rates: Matrix, random: np.random.Generator) -> Sequence[Tensor]:
        """`step`'s arguments for many steps, in order. The first three here have a row for each chunk.

        Each torch call hands the interpreter to another thread, so all that needs no vector is done here, in few calls.
        """
        raise NotImplementedError

    def step(self, *columns: Tensor) -> None:
        raise NotImplementedError

    def learn(
        self, ids: Ids, lines: Ids, span: tuple[float, float], random: np.random.Generator, stopped: threading.Event
    ) -> None:
        """`span` is the share of the run that is done before and after these words."""
        # Padding in front moves the chunks' edges from epoch to epoch. Padding behind fills the last step.
        # Each pad is alone on its line.
        front = int(random.integers(self.chunk))
        back = -(len(ids) + front) % (self.chunk * self.chunks_a_step)
        ids = np.pad(ids, (front, back)).reshape(-1, self.chunk)
        lines = np.concatenate([np.arange(-front, 0), lines, np.arange(-back, 0) - front]).reshape(-1, self.chunk)
        order = random.permutation(len(ids))
        rates = self.settings.first_rate * (1 - np.linspace(*span, len(ids), endpoint=False, dtype=np.float32)[:, None])
        columns = self.columns(ids[order], lines[order], rates, random) if len(ids) else []
        steps = (torch.split(column, len(column) // len(ids) * self.chunks_a_step) for column in columns)
        for arguments in zip(*steps, strict=True):
            if not stopped.is_set():
                self.step(*arguments)

    def tensors(self, *arrays: NDArray[Any]) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in arrays]

    def rows(self, table: Tensor, ids: Tensor) -> Tensor:
        return sums_of(table, ids, self._singly[: len(ids)])

    def with_noise(self, ids: Ids, random: np.random.Generator) -> Ids:
        """Each chunk's words, then its negative samples."""
        noise = self._noise.take(random.integers(len(self._noise), size=(len(ids), self.samples)))
        return np.concatenate([ids, noise], axis=1)

    def calmed(self, rates: Matrix, ids: Ids, pull: float) -> Matrix:
        """A rate for each id, where a word's update is the sum of `pull` of word2vec's, and noise adds up to as much.

        A word that a step holds many times would overshoot at the full rate, and diverge.
        """
        size = self.chunks_a_step
        pulls = np.full((size, ids.shape[1]), pull, float)
        pulls[:, self.chunk :] *= self.chunk / max(1, ids.shape[1] - self.chunk)
        slots, loads = ids & (_SLOTS - 1), np.empty(ids.shape, np.float32)
        for first in range(0, len(ids), size):  # a step at a time, which stays in the processor's cache
            step = slots[first : first + size]
            loads[first : first + size] = np.bincount(step.ravel(), pulls.ravel()).take(step)
        calmed: Matrix = np.minimum(rates, self._most_pull.take(ids) / loads, dtype=np.float32)
        return calmed


def _zeros(rows: int, width: int) -> Matrix:
    """Rows that start on a cache line. NumPy asks for huge pages, which spare a random row its page walk."""
    memory = np.zeros(rows * width + _LINE, np.float32)
    return memory[-memory.ctypes.data // 4 % _LINE :][: rows * width].reshape(rows, width)
