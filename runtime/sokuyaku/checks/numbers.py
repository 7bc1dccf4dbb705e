"""Compares the quantities of a sentence and its translation, by value and by unit."""

import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

from sokuyaku.languages import Language
from sokuyaku.languages.language import listed
from sokuyaku.languages.measures import UNITS, fold, measures_of
from sokuyaku.languages.number_names import is_spelt
from sokuyaku.protect.quantities import Quantity, is_money, plain_quantities, read_quantities
from sokuyaku.rewriting import Rewrite

_ROUNDING = 0.12  # how far a converted quantity may be from the exact one


class Differences(NamedTuple):
    """Quantities, each with its text as written."""

    lost: list[tuple[str, Quantity]]  # only in the source
    gained: list[tuple[str, Quantity]]
    other_unit: list[tuple[str, Quantity]]  # the source's, whose number has another unit, or none, in the translation

    @property
    def is_conversion(self) -> bool:
        """Whether a number that is not understood has given way to one that is no slip in copying it."""
        lost = [re.sub(r"\D", "", text) for text, one in self.lost if not (one.is_scaled or _measured(one))]
        gained = [re.sub(r"\D", "", text) for text, _ in self.gained]

        def is_slip(old: str, new: str) -> bool:
            return len(new) <= len(old) + 1 and SequenceMatcher(None, old, new, autojunk=False).quick_ratio() >= 0.5

        return bool(lost) and not all(any(is_slip(old, new) for old in lost) for new in gained)


class _Side:
    def __init__(self, text: str, language: Language) -> None:
        self.text, self.folded, self.language = text, fold(text), language
        self.quantities = read_quantities(text, language)
        self.values = {value for one in self.quantities for reading in one.readings for value in reading}
        self.is_afternoon = any(word in self.folded for word in listed(language.afternoon))

    def written(self, quantity: Quantity) -> tuple[str, Quantity]:
        return self.text[slice(*quantity.span)], quantity


def compare_quantities(source: str, translation: str, languages: tuple[Language, Language]) -> Differences:
    texts = source, translation
    plain = [Rewrite(text, plain_quantities(text, own)).text for text, own in zip(texts, languages, strict=True)]
    found = _compare(*map(_Side, plain, languages))
    eras = "|".join(name for language in languages for _, name in language.eras.values())
    if (found.lost or found.gained) and eras and re.search(eras, f"{source} {translation}".lower()):
        # The other side names the era too, so either count of the year will do.
        lost, gained, _ = _compare(*map(_Side, texts, languages))
        wrong = {text for text, _ in lost + gained}
        lost, gained = ([entry for entry in side if entry[0] in wrong] for side in found[:2])
        return Differences(lost, gained, found.other_unit)
    return found


def _compare(source: _Side, target: _Side) -> Differences:
    lost, gained = (
        [side.written(one) for one in side.quantities if not _is_held(one, side, other)]
        for side, other in ((source, target), (target, source))
    )
    if not lost:  # an amount may be given again in the reader's own money
        gained = [entry for entry in gained if not _is_exchanged(entry[1], source, target)]
    return Differences(
        lost, gained, [source.written(one) for one in source.quantities if _changes_unit(one, source, target)]
    )


def _is_held(quantity: Quantity, side: _Side, other: _Side) -> bool:
    if any(all(_has_value(value, side, other) for value in reading) for reading in quantity.readings):
        return True
    if any(_is_converted(quantity, candidate) for candidate in other.quantities):
        return True
    # The inches of "6 foot 6" go with its feet.
    earlier = (one for one in side.quantities if _measured(one) and 0 <= quantity.span[0] - one.span[1] <= 1)
    if any(_is_converted(one, candidate) for one in earlier for candidate in other.quantities):
        return True
    # It may have been converted into a number in words, as 20 feet into six metres.
    dimensions = {UNITS[name].dimension for name in quantity.units} - {"money", "time"}
    dimensions -= {UNITS[name].dimension for one in other.quantities for name in one.units}
    others = frozenset(name for name, unit in UNITS.items() if unit.dimension in dimensions) - quantity.units
    if quantity.value is None or quantity.value < 0:
        return False
    return (
        bool(others)
        and not _mentions(other, quantity)
        and measures_of(other.language).units.mentions(other.folded, others)
    )


def _has_value(value: Decimal, side: _Side, other: _Side) -> bool:
    if value in other.values or value in (0, 1):  # these are an article or a denial, or go without saying
        return True
    if any(one in other.values for one in _equivalents(value, side, other)) or _is_in_words(value, other):
        return True
    return 1900 < value < 2000 and not value % 10 and _is_in_words(value - 1900, other)  # the eighties


