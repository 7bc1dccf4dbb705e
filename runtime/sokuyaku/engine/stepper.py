"""Runs a bundle's encoder and its cached step for search, knowing only each state's role."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from sokuyaku.bundle import Bundle, States
from sokuyaku.engine.packs import load_packed
from sokuyaku.engine.search import Candidates
from sokuyaku.engine.session import Array, Session, int8_saturates

# Few enough that the encoder's activations stay in the processor's cache, and its memory stays small.
_ENCODER_TOKENS = 384
_TOKENS_A_RUN = 24  # what one more run of the encoder costs
# Binding costs as much as a small model's step, so buffers up to this size are kept bound for the next search.
_LONE_SLOTS, _MERGED_SLOTS, _KEPT_POSITIONS = 8, 96, 64
_SMALL_MODEL = 4096  # bytes of state for a position. A larger model's merged buffers would cost more than they save
_MOST_SPARES = 4  # of each size


class Stepper:
    def __init__(self, encoder: Session, step: Session, memory: States, cache: States) -> None:
        self.encoder, self.step, self.memory, self.cache = encoder, step, memory, cache
        self.spares = defaultdict[tuple[int, int], list[_Buffers]](list)  # by slots and candidates
        is_small = allocate(memory, 1, 1).nbytes + allocate(cache, 1, 1).nbytes <= _SMALL_MODEL
        self.kept_slots = (_LONE_SLOTS, _MERGED_SLOTS) if is_small else (_LONE_SLOTS,)

    def start(self, sources: Sequence[Sequence[int]], beam: int, candidates: int) -> "CachedDecoding":
        slots, longest = len(sources) * beam, max(map(len, sources))
        if slots > self.kept_slots[-1] or longest > _KEPT_POSITIONS:
            buffers = _Buffers(self, slots, longest, candidates)
        else:
            slots = next(size for size in self.kept_slots if size >= slots)
            try:
                buffers = self.spares[slots, candidates].pop()
            except IndexError:
                buffers = _Buffers(self, slots, _KEPT_POSITIONS, candidates)
        buffers.source_lengths[: len(sources)] = self.encode(sources, buffers.memory)
        return CachedDecoding(self, buffers, len(sources))

    def encode(self, sources: Sequence[Sequence[int]], memory: Array) -> Array:
        """Fill the memory's first slots, and return the sources' lengths."""
        lengths = np.array([len(source) for source in sources], np.int64)
        for group in _encoder_groups(lengths.tolist()):
            tokens = padded(sources[group])
            encoded = self.encoder.run(self.memory.inputs, {"tokens": tokens, "lengths": lengths[group]})
            for whole, part in zip(memory, encoded, strict=True):
                whole[group, :, : tokens.shape[1]] = part
        return lengths


def _encoder_groups(lengths: Sequence[int]) -> Iterator[slice]:
    """Lengths come longest first. A group ends where padding the rest to its length would cost more than a new run."""
    first, longest = 0, lengths[0]
    for index, length in enumerate(lengths[1:], 1):
        longest = max(longest, length)
        room = min(_ENCODER_TOKENS // longest - (index - first), len(lengths) - index)
        if room < 1 or ((longest - length) * room > _TOKENS_A_RUN and (index - first) * longest > _TOKENS_A_RUN):
            yield slice(first, index)
            first, longest = index, length
    yield slice(first, len(lengths))


def padded(rows: Sequence[Sequence[int]]) -> Array:
    tokens = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for row, ids in zip(tokens, rows, strict=True):
        row[: len(ids)] = ids
    return tokens


def load_stepper(bundle: Bundle, threads: int, packed: bool = True) -> Stepper:
    """Unless they are `packed`, the weights take no memory but their file's, and each run is slower."""
    graphs, load = bundle.manifest.fused, partial(_load, bundle, packed=packed, threads=threads)
    return Stepper(load(graphs.encoder), load(graphs.step, spin_between_runs=True), graphs.memory, graphs.cache)


def load_inspector(bundle: Bundle) -> Session:
    assert bundle.manifest.inspect
    return _load(bundle, bundle.manifest.inspect)


def _load(bundle: Bundle, graph: str, packed: bool = True, **settings: Any) -> Session:
    if (unsigned := int8_saturates(bundle)) or not packed:
        return Session(bundle.folder / graph, unsigned=unsigned, packing="own" if packed else "none", **settings)
    return load_packed(bundle, graph, partial(Session, **settings))


def allocate(states: States, slots: int, positions: int) -> Array:
    positions = positions if states.grows else 1
    return np.empty((len(states.inputs), slots, states.heads, positions, states.head_size), states.dtype)


