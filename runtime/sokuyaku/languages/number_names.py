"""Numbers in words: their names in CLDR's spell-out rules, months, Roman numerals and a record's idioms."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from sokuyaku.languages.language import Language, listed
from sokuyaku.languages.measures import fold
from sokuyaku.languages.scripts import HANGUL, UNSPACED
from sokuyaku.patterns import deferred

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_MOST_DIGITS = 15  # past this, a number is a code
_LETTER = deferred(rf"[^\W\d_{UNSPACED}{HANGUL}]")
_NUMERALS = "〇一二三四五六七八九十百千万億亿"
_JOINTS = deferred(r"[-\u200b ]+(?:and )?")
_ROMAN = [
    tens + ones for tens in ("", "x", "xx") for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]


def is_spelt(value: Decimal, text: str, language: Language) -> bool:
    """Whether folded text names the number, as a word of its own or the start of one."""
    if value.adjusted() >= _MOST_DIGITS or value < 0:
        return False
    text = _JOINTS.sub(" ", text)
    for name, may_go_on in _names(value, language):
        stem = _stem(name) if may_go_on else name
        for found in re.finditer(re.escape(stem), text) if stem in text else ():
            if not _is_edge(text, found.start() - 1, name[0], language):
                continue
            if text.startswith(name, found.start()) and _is_edge(text, found.start() + len(name), name[-1], language):
                return True
            if may_go_on and not _is_longer_number(text[found.start() :], stem, value, language):
                return True
    return False


def _stem(name: str) -> str:
    return name[:-1] if len(name) > 5 else name


def _is_edge(text: str, outside: int, inside: str, language: Language) -> bool:
    if not 0 <= outside < len(text):
        return True
    if inside in _NUMERALS:
        return text[outside] not in _NUMERALS
    # Arabic writes its articles and prepositions as part of the next word.
    return language.script == "Arab" or not (_LETTER.match(inside) and _LETTER.match(text, outside))


def _is_longer_number(text: str, stem: str, value: Decimal, language: Language) -> bool:
    """As seventy and seventeen are, beside seven."""
    others = (other for larger in (value + 10, value * 10) for other, _ in _names(larger, language))
    return stem[-1] in _NUMERALS or any(len(one) > len(stem) and text.startswith(one) for one in others)


@lru_cache(maxsize=4096)
def _names(value: Decimal, language: Language) -> tuple[tuple[str, bool], ...]:
    """Each with whether a word may go on after it, as inflections and compounds do."""
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    names = dict.fromkeys(listed(language.idioms.get(float(value), "")), language.code != "en")
    if value != int(value):
        return tuple(names.items())
    number = int(value)
    spelt = set[str]()
    if engine := _speller(language.code):
        for purpose in FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR:
            with suppress(ValueError, RbnfError):  # not every language has every kind
                spelt |= set(engine.format_number(number, purpose).text_by_ruleset.values())
    for widths in language.locale.months.values() if 1 <= number <= 12 else ():
        spelt |= {widths["wide"][number]}
        names.setdefault(fold(widths["abbreviated"][number]).rstrip("."), False)
    for name in (_JOINTS.sub(" ", fold(name)) for name in spelt):
        names[name] = len(name) > 2
        if language.script == "Thai":
            names[name.replace(" ", "")] = True
    if 1 < number < len(_ROMAN):
        names[_ROMAN[number]] = len(_ROMAN[number]) > 2
    return tuple((name, may_go_on) for name, may_go_on in names.items() if name and not re.search(r"\d", name))


@cache
def _speller(code: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine  # needed only when the digits differ

    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None