def _equivalents(value: Decimal, side: _Side, other: _Side) -> Iterator[Decimal]:
    """An hour on the other clock, and a year in the other calendar or without its century."""
    if value != value.to_integral_value() or not 0 <= value < 3000:
        return
    if value <= 12 and side.is_afternoon:
        yield value + 12
    if 12 < value <= 24 and other.is_afternoon:
        yield value - 12
    if 18 <= value <= 21 and value.scaleb(2) - 100 in {one // 100 * 100 for one in other.values if one < 3000}:
        yield from other.values  # the century of a year there
    if value < 100:
        yield from (value + 1900, value + 2000)
    if 1900 <= value < 2100:
        yield value % 100
    if value > 1000 and (offset := other.language.year_offset - side.language.year_offset):
        yield value + offset


def _is_in_words(value: Decimal, side: _Side) -> bool:
    language, text = side.language, side.folded
    if value < 0:
        signs = filter(None, listed(language.minus) + listed(language.below_zero))
        return any(sign in text for sign in signs) and _is_in_words(-value, side)
    if is_spelt(value, text, language):
        return True
    # A scale word by itself, or with a smaller number in words: "a million", "half a million".
    scales = measures_of(language).scales
    for power in range(2, min(value.adjusted() + 2, 13)):
        count = value.scaleb(-power)
        has_scale = count < 1000 and count not in side.values and scales.mentions(text, frozenset([power]))
        if has_scale and (count == 1 or is_spelt(count, text, language)):
            return True
    return False


def _is_converted(one: Quantity, other: Quantity) -> bool:
    if one.value is None or other.value is None:
        return False
    for left, right in product(one.units or one.implied, other.units or other.implied):
        first, second = UNITS[left], UNITS[right]
        if left != right and first.dimension == second.dimension != "money":
            slack = 1 if first.zero or (first.dimension != "time" and not (one.units and other.units)) else 0
            # A temperature may be a difference, which has no zero.
            for zero in {first.zero - second.zero, 0} if one.value != other.value else ():
                exact = (float(one.value) * first.size + zero) / second.size
                if abs(exact - float(other.value)) <= max(_ROUNDING * abs(exact), slack):
                    return True
    return False


def _is_exchanged(quantity: Quantity, source: _Side, target: _Side) -> bool:
    own = [one.units for one in source.quantities if is_money(one.units)]
    return is_money(quantity.units) and any(units.isdisjoint(quantity.units) for units in own)


def _changes_unit(quantity: Quantity, source: _Side, target: _Side) -> bool:
    if any(_is_converted(quantity, other) for other in target.quantities):
        return False
    twins = [other for other in target.quantities if not set(other.readings).isdisjoint(quantity.readings)]
    if any((other.units or other.implied) & (quantity.units or quantity.implied) for other in twins):
        return False
    if not quantity.units:  # 30尺 are not 30 metres
        alone = all(other is quantity or other.value != quantity.value for other in source.quantities)
        return (
            alone and bool(twins) and all(_adds_unit(other, target) and not _mentions(source, other) for other in twins)
        )
    if twins and all(other.units for other in twins):
        return not (_mentions(target, quantity) and any(_mentions(source, other) for other in twins))
    is_there = twins or (quantity.value is not None and _is_in_words(quantity.value, target))
    # Only a record lists enough of a language's words for units to tell that one is missing.
    is_needed = _measured(quantity) and "celsius" not in quantity.units
    return bool(is_there and target.language.units) and is_needed and not _mentions(target, quantity)


def _adds_unit(quantity: Quantity, side: _Side) -> bool:
    """Whether it has a physical unit beyond doubt. Money and shares are often understood in one language only."""
    word = measures_of(side.language).units.after(side.folded, quantity.unit[0])
    is_plain = word and word.is_exact and word.end - word.start > 2
    return bool(is_plain) and _measured(quantity) and not is_money(quantity.units) and "percent" not in quantity.units


def _measured(quantity: Quantity) -> bool:
    """Not in units of time or in bare degrees, which some languages name where others do not."""
    return bool(quantity.units) and all(UNITS[name].dimension not in ("time", "angle") for name in quantity.units)


def _mentions(side: _Side, quantity: Quantity) -> bool:
    return measures_of(side.language).units.mentions(side.folded, quantity.units)
