"""A text as word ids in a temporary file, so that memory follows the vocabulary and the text is parsed once."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from sokuyaku.errors import TrainingError
from sokuyaku.text.files import open_unpacked, stream_text
from sokuyaku.text.morphemes import morphemes
from sokuyaku.text.scripts import is_unspaced_text
from sokuyaku_train.word2vec.settings import Settings, Split

Ids = NDArray[np.int64]
_LINE_END = "\0"  # has the id 0
_BLOCK = 1 << 18
_STRETCH = 1 << 13  # a block is made of these, from all over the text
_CHARACTERS_AT_ONCE = 1 << 22
_LONGEST_RUN = 1 << 20  # characters without a space
# A word is thinned out only beyond this many sightings, or a small corpus would have next to nothing left.
_LEAST_THRESHOLD = 100


class Corpus:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self._file, self._reading = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        numbers, counts = defaultdict(count(1).__next__, {_LINE_END: 0}), np.zeros(1, np.int64)
        for words, places in map(_indexed, _spaced_texts(path, settings.split)):
            ids = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
            self._file.write(ids.take(places).data)
            if len(numbers) > len(counts):
                counts = np.pad(counts, (0, len(numbers)))
            counts[ids] += np.bincount(places, minlength=len(ids))
        self._stretches = np.random.default_rng(settings.seed).permutation(-(-counts.sum() // _STRETCH))
        self.blocks, counts[0] = -(-len(self._stretches) * _STRETCH // _BLOCK), 0
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= settings.min_count)]
        if len(kept) < 2:
            raise TrainingError(
                f"{path} has under two words that occur {settings.min_count} times or more; lower --min-count."
            )
        spellings = list(numbers)
        self.words, self.counts = [spellings[number] for number in kept.tolist()], counts[kept]
        self._rows, self._chances = np.zeros(len(numbers), np.int64), np.zeros(len(numbers), np.float32)
        self._rows[kept] = np.arange(len(kept))
        ratios = max(settings.sample * self.counts.sum(), _LEAST_THRESHOLD) / self.counts
        self._chances[kept] = np.sqrt(ratios) + ratios if settings.sample else 1

    def sample(self, block: int, random: np.random.Generator) -> tuple[Ids, Ids]:
        """A block's words after thinning, and a number for each one's line."""
        parts: list[bytes] = []
        with self._reading:
            for stretch in self._stretches[block :: self.blocks].tolist():
                self._file.seek(4 * _STRETCH * stretch)
                parts += self._file.read(4 * _STRETCH), bytes(4)
        numbers = np.frombuffer(b"".join(parts), np.int32)
        kept = np.flatnonzero(random.random(len(numbers), np.float32) < self._chances.take(numbers))
        return self._rows.take(numbers.take(kept)), np.cumsum(numbers == 0).take(kept)

    def close(self) -> None:
        self._file.close()


def _spaced_texts(path: Path, split: Split) -> Iterator[str]:
    """Whole words, a few megabytes at a time. A line may be of any length, as text8's one line is."""
    pending, ready, size = "", list[str](), 0
    with open_unpacked(path) as stream:
        for text in stream_text(stream, str(path)):
            if split == "auto":
                split = "morpheme" if is_unspaced_text(text) else "space"
            text = pending + text
            cut = max(map(text.rfind, "\n。" if split == "morpheme" else "\n \t")) + 1
            if not cut and len(text) > _LONGEST_RUN:
                cut = len(text)
            ready.append(_spaced(text[:cut], split))
            pending, size = text[cut:], size + cut
            if size > _CHARACTERS_AT_ONCE:
                yield " ".join(ready)
                ready, size = [], 0
    yield " ".join([*ready, _spaced(pending, split)])


def _spaced(text: str, split: Split) -> str:
    return (" ".join(morphemes(text)) if split == "morpheme" else text).replace("\n", f" {_LINE_END} ")


def _indexed(text: str) -> tuple[list[str], NDArray[np.int32]]:
    """The different words, and each word's place among them. Arrow makes no object for each word."""
    words = compute.utf8_split_whitespace(pyarrow.array([text.strip() or _LINE_END])).flatten().dictionary_encode()
    return words.dictionary.to_pylist(), words.indices.to_numpy()
