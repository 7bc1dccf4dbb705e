"""A text as word ids in a temporary file, so that memory follows the vocabulary and the text is parsed once."""

import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from sokuyaku.errors import TrainingError
from sokuyaku.io.files import open_unpacked, stream_text
from sokuyaku.languages.morphemes import morphemes
from sokuyaku.languages.scripts import is_unspaced_text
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
        vocabulary, counts = self._write_ids(_spaced_texts(path, settings.split))
        self._stretches = np.random.default_rng(settings.seed).permutation(-(-counts.sum() // _STRETCH))
        self.blocks, counts[0] = -(-len(self._stretches) * _STRETCH // _BLOCK), 0
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= settings.min_count)]
        if len(kept) < 2:
            raise TrainingError(
                f"{path} has under two words that occur {settings.min_count} times or more; lower --min-count."
            )
        self.words: list[str] = vocabulary.take(kept).to_pylist()
        self.counts = counts[kept]
        self._rows, self._chances = np.zeros(len(counts), np.int64), np.zeros(len(counts), np.float32)
        self._rows[kept] = np.arange(len(kept))
        ratios = max(settings.sample * self.counts.sum(), _LEAST_THRESHOLD) / self.counts
        self._chances[kept] = np.sqrt(ratios) + ratios if settings.sample else 1

    def _write_ids(self, texts: Iterator[str]) -> tuple[pyarrow.Array, Ids]:
        """Returns the words as they first appear, and their counts. Arrow leaves the interpreter to torch's import."""
        vocabulary, counts = pyarrow.array([_LINE_END], pyarrow.large_string()), np.zeros(1, np.int64)
        # The vocabulary is hashed again with each batch, so batches grow with it.
        while batch := _take(texts, max(_CHARACTERS_AT_ONCE, vocabulary.nbytes)):
            words = compute.utf8_split_whitespace(pyarrow.array(batch, vocabulary.type)).flatten()
            numbered = pyarrow.concat_arrays([vocabulary, words]).dictionary_encode()
            ids, vocabulary = numbered.indices[len(vocabulary) :].to_numpy(), numbered.dictionary
            self._file.write(ids.data)
            counts = np.pad(counts, (0, len(vocabulary) - len(counts))) + np.bincount(ids, minlength=len(vocabulary))
        return vocabulary, counts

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
    """Whole words, as they are read. A line may be of any length, as text8's one line is."""
    pending = ""
    with open_unpacked(path) as stream:
        for text in stream_text(stream, str(path)):
            if split == "auto":
                split = "morpheme" if is_unspaced_text(text) else "space"
            text = pending + text
            cut = max(map(text.rfind, "\n。" if split == "morpheme" else "\n \t")) + 1
            if not cut and len(text) > _LONGEST_RUN:
                cut = len(text)
            yield _spaced(text[:cut], split)
            pending = text[cut:]
    yield _spaced(pending, split)


def _spaced(text: str, split: Split) -> str:
    return (" ".join(morphemes(text)) if split == "morpheme" else text).replace("\n", f" {_LINE_END} ")


def _take(texts: Iterator[str], characters: int) -> list[str]:
    """Stripped, or Arrow would find an empty word at each end."""
    batch = []
    for text in filter(None, map(str.strip, texts)):
        batch.append(text)
        if (characters := characters - len(text)) < 0:
            break
    return batch
