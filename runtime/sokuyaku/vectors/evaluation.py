"""Scores vectors on analogies and on people's ratings of similarity. Letter case is ignored."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sokuyaku.errors import InputError
from sokuyaku.io.tables import read_rows
from sokuyaku.vectors import Vectors

_SCORES_AT_ONCE = 1 << 23
_RATING = re.compile(r"-?\d+(?:[.,]\d+)?")


@dataclass(frozen=True)
class Evaluation:
    measure: str  # "accuracy" or "Spearman"
    score: float
    used: int  # the items whose words all have vectors
    items: int


def evaluate(vectors: Vectors, path: Path, commonest: int = 30_000) -> Evaluation:
    """The file's rows are pairs of words with a rating, or analogies such as: Athens Greece Baghdad Iraq.

    Analogies are asked and answered among the `commonest` words.
    """
    rows = [cells if len(cells) > 1 else cells[0].split() for _, cells in read_rows(path)]
    rows = [[cell.casefold() for cell in cells] for cells in rows if not cells[0].startswith(("#", ":"))]
    rated = [cells for cells in rows if len(cells) > 2 and _RATING.fullmatch(cells[2])]
    is_ratings = len(rated) * 2 >= len(rows)
    items = rated if is_ratings else [cells for cells in rows if len(cells) == 4]
    if not items:
        raise InputError(f"{path} has neither rows of two words and a rating, nor rows of four words.")
    words = [word.casefold() for word in vectors.words[: None if is_ratings else commonest]]
    places = {word: place for place, word in reversed(list(enumerate(words)))}
    size = 2 if is_ratings else 4
    used = [cells for cells in items if all(word in places for word in cells[:size])]
    if len(used) < 2:
        raise InputError(f"Only {len(used)} of the {len(items):,} items in {path} have vectors for all their words.")
    asked = np.array([[places[word] for word in cells[:size]] for cells in used])
    if not is_ratings:
        spellings = np.array([places[word] for word in words])
        return Evaluation("accuracy", _accuracy(vectors, asked, spellings), len(used), len(items))
    cosines = np.einsum("ij,ij->i", *(vectors.units(column.tolist()) for column in asked.T))
    ratings = np.array([float(cells[2].replace(",", ".")) for cells in used])
    return Evaluation("Spearman", float(np.corrcoef(_ranks(cosines), _ranks(ratings))[0, 1]), len(used), len(items))


def _accuracy(vectors: Vectors, asked: NDArray[np.int64], spellings: NDArray[np.int64]) -> float:
    """`spellings` gives each word's commonest spelling, which is the one that `asked` holds."""
    units, right = vectors.units(slice(len(spellings))), 0
    others = np.flatnonzero(spellings != np.arange(len(spellings)))
    for group in np.array_split(asked, -(-len(asked) * len(units) // _SCORES_AT_ONCE)):
        first, second, third, answer = group.T
        scores = (units[second] - units[first] + units[third]) @ units.T
        np.put_along_axis(scores, group[:, :3], -np.inf, axis=1)
        scores[:, others] = np.where(np.isinf(scores[:, spellings[others]]), -np.inf, scores[:, others])
        right += int((spellings[scores.argmax(axis=1)] == answer).sum())
    return right / len(asked)


def _ranks(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.floating] = (np.cumsum(counts) - (counts - 1) / 2)[places]
    return ranks
