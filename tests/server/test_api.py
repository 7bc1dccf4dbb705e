"""LibreTranslate's protocol."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI

from sample_sentences import SENTENCES

CAT, JA_EN = "私は猫が好きです。", {"source": "ja", "target": "en"}
CLIENTS = Path(__file__).parent / "clients"


@pytest.mark.parametrize("way", ["json", "data", "params"])
def test_parameters_come_as_json_a_form_or_a_query(server, way, cats):
    reply = server.post("/translate", **{way: {"q": CAT, "source": "JA", "target": "en", "other": "1"}})
    assert reply.json() == {"translatedText": cats, "warnings": []}


def test_lists_detection_and_alternatives(server, cats):
    reply = server.post(
        "/translate", json={"q": [CAT, "Hello.", ""], "source": "auto", "target": "en", "alternatives": 2}
    ).json()
    assert reply["translatedText"] == [cats, "Hello.", ""]
    assert [found["language"] for found in reply["detectedLanguage"]] == ["ja", "en", "en"]
    assert list(map(len, reply["alternatives"])) == [2, 0, 0]
    assert server.post("/detect", data={"q": "12345"}).json() == [{"confidence": 0.0, "language": "en"}]


def test_html_keeps_its_tags_and_its_escapes(server, cats):
    reply = server.post("/translate", json={"q": f"<p>{CAT}</p><p>&lt;b&gt;</p>", "format": "html", **JA_EN})
    assert reply.json()["translatedText"] == f"<p>{cats}</p><p>&lt;b&gt;</p>"


def test_a_glossary_and_warnings_are_extra_fields(server):
    reply = server.post("/translate", data={"q": f"{CAT}\nПривет, мир.", "glossary": '{"猫": "Felix"}', **JA_EN}).json()
    assert "Felix" in reply["translatedText"]
    assert [warning["code"] for warning in reply["warnings"]] == ["other-language"]


def test_languages_settings_and_health(server):
    assert server.get("/languages").json()[1] == {"code": "ja", "name": "Japanese", "targets": ["en"]}
    assert ".srt" in server.get("/frontend/settings").json()["supportedFilesFormat"]
    assert server.get("/health").json() == {"status": "ok"}


def test_a_file_is_translated_and_fetched(server, cats):
    upload = {"file": ("..\\字幕.txt", f"{CAT}\r\n".encode("cp932"))}
    fetched = server.get(server.post("/translate_file", data=JA_EN, files=upload).json()["translatedFileUrl"])
    assert fetched.content == f"{cats}\r\n".encode()
    assert fetched.headers["content-disposition"] == "attachment; filename*=UTF-8''%E5%AD%97%E5%B9%95.en.txt"
    assert server.get("/download_file/other").status_code == 404


@pytest.mark.parametrize(
    ("path", "request_parts", "cause"),
    [
        ("/translate", {"json": JA_EN}, "`q`"),
        ("/translate", {"json": {"q": [], **JA_EN}}, "q"),
        ("/translate", {"json": {"q": [1], **JA_EN}}, "q[0]"),
        ("/translate", {"json": ["q"]}, "object"),
        ("/translate", {"content": b"[" * 100_000, "headers": {"Content-Type": "application/json"}}, "Invalid"),
        ("/translate", {"json": {"q": CAT, "source": "xx", "target": "en"}}, "xx is not supported"),
        ("/translate", {"json": {"q": CAT, "format": "pdf", **JA_EN}}, "format"),
        ("/translate", {"data": {"q": CAT, "alternatives": "many", **JA_EN}}, "alternatives"),
        ("/translate", {"json": {"q": CAT, "glossary": {"": "a"}, **JA_EN}}, "empty"),
        ("/translate_file", {"data": {"file": "text", **JA_EN}}, "upload"),
        ("/translate_file", {"data": JA_EN, "files": {"file": ("a.exe", b"x")}}, "not supported"),
    ],
)
def test_a_wrong_request_gets_400_and_its_cause(server, path, request_parts, cause):
    reply = server.post(path, **request_parts)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]


def test_concurrent_requests_are_not_crossed(server, ja_en):
    texts = [f"{SENTENCES[number % 48]}\n{number}" for number in range(300)]
    with ThreadPoolExecutor(32) as pool:
        found = pool.map(lambda q: server.post("/translate", json={"q": q, **JA_EN}).json()["translatedText"], texts)
    assert list(found) == [result.text for result in ja_en.translate_batch(texts)]


def test_the_published_python_clients(server, cats):
    api = LibreTranslateAPI(server.url)
    assert (api.translate(CAT, "ja", "en"), api.detect(CAT)[0]["language"]) == (cats, "ja")
    assert [language["code"] for language in api.languages()] == ["en", "ja"]
    assert LibreTranslator("ja", "en", api_key="any", custom_url=server.url).translate(CAT) == cats


@pytest.mark.skipif(not (CLIENTS / "node_modules").exists(), reason="needs npm install in tests/server/clients")
def test_the_published_npm_client(server, cats):
    result = subprocess.run(
        ["node", CLIENTS / "client.mjs", f"{server.url}translate", CAT], capture_output=True, text=True
    )
    assert result.stdout == f"{cats}\n", result.stderr


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_docs_example(server):
    page = (Path(__file__).parents[2] / "docs" / "server.md").read_text("utf-8")
    command, shown = re.search(r"^\$ (curl .*)\n(.+)\n```", page, re.MULTILINE).groups()
    command = command.replace("http://127.0.0.1:5000/", server.url)
    assert server.url in command
    assert subprocess.check_output(command.split(), text=True) == shown
