"""Kinds of fault that users report against offline translators, with the built-in model and with bad ones."""

import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/text.jsonl").read_bytes().splitlines()]
LOOP = re.compile(r"(.{0,20}[^\W\d_].{0,20})\1{4}")


def foreign(text):
    """In the other script, with its stand-ins and digits, or it would be refused as a copy before any mending."""
    if re.search("[ぁ-鿿]", text):
        return re.sub("[ぁ-鿿]+", lambda word: f" w{'aeiou'[ord(word[0][0]) % 5]}rd{'x' * min(len(word[0]), 4)} ", text)
    return re.sub(r"(?!X\d)[A-Za-z]+", lambda word: chr(0x3042 + sum(map(ord, word[0])) % 80), text)


BAD_MODELS = {
    "drops": lambda text, beam: re.sub(r"X?\d+", "", foreign(text)),
    "doubles": lambda text, beam: re.sub(r"X\d+", r"\g<0> \g<0>", foreign(text)),
    "invents": lambda text, beam: f"X7 {foreign(text)} X1X2 X",
    "reverses": lambda text, beam: " ".join(reversed(foreign(text).split())),
    "copies": lambda text, beam: text,
    "loops": lambda text, beam: "again " * 9,
    "never ends": lambda text, beam: None,
    "says nothing": lambda text, beam: "",
}


def codes(result):
    return [warning.code for warning in result.warnings]


def layout(text):
    return [re.fullmatch(r"(\s*).*?(\s*)", line, re.DOTALL).groups() for line in text.splitlines(keepends=True)]


def check(case, translator):
    source, result = case["input"], translator.translate(case["input"], glossary=case.get("glossary"))
    text = result.text
    assert not re.search("<unk>|⁇|\ufffd", text)
    assert any(map(str.isalpha, text)) == any(map(str.isalpha, source))
    assert text == source or not case.get("unchanged")
    for kept in case.get("keeps", []):
        assert text.count(kept) == source.count(kept)
    if case.get("in_order"):
        assert sorted(case["keeps"], key=text.index) == case["keeps"]
    digits = re.sub("[, ]", "", unicodedata.normalize("NFKC", text))
    assert all(number in digits for number in case.get("numbers", [])) or "number" in codes(result)
    assert all(word in text for word in case.get("has", []))
    assert len(result.segments) == case.get("segments", len(result.segments))
    assert "".join(segment.source for segment in result.segments) == source or not case.get("covered")
    assert layout(text) == layout(source) or not case.get("layout")
    assert not LOOP.search(text) or not case.get("no_loop")
    return text


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_with_the_built_in_model(case, ja_en, en_ja):
    translator = ja_en if case["pair"] == "ja-en" else en_ja
    text = check(case, translator)
    assert not any(word in text for word in case.get("lacks", []))
    if "same_as" in case:
        assert text == translator.translate(case["same_as"]).text


@pytest.mark.parametrize("model", BAD_MODELS)
def test_with_a_bad_model(model, fake_model, ja_en, en_ja):
    fake_model(BAD_MODELS[model])
    for case in CASES:
        check(case, ja_en if case["pair"] == "ja-en" else en_ja)


KEPT = [
    "https://a.example/x_(y)?q=1&r=%E3%81%82",
    "me+you@mail.example",
    "👩🏽‍🚀",
    "#️⃣",
    "`a “b” c`",
    "%(n)5.2f",
    "%3$s",
    "{0:>4}",
    "{n, number}",
    "${HOME}",
    "{{ a.b | c }}",
    "X9",
]
PROSE = ["I", "like", "cats", "Tom", "42", ",", "end.", "Why?", "\n", "\r\n", "\t", "-", "ｶﾞ", "“so”", "e\u0301"]


@pytest.mark.parametrize("model", BAD_MODELS)
def test_protected_spans_and_layout_survive_any_model(model, fake_model, en_ja):
    fake_model(BAD_MODELS[model])

    @given(st.lists(st.sampled_from(KEPT + PROSE), max_size=25).map(" ".join))
    def survive(source):
        text = en_ja.translate(source).text
        assert {kept: text.count(kept) for kept in KEPT} == {kept: source.count(kept) for kept in KEPT}
        assert layout(text) == layout(source)

    survive()


def test_segments_and_gaps_rebuild_any_input(fake_model, en_ja):
    fake_model(BAD_MODELS["never ends"])

    @given(st.text() | st.lists(st.sampled_from([*KEPT, *PROSE, " ", "。", "猫", "\u200b"])).map("".join))
    def rebuild(source):
        result, position = en_ja.translate(source), 0
        assert result.text == source
        for segment in result.segments:
            position = source.index(segment.source, position) + len(segment.source)

    rebuild()
