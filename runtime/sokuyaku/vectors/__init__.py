"""Word vectors, without torch: nearest words, analogies, and what a word2vec model predicts."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from sokuyaku.arguments import check_count
from sokuyaku.errors import InputError, OptionError, UnknownWordError
from sokuyaku.io.atomic import check_writable
from sokuyaku.vectors import folder, word2vec_files
from sokuyaku.vectors.folder import Matrix, Training

NOISE_POWER = 0.75  # word2vec draws its negative samples by this power of the words' counts
_TINY = 1e-12


class Neighbour(NamedTuple):
    """A `word` and its `score`: a cosine, or for `predict` a probability."""

    word: str
    score: float


class Vectors:
    """Words and their vectors. `vectors[word]` is a word's vector, and `word in vectors` tells whether it has one.

    `matrix` has a row for each word, and the commonest words come first.
    """

    def __init__(self, words: Sequence[str], matrix: Matrix, training: Training | None = None) -> None:
        self.words, self.matrix, self.training = list(words), np.asarray(matrix, np.float32), training
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.matrix.size:
            raise OptionError(f"{len(self.words):,} words need as many rows, not a matrix of {self.matrix.shape}.")
        # Of a word that is listed twice, the first counts.
        self._rows = dict(zip(reversed(self.words), reversed(range(len(self.words))), strict=True))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A folder, which is memory-mapped; word2vec's binary format (.bin); or its text format, or GloVe's."""
        return cls(*folder.read(Path(path))) if Path(path).is_dir() else cls(*word2vec_files.read(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """A name that ends in .bin, .vec or .txt gets word2vec's format. Any other is a folder, which keeps more."""
        check_destination(path := Path(path))
        if word2vec_files.is_named_for(path):
            word2vec_files.write(path, self.words, self.matrix)
        else:
            folder.write(path, self.words, self.matrix, self.training)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._rows

    def __getitem__(self, word: str) -> Matrix:
        vector: Matrix = self.matrix[self.row(word)]
        return vector

    def row(self, word: str) -> int:
        if word not in self._rows:
            close = dict.fromkeys(difflib.get_close_matches(str(word).lower(), self._like(str(word)), cutoff=0.5))
            advice = f"; did you mean {' or '.join(map(repr, close))}?" if close else "."
            raise UnknownWordError(f"{word!r} has no vector{advice}")
        return self._rows[word]

    @cached_property
    def lengths(self) -> Matrix:
        lengths: Matrix = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix)).clip(_TINY)
        return lengths

    def units(self, rows: Sequence[int] | slice) -> Matrix:
        """Those rows, scaled to a length of one."""
        vectors = self.matrix[rows]
        units: Matrix = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(_TINY)
        return units

    def similarity(self, first: str, second: str) -> float:
        """The cosine of their angle."""
        return float(np.dot(*self.units([self.row(first), self.row(second)])))

    def similar(self, *words: str, minus: Sequence[str] = (), count: int = 10) -> list[Neighbour]:
        """The other words that are nearest, by cosine, to the sum of `words` less those in `minus`."""
        rows = self._some_rows([*words, *([minus] if isinstance(minus, str) else minus)])
        units = self.units(rows)
        query = units[: len(words)].sum(axis=0) - units[len(words) :].sum(axis=0)
        scores = self.matrix @ (query / max(np.linalg.norm(query), np.float32(_TINY)))
        scores /= self.lengths
        return self._best(scores, rows, count)

    def analogy(self, word: str, minus: str, plus: str, count: int = 10) -> list[Neighbour]:
        """analogy("king", "man", "woman") looks near king - man + woman."""
        return self.similar(word, plus, minus=[minus], count=count)

    def predict(self, *words: str, count: int = 10) -> list[Neighbour]:
        """With probabilities: the word amid these (CBOW), or the words around this one (skip-gram)."""
        if self.training is None:
            raise InputError("Only a folder from `sokuyaku vectors train` has the output layer that predicts words.")
        rows = self._some_rows(words)
        # Negative sampling learns how much likelier than noise a word is, so the noise is added back.
        logits = self.training.outputs @ self.matrix[rows].mean(axis=0) + NOISE_POWER * np.log(self.training.counts)
        weights = np.exp(logits - logits.max())
        return self._best(weights / weights.sum(), rows, count)

    def _some_rows(self, words: Sequence[str]) -> list[int]:
        if not words:
            raise OptionError("Give at least one word.")
        return list(map(self.row, words))

    def _best(self, scores: Matrix, given: list[int], count: int) -> list[Neighbour]:
        check_count("count", count, 1, 2**31)
        wanted = min(count + len(given), len(scores))
        # No score under the least of that many blocks' maxima can be among the best.
        floor = scores[: len(scores) // wanted * wanted].reshape(wanted, -1).max(axis=1).min()
        rows = np.flatnonzero(scores >= floor)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:wanted]]
        return [Neighbour(self.words[row], float(scores[row])) for row in rows.tolist() if row not in given][:count]

    def _like(self, word: str) -> Iterable[str]:
        """A rough first choice, since difflib takes seconds over a large vocabulary."""
        ends = word[:1].lower(), word[-1:].lower()
        return (
            one for one in self.words if abs(len(one) - len(word)) < 3 and (one[:1].lower() in ends or one[-1:] in ends)
        )


def check_destination(path: Path) -> None:
    """Vectors replace other vectors, but no other file or folder."""
    check_writable(path)
    (word2vec_files if word2vec_files.is_named_for(path) else folder).check_destination(path)
