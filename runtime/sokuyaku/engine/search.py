"""Beam search over any model that can `step` and `reorder`. Greedy search is a beam of one.

Finishing and stopping follow transformers with early_stopping=False, so both give the same output.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Scores = NDArray[np.float32]


class Decoding(Protocol):
    """A batch of sentences, part of the way through their translations."""

    def step(self, tokens: Ids) -> tuple[Scores, Ids]:
        """Read one token [sentences, beams]. Give the best next ones' log probabilities and ids,
        each [sentences, beams, candidates], best first and valid until the next call."""

    def reorder(self, parents: Ids) -> None:
        """Beam b of sentence s goes on from its beam parents[s, b]."""

    def keep(self, rows: Ids) -> None:
        """Go on with only these sentences, in this order."""


class Model(Protocol):
    def start(self, sources: Sequence[Sequence[int]], beams: int, candidates: int) -> Decoding: ...


@dataclass(frozen=True)
class Search:
    start: tuple[int, ...]  # the decoder's first input, then any tokens that are forced
    end_id: int
    beam: int
    length_penalty: float


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: list[int]  # without the start and the end
    log_probability: float
    length: int  # the steps that it took
    score: float
    ended: bool  # false if the length limit stopped it


def normalise(log_probability: float, length: int, length_penalty: float) -> float:
    return log_probability / float(length**length_penalty)


def search(
    model: Model, sources: Sequence[Sequence[int]], limits: Sequence[int], how: Search
) -> list[list[Hypothesis]]:
    """Up to `how.beam` hypotheses for each source, best first, of at most `limits` steps."""
    # One more than the beam, since one of a hypothesis's candidates may be the end.
    decoding = model.start(sources, how.beam, how.beam + 1 if how.beam > 1 else 1)
    beams = _Beams(limits, how)
    for token in how.start[:-1]:
        decoding.step(np.full_like(beams.tokens, token))
    while True:
        parents = beams.extend(*decoding.step(beams.tokens))
        if how.beam > 1:
            decoding.reorder(parents)
        rows = beams.retire()
        if rows is not None:
            if not len(rows):
                return beams.results
            decoding.keep(rows)


class _Beams:
    """The running hypotheses of the sentences that are still open, and the finished ones of all."""

    def __init__(self, limits: Sequence[int], how: Search) -> None:
        count = len(limits)
        self.how = how
        self.results: list[list[Hypothesis]] = [[] for _ in limits]
        self.length = len(how.start) - 1
        self.sentences = np.arange(count)
        self.limits = np.array(limits)
        self.tokens: Ids = np.full((count, how.beam), how.start[-1])
        self.history: Ids = np.empty((count, how.beam, 0), np.int64)
        # The beams start out the same, so only the first may be extended.
        self.totals: Scores = np.full((count, how.beam), -np.inf, np.float32)
        self.totals[:, 0] = 0
        # The score that a running hypothesis must beat to be worth another step.
        self.to_beat: Scores = np.full(count, -np.inf, np.float32)

    def extend(self, scores: Scores, ids: Ids) -> Ids:
        """Grow the best hypotheses by a token, and return the beam that each came from."""
        count, beam, candidates = scores.shape
        self.length += 1
        rows = np.arange(count)[:, None]
        totals = (scores + self.totals[:, :, None]).reshape(count, -1)
        ids = ids.reshape(count, -1)
        best = (-totals).argsort(kind="stable")[:, :beam]
        ends = ids == self.how.end_id
        if ends.any():
            for row, rank in zip(*ends[rows, best].nonzero(), strict=True):
                self._finish(row, best[row, rank] // candidates, totals[row, best[row, rank]], ended=True)
            totals[ends] = -np.inf
            best = (-totals).argsort(kind="stable")[:, :beam]
        parents: Ids = best // candidates
        self.totals, self.tokens = totals[rows, best], ids[rows, best]
        self.history = np.concatenate([self.history[rows, parents], self.tokens[:, :, None]], axis=2)
        return parents

    def retire(self) -> Ids | None:
        """Drop the sentences that are done. Return the rows that go on, or None if all do."""
        hopeful = self.totals[:, 0] / self.length**self.how.length_penalty > self.to_beat
        going_on = hopeful & (self.limits > self.length)
        if going_on.all():
            return None
        for row in np.flatnonzero(~going_on):
            if not self.results[self.sentences[row]]:
                self._finish(int(row), 0, self.totals[row, 0], ended=False)
        # The last rows fill the gaps, so that the fewest caches move.
        rows = np.arange(np.count_nonzero(going_on))
        rows[~going_on[: len(rows)]] = len(rows) + np.flatnonzero(going_on[len(rows) :])
        self.sentences, self.limits, self.to_beat = (
            self.sentences[rows],
            self.limits[rows],
            self.to_beat[rows],
        )
        self.tokens, self.history, self.totals = self.tokens[rows], self.history[rows], self.totals[rows]
        return rows

    def _finish(self, row: int, beam: int, total: float, ended: bool) -> None:
        if total == -np.inf and ended:  # a beam wider than the choices so far
            return
        score = normalise(float(total), self.length, self.how.length_penalty)
        finished = self.results[self.sentences[row]]
        finished.append(Hypothesis(self.history[row, beam].tolist(), float(total), self.length, score, ended))
        finished.sort(key=lambda hypothesis: -hypothesis.score)
        del finished[self.how.beam :]
        if len(finished) == self.how.beam:
            self.to_beat[row] = finished[-1].score
