"""Requests of the shapes that LibreTranslate's real users send, as their own sources have them."""

import re

import pytest
from starlette.testclient import TestClient

from sokuyaku import detecting, routing
from sokuyaku.server import languages
from sokuyaku.server.app import create_app

JAPANESE = re.compile("[ぁ-ん]")


def test_weblate_gets_its_placeholders_back(server):
    texts = [
        "Hello, [X7X]!",
        "[X0X] of [X6X] files were uploaded.",
        "Delete [X7X]this item[X19X]?",
        "You have [X9X] new messages.",
        "Could not open [X15X]: [X19X]",
    ]
    assert "ja" in [language["code"] for language in server.get("/languages").json()]
    reply = server.post("/translate", json={"api_key": "", "q": texts, "source": "en", "target": "ja"}).json()
    for source, text in zip(texts, reply["translatedText"], strict=True):
        assert sorted(re.findall(r"\[X\d+X\]", text)) == sorted(re.findall(r"\[X\d+X\]", source))
        assert JAPANESE.search(text)


@pytest.mark.parametrize(
    "link",
    [
        '<a href="https://m.example/tags/Caturday" class="mention" rel="tag">#<span>Caturday</span></a>',
        '<span class="h-card"><a href="https://m.example/@rose" class="u-url mention">@<span>rose</span></a></span>',
        '<a href="https://e.example/red/door"><span class="invisible">https://</span>'
        '<span class="ellipsis">e.example/red</span><span class="invisible">/door</span></a>',
        '<span translate="no">:blobcat:</span>',
        '<a class="hashtag-cooked" href="/c/general/4"><span class="icon"></span><span>general</span></a>',
    ],
)
def test_mastodons_and_discourses_links_are_untouched(server, link):
    asked = {"q": [f"<p>My cat is sleeping on the sofa. {link}</p>", ""], "format": "html", "api_key": None}
    reply = server.post("/translate", json=asked | {"source": "auto", "target": "ja"}).json()
    post, empty = reply["translatedText"]
    assert (link in post, "猫" in post, empty) == (True, True, "")
    assert reply["detectedLanguage"][0]["language"] == "en"


def test_discourse_detects_then_translates_with_forms(server, cats):
    (found,) = server.post("/detect", data={"q": "私は猫が好きです。", "api_key": ""}).json()
    asked = {"q": "<p>私は猫が好きです。</p>", "source": found["language"], "target": "en", "format": "html"}
    assert server.post("/translate", data=asked).json()["translatedText"] == f"<p>{cats}</p>"


def test_dialect_accepts_the_server_and_learns_that_it_needs_a_key(serving):
    with serving("--api-key", "k") as server:
        assert server.get("/spec").json()["info"]["title"] == "LibreTranslate"
        assert server.get("/frontend/settings").json()["keyRequired"]
        refused = server.post("/detect", data={"q": "hello"}).json()
        assert refused == {"error": "Please contact the server operator to get an API key"}
        assert "confidence" in server.post("/detect", data={"q": "hello", "api_key": "k"}).json()[0]


def test_an_allowed_extension_may_call_and_others_may_not(polyglot):
    origin, asked = "moz-extension://0b1c-22", {"q": ["私は猫が好きです。", "犬も好きです。"]}
    asking = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type",
    }
    assert polyglot.options("/detect", headers=asking).headers["access-control-allow-origin"] == origin
    assert polyglot.post("/detect", json=asked, headers={"Origin": origin}).json()[0]["language"] == "ja"
    assert polyglot.post("/detect", json=asked, headers={"Origin": "chrome-extension://abc"}).status_code == 403


@pytest.mark.parametrize("code", ["pt-BR", "pb", "zh-Hant", "zt", "zh-TW"])
def test_libretranslates_codes(polyglot, code):
    assert polyglot.post("/translate", json={"q": "Hello.", "source": "en", "target": code}).status_code == 200


def test_a_texts_language_is_detected_once(monkeypatch):
    seen = []
    for module in routing, languages:
        monkeypatch.setattr(module, "detect", lambda text, codes: seen.append(text) or detecting.detect(text, codes))
    client = TestClient(create_app(), "http://localhost")
    reply = client.post("/translate", json={"q": "猫だ。", "source": "auto", "target": "en"}).json()
    assert (seen, reply["detectedLanguage"]) == (["猫だ。"], {"confidence": 100, "language": "ja"})


def test_a_file_is_not_offered_as_its_own_translation(server):
    upload = {"data": {"source": "auto", "target": "ja"}, "files": {"file": ("a.txt", "私は猫が好きです。".encode())}}
    reply = server.post("/translate_file", **upload)
    assert (reply.status_code, reply.json()["error"]) == (400, "The file is already in Japanese.")


def test_an_expired_link_is_explained_to_a_browser(server):
    assert server.get("/download_file/old", headers={"Accept": "text/html"}).text.startswith("This link has expired")
