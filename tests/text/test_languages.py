import pytest
import regex
from babel.core import get_global, parse_locale

from sokuyaku import SokuyakuError, Translator
from sokuyaku.languages import find_language, match_code
from sokuyaku.languages.measures import UNITS
from sokuyaku.languages.punctuation import STOPS
from sokuyaku.languages.records import RECORDS
from sokuyaku.languages.sentences import find_sentences


@pytest.mark.parametrize("record", [one for one in RECORDS.values() if one.script], ids=lambda one: one.code)
def test_a_record_agrees_with_cldr(record):
    assert record.script == parse_locale(get_global("likely_subtags")[record.code])[2]
    assert record.letters.search(record.locale.get_language_name())
    assert set(record.units) <= set(UNITS)


def test_the_stops_are_unicodes():
    assert regex.sub(r"\p{Sentence_Terminal}", "", STOPS) == "…"


def test_a_language_without_a_record_gets_cldrs_script_or_none():
    scripts = [find_language(code).script for code in ("ta", "uz", "srp_Cyrl", "xx", "not a code")]
    assert scripts == ["Taml", "", "Cyrl", "", ""]


@pytest.mark.parametrize(
    ("code", "offered", "expected"),
    [
        ("en-US", "ja en", "en"),
        ("JA_jp", "ja en", "ja"),
        ("pt-BR", "pt pt_br pt_pt", "pt_br"),
        ("pt-PT", "pt pt_br", "pt"),
        ("zh-TW", "zh zho_hant", "zho_hant"),
        ("zh-Hans", "zh zho_hant", "zh"),
        ("zh-Hant", "zh", None),
        ("no", "nb", "nb"),
        ("ga", "gle_latn", "gle_latn"),
        ("de", "en", None),
    ],
)
def test_a_locale_finds_the_models_code(code, offered, expected):
    assert match_code(code, offered.split()) == expected


def test_locale_codes_work_in_the_library_and_on_the_command_line(cli, cats):
    assert Translator("ja-en", source="ja-JP", target="en_GB").translate("私は猫が好きです。").text == cats
    assert cli("translate", "私は猫が好きです。", "--from", "ja-JP", "--to", "en-US").stdout == cats + "\n"
    with pytest.raises(SokuyakuError, match="not to 'de-de'"):
        Translator("builtin", source="en", target="de-DE")


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("ja", "母は『早く寝なさい！』と言った。", None),
        ("ja", "案内（無料です。予約は不要。）を見た。", None),
        ("de", "3. Oktober ist ein Feiertag.", None),
        ("de", "3. Milch kaufen.", ["Milch kaufen."]),
        ("en", "Dr. Li: Hello. Sit down.", ["Dr. Li", "Hello.", "Sit down."]),
        ("en", "He said this: go home.", None),
        ("ja", "彼は「行く」", None),
        ("hi", "यह घर है। वह आया।", ["यह घर है।", "वह आया।"]),
    ],
)
def test_what_the_model_reads_as_one_sentence(code, text, expected):
    assert [text[slice(*one.span)] for one in find_sentences(text, find_language(code), True)] == (expected or [text])
