"""Sorts sentences into batches and spreads them over the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sokuyaku.bundle import Bundle
from sokuyaku.engine.search import Hypothesis, Search, search
from sokuyaku.engine.session import Array, Session
from sokuyaku.engine.stepper import Stepper, allocate, load_inspector, load_stepper, padded

T = TypeVar("T")
Ids = Sequence[int]
Progress = Callable[[int], object]

_BATCH_HYPOTHESES = 128
_BATCH_TOKENS = 4096  # source length times hypotheses, which bounds the caches
# So few sentences are bound by reading the weights, which one batch does only once.
_FEW_SENTENCES = 4
_ATTENTION_WEIGHT = 8  # reading a whole target at once takes the memory of this many beams


def length_limit(source_length: int) -> int:
    """Far above any real translation's length: a decode that gets here is looping."""
    return 3 * source_length + 20


def plan_batches(lengths: Sequence[int], beam: int, workers: int) -> list[list[int]]:
    """Group indices by length, longest first, so that little is padding and the workers end together."""
    most = min(max(1, _BATCH_HYPOTHESES // beam), -(-len(lengths) // workers))
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batches, first = [], 0
    while first < len(order):
        size = max(1, min(most, _BATCH_TOKENS // (beam * lengths[order[first]])))
        batches.append(order[first : first + size])
        first += size
    return batches


def _diagonal(steps: int, positions: int) -> Array:
    """For a model that does not show its attention: as if the words kept their order."""
    distances = np.linspace(0, 1, steps)[:, None] - np.linspace(0, 1, positions)
    weights: Array = np.exp(-np.abs(distances) * positions)[None, None]
    return weights


class Engine:
    """Holds a bundle's sessions, each loaded on first use."""

    def __init__(self, bundle: Bundle, threads: int) -> None:
        self._bundle, self._threads = bundle, threads
        self._steppers: dict[int, Stepper] = {}
        self._inspector: Session | None = None
        self._loading = threading.Lock()

    def crew(self, sentences: int) -> "Crew":
        """Threads share one batch when there is little work, else each takes its own."""
        return Crew(self, self._threads if sentences > _FEW_SENTENCES else 1)

    def provider(self) -> str:
        """Where ONNX Runtime really runs the graphs."""
        return (next(iter(self._steppers.values()), None) or self.stepper(1)).step.provider()

    def stepper(self, workers: int) -> Stepper:
        # A session's thread count is fixed, and each holds its own packed weights.
        with self._loading:
            if workers not in self._steppers:
                self._steppers[workers] = load_stepper(self._bundle, self._threads // workers)
            return self._steppers[workers]

    def inspector(self) -> Session | None:
        with self._loading:
            self._inspector = self._inspector or load_inspector(self._bundle)
            return self._inspector


@dataclass(frozen=True)
class Crew:
    """Does all the work of one call, retries included, so that the call loads one kind of session."""

    engine: Engine
    workers: int

    def decode(self, sources: Sequence[Ids], how: Search, progress: Progress) -> list[list[Hypothesis]]:
        def run(batch: list[int]) -> list[list[Hypothesis]]:
            members = [sources[index] for index in batch]
            limits = [length_limit(len(source)) for source in members]
            return search(self.engine.stepper(self.workers), members, limits, how)

        return self._in_batches(run, sources, how.beam, progress)

    def attend(self, sources: Sequence[Ids], targets: Sequence[Ids], reduce: Callable[[Array], Array]) -> list[Array]:
        """`reduce` of the attention as the decoder reads each target: [layers, heads, its tokens, the source's]."""

        def run(batch: list[int]) -> list[Array]:
            stepper, inspector = self.engine.stepper(self.workers), self.engine.inspector()
            if not inspector:
                return [reduce(_diagonal(len(targets[index]), len(sources[index]))) for index in batch]
            members = [sources[index] for index in batch]
            memory = allocate(stepper.memory, len(batch), max(map(len, members)))
            lengths = stepper.encode(members, memory)
            for slot, length in enumerate(lengths):
                memory[:, slot, :, length:] = 0  # or it could be NaN, which no mask hides
            inputs = dict(zip(stepper.memory.inputs, memory, strict=True))
            inputs |= {"tokens": padded([targets[index] for index in batch]), "source_lengths": lengths}
            (attention,) = inspector.run(["attention"], inputs)
            return [
                reduce(weights[:, :, : len(targets[index]), : len(sources[index])])
                for weights, index in zip(attention, batch, strict=True)
            ]

        return self._in_batches(run, sources, _ATTENTION_WEIGHT, lambda _: None)

    def _in_batches(
        self, run: Callable[[list[int]], list[T]], sources: Sequence[Ids], beam: int, progress: Progress
    ) -> list[T]:
        results: dict[int, T] = {}

        def keep(batch: list[int]) -> int:
            results.update(zip(batch, run(batch), strict=True))
            return len(batch)

        batches = plan_batches([len(source) for source in sources], beam, self.workers)
        if self.workers == 1 or len(batches) < 2:
            for batch in batches:
                progress(keep(batch))
        else:
            pool = ThreadPoolExecutor(self.workers, "sokuyaku")
            try:
                for finished in as_completed([pool.submit(keep, batch) for batch in batches]):
                    progress(finished.result())
            finally:
                # After an error or Ctrl-C, wait only for the batches that have started.
                pool.shutdown(cancel_futures=True)
        return [results[index] for index in range(len(sources))]
