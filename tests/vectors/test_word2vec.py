"""Training word2vec."""

import random

import numpy as np
import pytest
import torch

from sokuyaku import SokuyakuError
from sokuyaku.vectors import Vectors
from sokuyaku_train.word2vec import Settings, train_vectors
from sokuyaku_train.word2vec.cbow import Cbow
from sokuyaku_train.word2vec.skip_gram import SkipGram

both_methods = pytest.mark.parametrize("method", ["skipgram", "cbow"])
TOPICS = [[f"{topic}{number}" for number in range(8)] for topic in "abcdef"]


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def topical(lines, length=6):
    chance = random.Random(0)
    return [" ".join(chance.choices(chance.choice(TOPICS), k=length)) for _ in range(lines)]


@both_methods
@pytest.mark.parametrize("options", [{}, {"dim": 16, "window": 20, "negative": 20}, {"dim": 300, "window": 1}])
def test_a_small_corpus_teaches_its_topics(method, options, tmp_path):
    vectors = train_vectors(write(tmp_path / "c", "\n".join(topical(2000))), Settings(method=method, **options))
    for word in vectors.words:
        assert {found.word[0] for found in vectors.similar(word, count=3)} == {word[0]}
    assert {found.word[0] for found in vectors.predict("a1", "a2", count=3)} == {"a"}


@both_methods
def test_the_end_of_one_long_line_is_trained(method, tmp_path):
    text = " ".join(["x y"] * 150_000 + topical(1500, 40))
    vectors = train_vectors(write(tmp_path / "c", text), Settings(method=method))
    assert (vectors.words[:2], vectors.training.counts[:2], len(vectors)) == (["x", "y"], [150_000] * 2, 50)
    assert {found.word[0] for found in vectors.similar("c1", count=3)} == {"c"}


@both_methods
@pytest.mark.parametrize("text", ["a b " * 5000, "a " * 10_000 + "b " * 9, " ".join(topical(1500))], ids=len)
@pytest.mark.parametrize("negative", [1, 5, 15, 100])
def test_it_does_not_diverge(method, text, negative, tmp_path, monkeypatch):
    monkeypatch.setattr("sokuyaku_train.word2vec.model._LEAST_STEPS", 1)  # the steps of a large corpus
    settings = Settings(method=method, sample=0, alpha=1, window=15, negative=negative)
    vectors = train_vectors(write(tmp_path / "c", text), settings)
    assert np.abs(vectors.matrix).max() < 100


@both_methods
def test_many_threads_do_not_diverge(method, tmp_path, monkeypatch):
    monkeypatch.setattr("sokuyaku_train.word2vec.model._LEAST_STEPS", 1)
    ranks = np.random.default_rng(0).zipf(1.1, 600_000) % 20_000
    settings = Settings(method=method, window=15, epochs=3, threads=16)
    assert np.abs(train_vectors(write(tmp_path / "c", " ".join(map(str, ranks))), settings).matrix).max() < 100


@pytest.mark.parametrize("kind", [SkipGram, Cbow])
def test_a_step_is_word2vecs_update_for_each_word(kind):
    """Against the published rules, a pair at a time. With a window of one, no width is drawn at random."""
    model = kind(np.arange(300, 0, -1), Settings(dim=8, window=1), torch.device("cpu"))
    model.dtype = torch.float32
    chance, rate = np.random.default_rng(0), 0.01
    model.inputs, model.outputs = (torch.tensor(chance.standard_normal((300, 8), np.float32)) for _ in range(2))
    ids, lines = chance.integers(300, size=model.chunk), np.cumsum(chance.random(model.chunk) < 0.3)
    noise = chance.integers(300, size=(max(1, model.chunk // 64), model.shared))
    model.with_noise = lambda *_: np.concatenate([ids, noise.ravel()])[None]
    x, y = model.inputs.numpy().copy(), model.outputs.numpy().copy()
    expected = x.copy(), y.copy()
    for at, word in enumerate(ids):
        near = [ids[other] for other in (at - 1, at + 1) if 0 <= other < len(ids) and lines[other] == lines[at]]
        for given, wanted in [(near, word)] * bool(near) if kind is Cbow else [([word], other) for other in near]:
            for target, label, weight in (
                (wanted, 1, 1),
                *((sample, 0, 5 / model.shared) for sample in noise[at // 64]),
            ):
                error = rate * weight * (label - 1 / (1 + np.exp(-x[given].mean(0) @ y[target])))
                np.add.at(expected[0], given, error * y[target])
                expected[1][target] += error * x[given].mean(0)
    model.step(*model.columns(ids[None], lines[None], np.float32([[rate]]), chance))
    np.testing.assert_allclose([model.inputs, model.outputs], expected, atol=1e-5)


def test_one_thread_gives_one_result_in_any_encoding(tmp_path):
    lines, settings = [f"{line} 猫" for line in topical(300)], Settings(threads=1)
    plain = train_vectors(write(tmp_path / "a", "\n".join(lines)), settings)
    saved = train_vectors(write(tmp_path / "b", "\r\n".join(lines), "utf-16"), settings)
    assert (plain.words, plain.matrix.tolist()) == (saved.words, saved.matrix.tolist())


@pytest.mark.parametrize("text", ["カエルが飛ぶ。犬が飛ぶ。\n", "カエル が 飛ぶ 。 犬 が 飛ぶ 。\n"])
def test_japanese_is_cut_into_morphemes(text, tmp_path):
    assert train_vectors(write(tmp_path / "c", text * 9)).words == ["が", "飛ぶ", "。", "カエル", "犬"]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "min-count"), ("a b c", "min-count"), ("a\nb\n" * 50, "nothing was learnt")]
)
def test_training_nothing_is_an_error(text, cause, tmp_path):
    with pytest.raises(SokuyakuError, match=cause):
        train_vectors(write(tmp_path / "c", text))


def test_the_commands(cli, refusal, tmp_path):
    corpus = write(tmp_path / "corpus.txt", "\n".join(topical(2000)))
    assert "left alone" in refusal("vectors", "train", corpus, "-o", corpus)
    assert "window" in refusal("vectors", "train", corpus, "-o", tmp_path / "v", "--window", 0)
    assert cli("vectors", "train", corpus, "-o", tmp_path / "v", "--method", "cbow", "--dim", 20).exit_code == 0
    assert cli("vectors", "convert", tmp_path / "v", "-o", tmp_path / "v.bin").exit_code == 0
    assert Vectors.load(tmp_path / "v.bin").matrix.shape == (48, 20)
    assert cli("vectors", "similar", tmp_path / "v.bin", "a1", "-n", 1).stdout[0] == "a"
    assert cli("vectors", "analogy", tmp_path / "v.bin", "a1", "a2", "b1").stdout[0] == "b"
    assert cli("vectors", "predict", tmp_path / "v", "d1", "d2").stdout[0] == "d"
    assert "output layer" in refusal("vectors", "predict", tmp_path / "v.bin", "d1")
