"""Files, queries and scores, against gensim's."""

import gzip
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from sklearn.decomposition import PCA

from sokuyaku import SokuyakuError
from sokuyaku.engine.session import Session
from sokuyaku.vectors import Vectors
from sokuyaku.vectors.plot import principal_plane

WORDS = ["king", "queen", "東京", "a\u3000b", "#", "1", *(f"w{number}" for number in range(300))]


@pytest.fixture
def ours():
    return Vectors(WORDS, np.random.default_rng(0).standard_normal((len(WORDS), 6), np.float32))


def as_gensim(vectors):
    peer = KeyedVectors(vectors.matrix.shape[1])
    peer.add_vectors(vectors.words, vectors.matrix)
    return peer


@pytest.mark.parametrize("name", ["v.bin", "v.vec"])
def test_gensim_reads_ours_and_we_read_gensims(ours, name, tmp_path):
    ours.save(tmp_path / name)
    peer = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
    peer.save_word2vec_format(str(tmp_path / f"{name}.gz"), binary=name == "v.bin")
    for found in Vectors.load(tmp_path / f"{name}.gz"), Vectors.load(tmp_path / name):
        assert found.words == peer.index_to_key == WORDS
        assert found.matrix.tolist() == peer.vectors.tolist() == ours.matrix.tolist()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("text", ["2 2\r\n東京 1 2 \r\n\r\nnew york 3 4e0\r\n", "東京\t1\t2\nnew york\t3\t4"])
def test_text_files_as_people_save_them(text, encoding, tmp_path):
    (tmp_path / "v.TXT").write_bytes(text.encode(encoding))
    found = Vectors.load(tmp_path / "v.TXT")
    assert (found.words, found.matrix.tolist()) == (["東京", "new york"], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.bin", b"2 1\na \0\0\0\0\n\xe6\x9d \0\0\0\0\n", "Entry 2 .* UTF-8"),
        ("v.bin", b"9999 1\na \0\0\0\0\nb \0\0", "entry 2 "),
        ("v.bin", b"999999999999 999999\na \0\0\0\0", "999,999,999,999 entries"),
        ("v.bin", b"1 1\na 0.123456789\n", "name it .vec"),
        ("v.bin", b"", "counts"),
        ("v.vec", b"3 2\na 1 2\nb 3 4\n", "ends after entry 2"),
        ("v.vec", b"2 2\na 1 2\nb 3\n", "Entry 2 .*'b'"),
        ("v.vec", b"a 1 2\nb nan 4\n", "Entry 2 .*NaN"),
        ("v.vec", b"", "no vectors"),
        ("v.vec.gz", gzip.compress(b"a 1 2\n")[:-5], "cannot be read"),
    ],
)
def test_a_damaged_file_names_the_entry(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SokuyakuError, match=cause):
        Vectors.load(tmp_path / name)


def test_a_word_with_a_space_fits_only_a_folder(tmp_path):
    vectors = Vectors(["new york"], [[1.0, 2.0]])
    with pytest.raises(SokuyakuError, match="'new york'"):
        vectors.save(tmp_path / "v.bin")
    vectors.save(tmp_path / "v")
    found = Vectors.load(tmp_path / "v")
    assert found["new york"].tolist() == [1, 2]
    assert isinstance(found.matrix.base, np.memmap)
    assert [path.name for path in tmp_path.iterdir()] == ["v"]


def test_saving_replaces_only_vectors(ours, tmp_path):
    (tmp_path / "corpus.txt").write_text("my own words")
    for taken in tmp_path / "corpus.txt", tmp_path:
        with pytest.raises(SokuyakuError, match="left alone"):
            ours.save(taken)
    for name in ["v", "v.txt", "v.bin"] * 2:
        ours.save(tmp_path / name)
    assert (tmp_path / "corpus.txt").read_text() == "my own words"


@pytest.mark.parametrize("count", [1, 10, 1000])
def test_queries_give_gensims_answers(ours, count):
    peer = as_gensim(ours)
    for found, expected in [
        (ours.similar("king", count=count), peer.most_similar("king", topn=count)),
        (ours.analogy("king", "w1", "w2", count), peer.most_similar(["king", "w2"], ["w1"], topn=count)),
    ]:
        assert found == [(word, pytest.approx(score, abs=1e-5)) for word, score in expected]
    assert ours.similarity("king", "queen") == pytest.approx(peer.similarity("king", "queen"), abs=1e-6)


def test_an_unknown_word_gets_suggestions(ours):
    for typed in "quen", "QUEEN", "kueen":
        with pytest.raises(SokuyakuError, match="did you mean 'queen'"):
            ours.similar(typed)


def test_scores_are_gensims(cli, tmp_path):
    questions, ratings = datapath("questions-words.txt"), datapath("wordsim353.tsv")
    with open(questions) as asked, open(ratings) as rated:  # noqa: PTH123
        rows = [line.split() for line in asked]
        words = dict.fromkeys([*(word for row in rows for word in row), *rated.read().lower().split(), "athens"])
    random = np.random.default_rng(0)
    vectors = {word: random.standard_normal(20) for word in words}
    for first, second in {tuple(row[:2]) for row in rows if len(row) == 4}:
        vectors[second] += 2 * vectors[first]
    Vectors(list(vectors), list(vectors.values())).save(tmp_path / "v.bin")
    peer = KeyedVectors.load_word2vec_format(tmp_path / "v.bin", binary=True)
    found = cli("vectors", "eval", tmp_path / "v.bin", questions, ratings, "--json").stdout.splitlines()
    expected = peer.evaluate_word_analogies(questions)[0], peer.evaluate_word_pairs(ratings)[1].statistic
    assert expected[0] > 0.1
    assert [json.loads(line)["score"] for line in found] == pytest.approx(expected, abs=2e-3)


def test_the_onnx_graph_looks_up_and_finds_neighbours(ours, cli, tmp_path):
    ours.save(tmp_path / "v")
    assert cli("vectors", "export", tmp_path / "v", "-o", tmp_path / "v.onnx").exit_code == 0
    inputs = {"words": np.array(["東京", "unheard"], object), "count": np.array([3])}
    known, vectors, neighbours = Session(tmp_path / "v.onnx").run(["known", "vectors", "neighbours"], inputs)
    assert known.tolist() == [True, False]
    np.testing.assert_allclose(vectors, [ours["東京"], np.zeros(6)], atol=1e-6)
    assert neighbours[0].tolist() == [word for word, _ in as_gensim(ours).most_similar("東京", topn=3)]


@pytest.mark.filterwarnings("error:Glyph")
def test_the_plot_is_a_pca_with_japanese_labels(ours, cli, tmp_path):
    np.testing.assert_allclose(abs(principal_plane(ours.matrix)[0]), abs(PCA(2).fit_transform(ours.matrix)), atol=1e-3)
    ours.save(tmp_path / "v")
    assert cli("vectors", "plot", tmp_path / "v", "king:queen", "東京", "-o", tmp_path / "p.png").exit_code == 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
