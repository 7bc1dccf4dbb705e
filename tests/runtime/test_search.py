"""Search on a model whose every distribution is a table entry, so that the right answer can be listed."""

import itertools

import numpy as np
import pytest

from sokuyaku.engine.search import Search, search

END, SIZE = 0, 4


def table(source, prefix):
    """It depends on the last two tokens alone, so that recombining hypotheses loses nothing."""
    weights = np.random.default_rng([*source, len(prefix), *prefix[-2:]]).dirichlet(np.ones(SIZE))
    return np.log(weights).astype(np.float32)


class TableModel:
    def start(self, sources, beam, candidates):
        self.hypotheses, self.candidates, self.rows = [(source, ()) for source in sources], candidates, 0
        return self

    def step(self, tokens):
        self.rows += len(tokens)
        self.hypotheses = [(source, (*past, new)) for (source, past), new in zip(self.hypotheses, tokens, strict=True)]
        tables = [table(*hypothesis) for hypothesis in self.hypotheses]
        best = [np.argsort(-scores)[: self.candidates] for scores in tables]
        return [(scores[ids].tolist(), ids.tolist()) for scores, ids in zip(tables, best, strict=True)]

    def reorder(self, parents):
        self.hypotheses = [self.hypotheses[parent] for parent in parents]


def every_translation(source, start, limit, length_penalty):
    scored = []
    for count in range(limit - len(start) + 1):
        for tokens in itertools.product(range(1, SIZE), repeat=count):
            total = sum(table(source, start + tokens[:place])[token] for place, token in enumerate((*tokens, END)))
            scored.append((total / (count + len(start)) ** length_penalty, tokens))
    return sorted(scored, reverse=True)


@pytest.mark.parametrize("start", [(1,), (1, 3)])
@pytest.mark.parametrize("length_penalty", [0.0, 0.6, 1.0, 2.0])
def test_a_wide_beam_equals_exhaustive_search(start, length_penalty):
    sources, limits = [[1], [2, 2], [3], [4, 1]], [4, 2, 4, 3]
    results = search(TableModel(), sources, limits, Search(start, END, SIZE * 27, length_penalty))
    for source, limit, hypotheses in zip(sources, limits, results, strict=True):
        scores, translations = zip(*every_translation(source, start, limit, length_penalty), strict=True)
        assert [hypothesis.tokens for hypothesis in hypotheses] == list(translations)
        assert [hypothesis.score for hypothesis in hypotheses] == pytest.approx(scores, abs=1e-5)


def test_a_beam_of_one_takes_the_likeliest_token_each_time():
    sources = [[number] for number in range(30)]
    results = search(TableModel(), sources, [5] * 30, Search((1,), END, 1, 1.0))
    for source, (hypothesis,) in zip(sources, results, strict=True):
        tokens = []
        while len(tokens) < 5 and (token := table(source, (1, *tokens)).argmax()) != END:
            tokens.append(token)
        assert (hypothesis.tokens, hypothesis.ended) == (tuple(tokens), len(tokens) < 5)
    assert {hypothesis.ended for (hypothesis,) in results} == {True, False}


@pytest.mark.parametrize("beam", [1, 2, 3])
def test_a_sentence_is_searched_alike_alone_and_in_a_batch(beam):
    sources, limits = [[number] for number in range(20)], [3 + number % 7 for number in range(20)]
    how = Search((1,), END, beam, 1.0)
    alone = [search(TableModel(), [source], [limit], how)[0] for source, limit in zip(sources, limits, strict=True)]
    assert search(TableModel(), sources, limits, how) == alone


def test_a_margin_saves_work_and_keeps_every_translation_that_never_trails_by_more():
    sources, limits, saved = [[number] for number in range(20)], [4] * 20, TableModel()
    whole = TableModel()
    search(whole, sources, limits, Search((1,), END, 108, 0.0))
    for source, hypotheses in zip(
        sources, search(saved, sources, limits, Search((1,), END, 108, 0.0, 2.0)), strict=True
    ):
        score, best = every_translation(source, (1,), 4, 0.0)[0]
        # No hypothesis has a log probability above 0, so this one was always within the margin.
        if score > -2.0:
            assert hypotheses[0].tokens == best
    assert saved.rows < whole.rows / 2


def test_of_hypotheses_that_end_alike_only_the_best_goes_on():
    model, widths = TableModel(), []
    step = model.step
    model.step = lambda tokens: widths.append(len(tokens)) or step(tokens)
    ((best, *_),) = search(model, [[1]], [6], Search((1,), END, 1000, 5.0, margin=1000))
    assert max(widths) == (SIZE - 1) ** 2
    assert best.tokens == every_translation([1], (1,), 6, 5.0)[0][1]
