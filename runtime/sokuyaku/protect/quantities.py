"""Reads a text's quantities: the sign, the digits, any scale words, and the unit or currency."""

import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from sokuyaku.languages import Language
from sokuyaku.languages.language import listed
from sokuyaku.languages.measures import CURRENCIES, UNITS, Match, Measures, fold, measures_of
from sokuyaku.languages.scripts import HAN, HANGUL, SPACED_LETTER
from sokuyaku.patterns import deferred
from sokuyaku.rewriting import Edit, Span

_DIGITS = deferred(r"\d{1,3}(?:[ ']\d{3}(?!\d))++(?:[.,]\d++)?|\d++(?:[.,:]\d++)*+")
_GAP = deferred(r"(?:[ -]|(?<=\d)'(?=\D))?(?:(?:de|di|of) |d')?")
# Not the hyphen of a range (3-5, 3時-5時, 3 minus 5) or of a name.
_BEFORE_SIGN = deferred(rf"(?:\d[^\sぁ-ん、。,;(=]{{0,4}}|\d |[)/-]|{SPACED_LETTER.pattern})$")
# Straight after a noun and with no unit, it may be either: 図-1 is a figure's number.
_NOUN_END = deferred(f"[{HAN}{HANGUL}ァ-ー]")
_MYRIADS = deferred(f"[{HAN}{HANGUL}]")
_NUMERAL = "[0-9一二三四五六七八九十]{1,3}"
_RANGE_GAP = 8  # characters, as in "5 to 6 million"
_MOST_PARTS = 8

Reading = frozenset[Decimal]  # a time or a date reads as several values


class Quantity(NamedTuple):
    span: Span  # all of it
    number: Span  # without its unit
    readings: tuple[Reading, ...]  # the likeliest first
    units: frozenset[str] = frozenset()  # that its unit may be
    unit: Span = (0, 0)
    is_scaled: bool = False
    implied: frozenset[str] = frozenset()  # the next one's units, if this may be the start of its range

    @property
    def value(self) -> Decimal | None:
        """None for a time, a date or a version."""
        return next(iter(self.readings[0])) if len(self.readings[0]) == 1 else None


def read_quantities(text: str, language: Language) -> list[Quantity]:
    folded, measures, position = fold(text), measures_of(language), 0
    quantities: list[Quantity] = []
    while found := _DIGITS.search(folded, position):
        quantity = _with_sign(folded, _with_unit(folded, _number(folded, found, measures), measures), language)
        if quantities and quantity.span[0] - quantities[-1].span[1] <= _RANGE_GAP:
            quantities[-1] = _as_range(quantities[-1], quantity, found[0], measures)
        quantities.append(quantity)
        position = max(quantity.number[1], quantity.unit[1])
    return quantities


def plain_quantities(text: str, language: Language) -> list[Edit]:
    """Era years as Western ones, and tenths as percentages, which few models can work out."""
    if not (language.eras or language.tenth):
        return []
    edits = []
    for found in _special_counts(language).finditer(text):
        if era := found["era"]:
            plain = f"{language.eras[era][0] + _small_number(found['year'])}年"
        else:
            plain = f"{10 * _small_number(found['tenths']) + _small_number(found['hundredths'] or '0')}%"
        edits.append((*found.span(), plain))
    return edits


@cache
def _special_counts(language: Language) -> re.Pattern[str]:
    eras, tenth = "|".join(language.eras) or "(?!)", language.tenth or "(?!)"
    return re.compile(
        rf"(?P<era>{eras}) ?(?P<year>元|{_NUMERAL}) ?年(?:[(（]\d{{4}}年?[)）])?"
        rf"|(?<![\d.十])(?P<tenths>10|[1-9一二三四五六七八九十]){tenth}(?:(?P<hundredths>[1-9一二三四五六七八九])分)?"
    )


def _small_number(written: str) -> int:
    if written.isdecimal() or written == "元":
        return int(written.replace("元", "1"))
    tens, ten, ones = ("".join(str(int(unicodedata.numeric(c))) for c in part) for part in written.partition("十"))
    return 10 * int(tens or 1) + int(ones or 0) if ten else int(tens)


def values_of(digits: str, measures: Measures) -> list[Decimal]:
    """By the language's own separators, or else by the other convention. Nobody ends three decimals in 00."""
    values = []
    for point in sorted(".,", key=lambda mark: mark != measures.point):
        group = " '" + ".,".replace(point, "")
        if re.fullmatch(rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})(?:[{point}]\d+)?", digits):
            values.append(Decimal(re.sub(f"[{group}]", "", digits).replace(point, ".")))
    return values[::-1] if re.search(r"[.,]\d00$", digits) and values[1:] and values[0] < values[1] else values[:1]


