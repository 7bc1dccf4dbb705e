"""Words on the plane of their two principal components."""

from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from sokuyaku.errors import OptionError
from sokuyaku.plotting import drawing
from sokuyaku.vectors import Vectors
from sokuyaku.vectors.folder import Matrix

MAX_WORDS = 2000


def principal_plane(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """Each row's two coordinates, and the share of the variance along each."""
    left, sizes, _ = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    return left[:, :2] * sizes[:2], sizes[:2] ** 2 / (sizes**2).sum()


def save_plot(vectors: Vectors, groups: Sequence[Sequence[str]], path: Path) -> None:
    """An arrow leads from each word of a group to the next, as in [("japan", "tokyo"), ("france", "paris")]."""
    words = list(dict.fromkeys(chain.from_iterable(groups)))
    if not 2 <= len(words) <= MAX_WORDS or vectors.matrix.shape[1] < 2:
        raise OptionError(f"A plot needs from 2 to {MAX_WORDS:,} words, of two dimensions or more.")
    points, shares = principal_plane(vectors.units(list(map(vectors.row, words))))
    places = {word: (x, y) for word, (x, y) in zip(words, points.tolist(), strict=True)}
    colours = {word: f"C{order}" for group in groups for order, word in enumerate(group)}
    with drawing(path, (8, 6)) as figure:
        axes = figure.subplots()
        axes.scatter(points[:, 0], points[:, 1], c=[colours[word] for word in words], zorder=3)
        for start, end in chain.from_iterable(map(pairwise, groups)):
            axes.annotate("", places[end], places[start], arrowprops={"arrowstyle": "->", "color": "0.6"})
        for word, place in places.items():
            axes.annotate(word, place, xytext=(5, 4), textcoords="offset points", fontsize=11)
        axes.margins(0.12)
        axes.set(xlabel=f"First component ({shares[0]:.0%})", ylabel=f"Second component ({shares[1]:.0%})")
