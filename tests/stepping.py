"""Drives a bundle's cached graphs beside a reference that recomputes everything at every step."""

from itertools import pairwise

import numpy as np
import torch

from sokuyaku.bundle import Bundle
from sokuyaku.engine.batching import Engine


def largest_gap(folder, reference, lengths, beams, steps, source_ids, target_ids, size, device="cpu"):
    """The worst difference in any token's log probability, under random tokens, reordering and dropping.

    reference(source [rows, length], target [rows, length]) gives the next token's log probabilities.
    """
    random = np.random.default_rng(0)
    sources = [random.choice(source_ids, length).tolist() for length in lengths]
    decoding = Engine(Bundle.open(folder), 1, device).model(1).start(sources, beams, size)
    hypotheses, worst = [(number, ()) for number in range(len(sources))], 0.0
    for step in range(steps):
        tokens = random.choice(target_ids, len(hypotheses)).tolist()
        hypotheses = [(number, (*past, token)) for (number, past), token in zip(hypotheses, tokens, strict=True)]
        for (number, target), (scores, ids) in zip(hypotheses, decoding.step(tokens), strict=True):
            found = np.full(size, np.nan)
            found[ids] = scores
            with torch.no_grad():
                (expected,) = reference(torch.tensor([sources[number]]), torch.tensor([target])).numpy()
            # A banned token is minus infinity in one and a huge negative number in the other.
            worst = np.max([worst, np.abs(found.clip(-1e4) - expected.clip(-1e4)).max()])
        families = {}
        for row, (number, _) in enumerate(hypotheses):
            families.setdefault(number, []).append(row)
        if step % 10 == 9 and len(families) > 1:
            del families[random.choice(list(families))]
        parents = [
            row for rows in families.values() for row in random.choice(rows, random.integers(beams) + 1).tolist()
        ]
        decoding.reorder(parents)
        hypotheses = [hypotheses[parent] for parent in parents]
    return worst


# Source lengths, beams and steps. Short sources make the cache outgrow its first allocation.
SHAPES = [([1], 1, 61), ([100], 1, 12), ([1, 8, 100, 8, 30], 1, 45), ([8, 3, 5, 1, 8], 3, 61)]


def forced_scores(folder, sources, targets, device="cpu", candidates=16):
    """The log probability of each target's tokens after its first. NaN where one is not among the candidates."""
    model, found = Engine(Bundle.open(folder), 1, device).model(1), []
    for source, target in zip(sources, targets, strict=True):
        decoding = model.start([source], 1, candidates)
        for read, written in pairwise(target):
            ((scores, ids),) = decoding.step([read])
            found.append(scores[ids.index(written)] if written in ids else np.nan)
    return np.array(found)
