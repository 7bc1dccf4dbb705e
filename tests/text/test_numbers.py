import pytest

from sokuyaku.checks.numbers import compare_quantities
from sokuyaku.languages import find_language


def changed_numbers(source, translation, codes):
    found = compare_quantities(source, translation, tuple(map(find_language, codes)))
    return [text for text, _ in found.lost + found.gained + found.other_unit]


@pytest.mark.parametrize(
    ("english", "language", "other"),
    [
        ("128,400 yen", "ja", "１２８４００円"),
        ("30,000 people", "ja", "3万人"),
        ("1.5 million", "ja", "150万"),
        ("120 million", "ja", "1億2千万"),
        ("twenty-one cats", "ja", "21匹の猫"),
        ("17 cats", "ja", "十七匹の猫"),
        ("on March 3rd", "ja", "3月3日に"),
        ("the third floor", "ja", "3階"),
        ("at 3 p.m.", "ja", "15時に"),
        ("at 6:30", "ja", "6時半に"),
        ("at 7:00", "ja", "7時に"),
        ("an hour", "ja", "1時間"),
        ("1,234.5 tons", "de", "1.234,5 Tonnen"),
        ("10 years", "de", "zehn Jahre"),
        ("2 billion", "de", "2 Milliarden"),
        ("It was -5 degrees", "ja", "氷点下5度だった"),
        ("It was −5°C", "ja", "マイナス五度だった"),
        ("5 degrees below zero", "ja", "気温-5℃"),
        ("five below zero", "ja", "-5℃"),
        ("minus five", "de", "-5"),
        ("from 3 to 5", "ja", "3時-5時"),
        ("pages 3-5", "ja", "3～5ページ"),
        ("10 minus 3", "ja", "10引く3"),
        ("Figure 1", "ja", "図-1"),
        ("COVID-19", "ja", "COVID19"),
        ("in 1872", "ja", "明治5年に"),
        ("in the fifth year of Meiji", "ja", "明治5年に"),
        ("in 2006 (Heisei 18)", "ja", "平成18年に"),
        ("30% off", "ja", "3割引き"),
        ("twenty percent", "ja", "2割"),
        ("at least 3 days", "fr", "au moins 3 jours"),
        ("10,000 men", "fr", "10 000 hommes"),
    ],
)
def test_one_value_in_two_spellings(english, language, other):
    assert changed_numbers(english, other, ("en", language)) == changed_numbers(other, english, (language, "en")) == []


@pytest.mark.parametrize(
    ("japanese", "english", "changed"),
    [
        ("17番", "number 71", ["17", "71"]),
        ("3万円", "3 million yen", ["3万円", "3 million yen"]),
        ("3万円", "3 yen", ["3万円", "3 yen"]),
        ("1.5倍", "15 times", ["1.5", "15"]),
        ("7匹", "seventy cats", ["7"]),
        ("十七匹", "7 cats", ["7"]),
        ("-3℃", "3 degrees", ["-3℃", "3 degrees"]),
        ("マイナス3度", "three degrees", ["マイナス3度"]),
        ("-3から5まで", "from 3 to -5", ["-3", "5", "3", "-5"]),
        ("気温-5℃", "5 degrees", ["-5℃", "5 degrees"]),
        ("5ドル", "-$5", ["5ドル", "-$5"]),
        ("明治5年に", "in 5", ["1872年", "5"]),
        ("3割引き", "a 3% discount", ["30%", "3%"]),
        ("508号室", "the room", ["508"]),
    ],
)
def test_a_changed_value(japanese, english, changed):
    assert changed_numbers(japanese, english, ("ja", "en")) == changed
