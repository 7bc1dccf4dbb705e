"""Fits a screen for the output layer, which is otherwise a third or more of every step.

The tokens that are most often likely are always scored. The rest are previewed through a low-rank
stand-in for their weights, and the best of the preview are scored exactly. No token is ruled out.
One more logit stands for all that are not scored, or their probability would be shared out among the others.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sokuyaku.engine.session import Array
from sokuyaku_export.graphs.candidates import BLOCK, RESCORED
from sokuyaku_export.weights_file import chunks

_MOST_COMMON = 6144
_RANK_SHARES = 1 / 4, 3 / 8  # of the width
_LEAST_VOCABULARY = 6000  # below this, a screen saves too little
_MOST_MISSES = 0.002
_SAMPLE = 2000
_VECTORS, _TOKENS = 100, 2000  # in a chunk, since all the logits at once would take gigabytes
_LEAST_VARIETY = 50  # different tokens in the sample; with fewer, it says nothing of real text


@dataclass(frozen=True)
class Screen:
    weights: dict[str, Array]
    peak: float  # of the projected vectors
    miss_rate: float  # how often it lost the best token of vectors that it was not fitted to


def fit_screen(table: Array, bias: Array, decoded: Array) -> Screen | None:
    """None if no screen is both worth having and faithful. `decoded` is centred."""
    if len(table) < _LEAST_VOCABULARY:
        return None
    held_out, fitting = np.split(np.random.default_rng(0).permutation(decoded), [min(_SAMPLE, len(decoded) // 4)])
    # With those that are rescored, the common tokens fill whole blocks.
    count = min(_MOST_COMMON, len(table) // 5) // BLOCK * BLOCK - RESCORED
    best = _by_chunks(lambda vectors: (vectors @ table.T + bias).argmax(axis=1), held_out)
    if len(set(best)) < _LEAST_VARIETY:
        return None
    common, rare = np.split(np.argsort(-_likelihoods(table, bias, fitting[:_SAMPLE]), kind="stable"), [count])
    mean_row = np.sum([table[tokens].sum(axis=0) for tokens in chunks(rare)], axis=0) / len(rare)
    projection, to_components = _factorise((table[tokens] - mean_row for tokens in chunks(rare, _TOKENS)), fitting)

    def stand_in(rank: int, tokens: Array) -> Array:
        """The first components, and the length of all the others."""
        components = (table[tokens] - mean_row) @ to_components
        return np.column_stack([components[:, :rank], np.linalg.norm(components[:, rank:], axis=1)])

    # The graph multiplies by whole blocks.
    for rank in (math.ceil(share * table.shape[1] / BLOCK) * BLOCK for share in _RANK_SHARES):
        if rank > table.shape[1] // 2:
            break
        up, left_out = np.split(_by_chunks(partial(stand_in, rank), rare, _TOKENS), [rank], axis=1)
        # A token whose weights the stand-in fits badly gets the benefit of the doubt.
        offsets = bias[rare] + 2 * left_out[:, 0]
        # int8 wants channels of one size on both sides of the product.
        sizes = np.sqrt(up.std(axis=0))
        up /= sizes
        pick = partial(_picked, rare, down := projection[:, :rank] * sizes, up, offsets)
        miss_rate = float(np.mean(~np.isin(best, common) & (_by_chunks(pick, held_out) != best[:, None]).all(axis=1)))
        if miss_rate <= _MOST_MISSES:
            weights = {"common": common, "rare": rare, "down.weight": down.T, "up.weight": up, "up.bias": offsets}
            weights |= _fit_rest(fitting[: _SAMPLE // 2], table, bias, common, mean_row, pick)
            peak = float(np.abs(decoded @ down).max())
            return Screen({f"tuned.{name}": tensor for name, tensor in weights.items()}, peak, miss_rate)
    return None


def _by_chunks(work: Callable[[Array], Array], rows: Array, size: int = _VECTORS) -> Array:
    return np.concatenate([work(chunk) for chunk in chunks(rows, size)])


def _likelihoods(table: Array, bias: Array, vectors: Array) -> Array:
    """How near each token comes to being the best, at its nearest in a chunk of the vectors."""
    total = np.zeros(len(table), np.float32)
    for chunk in chunks(vectors, _VECTORS):
        logits = chunk @ table.T
        logits += bias
        logits -= logits.max(axis=1, keepdims=True)
        total += logits.max(axis=0)
    return total


def _fit_rest(
    vectors: Array, table: Array, bias: Array, common: Array, mean_row: Array, pick: Callable[[Array], Array]
) -> dict[str, Array]:
    """Weights over a vector and its picked logits, for a logit that is worth all the unpicked rare ones together.

    It lies between the rare tokens' mean logit and the picked ones' mean. Only those two numbers are fitted, since a
    full regression would stray on vectors unlike the sample's, such as those that end a sentence.
    """

    def picked_and_rest(chunk: Array) -> Array:
        picked, logits = pick(chunk), chunk @ table.T + bias
        top = np.take_along_axis(logits, picked, axis=1).mean(axis=1)
        np.put_along_axis(logits, picked, -np.inf, axis=1)
        logits[:, common] = -np.inf
        logits -= (peaks := logits.max(axis=1))[:, None]
        return np.column_stack([top, peaks + np.log(np.exp(logits, out=logits).sum(axis=1))])

    top, totals = _by_chunks(picked_and_rest, vectors).T - vectors @ mean_row
    share = np.polyfit(top, totals, 1)[0].clip(0, 1)
    weights = np.concatenate([(1 - share) * mean_row, np.full(RESCORED, share / RESCORED)])
    offset = np.mean(totals - share * top, keepdims=True)
    return {"rest": weights.astype(np.float32), "rest_offset": offset.astype(np.float32)}


def _picked(rare: Array, down: Array, up: Array, offsets: Array, vectors: Array) -> Array:
    """What the graph picks: the best token of each of the best blocks."""
    blocks = np.full((len(vectors), math.ceil(len(rare) / BLOCK), BLOCK), -np.inf, np.float32)
    np.add(vectors @ down @ up.T, offsets, out=blocks.reshape(len(vectors), -1)[:, : len(rare)])
    places = blocks.argmax(axis=2)
    best = np.argpartition(-np.take_along_axis(blocks, places[:, :, None], 2)[:, :, 0], RESCORED, axis=1)[:, :RESCORED]
    tokens: Array = rare[best * BLOCK + np.take_along_axis(places, best, axis=1)]
    return tokens


def _factorise(table: Iterable[Array], vectors: Array) -> tuple[Array, Array]:
    """Matrices for vectors and for the table's rows, whose products' first columns best predict the logits."""
    covariance = np.cov(vectors.T)
    # Real text differs from the sample, so its correlations are not trusted in full.
    covariance = 0.9 * covariance + 0.1 * np.diag(np.diag(covariance)) + 1e-12 * np.eye(len(covariance))
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes * np.sqrt(variances)
    # The chunks are in order of likelihood, and the likelier tokens matter more.
    gram = sum(rows.T @ rows / (2 + (place + 0.5) * _TOKENS / 4000) for place, rows in enumerate(table))
    directions = np.linalg.eigh(whitening.T @ gram @ whitening)[1][:, ::-1]
    return (axes / np.sqrt(variances) @ directions).astype(np.float32), (whitening @ directions).astype(np.float32)
