"""Telling polite Japanese from plain, and holding a model to the one asked for."""

import pytest

from sokuyaku.languages.formality import formality_of
from warned import outcome


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("行きます。", "polite"),
        ("お待ちください", "polite"),
        ("そうですよね、トム。", "polite"),
        ("心配するな。", "plain"),
        ("彼は「行きます」と言った。", "plain"),
        ("目を覚ます前に出た。", "plain"),
        ("猫が好きだ", "plain"),
        ("ファイルを開く", None),
        ("設定", None),
    ],
)
def test_formality_by_endings(text, expected):
    assert formality_of(text) == expected


@pytest.mark.parametrize(
    ("formality", "hypotheses", "expected"),
    [
        (None, ["猫が好きだ。", "猫が好きです。"], "猫が好きです。"),
        ("plain", ["猫が好きです。", "猫が好きだ。"], "猫が好きだ。"),
        ("auto", ["猫が好きだ。", "猫が好きです。"], "猫が好きだ。"),
        ("polite", ["猫好き", "猫が好きです。"], "猫好き"),
        ("polite", ["こんにちは、トムさん。", "こんにちは、トムです。"], "こんにちは、トムさん。"),
        ("polite", ["猫が好きだよ、トム。", "猫が好きですよ、トム。"], "猫が好きですよ、トム。"),
        ("polite", ["猫が好きだ。"], "猫が好きだ。"),
        ("polite", ["猫が好きだ。", "猫が3匹好きです。"], "猫が好きだ。"),
    ],
)
def test_a_slip_of_formality_loses_to_a_sound_rival_and_never_warns(fake_model, en_ja, formality, hypotheses, expected):
    fake_model(lambda text, beam: hypotheses)
    assert outcome(en_ja, "I like cats.", formality=formality) == (expected, [])
