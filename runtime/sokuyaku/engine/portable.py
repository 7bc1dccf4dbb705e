"""Runs a bundle's portable graphs for search. The states stay on the device, and only the candidates come back."""

from collections.abc import Mapping, Sequence

import numpy as np

from sokuyaku.bundle import SHOWN, Bundle, Graphs
from sokuyaku.engine.search import Candidates
from sokuyaku.engine.session import Array, Held, Session
from sokuyaku.engine.stepper import padded


class PortableStepper:
    def __init__(self, bundle: Bundle, graphs: Graphs, threads: int, device: str = "cpu") -> None:
        self.graphs = graphs
        self.encoder, self.step = (
            Session(bundle.folder / name, threads, device=device) for name in (graphs.encoder, graphs.step)
        )

    def start(self, sources: Sequence[Sequence[int]], beam: int, candidates: int) -> "PortableDecoding":
        return PortableDecoding(self, sources, candidates)

    def show(self, source: Sequence[int], target: Sequence[int]) -> list[dict[str, Array]]:
        """What the graphs show as they read both: the encoder's arrays, then each step's."""
        decoding = self.start([source], 1, 1)
        for token in target:
            decoding.step([token])
        return decoding.shown


class PortableDecoding:
    def __init__(self, stepper: PortableStepper, sources: Sequence[Sequence[int]], candidates: int) -> None:
        self._step, self._cache = stepper.step, stepper.graphs.cache
        self._count, self._steps, self._lengths = np.array([candidates]), 0, np.array(list(map(len, sources)))
        self._sentences, self._parents = np.arange(len(sources)), np.zeros(len(sources), np.int64)
        self.shown: list[dict[str, Array]] = []
        inputs = {"tokens": padded(sources), "lengths": self._lengths}
        memory, _ = self._run(stepper.encoder, inputs, stepper.graphs.memory.inputs, [])
        empty = np.zeros((1, self._cache.heads, 1, self._cache.head_size), np.float32)
        self._states: dict[str, Array | Held] = {**memory, **dict.fromkeys(self._cache.inputs, empty)}

    def step(self, tokens: list[int]) -> list[Candidates]:
        inputs = {
            "tokens": np.array(tokens),
            "position": np.array([self._steps], np.int32),
            "source_lengths": self._lengths[self._sentences].astype(np.int32),
            "count": self._count,
            "sentences": self._sentences,
            "parents": self._parents,
        }
        held, (scores, ids) = self._run(self._step, self._states | inputs, list(self._cache.outputs), ["scores", "ids"])
        self._states.update((self._cache.outputs[name], state) for name, state in held.items())
        self._parents, self._steps = np.arange(len(tokens)), self._steps + 1
        return list(zip(scores.tolist(), ids.tolist(), strict=True))

    def reorder(self, parents: list[int]) -> None:
        self._sentences, self._parents = self._sentences[parents], self._parents[parents]

    def _run(
        self, session: Session, inputs: Mapping[str, Array | Held], held: Sequence[str], fetched: Sequence[str]
    ) -> tuple[dict[str, Held], list[Array]]:
        states, arrays = session.run_on_device(inputs, held, [*fetched, *session.shown])
        if session.shown:
            names = (name.removeprefix(SHOWN) for name in session.shown)
            self.shown.append(dict(zip(names, arrays[len(fetched) :], strict=True)))
        return states, arrays[: len(fetched)]


def attention_of(runs: Sequence[Mapping[str, Array]], kind: str) -> Array | None:
    """[layers, heads, queries, keys] from the encoder's run or the steps'. Keys that were yet to come get zeros."""
    names = [name for name in runs[0] if name.endswith(f".{kind}.weights")]
    if not names:
        return None
    rows = [np.concatenate([run[name] for name in names]) for run in runs]
    keys = rows[-1].shape[3]
    return np.concatenate([np.pad(row, [(0, 0), (0, 0), (0, 0), (0, keys - row.shape[3])]) for row in rows], axis=2)
