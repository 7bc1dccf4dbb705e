"""Training word2vec."""

import random
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import torch

from sokuyaku import SokuyakuError
from sokuyaku.vectors import Vectors
from sokuyaku_train.word2vec import Settings, train_vectors
from sokuyaku_train.word2vec.cbow import Cbow
from sokuyaku_train.word2vec.corpus import Corpus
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


def cbow_lessons(model, ids, lines, noise):
    """(the given words, a target, its label, a weight), with the model's own draws of widths and samples."""
    targets = np.concatenate([ids, noise], axis=1).ravel()
    for (chunk, at), places in zip(np.ndindex(ids.shape), model.targets, strict=True):
        reach = (abs(np.arange(model.chunk) - at) <= model.widths[at]) & (lines[chunk] == lines[chunk, at])
        near = [ids[chunk, other] for other in np.flatnonzero(reach) if other != at]
        samples = [place for place in places if place % (model.chunk + model.samples) >= model.chunk]
        assert len(set(samples)) == model.settings.negative
        if near:
            yield near, ids[chunk, at], 1, 1
            yield from ((near, targets[place], 0, 1) for place in samples)


def skip_gram_lessons(model, ids, lines, noise):
    """Each pair counts by its chance of being inside a window of random width."""
    widths = np.arange(1, model.settings.window + 1)
    for chunk, at, other in np.ndindex(*ids.shape, model.chunk):
        weight = np.mean(widths >= abs(at - other))
        if weight and other != at and lines[chunk, other] == lines[chunk, at]:
            given = [ids[chunk, at]]
            yield given, ids[chunk, other], 1, weight
            yield from ((given, sample, 0, weight * model.settings.negative / model.samples) for sample in noise[chunk])


@pytest.mark.parametrize(("kind", "lessons"), [(SkipGram, skip_gram_lessons), (Cbow, cbow_lessons)])
@pytest.mark.parametrize(("window", "negative"), [(1, 5), (4, 3)])
def test_a_step_is_word2vecs_update_for_each_word(kind, lessons, window, negative):
    """Against the published rules, a prediction at a time."""
    model = kind(np.arange(900, 0, -1), Settings(dim=8, window=window, negative=negative), torch.device("cpu"))
    model.dtype = torch.float32
    chance, rate, shape = np.random.default_rng(0), 0.002, (model.chunks_a_step, model.chunk)
    assert model.chunks_a_step > 1
    model.inputs, model.outputs = (torch.tensor(chance.standard_normal((900, 8), np.float32)) for _ in range(2))
    ids, lines = chance.integers(900, size=shape), np.cumsum(chance.random(shape) < 0.3, axis=1)
    noise = chance.integers(900, size=(len(ids), model.samples))
    model.with_noise = lambda *_: np.concatenate([ids, noise], axis=1)
    x, y = model.inputs.numpy().copy(), model.outputs.numpy().copy()
    expected = x.copy(), y.copy()
    for given, target, label, weight in lessons(model, ids, lines, noise):
        error = rate * weight * (label - 1 / (1 + np.exp(-x[given].mean(0) @ y[target])))
        np.add.at(expected[0], given, error * y[target])
        expected[1][target] += error * x[given].mean(0)
    model.step(*model.columns(ids, lines, np.full((len(ids), 1), rate, np.float32), chance))
    np.testing.assert_allclose([model.inputs, model.outputs], expected, atol=1e-5)


def test_words_are_counted_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("sokuyaku_train.word2vec.corpus._CHARACTERS_AT_ONCE", 1)
    text = "\n \t\n".join(f" w{rank}\u3000x " for rank in np.random.default_rng(0).zipf(1.2, 100_000) % 5000)
    with closing(Corpus(write(tmp_path / "c", text), Settings(min_count=1))) as corpus:
        assert list(zip(corpus.words, corpus.counts.tolist(), strict=True)) == Counter(text.split()).most_common()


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
