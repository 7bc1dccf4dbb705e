"""Compares the numbers of a sentence and its translation by value."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from sokuyaku.text.patterns import deferred
from sokuyaku.text.rewriting import Span
from sokuyaku.text.scripts import HAN, HANGUL, UNSPACED

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

DIGITS = deferred(r"\d+(?:[.,:．，]\d+)*")
# Not the hyphen of a range (3-5, 3時-5時, 3 minus 5) or of a name.
_BEFORE_SIGN = deferred(r"(?:\d[^\sぁ-ん、。,;(（=]{0,4}|\d |[A-Za-z)/-])$")
_SIGN = deferred(r"(?:[-−–－]|\b(?:minus|negative|(?<!au )moins) |マイナス|氷点下|零下)[$€£¥]?$")
# Straight after a noun and with no unit, it may be either: 図-1 is a figure's number.
_LABEL = deferred(rf"[{HAN}ァ-ー]-[\d.,]++(?![°度%円]|[ァ-ヶ])")
_BELOW_ZERO = deferred(r"(?:°[cf]?| ?[a-z]++){0,2} (?:below (?:zero|freezing)|unter null)")
_ERAS = {"明治": ("meiji", 1867), "大正": ("taish", 1911), "昭和": ("showa|shōwa", 1925)}
_ERAS |= {"平成": ("heisei", 1988), "令和": ("reiwa", 2018)}
_POWERS = {"十": 1, "百": 2, "千": 3, "万": 4, "億": 8, "兆": 12}
_WORD_POWERS = {
    "hundred": 2,
    "thousand|tausend|mille|k": 3,
    "million(?:s|en)?|mio|mill|m": 6,
    "billions?|milliard(?:e|en|s)?|mrd|bn": 9,
    "trillions?|billionen": 12,
}
_DECIMAL = r"\d++(?:,\d{3})*+(?:\.\d++)?"
_NUMBER = deferred(
    rf"(?P<sum>(?:{_DECIMAL}(?:[十百千]?[万億兆]|[十百千])){{1,6}}(?:{_DECIMAL})?)"
    rf"|(?P<digits>\d{{1,3}}(?: \d{{3}})+(?!\d)|{DIGITS.pattern})(?:[ -]?(?P<word>[a-z]+))?"
)
# What can give equal digits another value.
_QUALIFIED = deferred(
    r"\d(?:[十百千万億兆割]| [mb]illion)|[-−–－][$€£¥]?\d|minus|negative|moins|below|unter null|マイナス|氷点下|零下|"
    + "|".join(_ERAS),
    re.IGNORECASE,
)
_MONTHS = "january february march april may june july august september october november december"
_AFTERNOON = deferred(r"p\.? ?m\b|午後|afternoon|evening|night")
# Ways to say a small number that are not its name.
_IDIOMS = {
    "en": {1: "a|an|once|single|alone|each|every|per", 2: "twice|both|couple|double|pair", 12: "dozen|noon|midnight"}
    | {30: "half", 15: "quarter", 45: "quarter", 10: "decade", 100: "century|hundred", 1000: "thousand"},
    "ja": {1: "ひと", 2: "ふた|両", 30: "半", 12: "正午"},
}
_MOST_DIGITS = 15  # past this, a number is a code and is compared as written

Readings = set[Decimal]


def changed_numbers(source: str, translation: str, languages: tuple[str, str]) -> list[str]:
    """The numbers, written in digits on one side, that the other side does not have in digits or words."""
    lost, gained = _differences(source, translation, languages)
    return lost + gained


def is_converted(source: str, translation: str, languages: tuple[str, str]) -> bool:
    """Whether a number has given way to one that is no slip in copying it, as 30 feet may to 9 metres."""
    lost, gained = ([re.sub(r"\D", "", one) for one in side] for side in _differences(source, translation, languages))

    def is_slip(old: str, new: str) -> bool:
        return len(new) <= len(old) + 1 and SequenceMatcher(None, old, new, autojunk=False).quick_ratio() >= 0.5

    return bool(lost) and not all(any(is_slip(old, new) for old in lost) for new in gained)


def signed_spans(text: str) -> Iterator[Span]:
    """Each number in digits, with its minus sign."""
    for found in DIGITS.finditer(text):
        start, end = found.span()
        yield start - (text[start - 1 : start] in tuple("-−–－") and _has_sign(text, start)), end


def _differences(source: str, translation: str, languages: tuple[str, str]) -> tuple[list[str], list[str]]:
    """What only the source has, and what only the translation has."""
    changed: tuple[list[str], list[str]] = [], []
    same_digits = sorted(DIGITS.findall(source)) == sorted(DIGITS.findall(translation))
    if same_digits and not _QUALIFIED.search(f"{source}\n{translation}"):
        return changed
    texts = [unicodedata.normalize("NFKC", text).lower() for text in (source, translation)]
    numbers = [list(_qualified_numbers(text, other)) for text, other in (texts, texts[::-1])]
    for side, other in (0, 1), (1, 0):
        present = {value for _, readings in numbers[other] for reading in readings for value in reading}
        if _AFTERNOON.search(texts[other]):
            present |= {value + 12 for value in present if value <= 12}
        if _AFTERNOON.search(texts[side]):
            present |= {value - 12 for value in present if 12 < value <= 24}
        for written, readings in numbers[side]:
            if not any(
                all(value in present or _is_spelt(value, texts[other], languages[other]) for value in reading)
                for reading in readings
            ):
                changed[side].append(written)
    return changed


def _qualified_numbers(text: str, other: str) -> Iterator[tuple[str, list[Readings]]]:
    """Each number as written, with the ways to read it among its neighbours. `other` is the other side's text."""
    for found, written, readings in _numbers(text):
        start, end = found.start(), found.start() + len(written)
        if era := _ERAS.get(text[max(0, start - 2) : start]) if text.startswith("年", end) else None:
            named = readings if re.search(f"{era[0]}|{text[start - 2 : start]}", other) else []
            readings = named + [{value + era[1] for value in reading} for reading in readings]
        elif text.startswith("割", end) and not text.startswith(("割る", "割り"), end):
            readings = [{10 * value for value in reading} for reading in readings]
        elif _has_sign(text, start) or _BELOW_ZERO.match(text, end):
            unsigned = readings if start > 1 and _LABEL.match(text, start - 2) else []
            written, readings = f"-{written}", unsigned + [{-value for value in reading} for reading in readings]
        yield written, readings


