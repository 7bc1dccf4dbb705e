"""What is done about each fault of a model."""

import re

import pytest

from warned import outcome


@pytest.mark.parametrize("failure", [None, "", "no no no no no no", "...", "it is %s"])
def test_a_failure_is_retried_with_a_wider_beam(fake_model, ja_en, failure):
    fake_model(lambda text, beam: failure if beam == 1 else "Hello.")
    assert outcome(ja_en, "こんにちは。", beam=1) == ("Hello.", [])


def test_a_failure_that_persists_hands_back_the_source(fake_model, ja_en, cli):
    fake_model(lambda text, beam: None)
    assert outcome(ja_en, "猫です。") == ("猫です。", ["untranslated"])
    assert outcome(ja_en, "猫です。", raw=True)[1] == ["unfinished"]
    lenient, strict = (cli("translate", "猫です。", "--from", "ja", *flags) for flags in ([], ["--strict"]))
    assert (lenient.exit_code, strict.exit_code) == (0, 1)
    assert "line 1 [untranslated]" in lenient.stderr


def test_a_source_that_repeats_may_have_a_translation_that_does(fake_model, ja_en):
    fake_model(lambda text, beam: "no no no no no")
    assert outcome(ja_en, "いやいやいやいやいや") == ("no no no no no", [])


def test_the_model_is_not_called_without_prose(fake_model, en_ja):
    calls = fake_model(lambda text, beam: "何か")
    source = "https://example.org/\n- {name} %s 🎉\nv1.2 `rm -rf`"
    assert outcome(en_ja, source) == (source, [])
    assert outcome(en_ja, "Dashboard", glossary={"Dashboard": "管理画面"}) == ("管理画面", [])
    assert outcome(en_ja, "もう日本語です。") == ("もう日本語です。", ["other-language"])
    assert calls == []


def test_a_sentence_with_placeholders_goes_to_the_model_whole(fake_model, en_ja):
    calls = fake_model(lambda text, beam: "X2にX1を送る")
    assert outcome(en_ja, "Send {file} to {user}") == ("{user}に{file}を送る", [])
    assert calls == ["Send X1 to X2"]


def test_an_alternative_that_keeps_unnumbered_placeholders_in_order_wins(fake_model, en_ja):
    fake_model(lambda text, beam: ["X2にX1を送る", "X1をX2に送る"][: 1 + (beam > 1)])
    assert outcome(en_ja, "Send %s to %d", beam=1) == ("%sを%dに送る", [])


def test_reversed_placeholders_are_never_swapped_back(fake_model, en_ja):
    fake_model(lambda text, beam: "X2にX1を送る")
    assert outcome(en_ja, "Send %s to %d") == ("Send %s to %d", ["placeholder-order"])


def test_a_dropped_span_is_put_back_with_a_warning(fake_model, ja_en):
    fake_model(lambda text, beam: "Please look.")
    assert outcome(ja_en, "https://a.example/を見て。") == ("https://a.example/ Please look.", ["placement"])


def test_a_letter_is_not_glued_to_an_address(fake_model, ja_en):
    fake_model(lambda text, beam: "See X1s now")
    assert outcome(ja_en, "https://a.example/xを見て") == ("See https://a.example/x s now", [])


@pytest.mark.parametrize("wrong", ["I use Postgre SQL.", "I use it.", "I use 郵便."])
def test_a_latin_word_that_is_lost_on_the_way_into_english_is_retried_under_a_stand_in(fake_model, ja_en, wrong):
    fake_model(lambda text, beam: "I use X1." if "X1" in text else wrong)
    assert outcome(ja_en, "PostgreSQLを使います。") == ("I use PostgreSQL.", [])


@pytest.mark.parametrize("wrong", ["ポストSQLを使う", "PostgeSQLを使う"])
def test_a_word_that_is_half_copied_into_japanese_is_retried_under_a_stand_in(fake_model, en_ja, wrong):
    calls = fake_model(lambda text, beam: "X1を使う" if "X1" in text else wrong)
    assert outcome(en_ja, "We use PostgreSQL") == ("PostgreSQLを使う", [])
    assert calls[-1] == "We use X1"


def test_a_word_that_stays_miscopied_gets_a_warning(fake_model, ja_en):
    fake_model(lambda text, beam: "I use it.")
    result = ja_en.translate("PostgreSQLを使います。")
    assert [(found.code, "“PostgreSQL”" in found.message) for found in result.warnings] == [("miscopied", True)]


@pytest.mark.parametrize(
    ("pair", "source", "translation"),
    [
        ("ja_en", "彼女はOLです。", "She is an office worker."),
        ("ja_en", "Tシャツとiphoneを売る。", "We sell T-shirts and iPhones."),
        ("ja_en", "あと3kcalです。", "Three kilocalories are left."),
        ("en_ja", "Send me an email.", "Eメールを送って。"),
        ("en_ja", "I bought CDs and a television.", "CDとTVを買った。"),
        ("en_ja", "A Wi-Fi-enabled camera", "Wi-Fi対応のカメラ"),
        ("en_ja", "television", "TV"),
        ("en_ja", "That's OK.", "OK"),
        ("en_ja", "Okay.", "OK"),
        ("en_ja", "It is okay.", "OKです。"),
    ],
)
def test_a_word_may_be_translated_or_shortened(fake_model, request, pair, source, translation):
    calls = fake_model(lambda text, beam: translation)
    text, codes = outcome(request.getfixturevalue(pair), source)
    assert (text, codes, len(calls)) == (translation, [], 1)


