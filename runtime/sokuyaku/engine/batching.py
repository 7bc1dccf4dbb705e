"""Sorts sentences into batches and spreads them over the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from sokuyaku.bundle import Bundle
from sokuyaku.engine.search import Hypothesis, Search, search
from sokuyaku.engine.stepper import Stepper, load_stepper

Progress = Callable[[int], object]

_BATCH_HYPOTHESES = 128
_BATCH_TOKENS = 4096  # source length times hypotheses, which bounds the caches
# So few sentences are bound by reading the weights, which one batch does only once.
_FEW_SENTENCES = 4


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


class Engine:
    """Decodes token ids. Threads share one batch when there is little work, else each takes its own."""

    def __init__(self, bundle: Bundle, threads: int) -> None:
        self._bundle, self._threads = bundle, threads
        self._steppers: dict[int, Stepper] = {}
        self._loading = threading.Lock()

    def decode(self, sources: Sequence[Sequence[int]], how: Search, progress: Progress) -> list[list[Hypothesis]]:
        if not sources:
            return []
        workers = self._threads if len(sources) > _FEW_SENTENCES else 1
        stepper = self._stepper(self._threads // workers)
        results: list[list[Hypothesis]] = [[] for _ in sources]

        def run(batch: list[int]) -> int:
            members = [sources[index] for index in batch]
            limits = [length_limit(len(source)) for source in members]
            for index, hypotheses in zip(batch, search(stepper, members, limits, how), strict=True):
                results[index] = hypotheses
            return len(batch)

        batches = plan_batches([len(source) for source in sources], how.beam, workers)
        if workers == 1:
            for batch in batches:
                progress(run(batch))
            return results
        pool = ThreadPoolExecutor(workers, "sokuyaku")
        try:
            for finished in as_completed([pool.submit(run, batch) for batch in batches]):
                progress(finished.result())
        finally:
            # After an error or Ctrl-C, wait only for the batches that have started.
            pool.shutdown(cancel_futures=True)
        return results

    def provider(self) -> str:
        """Where ONNX Runtime really runs the graphs."""
        return (next(iter(self._steppers.values()), None) or self._stepper(self._threads)).step.provider()

    def _stepper(self, threads: int) -> Stepper:
        # A session's thread count is fixed and each holds its own packed weights, so load on first use.
        with self._loading:
            if threads not in self._steppers:
                self._steppers[threads] = load_stepper(self._bundle, threads)
            return self._steppers[threads]