def _has_sign(text: str, start: int) -> bool:
    sign = _SIGN.search(text, max(0, start - 12), start)
    return sign is not None and not _BEFORE_SIGN.search(text, max(0, sign.start() - 6), sign.start())


def _numbers(text: str) -> Iterator[tuple[re.Match[str], str, list[Readings]]]:
    """Each number as written, with the ways to read it. A time or a date reads as several values."""
    for found in _NUMBER.finditer(text):
        if found["sum"]:
            yield found, found[0], [{_japanese_sum(found[0])}]
            continue
        digits, word = found["digits"], found["word"] or ""
        power = next((power for words, power in _WORD_POWERS.items() if re.fullmatch(words, word)), 0)
        readings = [{value * 10**power} for value in _values(digits)]
        if len(word) == 1 or not power:  # "5 m" may be metres
            readings += [{value} for value in _values(digits)]
            if not re.fullmatch(r"\d+[.,]\d{3}", digits):
                readings.append({Decimal(group) for group in re.findall(r"\d+", digits) if group != "00"})
        yield found, found[0] if power else digits, readings


def _japanese_sum(written: str) -> Decimal:
    """As in 1億2千万, where 万 multiplies all that has gathered since 億."""
    total = gathered = Decimal()
    for number, units in re.findall(r"([\d,.]+)(\D*)", written):
        small, large = (sum(_POWERS[unit] for unit in units if unit in kind) for kind in ("十百千", "万億兆"))
        gathered += Decimal(number.replace(",", "")) * 10**small
        if large:
            total, gathered = total + gathered * 10**large, Decimal()
    return total + gathered


def _values(digits: str) -> Iterator[Decimal]:
    """Languages differ on whether a point or a comma marks the fraction, so both readings count."""
    for separator, point in ",.", ".,":
        if re.fullmatch(rf"(?:\d+|\d{{1,3}}(?:[ {separator}]\d{{3}})+)(?:[{point}]\d+)?", digits):
            yield Decimal(re.sub(f"[ {separator}]", "", digits).replace(point, "."))


def _is_spelt(value: Decimal, text: str, language: str) -> bool:
    if value.adjusted() >= _MOST_DIGITS or value != int(value):
        return False
    return bool(_spellings(int(value), language).search(re.sub(r"-| and ", " ", text)))


@lru_cache(maxsize=1024)
def _spellings(value: int, language: str) -> re.Pattern[str]:
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    names = set()
    if engine := _speller(language):
        for purpose in FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR:
            with suppress(ValueError, RbnfError):  # not every language has every kind
                names |= set(engine.format_number(value, purpose).text_by_ruleset.values())
    names = {re.escape(name.lower().replace("-", " ").replace("\u00ad", "")) for name in names}
    if language == "en":
        names |= {"a" + name.removeprefix("one") for name in names if name.startswith("one\\ ")}
        names |= {f"{month}|{month[:3]}" for month in _MONTHS.split()[value - 1 : value] if value > 0}
        if value < 0:
            plain = _spellings(-value, language).pattern
            names |= {f"negative {plain}", plain + _BELOW_ZERO.pattern}
    if idioms := _IDIOMS.get(language, {}).get(value):
        names.add(idioms)
    # The name must not be a part of another word, or of a longer Japanese number.
    edge = f"[^\\W\\d{UNSPACED}{HANGUL}]|[一二三四五六七八九十百千万億]"
    return re.compile(f"(?<!{edge})(?:{'|'.join(sorted(names)) or '(?!)'})(?!{edge})")


@cache
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine  # needed only when the digits differ

    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None
