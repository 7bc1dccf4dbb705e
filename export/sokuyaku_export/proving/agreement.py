"""Compares a bundle with the model's own fp32. It reads fp32's tokens, so one other word does not spoil the rest."""

from collections.abc import Sequence

import numpy as np

from sokuyaku.bundle import Agreement, Bundle
from sokuyaku.engine.search import Candidates
from sokuyaku_export.proving.trial import Exercise, Trial

_CANDIDATES = 8
# In nats a token. docs/importing.md says where they come from.
_MOST_GAP, _MOST_REGRET = 0.1, 0.015
_MADE_UP_LEEWAY = 2  # nonsense leaves any model in doubt, which magnifies rounding

Reading = list[Candidates]  # of one sentence, step by step


def read(bundle: Bundle, exercises: Sequence[Exercise], leading: Sequence[Reading] = ()) -> list[Reading]:
    """The candidates at each step of a greedy translation: the bundle's own, or that of the `leading` readings."""
    trial, readings = Trial(bundle), list[Reading]()
    for exercise in exercises:
        sources, limits, how = trial.task(exercise)
        own = [Reading() for _ in sources]
        paths = leading[len(readings) :] or own
        decoding, running = trial.model.start(sources, 1, _CANDIDATES), list(range(len(sources)))
        for token in how.start[:-1]:
            decoding.step([token] * len(sources))
        tokens, steps = [how.start[-1]] * len(sources), 0
        while running:
            for row, candidates in zip(running, decoding.step(tokens), strict=True):
                own[row].append(candidates)
            chosen, steps = [paths[row][steps][1][0] for row in running], steps + 1
            going = [place for place, row in enumerate(running) if chosen[place] != how.end_id and steps < limits[row]]
            running, tokens = [running[place] for place in going], [chosen[place] for place in going]
            decoding.reorder(going)
        readings += own
    return readings


def compare(exercises: Sequence[Exercise], exact: Sequence[Reading], following: Sequence[Reading]) -> Agreement:
    pairs = [list(zip(*both, strict=True)) for both in zip(exact, following, strict=True)]
    same = [[expected[1][0] == found[1][0] for expected, found in steps] for steps in pairs]
    steps = [step for sentence in pairs for step in sentence]
    return Agreement(
        sentences=len(pairs),
        text=exercises[0].text,
        same_tokens=_mean([one for sentence in same for one in sentence]),
        same_outputs=_mean(list(map(all, same))),
        gap=_mean([abs(expected[0][0] - _score(found, expected[1][0])) for expected, found in steps]),
        regret=_mean([expected[0][0] - _score(expected, found[1][0]) for expected, found in steps]),
    )


def is_faithful(agreement: Agreement) -> bool:
    """Not by the share of tokens, since a model that is in doubt changes many at no cost. NaN is not faithful."""
    leeway = _MADE_UP_LEEWAY if agreement.text == "made-up" else 1
    return agreement.gap <= leeway * _MOST_GAP and agreement.regret <= leeway * _MOST_REGRET


def _score(candidates: Candidates, token: int) -> float:
    """For a token that is not among them, the most that it can be."""
    scores, ids = candidates
    return scores[ids.index(token) if token in ids else -1]


def _mean(values: Sequence[float]) -> float:
    return round(float(np.mean(values)), 4)