def _number(text: str, found: re.Match[str], measures: Measures) -> Quantity:
    values, span = values_of(found[0], measures), found.span()
    plain: list[Reading] = [frozenset([value]) for value in values]
    if not found[0].isdecimal() and not (values and re.search(r"[.,]\d{3}$", found[0])):
        plain.append(frozenset(Decimal(group) for group in re.findall(r"\d+", found[0]) if group != "00"))
    total, end, is_sure = _scaled(text, values[0], span[1], measures) if values else (Decimal(), span[1], False)
    if end == span[1]:
        return Quantity(span, span, tuple(plain))
    if is_sure:
        return Quantity((span[0], end), (span[0], end), (frozenset([total]),), is_scaled=True)
    if measures.leading_units.before(text, span[0]) or not measures.units.after(text, _past_gap(text, span[1])):
        return Quantity((span[0], end), (span[0], end), (frozenset([total]), *plain), is_scaled=True)
    return Quantity(span, span, (*plain, frozenset([total])))  # "5 m" is likelier metres


def _scaled(text: str, value: Decimal, end: int, measures: Measures) -> tuple[Decimal, int, bool]:
    """The sum that scale words make of a number and those after it, as in 1億2千万; its end; whether it is sure."""
    parts, is_sure, position, power = [value], True, end, 0
    for _ in range(_MOST_PARTS):
        if scale := _scale_at(text, position, measures):
            power, is_sure = max(scale.meanings), is_sure and scale.is_exact and _is_word(text, scale)
            gathered = parts.pop()
            while parts and parts[-1] < 10**power:
                gathered += parts.pop()
            parts.append(gathered * 10**power)
            position = end = scale.end
            continue
        more = _DIGITS.match(text, position + text.startswith(" ", position)) if power else None
        if not (more and (values := values_of(more[0], measures)) and values[0] < 10**power):
            break
        following = _scale_at(text, more.end(), measures)
        if not (_MYRIADS.match(text, position - 1) or (following and max(following.meanings) < power)):
            break
        if following and max(following.meanings) >= power > 3:  # 5万6万 is a range
            break
        parts.append(values[0])
        position = end = more.end()
    return sum(parts, Decimal()), end, is_sure


def _scale_at(text: str, position: int, measures: Measures) -> Match[int] | None:
    start = position + (text[position : position + 1] in (" ", "-"))
    scale, unit = measures.scales.after(text, start), measures.units.after(text, start)
    # 千米 and mile each start like a scale word.
    is_unit = scale and unit and (unit.end, unit.is_exact) > (scale.end, scale.is_exact)
    return None if is_unit else scale


def _is_word(text: str, scale: Match[int]) -> bool:
    """Rather than a letter, which may stand for something else."""
    return scale.end - scale.start > 1 or not SPACED_LETTER.match(text, scale.start)


def _past_gap(text: str, position: int) -> int:
    return _GAP.match(text, position).end()  # type: ignore[union-attr]


def _with_unit(text: str, quantity: Quantity, measures: Measures) -> Quantity:
    start, end = quantity.span
    trailing = measures.units.after(text, _past_gap(text, end))
    before = start - text.endswith("-", 0, start)
    before -= text.endswith(" ", 0, before)
    leading = measures.leading_units.before(text, before)
    if leading and text[max(0, leading.start - 2) : leading.start].strip()[-1:].isdecimal():
        leading = None  # it is the number's before
    if leading:
        agrees = trailing and UNITS[min(trailing.meanings)].dimension == UNITS[min(leading.meanings)].dimension
        span = leading.start, trailing.end if trailing and agrees else end
        return quantity._replace(span=span, units=leading.meanings, unit=(leading.start, leading.end))
    if trailing:
        return quantity._replace(
            span=(start, trailing.end), units=trailing.meanings, unit=(trailing.start, trailing.end)
        )
    return quantity


def _with_sign(text: str, quantity: Quantity, language: Language) -> Quantity:
    (start, end), (first, last) = quantity.span, quantity.number
    before, after = _signs(language)
    sign = next(filter(None, (before.search(text, max(0, at - 12), at) for at in (first, start))), None)
    if sign and not _BEFORE_SIGN.search(text, max(0, sign.start() - 6), sign.start()):
        is_label = sign[0] == "-" and not quantity.units and last - first < 3
        is_unclear = is_label and sign.start() and _NOUN_END.match(text, sign.start() - 1)
        start, first = min(start, sign.start()), sign.start() if sign.end() == first else first
    elif sign := after.match(text, end):
        is_unclear, end = False, sign.end()
    else:
        return quantity
    negative = tuple(frozenset(-value for value in reading) for reading in quantity.readings)
    readings = quantity.readings + negative if is_unclear else negative
    return quantity._replace(span=(start, end), number=(first, last), readings=readings)


@cache
def _signs(language: Language) -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = "".join(f"|{re.escape(word)} ?" for word in listed(language.minus))
    below = "|".join(map(re.escape, filter(None, listed(language.below_zero)))) or "(?!)"
    return re.compile(f"(?:[-–]{words})$"), re.compile(rf"(?: \w+)? (?:{below})")


def _as_range(first: Quantity, second: Quantity, digits: str, measures: Measures) -> Quantity:
    """The start of a range may leave its scale word and its unit to the end."""
    first = first._replace(implied=first.implied or second.units)
    if first.is_scaled or not (second.is_scaled and first.value and second.value):
        return first
    scale = abs(second.value) / values_of(digits, measures)[0]
    return first._replace(readings=(*first.readings, frozenset([first.value * scale])))


def is_money(units: frozenset[str]) -> bool:
    return not units.isdisjoint(CURRENCIES)
