"""`sokuyaku tune`, further tokens, and formality."""

import numpy as np
import pytest

import toy_language
from sokuyaku import SokuyakuError, Translator
from sokuyaku.catalog import BUILTIN
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_train import fine_tuning
from sokuyaku_train.growing import with_more_subwords
from sokuyaku_train.masking import as_model_reads
from sokuyaku_train.vocabulary import Subwords


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    from sokuyaku_train.recipe import read_recipe
    from sokuyaku_train.run import train

    folder = tmp_path_factory.mktemp("toy")
    train(read_recipe(toy_language.write_recipe(folder, epochs=10)), folder, folder, folder / "run")
    export_bundle(load_checkpoint(folder / "run"), folder / "bundle")
    return folder / "bundle"


@pytest.fixture
def tune(cli, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(fine_tuning, "RATE", 0.01)  # as the toy was trained with
    monkeypatch.setattr(fine_tuning, "sample_sentences", lambda _: ["one two", "three four five", "six seven eight"])

    def run(pairs, *flags):
        (path := tmp_path / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs), encoding="utf-8")
        return cli("tune", path, "--from", "en-US", "--to", "ja", "--model", toy, "--install", "mine", *flags)

    return run


def test_a_better_model_is_installed_and_keeps_what_it_knew(tune, tmp_path):
    pairs = [(en, ja.replace("ゼロ", "に ご")) for en, ja in toy_language.pairs(3000, seed=7, longest=4, shortest=3)]
    result = tune([pair for pair in pairs if "zero" in pair[0]] + pairs[:300], "--threads", 1)
    assert (result.exit_code, "Before:" in result.stdout) == (0, True), result.output
    results = Translator("mine").translate_batch(["one zero nine", "one two three"])
    assert [(one.text, one.calibrated) for one in results] == [("きゅう に ご いち", True), ("さん に いち", True)]
    assert "--force" in tune(pairs).stderr


def test_a_model_that_is_no_better_is_not_installed(tune, toy, tmp_path):
    sources = [source for source, _ in toy_language.pairs(200, seed=7, longest=3, shortest=3)]
    result = tune(zip(sources, Translator(toy).translate_batch(sources), strict=True))
    assert (result.exit_code, "not installed" in result.stderr) == (1, True), result.output
    assert not (tmp_path / "models" / "mine").exists()
    assert "needs 50" in tune(toy_language.pairs(20, seed=7)).stderr


def test_pairs_are_taught_as_the_model_will_meet_them():
    pair = "Send <b>{file}</b> to %(user)s", "%(user)sに<b>{file}</b>を送る"
    assert as_model_reads(pair, ("en", "ja")) == ("Send X1 to X2", "X2にX1を送る")
    assert as_model_reads(("Send {file}", "送る"), ("en", "ja")) is None


def test_further_tokens_start_from_their_pieces():
    old = load_checkpoint(BUILTIN)
    new = with_more_subwords(old, ["zorblax 𠮷"] * 30, 40)
    before, after = (Subwords.from_json(one.vocabulary["tokenizer.json"].decode()) for one in (old, new))
    assert before.encode(["I like cats."], False) == after.encode(["I like cats."], False)
    (pieces,), ((token,),) = before.encode(["zorblax"], False), after.encode(["zorblax"], False)
    table = new.weights["embedding.weight"]
    assert (len(pieces) > 1, len(table), len(new.profile.confidence.rarities)) == (True, after.size, after.size)
    np.testing.assert_allclose(table[token], table[pieces].mean(axis=0), atol=1e-6)
    assert after.tokenizer.token_to_id("𠮷") >= before.size


def test_formality_is_taught_and_polite_is_the_default(cli, tmp_path, toy):
    recipe = toy_language.write_recipe(tmp_path, 4000, epochs=5, data="formality = true")
    lines = (tmp_path / "train.ja").read_text(encoding="utf-8").splitlines()
    endings = (line + (" です。" if number % 3 == 0 else " だ。") for number, line in enumerate(lines))
    (tmp_path / "train.ja").write_text("\n".join(endings), encoding="utf-8")
    assert cli("train", recipe, "-o", tmp_path / "run").exit_code == 0
    assert cli("export", tmp_path / "run", "-o", tmp_path / "bundle").exit_code == 0
    translator = Translator(tmp_path / "bundle")
    found = [translator.translate("one two three", formality=one).text.split()[-1] for one in (None, "polite", "plain")]
    assert found == ["です。", "です。", "だ。"]
    assert cli("translate", "one two three", "--model", tmp_path / "bundle", "--formality", "plain").stdout.endswith(
        "だ。\n"
    )
    for bundle, formality in (toy, "plain"), (tmp_path / "bundle", "rude"):
        with pytest.raises(SokuyakuError, match="formality"):
            Translator(bundle).translate("one", formality=formality)
