"""Runs a bundle's encoder and its cached step for search, knowing only each state's role."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sokuyaku.bundle import Bundle, States
from sokuyaku.engine.search import Candidates
from sokuyaku.engine.session import Array, Session, int8_saturates

# Few enough that the encoder's activations stay in the processor's cache, and its memory stays small.
_ENCODER_TOKENS = 384


class Stepper:
    def __init__(self, encoder: Session, step: Session, memory: States, cache: States) -> None:
        self.encoder, self.step, self.memory, self.cache = encoder, step, memory, cache

    def start(self, sources: Sequence[Sequence[int]], beam: int, candidates: int) -> "CachedDecoding":
        lengths = np.array([len(source) for source in sources], np.int64)
        longest = int(lengths.max())
        memory = _allocate(self.memory, len(sources) * beam, longest)
        count = max(1, _ENCODER_TOKENS // longest)
        for first in range(0, len(sources), count):
            group = slice(first, min(first + count, len(sources)))
            tokens = np.zeros((len(lengths[group]), lengths[group].max()), np.int64)
            for row, source in zip(tokens, sources[group], strict=True):
                row[: len(source)] = source
            encoded = self.encoder.run(self.memory.inputs, {"tokens": tokens, "lengths": lengths[group]})
            for whole, part in zip(memory, encoded, strict=True):
                whole[group, :, : tokens.shape[1]] = part
        return CachedDecoding(self, memory, lengths, candidates)


def load_stepper(bundle: Bundle, threads: int) -> Stepper:
    graphs = bundle.manifest.fused
    unsigned = int8_saturates(bundle.folder / graphs.saturation_probe)
    encoder = Session(bundle.folder / graphs.encoder, threads, unsigned)
    step = Session(bundle.folder / graphs.step, threads, unsigned, spin_between_runs=True)
    return Stepper(encoder, step, graphs.memory, graphs.cache)


def _allocate(states: States, slots: int, positions: int) -> Array:
    return np.empty((len(states.inputs), slots, states.heads, positions, states.head_size), states.dtype)


class CachedDecoding:
    """Each hypothesis has a slot: one row of every array. The slots in use are always the first."""

    def __init__(self, stepper: Stepper, memory: Array, lengths: Array, candidates: int) -> None:
        slots = memory.shape[1]
        self._stepper, self._memory = stepper, memory
        # Room for most translations. The few that outgrow it do so when the batch has thinned.
        self._cache = _allocate(stepper.cache, slots, memory.shape[3] * 5 // 4 + 8)
        self._position = np.zeros(1, np.int32)
        self._source_lengths = np.resize(lengths, slots).astype(np.int32)
        self._tokens = np.empty(slots, np.int64)
        self._scores = np.empty((slots, candidates), np.float32)
        self._ids = np.empty((slots, candidates), np.int64)
        self._slots = list(range(len(lengths)))  # by hypothesis
        self._sentences = self._slots + [-1] * (slots - len(lengths))  # whose memory each slot holds
        self._steps = self._bound = 0

    def step(self, tokens: list[int]) -> list[Candidates]:
        count = len(tokens)
        if self._steps == self._cache.shape[3]:
            self._grow()
        if self._bound != count:
            self._bind(count)
        self._tokens.put(self._slots, tokens)
        self._position[0] = self._steps
        self._binding.run()
        self._steps += 1
        scores, ids = self._scores[:count].tolist(), self._ids[:count].tolist()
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
        old, self._slots[hypothesis] = self._slots[hypothesis], new
        self._cache[:, new, :, : self._steps] = self._cache[:, old, :, : self._steps]
        if self._sentences[new] != self._sentences[old]:
            self._sentences[new], self._source_lengths[new] = self._sentences[old], self._source_lengths[old]
            self._memory[:, new] = self._memory[:, old]

    def _grow(self) -> None:
        old, count = self._cache, len(self._slots)
        self._cache = _allocate(self._stepper.cache, old.shape[1], self._steps * 3 // 2)
        self._cache[:, :count, :, : self._steps] = old[:, :count]
        self._bound = 0

    def _bind(self, count: int) -> None:
        inputs: dict[str, Array] = {
            "tokens": self._tokens[:count],
            "position": self._position,
            "source_lengths": self._source_lengths[:count],
            "count": np.array([self._ids.shape[1]], np.int64),
        }
        outputs: dict[str, Array] = {"scores": self._scores[:count], "ids": self._ids[:count]}
        for states, arrays in (self._stepper.memory, self._memory), (self._stepper.cache, self._cache):
            # An input and its output are one buffer, so a step writes one position and copies nothing.
            for name, output, array in zip(states.inputs, states.outputs, arrays[:, :count], strict=True):
                inputs[name] = outputs[output] = array
        self._binding, self._bound = self._stepper.step.bind(inputs, outputs), count
