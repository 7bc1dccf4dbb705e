"""Each kind of vocabulary, from a recipe to a translation."""

import numpy as np
import pytest

import toy_language
from sokuyaku import Translator
from sokuyaku.vectors import Vectors
from sokuyaku_train.initialization import fresh_start
from sokuyaku_train.recipe import read_recipe
from sokuyaku_train.vocabulary import Subwords


@pytest.mark.parametrize(
    ("vocabulary", "model"),
    [
        ('kind = "unigram"', ""),
        ('kind = "wordpiece"\nshared = false', ""),
        ('kind = "words"\nshared = false', 'architecture = "gru"'),
    ],
)
def test_a_model_learns_with_it_and_keeps_what_it_cannot_read(vocabulary, model, cli, tmp_path):
    recipe = toy_language.write_recipe(tmp_path, epochs=15, vocabulary=vocabulary, model=model)
    assert cli("train", recipe, "-o", tmp_path / "run").exit_code == 0
    assert cli("export", tmp_path / "run", "-o", tmp_path / "bundle").exit_code == 0
    english, japanese = zip(*toy_language.pairs(50, seed=9, longest=3), strict=True)
    translator = Translator(tmp_path / "bundle")
    assert sum(r.text == text for r, text in zip(translator.translate_batch(english), japanese, strict=True)) >= 40
    result = translator.translate("one café two")
    assert "café" in result.text
    assert "unreadable" in [warning.code for warning in result.warnings]


def test_the_commonest_words_are_kept_and_japanese_words_are_morphemes(cli, tmp_path):
    recipe = toy_language.write_recipe(tmp_path, vocabulary='kind = "words"\nshared = false')
    (tmp_path / "train.en").write_text("A frog jumps.\nA dog jumps.\n")
    (tmp_path / "train.ja").write_text("カエルが飛ぶ。\n犬が飛ぶ。\n", encoding="utf-8")
    cli("train", recipe, "-o", tmp_path / "run"), cli("export", tmp_path / "run", "-o", tmp_path / "bundle")
    tokenizer = Translator(tmp_path / "bundle").pipeline.tokenizer
    ids, spans = tokenizer.locate("犬が泳ぐ。", as_target=True)
    assert tokenizer.pieces(ids, as_target=True) == ["▁犬", "が", "[UNK]", "。"]
    assert (spans, tokenizer.decode(ids)) == ([(0, 1), (1, 2), (2, 4), (4, 5)], "犬が。")
    words = Subwords.learn(["a a a b b c"], 29, ["en", "ja"], "words")
    assert words.tokenizer.encode("a b c").tokens == ["▁a", "▁b", "[UNK]"]


def test_embeddings_start_with_the_word_vectors_angles(tmp_path):
    matrix = np.array([[1, 0], [0, 2], [-3, 0], [0, -1]], np.float32)
    Vectors(["one", "two", "three", "four"], matrix).save(tmp_path / "en.vec")
    recipe = read_recipe(toy_language.write_recipe(tmp_path, vocabulary='source_vectors = "en.vec"'))
    start = fresh_start(recipe, tmp_path, toy_language.pairs(200, 0))
    (ids,) = Subwords.from_json(start.vocabulary["tokenizer.json"].decode()).encode(["one two three"], as_target=False)
    one, *others = start.weights["embedding.weight"][ids]
    assert np.array([one, *others]) @ one == pytest.approx([1, 0, -1], abs=1e-5)
