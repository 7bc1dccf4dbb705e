"""The programs in examples/."""

import subprocess
import sys
from pathlib import Path

import pytest

from sample_sentences import SENTENCES
from sokuyaku import Translator
from sokuyaku.catalog import BUILTIN
from toy_language import write_recipe

EXAMPLES = Path(__file__).parent.parent / "examples"
needs_node = pytest.mark.skipif(
    not (EXAMPLES / "node/node_modules").exists(), reason="needs npm install in examples/node"
)


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_the_classifier_finds_the_topics():
    sentences = "明日は雪が降るでしょう。", "寿司を食べたい。", "京都行きの電車の切符。"
    assert output_of(sys.executable, EXAMPLES / "classify.py", *sentences) == ["weather", "food", "travel"]


def test_a_dask_cluster_translates_every_line(ja_en, tmp_path):
    lines = ["", *SENTENCES]
    (tmp_path / "corpus.ja").write_text("\n".join(lines) + "\n", encoding="utf-8")
    output_of(sys.executable, EXAMPLES / "dask_corpus.py", tmp_path / "corpus.ja", tmp_path / "parts")
    assert (tmp_path / "parts" / "0.en").read_text().splitlines() == [r.text for r in ja_en.translate_batch(lines)]


@needs_node
@pytest.mark.parametrize(("pair", "sentences"), [("ja-en", SENTENCES[::5]), ("en-ja", ["I don't have 3 cats."])])
def test_node_gives_pythons_greedy_output(pair, sentences):
    expected = Translator(pair, device="portable").translate_batch(sentences, beam=1, raw=True)
    found = output_of("node", EXAMPLES / "node" / "translate.mjs", BUILTIN, *pair.split("-"), *sentences)
    assert found == [result.text for result in expected]


@needs_node
def test_node_runs_an_ssru_decoder(cli, tmp_path):
    assert (
        cli("train", write_recipe(tmp_path, epochs=2, model='decoder = "ssru"'), "-o", tmp_path / "run").exit_code == 0
    )
    bundle = tmp_path / "bundle"
    assert cli("export", tmp_path / "run", "-o", bundle).exit_code == 0
    expected = Translator(bundle, device="portable").translate("one two three", beam=1, raw=True).text
    assert " " in expected
    assert output_of("node", EXAMPLES / "node" / "translate.mjs", bundle, "en", "ja", "one two three") == [expected]
