"""Watches a model translate made-up sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from sokuyaku.bundle import Bundle
from sokuyaku.engine.cores import usable_cores
from sokuyaku.engine.search import Search, search
from sokuyaku.engine.session import Array, Binding, Session
from sokuyaku.engine.stepper import Stepper
from sokuyaku.tokenizer import Direction, load_tokenizer
from sokuyaku_export.graphs.builder import WATCHED
from sokuyaku_export.graphs.candidates import DECODED

_LENGTHS = np.geomspace(2, 48, 12).astype(int)


@dataclass
class Activation:
    """What has been seen of one tensor."""

    lowest: Array  # by channel
    highest: Array
    row_peaks: list[Array] = field(default_factory=list)

    @property
    def peaks(self) -> Array:
        peaks: Array = np.maximum(np.maximum(self.highest, -self.lowest), 1e-6)
        return peaks


@dataclass
class Observations:
    activations: dict[str, Activation] = field(default_factory=dict)
    decoded: list[Array] = field(default_factory=list)  # the vectors that entered the output layer

    def note(self, name: str, rows: Array) -> None:
        seen = self.activations.setdefault(name, Activation(rows[0], rows[0]))
        seen.lowest, seen.highest = (
            np.minimum(seen.lowest, rows.min(axis=0)),
            np.maximum(seen.highest, rows.max(axis=0)),
        )
        seen.row_peaks.append(np.abs(rows).max(axis=1))
        if name == DECODED:
            self.decoded.append(rows)


def observe(bundle: Bundle, vocabulary_size: int, sentences: int) -> Observations:
    """`bundle` has graphs that were built for calibrating."""
    graphs, profile, seen = bundle.manifest.fused, bundle.manifest.profile, Observations()
    encoder, step = (_WatchedSession(bundle.folder / name, seen) for name in (graphs.encoder, graphs.step))
    stepper, tokenizer = Stepper(encoder, step, graphs.memory, graphs.cache), load_tokenizer(bundle.folder, profile)
    random = np.random.default_rng(0)
    pairs = random.permutation([pair for pair in product(profile.sources, profile.targets) if pair[0] != pair[1]])
    for group, length in enumerate(_LENGTHS):
        direction = Direction.join(profile, tokenizer, *pairs[group % len(pairs)])
        # Vocabularies list common tokens first, so ids that follow Zipf's law give common and rare ones their due.
        ids = np.exp(random.uniform(0, np.log(vocabulary_size), (sentences // len(_LENGTHS), length))).astype(int)
        sources = [direction.wrap(tokenizer.encode(tokenizer.decode(row))) for row in ids.tolist()]
        search(stepper, sources, [length + 8] * len(sources), Search(direction.start, profile.end_id, 1, 1.0))
    return seen


class _WatchedSession(Session):
    def __init__(self, path: Path, seen: Observations) -> None:
        super().__init__(path, usable_cores())
        self._watched = [output.name for output in self.native.get_outputs() if output.name.startswith(WATCHED)]
        self._seen = seen

    def run(self, outputs: Sequence[str], inputs: Mapping[str, Array]) -> list[Array]:
        results = super().run([*outputs, *self._watched], inputs)
        for name, activation in zip(self._watched, results[len(outputs) :], strict=True):
            self._seen.note(name.removeprefix(WATCHED), activation[:, 0])
        return results[: len(outputs)]

    def bind(self, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> Binding:
        return _CopyingBinding(self, inputs, outputs)


class _CopyingBinding(Binding):
    """Slower than a real binding, but it goes through `run`, and needs no shapes for the watched outputs."""

    def __init__(self, session: Session, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> None:
        self._session, self._arrays = session, (inputs, outputs)

    def run(self) -> None:
        inputs, outputs = self._arrays
        for array, result in zip(outputs.values(), self._session.run(list(outputs), inputs), strict=True):
            array[...] = result
