"""Sorts sentences into batches and spreads them over the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from sokuyaku.bundle import Bundle
from sokuyaku.engine.portable import PortableStepper, attention_of
from sokuyaku.engine.search import Hypothesis, Model, Search, search
from sokuyaku.engine.session import Array, Session
from sokuyaku.engine.stepper import Stepper, allocate, load_inspector, load_stepper, padded
from sokuyaku.errors import DeviceError

T = TypeVar("T")
Ids = Sequence[int]
Progress = Callable[[int], object]

# A batch's hypotheses, and their source tokens in all, which bounds the caches. On a CPU, more are no faster.
_ROOM = 128, 4096
# So few sentences are bound by reading the weights, which one batch does only once.
FEW_SENTENCES = 4
_WORTH_LOADING = 32  # sentences, for which a program of single calls loads the workers' session as well
_ATTENTION_WEIGHT = 8  # reading a whole target at once takes the memory of this many beams


def length_limit(source_length: int) -> int:
    """Far above any real translation's length: a decode that gets here is looping."""
    return 3 * source_length + 20


def plan_batches(lengths: Sequence[int], beam: int, workers: int, room: tuple[int, int] = _ROOM) -> list[list[int]]:
    """Group indices by length, longest first, so that little is padding and the workers end together."""
    most = min(max(1, room[0] // beam), -(-len(lengths) // workers))
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batches, first = [], 0
    while first < len(order):
        size = max(1, min(most, room[1] // (beam * lengths[order[first]])))
        batches.append(order[first : first + size])
        first += size
    return batches


class Engine:
    """Holds a bundle's sessions, each loaded on first use."""

    def __init__(self, bundle: Bundle, threads: int, device: str) -> None:
        self.bundle, self._threads = bundle, threads
        self._steppers: dict[int, Stepper] = {}  # by their threads
        self._others: dict[str, Any] = {}
        self._loading = threading.Lock()
        self._portable: PortableStepper | None = None
        self.room = _ROOM
        if device != "cpu":
            try:
                self._use_portable("cpu" if device == "portable" else "cuda")
            except DeviceError:
                if device != "auto":
                    raise

    def _use_portable(self, device: str) -> None:
        from sokuyaku.engine import gpu

        manifest = self.bundle.manifest
        graphs = manifest.half if device == "cuda" and manifest.half else manifest.portable
        self._portable = PortableStepper(self.bundle, graphs, self._threads, device)
        if device == "cuda":
            hypotheses, tokens = gpu.room(graphs, gpu.memory_bytes())
            self.room = max(_ROOM[0], hypotheses), max(_ROOM[1], tokens)

    def workers(self, sentences: int, cores: int | None = None) -> "Workers":
        """Threads share one batch when there is little work, else each takes its own."""
        has_only_shared = self._threads in self._steppers and 1 not in self._steppers
        few = _WORTH_LOADING if has_only_shared else FEW_SENTENCES
        if self._portable or (sentences <= few and not cores):
            return Workers(self, count=1, threads=self._threads)
        return Workers(self, count=cores or self._threads, threads=1)

    def provider(self) -> str:
        """Where ONNX Runtime really runs the graphs."""
        stepper = self._portable or next(iter(self._steppers.values()), None) or self.stepper(self._threads)
        return stepper.step.provider()

    def model(self, threads: int) -> Model:
        return self._portable or self.stepper(threads)

    def stepper(self, threads: int) -> Stepper:
        # A session's thread count is fixed.
        return self._once(self._steppers, threads, lambda: load_stepper(self.bundle, threads))

    def inspector(self) -> Session:
        return self._once(self._others, "inspector", lambda: load_inspector(self.bundle))

    def explainer(self) -> PortableStepper:
        graphs = self.bundle.manifest.explaining
        return self._once(self._others, "explainer", lambda: PortableStepper(self.bundle, graphs, 1))

    def _once(self, loaded: dict[Any, Any], key: object, load: Callable[[], T]) -> T:
        with self._loading:
            if key not in loaded:
                loaded[key] = load()
            return cast(T, loaded[key])


@dataclass(frozen=True)
class Workers:
    """Does all the work of one call, retries included, so that the call loads one kind of session."""

    engine: Engine
    count: int
    threads: int  # of each worker

    def decode(self, sources: Sequence[Ids], how: Search, progress: Progress) -> list[list[Hypothesis]]:
        """Equal sources, which subtitles and locale files have many of, are decoded once."""
        distinct = list(dict.fromkeys(map(tuple, sources)))

        def run(batch: list[int]) -> list[list[Hypothesis]]:
            members = [distinct[index] for index in batch]
            limits = [length_limit(len(source)) for source in members]
            return search(self.engine.model(self.threads), members, limits, how)

        found = dict(zip(distinct, self._in_batches(run, distinct, how.beam, progress, self.engine.room), strict=True))
        if repeated := len(sources) - len(distinct):
            progress(repeated)
        return [found[tuple(source)] for source in sources]

    def attend(self, sources: Sequence[Ids], targets: Sequence[Ids], reduce: Callable[[Array], Array]) -> list[Array]:
        """`reduce` of the attention as the decoder reads each target: [layers, heads, its tokens, the source's]."""

        def run(batch: list[int]) -> list[Array]:
            if not self.engine.bundle.manifest.inspect:
                return [reduce(self._stepped_attention(sources[index], targets[index])) for index in batch]
            stepper, inspector = self.engine.stepper(self.threads), self.engine.inspector()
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

    def _stepped_attention(self, source: Ids, target: Ids) -> Array:
        """An RNN's. One without attention is taken to keep the words' order."""
        weights = attention_of(self.engine.explainer().show(source, target)[1:], "cross_attention")
        if weights is None:
            distances = np.linspace(0, 1, len(target))[:, None] - np.linspace(0, 1, len(source))
            weights = np.exp(-np.abs(distances) * len(source))[None, None]
        return weights

    def _in_batches(
        self,
        run: Callable[[list[int]], list[T]],
        sources: Sequence[Ids],
        beam: int,
        progress: Progress,
        room: tuple[int, int] = _ROOM,
    ) -> list[T]:
        results: dict[int, T] = {}

        def keep(batch: list[int]) -> int:
            results.update(zip(batch, run(batch), strict=True))
            return len(batch)

        batches = plan_batches([len(source) for source in sources], beam, self.count, room)
        if self.count == 1 or len(batches) < 2:
            for batch in batches:
                progress(keep(batch))
        else:
            pool = ThreadPoolExecutor(self.count, "sokuyaku")
            try:
                for finished in as_completed([pool.submit(keep, batch) for batch in batches]):
                    progress(finished.result())
            finally:
                # After an error or Ctrl-C, wait only for the batches that have started.
                pool.shutdown(cancel_futures=True)
        return [results[index] for index in range(len(sources))]
