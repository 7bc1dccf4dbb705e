"""`sokuyaku get` and `sokuyaku models`, with a small checkpoint in the catalogue."""

import json
import shutil

import pytest

from sokuyaku import Translator
from sokuyaku_export import installing


@pytest.fixture
def models(monkeypatch, tmp_path):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def offer(monkeypatch, tiny):
    def install(word):
        folder = str(tiny("t5-gated-untied").folder)
        entry = installing.Offer(pair="en-ja", choice="toy", hub_id=folder, sentence="three", word=word)
        monkeypatch.setattr(installing, "published_models", lambda: [entry])

    return install


def test_a_model_becomes_its_pairs_default_until_it_is_removed(models, offer, bundle, cli):
    shutil.copytree(bundle, models / "an-earlier-name")
    offer("")
    assert "MB to download, licence" in cli("get", "EN-JA").stderr
    assert Translator("en-ja").manifest.profile.name == "t5-gated-untied"
    assert [line.split("\t")[0] for line in cli("models").stdout.splitlines()] == [
        "an-earlier-name",
        "en-ja",
        "builtin",
    ]
    assert cli("models", "verify").exit_code == cli("models", "remove", "en-ja").exit_code == 0
    assert Translator("en-ja").manifest.profile.name == "builtin"
    assert [path.name for path in models.iterdir()] == ["an-earlier-name"]


def test_a_model_that_talks_nonsense_is_not_installed(models, offer, cli):
    offer("犬")
    result = cli("get", "en-ja")
    assert result.exit_code == 1
    assert "without '犬'" in result.stderr
    assert not list(models.iterdir())


def test_verifying_finds_a_damaged_file_and_a_changed_translation(bundle, cli):
    manifest = json.loads((bundle / "manifest.json").read_bytes())
    manifest["known_translations"][0]["translation"] = "something else"
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    assert "something else" in cli("models", "verify", bundle).stdout
    (bundle / "step.onnx").write_bytes(b"")
    result = cli("models", "verify", bundle)
    assert (result.exit_code, "step.onnx" in result.stdout) == (1, True)


def test_only_an_installed_model_is_removed(models, bundle, refusal):
    models.mkdir()
    for name in "builtin", "..", "", str(bundle):
        assert "No model named" in refusal("models", "remove", name)
    assert bundle.exists()


def test_the_catalogue(cli, refusal):
    assert "ja-en\telan-mt\tMitsua/elan-mt-bt-ja-en" in cli("get").stdout
    assert "no model for xx-yy" in refusal("get", "xx-yy")
    assert "opus-mt, t5-small" in refusal("get", "en-de", "--choice", "other")