class _Buffers:
    """All that the step reads and writes. Each hypothesis has a slot: one row of every array."""

    def __init__(self, stepper: Stepper, slots: int, positions: int, candidates: int) -> None:
        self._step, self._states = stepper.step, (stepper.memory, stepper.cache)
        self.reusable = slots in stepper.kept_slots and positions == _KEPT_POSITIONS
        self.memory = allocate(stepper.memory, slots, positions)
        # Room for most translations. The few that outgrow it do so when the batch has thinned.
        self.cache = allocate(stepper.cache, slots, positions * 5 // 4 + 8)
        self.position, self.source_lengths = np.zeros(1, np.int32), np.empty(slots, np.int32)
        self.tokens = np.empty(slots, np.int64)
        self.scores, self.ids = np.empty((slots, candidates), np.float32), np.empty((slots, candidates), np.int64)
        self._bindings: dict[int, Callable[[], None]] = {}

    def run(self, count: int) -> None:
        """One step of the first `count` slots."""
        if count not in self._bindings:
            self._bindings[count] = self._bind(count)
        self._bindings[count]()

    def grow(self, count: int) -> None:
        old, positions = self.cache, self.cache.shape[3]
        self.cache = allocate(self._states[1], old.shape[1], positions * 3 // 2)
        self.cache[:, :count, :, :positions] = old[:, :count]
        self._bindings, self.reusable = {}, False

    def _bind(self, count: int) -> Callable[[], None]:
        inputs: dict[str, Array] = {
            "tokens": self.tokens[:count],
            "position": self.position,
            "source_lengths": self.source_lengths[:count],
            "count": np.array([self.ids.shape[1]], np.int64),
        }
        outputs: dict[str, Array] = {"scores": self.scores[:count], "ids": self.ids[:count]}
        for states, arrays in zip(self._states, (self.memory, self.cache), strict=True):
            inputs.update(zip(states.inputs, arrays[:, :count], strict=True))
            # An input and its outputs are one buffer, so a step writes one position and copies nothing.
            outputs.update((output, inputs[name]) for output, name in states.outputs.items())
        return self._step.bind(inputs, outputs)


class CachedDecoding:
    """The slots in use are always the first."""

    def __init__(self, stepper: Stepper, buffers: _Buffers, sentences: int) -> None:
        self._spares, self._buffers = stepper.spares, buffers
        self._slots = list(range(sentences))  # by hypothesis
        self._sentences = self._slots + [-1] * (len(buffers.tokens) - sentences)  # whose memory each slot holds
        self._steps, self._grows = 0, stepper.cache.grows

    def __del__(self) -> None:
        if self._buffers.reusable and len(spares := self._spares[self._buffers.ids.shape]) < _MOST_SPARES:
            spares.append(self._buffers)

    def step(self, tokens: list[int]) -> list[Candidates]:
        buffers, count = self._buffers, len(tokens)
        if self._grows and self._steps == buffers.cache.shape[3]:
            buffers.grow(count)
        buffers.tokens.put(self._slots, tokens)
        buffers.position[0] = self._steps
        buffers.run(count)
        self._steps += 1
        scores, ids = buffers.scores[:count].tolist(), buffers.ids[:count].tolist()
        return [(scores[slot], ids[slot]) for slot in self._slots]

    def reorder(self, parents: list[int]) -> None:
        """A hypothesis inherits its parent's slot where it can, so that only forks and gaps cost a copy."""
        self._slots = slots = [self._slots[parent] for parent in parents]
        count = len(slots)
        free = set(range(count)).difference(slots)
        if not free:
            return
        free_by_sentence = defaultdict(list)
        for slot in free:
            free_by_sentence[self._sentences[slot]].append(slot)
        taken, homeless = set(), []
        for index, slot in enumerate(slots):
            if slot < count and slot not in taken:
                taken.add(slot)
            elif near := free_by_sentence[self._sentences[slot]]:
                self._move(index, near.pop())
            else:
                homeless.append(index)
        for index, slot in zip(homeless, [slot for rest in free_by_sentence.values() for slot in rest], strict=True):
            self._move(index, slot)

    def _move(self, hypothesis: int, new: int) -> None:
        buffers, old = self._buffers, self._slots[hypothesis]
        self._slots[hypothesis] = new
        buffers.cache[:, new, :, : self._steps] = buffers.cache[:, old, :, : self._steps]
        if self._sentences[new] != self._sentences[old]:
            self._sentences[new] = self._sentences[old]
            buffers.source_lengths[new] = length = buffers.source_lengths[old]
            buffers.memory[:, new, :, :length] = buffers.memory[:, old, :, :length]
