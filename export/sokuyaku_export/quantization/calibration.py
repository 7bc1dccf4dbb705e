"""Watches a model translate made-up sentences, and the user's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from sokuyaku.bundle import Bundle
from sokuyaku.catalog import PIVOT
from sokuyaku.engine.cores import usable_cores
from sokuyaku.engine.search import Search, search
from sokuyaku.engine.session import Array, Session
from sokuyaku.engine.stepper import Stepper
from sokuyaku.tokenizer import Direction, load_tokenizer
from sokuyaku_export.graphs.builder import WATCHED
from sokuyaku_export.graphs.candidates import DECODED
from sokuyaku_export.quantization.source_text import made_up, pieces_by_frequency, written_in

_GROUP = 32  # sentences of one length and direction
_LONG = 20  # tokens, from which a group has fewer sentences, as each brings more
_OWN_SHARE = 4  # of the user's sentences for each made-up one
_MOST_LINES = 10_000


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
        seen = self.activations.setdefault(name, Activation(rows[0].copy(), rows[0].copy()))
        seen.lowest, seen.highest = (
            np.minimum(seen.lowest, rows.min(axis=0)),
            np.maximum(seen.highest, rows.max(axis=0)),
        )
        seen.row_peaks.append(np.abs(rows).max(axis=1))
        if name == DECODED:
            self.decoded.append(rows.copy())


def observe(bundle: Bundle, vocabulary_size: int, groups: int, sample: Sequence[str]) -> Observations:
    """`bundle` has graphs that were built for calibrating."""
    graphs, profile, seen = bundle.manifest.fused, bundle.manifest.profile, Observations()
    encoder, step = (_WatchedSession(bundle.folder / name, seen) for name in (graphs.encoder, graphs.step))
    stepper, tokenizer = Stepper(encoder, step, graphs.memory, graphs.cache), load_tokenizer(bundle.folder, profile)
    random = np.random.default_rng(0)
    pairs = random.permutation([pair for pair in product(profile.sources, profile.targets) if pair[0] != pair[1]])
    pieces, lengths = pieces_by_frequency(bundle, tokenizer, vocabulary_size), np.geomspace(2, 48, groups).astype(int)
    sample = random.choice(np.array(sample, object), min(len(sample), _MOST_LINES), replace=False).tolist()
    if len(pairs) > groups:  # too many to try, so every other one starts from the likeliest text
        likely = {code for code in profile.sources if written_in(sample[:100], code)} or {PIVOT}
        for place, pair in enumerate([pair for pair in pairs.tolist() if pair[0] in likely][: groups // 2]):
            pairs[2 * place + 1] = pair
    for group, length in enumerate(lengths):
        source, target = pairs[group % len(pairs)]
        formality = random.choice(["auto", *profile.targets[target].formalities])
        direction = Direction.join(profile, tokenizer, source, target, formality)
        own = written_in(sample, source)[group::groups][: _OWN_SHARE * _GROUP]
        # Made-up sentences reach extremes that a sample may not.
        invented = made_up(pieces, source, (min(_GROUP, _GROUP * _LONG // length), length), random)
        for texts, is_own in [(invented, False), *((own[at : at + _GROUP], True) for at in range(0, len(own), _GROUP))]:
            rows = sorted((tokenizer.encode(text)[: profile.max_source_tokens] for text in texts), key=len)[::-1]
            limits = [len(row) * 3 // 2 + 8 if is_own else length + 8 for row in rows]
            search(stepper, list(map(direction.wrap, rows)), limits, Search(direction.start, profile.end_id, 1, 1.0))
    return seen


class _WatchedSession(Session):
    def __init__(self, path: Path, seen: Observations) -> None:
        super().__init__(path, usable_cores())
        self._watched = [output.name for output in self.native.get_outputs() if output.name.startswith(WATCHED)]
        self._seen = seen

    def run(self, outputs: Sequence[str], inputs: Mapping[str, Array]) -> list[Array]:
        results = super().run([*outputs, *self._watched], inputs)
        self._note(results[len(outputs) :])
        return results[: len(outputs)]

    def bind(self, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> Callable[[], None]:
        rows, widths = len(inputs["tokens"]), {output.name: output.shape[-1] for output in self.native.get_outputs()}
        watched = {name: np.empty((rows, 1, widths[name]), np.float32) for name in self._watched}
        step = super().bind(inputs, {**outputs, **watched})

        def watched_step() -> None:
            step()
            self._note(watched.values())

        return watched_step

    def _note(self, activations: Iterable[Array]) -> None:
        for name, activation in zip(self._watched, activations, strict=True):
            self._seen.note(name.removeprefix(WATCHED), activation[:, 0])
