"""Fits a screen for the output layer, which is otherwise a third or more of every step.

The tokens that are most often likely are always scored. The rest are previewed through a low-rank
stand-in for their weights, and the best of the preview are scored exactly. No token is ruled out.
One more logit stands for all that are not scored, or their probability would be shared out among the others.
"""

import math
from dataclasses import dataclass

import numpy as np

from sokuyaku.engine.session import Array
from sokuyaku_export.graphs.candidates import BLOCK, RESCORED

_MOST_COMMON = 6144
_RANK_SHARES = 1 / 4, 3 / 8  # of the width
_LEAST_VOCABULARY = 6000  # below this, a screen saves too little
_MOST_MISSES = 0.002
_SAMPLE = 2000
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
    sample = fitting[:_SAMPLE]
    logits = sample @ table.T + bias
    likelihoods = np.quantile(logits - logits.max(axis=1, keepdims=True), 0.99, axis=0, overwrite_input=True)
    # With those that are rescored, the common tokens fill whole blocks.
    count = min(_MOST_COMMON, len(table) // 5) // BLOCK * BLOCK - RESCORED
    common, rare = np.split(np.argsort(-likelihoods, kind="stable"), [count])
    best = (held_out @ table.T + bias).argmax(axis=1)
    if len(set(best)) < _LEAST_VARIETY:
        return None
    projection, components = _factorise(table[rare], fitting)
    # The graph multiplies by whole blocks.
    for rank in (math.ceil(share * table.shape[1] / BLOCK) * BLOCK for share in _RANK_SHARES):
        if rank > table.shape[1] // 2:
            break
        # A token whose weights the stand-in fits badly gets the benefit of the doubt.
        offsets = bias[rare] + 2 * np.linalg.norm(components[:, rank:], axis=1)
        # int8 wants channels of one size on both sides of the product.
        sizes = np.sqrt(components[:, :rank].std(axis=0))
        down, up = projection[:, :rank] * sizes, components[:, :rank] / sizes
        survivors = rare[_picked(held_out @ down @ up.T + offsets)]
        miss_rate = float(np.mean(~np.isin(best, common) & (survivors != best[:, None]).all(axis=1)))
        if miss_rate <= _MOST_MISSES:
            weights = {"common": common, "rare": rare, "down.weight": down.T, "up.weight": up, "up.bias": offsets}
            picked = _picked(sample @ down @ up.T + offsets)
            weights |= _fit_rest(sample, table[rare].mean(axis=0), logits[:, rare], picked)
            peak = float(np.abs(decoded @ down).max())
            return Screen({f"tuned.{name}": tensor for name, tensor in weights.items()}, peak, miss_rate)
    return None


def _fit_rest(vectors: Array, mean_row: Array, logits: Array, picked: Array) -> dict[str, Array]:
    """Weights over a vector and its picked logits, for a logit that is worth all the unpicked rare ones together.

    It lies between the rare tokens' mean logit and the picked ones' mean. Only those two numbers are fitted, since a
    full regression would stray on vectors unlike the sample's, such as those that end a sentence.
    """
    floor, top = vectors @ mean_row, np.take_along_axis(logits, picked, axis=1).mean(axis=1)
    np.put_along_axis(logits, picked, -np.inf, axis=1)
    peaks = logits.max(axis=1)
    totals = peaks + np.log(np.exp(logits - peaks[:, None]).sum(axis=1))
    share = np.polyfit(top - floor, totals - floor, 1)[0].clip(0, 1)
    weights = np.concatenate([(1 - share) * mean_row, np.full(RESCORED, share / RESCORED)])
    offset = np.mean(totals - floor - share * (top - floor), keepdims=True)
    return {"rest": weights.astype(np.float32), "rest_offset": offset.astype(np.float32)}


def _picked(preview: Array) -> Array:
    """What the graph picks: the best token of each of the best blocks."""
    blocks = np.pad(preview, [(0, 0), (0, -preview.shape[1] % BLOCK)], constant_values=-np.inf)
    blocks = blocks.reshape(len(preview), -1, BLOCK)
    best = np.argpartition(-blocks.max(axis=2), RESCORED, axis=1)[:, :RESCORED]
    places: Array = best * BLOCK + np.take_along_axis(blocks.argmax(axis=2), best, axis=1)
    return places


def _factorise(table: Array, vectors: Array) -> tuple[Array, Array]:
    """Factors of `table`, less a row that all share, whose first columns best predict these vectors' logits."""
    covariance = np.cov(vectors.T)
    # Real text differs from the sample, so its correlations are not trusted in full.
    covariance = 0.9 * covariance + 0.1 * np.diag(np.diag(covariance)) + 1e-12 * np.eye(len(covariance))
    variances, axes = np.linalg.eigh(covariance)
    whitened = (table - table.mean(axis=0)) @ (axes * np.sqrt(variances)).astype(np.float32)
    # The table is in order of likelihood, and the likelier tokens matter more.
    weighted = whitened / np.sqrt(2 + np.arange(len(table), dtype=np.float32) / 4000)[:, None]
    directions = np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1]
    return (axes / np.sqrt(variances) @ directions).astype(np.float32), whitened @ directions
