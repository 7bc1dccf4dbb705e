"""`sokuyaku get` and `sokuyaku models`, with a small checkpoint in the catalogue, and a mirror of Mozilla's files."""

import gzip
import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import firefox_models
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
        entry = installing.HubModel(pair="en-ja", choice="toy", origin=folder)
        dogs = dict.fromkeys(["en", "ja"], installing.Dog(sentence="three", word=word))
        monkeypatch.setattr(installing, "published", lambda: installing.Published(models=[entry], dogs=dogs))

    return install


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path):
    """The folder that a server on loopback gives out. It starts empty."""
    (folder := tmp_path / "mirror").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("SOKUYAKU_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        yield folder
        server.shutdown()


@pytest.fixture
def firefox(mirror):
    """Random models, in languages that `get` has no test sentence for."""
    listed = {}
    for pair, architecture, status, comet in [
        ("fi-en", "tiny", "Release", 0.81),
        ("fi-en", "base", "Release Desktop", 0.87),
        ("fi-en", "base-memory", None, 0.99),
        ("en-zh_hant", "base-memory", "Release", None),
        ("az-en", "tiny", "Nightly", 0.83),
    ]:
        source, target = pair.split("-")
        (folder := mirror / "models" / pair / architecture).mkdir(parents=True)
        model, *vocabularies = firefox_models.write(folder, split=source == "en")
        keys = ["srcVocab", "trgVocab"] if source == "en" else ["vocab"]
        files = {}
        for key, content in zip(["model", *keys], [model, *vocabularies], strict=False):
            (folder / f"{key}.gz").write_bytes(gzip.compress(content, 1))
            files[key] = {"path": f"models/{pair}/{architecture}/{key}.gz"}
        files["model"] |= {"uncompressedHash": hashlib.sha256(model).hexdigest(), "uncompressedSize": 43_977_787}
        entry = {"architecture": architecture, "files": files | {"lexicalShortlist": {"path": "absent"}}}
        entry |= {"releaseStatus": status, "sourceLanguage": source, "targetLanguage": target}
        listed.setdefault(pair, []).append(
            entry | ({"metrics": {"flores200-plus": {"comet22": comet}}} if comet else {})
        )
    (mirror / "db").mkdir()
    (mirror / "db" / "models.json").write_text(json.dumps({"baseUrl": "unused", "models": listed}))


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


def test_the_catalogue(firefox, cli, refusal):
    assert "ja-en\telan-mt\tMitsua/elan-mt-bt-ja-en\t121 MB\tcc-by-sa-4.0" in cli("get").stdout
    assert "no model for xx-yy" in refusal("get", "xx-yy")
    assert "opus-mt, t5-small" in refusal("get", "en-de", "--choice", "other")
    assert "must start with https://" in refusal("get", "--mirror", "file:///etc")


def test_released_models_are_listed_best_first(firefox, cli):
    assert [line for line in cli("get").stdout.splitlines() if "firefox" in line] == [
        "en-zh_hant\tfirefox-base-memory\tFirefox Translations en-zh_hant base-memory\t44 MB\tMPL-2.0\t?",
        "fi-en\tfirefox-base\tFirefox Translations fi-en base\t44 MB\tMPL-2.0\tCOMET 0.870",
        "fi-en\tfirefox-tiny\tFirefox Translations fi-en tiny\t44 MB\tMPL-2.0\tCOMET 0.810",
    ]


def test_a_pair_without_english_gets_both_halves(firefox, models, cli):
    assert cli("get", "fi-FI-zh-Hant").exit_code == 0
    assert [line.split("\t")[5] for line in cli("models").stdout.splitlines()[:-1]] == [
        "Firefox Translations en-zh_hant base-memory",
        "Firefox Translations fi-en base",
    ]
    assert Translator(source="fi", target="zh-TW").translate("bak dos").text


def test_a_wrong_checksum_installs_nothing_and_names_the_next_choice(firefox, mirror, models, cli):
    path = mirror / "models/fi-en/base/model.gz"
    content = bytearray(gzip.decompress(path.read_bytes()))
    content[20_000] ^= 1
    path.write_bytes(gzip.compress(content, 1))
    result = cli("get", "fi-en")
    assert result.exit_code == 1
    assert "published checksum. The next choice is `sokuyaku get fi-en --choice firefox-tiny`." in result.stderr
    assert not (models / "fi-en").exists()
    assert cli("get", "fi-en", "--choice", "firefox-tiny").exit_code == 0


def test_without_mozillas_list_the_other_models_are_offered(cli):
    result = cli("get")
    assert "Firefox's models are left out" in result.stderr
    assert "--mirror" in result.stderr
    assert "elan-mt" in result.stdout