@pytest.mark.parametrize(("source", "copy"), [("n/a", "/a"), ("Wi-Fi", "i-Fi"), ("pH", "PH"), ("[PATH]", "〔PATH〕")])
def test_a_bad_copy_of_the_whole_source_is_made_exact(fake_model, en_ja, source, copy):
    fake_model(lambda text, beam: copy)
    assert outcome(en_ja, source) == (source, [])


def test_a_changed_number_is_retried_under_a_stand_in(fake_model, ja_en):
    fake_model(lambda text, beam: "Room X1." if "X1" in text else "Room 805.")
    assert outcome(ja_en, "部屋は５０８です。") == ("Room 508.", [])


def test_a_lost_sign_is_retried_with_its_number(fake_model, ja_en):
    fake_model(lambda text, beam: "It is X1 degrees." if "X1" in text else "It is 3 degrees.")
    for sign in "-", "\u2212":
        assert outcome(ja_en, f"気温は{sign}3℃です。") == ("It is -3 degrees.", [])
    assert outcome(ja_en, "気温はマイナス3度です。") == ("It is -3 degrees.", [])


@pytest.mark.parametrize(
    ("source", "first", "retried", "codes"),
    [
        ("明治5年にできた。", "It came in 1872.", "It came in X1.", []),
        ("3割引きです。", "It is 30% off.", "It is a X1 discount.", []),
        ("慶長5年にできた。", "It came in 1600.", "It came in X1.", ["number"]),
        ("壁は30尺です。", "The wall is 9 metres.", "The wall is X1 metres.", ["number"]),
    ],
)
def test_a_retry_never_undoes_a_conversion(fake_model, ja_en, source, first, retried, codes):
    fake_model(lambda text, beam: retried if "X1" in text else first)
    assert outcome(ja_en, source) == (first, codes)


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ("気温は-3℃です。", "-3|minus|below"),
        ("It was -5 degrees this morning.", "[-−－][5５]|マイナス|氷点下|零下"),
        ("明治5年に鉄道ができた。", "1872|Meiji"),
        ("3割引きです。", "30|[Tt]hirty"),
    ],
)
def test_the_built_in_models_quantities_are_right_or_warned_of(ja_en, en_ja, source, right):
    text, codes = outcome(en_ja if source.isascii() else ja_en, source)
    assert re.search(right, text) or "number" in codes


def test_an_untranslated_sentence_is_spaced_alike_when_streamed(fake_model, ja_en, en_ja):
    fake_model(lambda text, beam: None if text in ("Two.", "二。") else "訳。" if text.isascii() else "Done.")
    for translator, source, expected in (
        (en_ja, "One. Two. Three.", "訳。 Two.訳。"),
        (ja_en, "一。二。三。", "Done. 二。 Done."),
    ):
        assert translator.translate(source).text == expected
        assert "".join(piece.text for piece in translator.stream(source)) == expected


def test_a_number_that_stays_wrong_is_a_warning(fake_model, ja_en):
    fake_model(lambda text, beam: "3 yen.")
    assert outcome(ja_en, "3万円です。") == ("3 yen.", ["number"])


def test_a_translation_far_too_short_is_a_warning(fake_model, en_ja):
    fake_model(lambda text, beam: "はい")
    assert outcome(en_ja, "When it rains we stay at home and read the books that we bought.") == (
        "はい",
        ["incomplete"],
    )


def test_a_word_that_the_model_cannot_read_is_copied(fake_model, ja_en):
    fake_model(lambda text, beam: "X1 came.")
    assert outcome(ja_en, "𠮷田が来た。") == ("𠮷田 came.", ["unreadable"])


def test_bullets_and_columns_survive(fake_model, en_ja):
    fake_model(lambda text, beam: "語")
    assert (
        en_ja.translate("1. Milk\n  • Bread\tTea   Rice\n(a) Egg | Fish").text == "1. 語\n  • 語\t語   語\n(a) 語 | 語"
    )


def test_icu_branches_are_translated_and_its_syntax_is_not(fake_model, en_ja):
    calls = fake_model(lambda text, beam: f"訳{text.upper()}")
    source = "You have {n, plural, offset:1 =0 {no book} other {# books by {who}}} and '{'it''s'}'."
    expected = "訳YOU HAVE {n, plural, offset:1 =0 {訳NO BOOK} other {訳# BOOKS BY {who}}} AND '{'IT'S'}'."
    assert outcome(en_ja, source) == (expected, [])
    assert calls == ["You have X1 and X2it'sX3.", "no book", "47 books by X2"]


def test_words_in_the_targets_script_are_kept(ja_en, en_ja):
    assert "東京駅" in en_ja.translate("We met at 東京駅 yesterday.").text
    assert "Google Chrome" in ja_en.translate("Google Chromeを開いてください。").text
    assert "shirt" in ja_en.translate("Tシャツを買った。").text


def test_a_copied_word_gets_its_capitals_back_in_a_target_without_case(fake_model, en_ja):
    calls = fake_model(lambda text, beam: "家のwindowを開けて。")
    assert outcome(en_ja, "Open the WINDOW of the house.") == ("家のWINDOWを開けて。", [])
    assert calls == ["Open the window of the house."]
