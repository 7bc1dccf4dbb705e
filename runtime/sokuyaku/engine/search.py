"""Beam search over any model that can `start`, `step` and `reorder`. Greedy search is a beam of one.

Finishing and stopping follow transformers with early_stopping=False, so both give the same output.
The model hands over only a few candidates a hypothesis, for which lists are quicker than arrays.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Protocol

# The best next tokens of one hypothesis, best first: their log probabilities, and their ids.
Candidates = tuple[list[float], list[int]]


class Decoding(Protocol):
    """Hypotheses that are part of the way through. At the start there is one for each source."""

    def step(self, tokens: list[int]) -> list[Candidates]:
        """Each hypothesis reads one token."""

    def reorder(self, parents: list[int]) -> None:
        """Hypothesis i goes on from hypothesis parents[i]. One may have several children, or none."""


class Model(Protocol):
    def start(self, sources: Sequence[Sequence[int]], beam: int, candidates: int) -> Decoding: ...


@dataclass(frozen=True)
class Search:
    start: tuple[int, ...]  # the decoder's first input, then any tokens that are forced
    end_id: int
    beam: int
    length_penalty: float
    # A hypothesis this far behind the best, in log probability, is dropped. With any margin, so is one that ends in
    # the same two tokens as a better one, since it would only follow that to the end.
    margin: float = math.inf
    on_step: Callable[[], object] | None = None  # called at the start and after each step; it may raise, to stop
    on_draft: Callable[[Sequence[int]], object] | None = None  # gets the first sentence's best tokens so far
    allows: Callable[[Sequence[int]], bool] | None = None  # whether a translation may start with these tokens


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without the start and the end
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
    if how.on_step:
        how.on_step()
    # One more than the beam, since one of a hypothesis's candidates may be the end.
    decoding = model.start(sources, how.beam, how.beam + 1 if how.beam > 1 else 1)
    for token in how.start[:-1]:
        decoding.step([token] * len(sources))
    beams = running = [_Beam(row, limit, how) for row, limit in enumerate(limits)]
    tokens = [how.start[-1]] * len(sources)
    while True:
        candidates = decoding.step(tokens)
        parents: list[int] = []
        tokens = []
        running = [beam for beam in running if beam.advance(candidates, parents, tokens)]
        if not running:
            return [beam.finished for beam in beams]
        if how.on_step:
            how.on_step()
        if how.on_draft:
            how.on_draft(running[0].running[0][1])
        decoding.reorder(parents)


class _Beam:
    """The search for one sentence."""

    def __init__(self, row: int, limit: int, how: Search) -> None:
        self.how, self.limit = how, limit
        self.length = len(how.start) - 1
        self.finished: list[Hypothesis] = []
        # Best first: the log probability, the tokens, and the hypothesis's place in the batch.
        self.running: list[tuple[float, tuple[int, ...], int]] = [(0.0, (), row)]

    def advance(self, candidates: list[Candidates], parents: list[int], tokens: list[int]) -> bool:
        """Grow the best hypotheses by a token. If the search goes on, append them to the batch's lists."""
        how = self.how
        self.length += 1
        choices, floor = [], -math.inf
        for total, history, row in self.running:
            for score, token in zip(*candidates[row], strict=True):
                if (score := total + score) < floor:
                    break
                if not how.allows or how.allows((*history, token)):
                    choices.append((score, token, history, row))
                    floor = max(floor, score - how.margin)
        if not choices:
            return False
        choices.sort(key=itemgetter(0), reverse=True)
        endings = set()
        chosen: list[tuple[float, int, tuple[int, ...], int]] = []
        for rank, choice in enumerate(choices):
            if choice[0] < floor or len(chosen) == how.beam:
                break
            if choice[1] == how.end_id:
                if rank < how.beam:
                    self._finish(choice[2], choice[0], ended=True)
            elif (ending := (choice[2][-1:], choice[1])) not in endings or how.margin == math.inf:
                chosen.append(choice)
                endings.add(ending)
        if not chosen or (self.finished and self._is_hopeless(chosen[0][0])):
            return False
        if self.length >= self.limit:
            if not self.finished:
                total, token, history, _ = chosen[0]
                self._finish((*history, token), total, ended=False)
            return False
        self.running = []
        for total, token, history, row in chosen:
            self.running.append((total, (*history, token), len(parents)))
            parents.append(row)
            tokens.append(token)
        return True

    def _is_hopeless(self, total: float) -> bool:
        how, finished = self.how, self.finished
        if len(finished) == how.beam and normalise(total, self.length, how.length_penalty) <= finished[-1].score:
            return True
        return normalise(total + how.margin, self.length, how.length_penalty) < finished[0].score

    def _finish(self, tokens: tuple[int, ...], total: float, ended: bool) -> None:
        score = normalise(total, self.length, self.how.length_penalty)
        self.finished.append(Hypothesis(tokens, total, self.length, score, ended))
        self.finished.sort(key=lambda hypothesis: -hypothesis.score)
        del self.finished[self.how.beam :]
