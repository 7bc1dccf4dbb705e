"""Runs a bundle's encoder and its cached step for search, knowing only each state's role."""

from collections.abc import Sequence

import numpy as np

from sokuyaku.bundle import Bundle, State
from sokuyaku.engine.search import Ids, Scores
from sokuyaku.engine.session import Array, Binding, Session


class Stepper:
    def __init__(self, bundle: Bundle, threads: int) -> None:
        graphs = bundle.manifest.fused
        self._encoder = Session(bundle.folder / graphs.encoder, threads)
        self._step = Session(bundle.folder / graphs.step, threads, spin_between_runs=True)
        self._memories = [state.name for state in graphs.states if state.role == "memory"]
        self._caches = [state for state in graphs.states if state.role == "cache"]

    def provider(self) -> str:
        return str(self._step.native.get_providers()[0])

    def start(self, sources: Sequence[Sequence[int]], beams: int, candidates: int) -> "CachedDecoding":
        lengths = np.array([len(source) for source in sources], np.int64)
        tokens = np.zeros((len(sources), lengths.max()), np.int64)
        for row, source in zip(tokens, sources, strict=True):
            row[: len(source)] = source
        encoded = self._encoder.run(self._memories, {"tokens": tokens, "lengths": lengths})
        # Room for most translations. The few that outgrow it do so when the batch has thinned.
        shape = len(sources), beams, tokens.shape[1] * 3 // 2 + 8
        return CachedDecoding(
            self._step, dict(zip(self._memories, encoded, strict=True)), self._caches, shape, candidates
        )


class CachedDecoding:
    """Every array has the sentence as its first axis, so the open sentences are a prefix of each."""

    def __init__(
        self,
        session: Session,
        memories: dict[str, Array],
        caches: list[State],
        shape: tuple[int, int, int],
        count: int,
    ) -> None:
        sentences, beams, capacity = shape
        self._session, self._memories, self._cache_states = session, memories, caches
        self._beams = np.arange(beams, dtype=np.int32)
        self._position = np.zeros(1, np.int32)
        self._tokens = np.empty((sentences, beams), np.int64)
        self._scores = np.empty((sentences, beams, count), np.float32)
        self._ids = np.empty((sentences, beams, count), np.int64)
        self._allocate(capacity)
        self._bind()

    def step(self, tokens: Ids) -> tuple[Scores, Ids]:
        if self._position[0] == self._ancestry.shape[2]:
            self._grow()
        self._tokens[:] = tokens
        self._binding.run()
        self._position += 1
        return self._scores, self._ids

    def reorder(self, parents: Ids) -> None:
        past = self._ancestry[:, :, : self._position[0]]
        past[:] = past[np.arange(len(parents))[:, None], parents]

    def keep(self, rows: Ids) -> None:
        moved = np.flatnonzero(rows != np.arange(len(rows)))
        if len(moved):
            filled = [cache[:, :, :, : self._position[0]] for cache in self._caches]
            for array in self._ancestry, *self._memories.values(), *filled:
                array[moved] = array[rows[moved]]
        count = len(rows)
        self._memories = {name: memory[:count] for name, memory in self._memories.items()}
        self._caches: list[Array] = [cache[:count] for cache in self._caches]
        self._ancestry: Array = self._ancestry[:count]
        self._tokens, self._scores, self._ids = self._tokens[:count], self._scores[:count], self._ids[:count]
        self._bind()

    def _allocate(self, capacity: int) -> None:
        sentences, beams = self._tokens.shape
        self._caches = [
            np.empty((sentences, beams, state.heads, capacity, state.head_size), np.float32)
            for state in self._cache_states
        ]
        # Which beam's cache holds each position of each hypothesis. A step writes to the hypothesis's own.
        self._ancestry = np.empty((sentences, beams, capacity), np.int32)
        self._ancestry[:] = self._beams[:, None]

    def _grow(self) -> None:
        caches, ancestry, filled = self._caches, self._ancestry, self._ancestry.shape[2]
        self._allocate(2 * filled)
        self._ancestry[:, :, :filled] = ancestry
        for new, old in zip(self._caches, caches, strict=True):
            new[:, :, :, :filled] = old
        self._bind()

    def _bind(self) -> None:
        rows, count = self._tokens.size, self._ids.shape[2]
        inputs: dict[str, Array] = {
            "tokens": self._tokens.reshape(rows, 1),
            "position": self._position,
            "ancestry": self._ancestry,
            "count": np.array([count], np.int64),
            **self._memories,
        }
        outputs: dict[str, Array] = {
            "scores": self._scores.reshape(rows, count),
            "ids": self._ids.reshape(rows, count),
        }
        for state, cache in zip(self._cache_states, self._caches, strict=True):
            # Past and present are one buffer, so a step writes one position and copies nothing.
            inputs[state.name] = outputs[state.output] = cache.reshape(rows, *cache.shape[2:])
        self._binding = Binding(self._session, inputs, outputs)
