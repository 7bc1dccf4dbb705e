import re
import sys

import pytest
import regex

from sokuyaku import Glossary
from sokuyaku.detecting import detect
from sokuyaku.languages import find_language, scripts

EVERY = "".join(map(chr, range(sys.maxunicode + 1)))
KANA = r"\p{scx=Hiragana}\p{scx=Katakana}"


@pytest.mark.parametrize(
    ("pattern", "unicode"),
    [
        (find_language("ja").letters, KANA + r"\p{scx=Han}"),
        (find_language("zh").letters, r"\p{scx=Han}"),
        (find_language("ko").letters, r"\p{Hangul}"),
        (find_language("ru").letters, r"\p{scx=Cyrillic}"),
        (find_language("de").letters, r"\p{Latin}"),
        (re.compile(f"[{scripts.UNSPACED}]"), KANA + r"\p{scx=Han}\p{scx=Thai}\p{Lao}\p{scx=Myanmar}\p{Khmer}฿"),
    ],
    ids=["ja", "zh", "ko", "ru", "de", "unspaced"],
)
def test_the_ranges_hold_only_what_unicode_puts_in_those_scripts(pattern, unicode):
    assert regex.sub(rf"[{unicode}\p{{Cn}}]+", "", "".join(pattern.findall(EVERY)))[:20] == ""


def test_korean_is_not_japanese_and_has_spaces():
    assert detect("안녕하세요", ["ja", "en"]).language is None
    assert detect("안녕하세요", ["ja", "ko"]).language == "ko"
    assert scripts.space_between("고양이를", "좋아합니다") == " "


def test_a_korean_term_matches_before_its_particle():
    assert list(Glossary({"고양이": "cat"}).find("고양이를 좋아합니다")) == [(0, 3, "cat")]
