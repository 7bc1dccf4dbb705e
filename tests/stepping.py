"""Drives a bundle's cached graphs beside a reference that recomputes everything at every step."""

import numpy as np
import torch

from sokuyaku.bundle import Bundle
from sokuyaku.engine.stepper import Stepper


def largest_gap(folder, reference, lengths, beams, steps, source_ids, target_ids, size):
    """The worst difference in any token's log probability, under random tokens, reordering and dropping.

    reference(source [rows, length], target [rows, length]) gives the next token's log probabilities.
    """
    random = np.random.default_rng(0)
    sources = [random.choice(source_ids, length).tolist() for length in lengths]
    decoding = Stepper(Bundle.open(folder), threads=1).start(sources, beams, size)
    history = np.empty((len(sources), beams, 0), np.int64)
    worst = 0.0
    for step in range(steps):
        tokens = random.choice(target_ids, (len(sources), beams))
        history = np.concatenate([history, tokens[:, :, None]], axis=2)
        scores, ids = decoding.step(tokens)
        found = np.full((len(sources), beams, size), np.nan)
        np.put_along_axis(found, ids, scores, axis=2)
        for source, target, ours in zip(sources, history, found, strict=True):
            with torch.no_grad():
                expected = reference(torch.tensor([source] * beams), torch.tensor(target)).numpy()
            # A banned token is minus infinity in one and a huge negative number in the other.
            worst = np.max([worst, np.abs(ours.clip(-1e4) - expected.clip(-1e4)).max()])
        parents = random.integers(beams, size=(len(sources), beams))
        decoding.reorder(parents)
        history = history[np.arange(len(sources))[:, None], parents]
        if step % 10 == 9 and len(sources) > 1:
            rows = random.permutation(len(sources))[1:]
            decoding.keep(rows)
            sources, history = [sources[row] for row in rows], history[rows]
    return worst


# Source lengths, beams and steps. Short sources make the cache outgrow its first allocation.
SHAPES = [([1], 1, 61), ([100], 1, 12), ([1, 8, 100, 8, 30], 1, 45), ([8, 3, 5, 1, 8], 3, 61)]
