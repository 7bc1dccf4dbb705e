"""The optimiser, the loss, the vocabulary and the batches."""

import random
import unicodedata

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import toy_language
from sokuyaku_train.examples import Example, make_batches
from sokuyaku_train.loss import token_loss
from sokuyaku_train.models.dropout import Dropout
from sokuyaku_train.muon import Muon
from sokuyaku_train.vocabulary import END_ID, PADDING_ID, Subwords


def test_muon_moves_as_torchs_does():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(16, 32), (16, 32), (48, 16), (16, 16)]]
    ours, theirs = ([torch.nn.Parameter(matrix.clone()) for matrix in start] for _ in range(2))
    optimisers = [
        Muon(ours, 0.01, 0.1, torch.bfloat16),
        torch.optim.Muon(theirs, 0.01, 0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for first, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.03 * (other - first).norm()


def test_the_loss_has_the_gradient_of_smoothed_cross_entropy():
    torch.manual_seed(0)
    logits, targets = torch.randn(2, 3, 11, requires_grad=True), torch.tensor([[4, 7, 1], [9, 1, 0]])

    def reference(smoothing):
        return torch.nn.functional.cross_entropy(logits.mT, targets, ignore_index=0, label_smoothing=smoothing)

    loss = token_loss(logits, targets, 0, 0.1)
    torch.testing.assert_close(loss, reference(0.0))
    torch.testing.assert_close(torch.autograd.grad(loss, logits), torch.autograd.grad(reference(0.1), logits))


@pytest.fixture(scope="module")
def subwords():
    return Subwords.learn([text for pair in toy_language.pairs(200, 0) for text in pair], 450, ["en", "ja"])


@given(st.text(st.characters(exclude_characters="▁", codec="utf-8")).map(str.strip) | st.just("<pad> </s> <0x41>？"))
def test_any_text_survives_the_vocabulary(subwords, text):
    (ids,) = subwords.encode([text], as_target=True)
    assert subwords.tokenizer.decode(ids) == unicodedata.normalize("NFC", text)
    assert not {PADDING_ID, END_ID} & set(ids)


def test_sources_are_read_in_their_plain_spelling(subwords):
    assert subwords.encode(["ｾﾞﾛ ｏｎｅ"], as_target=False) == subwords.encode(["ゼロ one"], as_target=False)


def test_batches_hold_every_example_once_with_little_padding():
    lengths = random.Random(0)
    examples = [Example([n] * lengths.randint(2, 20), [n] * lengths.randint(3, 20)) for n in range(20_000)]
    batches = make_batches(examples, 600, [0])
    rows = [[[id for id in row if id >= 0] for row in side.tolist()] for batch in batches for side in batch]
    found = [Example(*pair) for sides in zip(rows[::2], rows[1::2], strict=True) for pair in zip(*sides, strict=True)]
    assert sorted(found, key=lambda example: example.source[0]) == examples
    sizes = [batch.source.size + batch.target.size for batch in batches]
    assert max(sizes) <= 600
    assert sum(sizes) < 1.05 * sum(len(example.source) + len(example.target) for example in examples)
    other_epoch = make_batches(examples, 600, [1])
    assert other_epoch[0].source.tolist() != batches[0].source.tolist()
    assert len(other_epoch) == len(batches)


def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    def dropped(seed):
        torch.manual_seed(seed)
        return Dropout(0.3)(torch.ones(999, 101))

    assert (dropped(0) == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped(0).mean() == pytest.approx(1, abs=0.01)
    assert dropped(0).equal(dropped(0))
    assert not dropped(0).equal(dropped(1))
    assert Dropout(0.3).eval()(torch.ones(100)).all()
