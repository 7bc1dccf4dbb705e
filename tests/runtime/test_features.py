"""Tokens, ids, one-hot rows and bags of words."""

import json

import pytest
from sklearn.feature_extraction.text import CountVectorizer

from sokuyaku import SokuyakuError
from sokuyaku.features import Vocabulary, ngrams, splitter
from sokuyaku.languages.morphemes import morphemes

FROG = "カエルが飛ぶ、犬が飛ぶ"
TEXTS = ["A frog jumps, a dog  jumps.", "", "Die Straße_2 ist naß!", "jumps jumps jumps"]


def test_the_worked_example():
    vocabulary, tokens = Vocabulary(["カエル", "が", "飛ぶ", "犬"]), splitter("morpheme")(FROG)
    assert vocabulary.bag_of_words([tokens]).toarray().tolist() == [[1, 2, 2, 1]]
    assert vocabulary.one_hot(tokens[2:5]).toarray().tolist() == [[0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    assert vocabulary.ids([tokens[2:5], []]).tolist() == [[1, 6, 3, 7, 2], [1, 2, 0, 0, 0]]


@pytest.mark.parametrize("sizes", [(1, 1), (1, 2), (3, 3)])
@pytest.mark.parametrize(
    ("unit", "options"), [("word", {"token_pattern": r"\w+"}), ("character", {"analyzer": "char"})]
)
def test_counts_are_scikit_learns(unit, options, sizes):
    documents = [ngrams(splitter(unit)(text.lower()), *sizes, "" if unit == "character" else " ") for text in TEXTS]
    peer, vocabulary = CountVectorizer(ngram_range=sizes, **options), Vocabulary.learn(documents)
    assert (vocabulary.bag_of_words(documents) != peer.fit_transform(TEXTS)).nnz == 0
    assert vocabulary.tokens == peer.get_feature_names_out().tolist()


def test_subwords_and_morphemes_keep_all_of_the_text():
    assert "".join(splitter("subword")("Unbelievably tall")) == "▁Unbelievably▁tall"
    long = "㍿" * 7000 + FROG * 3000 + " \n x"
    assert "".join(morphemes(long)) == long


@pytest.mark.parametrize(
    "call",
    [lambda: Vocabulary.learn(["a text"]), lambda: Vocabulary("aa"), lambda: ngrams([], 2, 1), lambda: splitter("x")],
)
def test_a_wrong_call_is_refused(call):
    with pytest.raises(SokuyakuError):
        call()


def test_the_command(cli, tmp_path):
    def lines(*arguments, **options):
        return list(map(json.loads, cli("features", *arguments, **options).stdout.splitlines()))

    (tmp_path / "words.txt").write_bytes("カエル\r\nが\r\n飛ぶ\r\n犬\r\n".encode("utf-16"))
    assert lines("bag", FROG, "--vocabulary", tmp_path / "words.txt")[1] == [1, 2, 2, 1]
    assert lines("tokens", "abc", "--unit", "character", "--ngrams", 2, 2) == [["ab", "bc"]]
    assert lines("bag", "--sparse", "--lower", stdin="b B\na\n") == [["a", "b"], {"1": 2}, {"0": 1}]
    assert lines("one-hot", "b a")[1] == [[0, 1], [1, 0]]
    assert lines("ids", "b a b", "a", "--size", 1)[1:] == [[1, 4, 3, 4, 2], [1, 3, 2, 0, 0]]
