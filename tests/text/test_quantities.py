"""Quantities come out as the same quantity, in the target's separators."""

import re

import pytest

from sokuyaku import Translator
from sokuyaku.languages import find_language
from sokuyaku.protect.quantities import read_quantities
from sokuyaku.protect.restating import restate, with_target_digits
from warned import outcome


@pytest.mark.parametrize(
    ("code", "text", "value", "unit"),
    [
        ("en", "about $2.5 billion", 2_500_000_000, "USD"),
        ("en", "-40 °F", -40, "fahrenheit"),
        ("de", "1.250 Fuß", 1250, "foot"),
        ("de", "1,250 Meter", 1.25, "metre"),
        ("de", "2 Billionen Euro", 2 * 10**12, "EUR"),
        ("es", "5 mil millones de dólares", 5 * 10**9, "USD"),
        ("fr", "10\u202f000 km", 10_000, "kilometre"),
        ("hi", "३ लाख रुपए", 300_000, "INR"),
        ("ja", "1億2千万円", 120_000_000, "JPY"),
        ("ja", "華氏70度", 70, "fahrenheit"),
        ("ko", "3만 5000원", 35_000, "KRW"),
        ("ru", "с 7 миллионами рублей", 7_000_000, "RUB"),
        ("tr", "%50", 50, "percent"),
        ("zh", "3千米", 3, "kilometre"),
        ("xx", "12 kg", 12, "kilogram"),
    ],
)
def test_reading(code, text, value, unit):
    (found,) = read_quantities(text, find_language(code))
    assert (found.value, unit in found.units) == (value, True)


@pytest.mark.parametrize(
    ("pair", "text", "expected"),
    [
        ("en ja", "5 million", "500万"),
        ("ja en", "1億2千万", "120 million"),
        ("ja en", "3万円", "¥30,000"),
        ("en de", "1,250.5 feet", "1.250,5 Fuß"),
        ("en de", "2 billion", "2 Milliarden"),
        ("en ja", "30 feet", "30フィート"),
        ("en ja", "350°F", "350°F"),
        ("en fr", "version 3.12", "3.12"),
    ],
)
def test_restating(pair, text, expected):
    source, target = map(find_language, pair.split())
    assert restate(read_quantities(text, source)[0], text, source, target, whole=True)[1] == expected


@pytest.mark.parametrize(
    ("target", "source", "written", "expected"),
    [
        ("de", "It is 1,250 feet", "Es sind 1,250 Fuß", "Es sind 1.250 Fuß"),
        ("de", "It is 1,250 feet", "Es sind 1.250 Fuß", "Es sind 1.250 Fuß"),
        ("de", "Python 3.12 weighs 2.5 kg", "Python 3.12 wiegt 2.5 kg", "Python 3.12 wiegt 2,5 kg"),
        ("ja", "It is 49.99", "４９．９９です", "49.99です"),
    ],
)
def test_copied_digits_get_the_targets_separators(target, source, written, expected):
    assert with_target_digits(source, written, (find_language("en"), find_language(target))) == expected


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("平成18年に来た。", "2006年に来た。"),
        ("令和元年に来た。", "2019年に来た。"),
        ("昭和二十年だ。", "1945年だ。"),
        ("2割5分だ。", "25%だ。"),
    ],
)
def test_the_model_reads_western_years_and_percentages(fake_model, ja_en, source, shown):
    calls = fake_model(lambda text, beam: "So.")
    ja_en.translate(source)
    assert calls[0] == shown


@pytest.mark.parametrize("wrong", ["壁は30メートルです。", "壁は30です。", "壁は12メートルです。"])
def test_a_changed_unit_is_retried_whole(fake_model, en_ja, wrong):
    fake_model(lambda text, beam: "壁はX1メートルです。" if "X1" in text else wrong)
    assert outcome(en_ja, "The wall is 30 feet high.") == ("壁は30フィートです。", [])


def test_a_conversion_stands_and_a_unit_that_stays_wrong_warns(fake_model, en_ja):
    fake_model(lambda text, beam: "壁は9メートルです。")
    assert outcome(en_ja, "The wall is 30 feet high.") == ("壁は9メートルです。", [])
    fake_model(lambda text, beam: "350°Cで焼く。")
    assert outcome(en_ja, "Bake it at 350°F.") == ("350°Cで焼く。", ["unit"])


@pytest.mark.parametrize("count", ["{count}", "%d", "{{itemCount}}", "%(num_cats)s", "{n, number}"])
def test_a_count_reads_as_a_number(fake_model, en_ja, count):
    calls = fake_model(lambda text, beam: "58匹の猫と47人")
    assert outcome(en_ja, f"47 people have {count} cats") == (f"{count}匹の猫と47人", [])
    assert calls == ["47 people have 58 cats"]


def test_a_count_that_is_spelt_out_is_retried_and_a_singular_is_never_many(fake_model, en_ja):
    calls = fake_model(lambda text, beam: "X1匹" if "X1" in text else "四十七匹")
    source = "{n, plural, one {# cat} other {# cats}}"
    assert outcome(en_ja, source) == ("{n, plural, one {#匹} other {#匹}}", [])
    assert calls == ["1 cat", "47 cats", "X1 cat", "X1 cats"]


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ("平成18年に東京へ引っ越しました。", "2006"),
        ("これは80元です。", "yuan|CN¥"),
        ("It costs ¥1,980.", "¥1,?980|1,?980円"),
        ("Bake it at 350°F.", "350 ?°F|華氏350"),
    ],
)
def test_with_the_built_in_model(source, right):
    with Translator("builtin", source="en" if source[0].isascii() else "ja") as translator:
        assert re.search(right, translator.translate(source).text)
