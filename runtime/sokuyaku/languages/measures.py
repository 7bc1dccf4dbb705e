"""The words that go with a language's numbers: scales, units and currencies, from CLDR and its record."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from sokuyaku.languages.language import Language, listed
from sokuyaku.languages.records import RECORDS
from sokuyaku.languages.scripts import HANGUL, UNSPACED
from sokuyaku.patterns import deferred

if TYPE_CHECKING:
    from babel import Locale

T = TypeVar("T")


class Unit(NamedTuple):
    dimension: str
    cldr: str = ""  # its own id, then those that count as it, as mph does as miles
    size: float = 1  # in the dimension's base unit
    zero: float = 0


UNITS = {
    "millimetre": Unit("length", "length-millimeter", 0.001),
    "centimetre": Unit("length", "length-centimeter", 0.01),
    "metre": Unit("length", "length-meter"),
    "kilometre": Unit("length", "length-kilometer speed-kilometer-per-hour", 1000),
    "inch": Unit("length", "length-inch", 0.0254),
    "foot": Unit("length", "length-foot", 0.3048),
    "yard": Unit("length", "length-yard", 0.9144),
    "mile": Unit("length", "length-mile speed-mile-per-hour", 1609.344),
    "square metre": Unit("area", "area-square-meter"),
    "square kilometre": Unit("area", "area-square-kilometer", 1e6),
    "hectare": Unit("area", "area-hectare", 1e4),
    "square foot": Unit("area", "area-square-foot", 0.0929),
    "square mile": Unit("area", "area-square-mile", 2.59e6),
    "acre": Unit("area", "area-acre", 4046.9),
    "millilitre": Unit("volume", "volume-milliliter", 0.001),
    "litre": Unit("volume", "volume-liter"),
    "gallon": Unit("volume", "volume-gallon", 3.785),
    "milligram": Unit("mass", "mass-milligram", 1e-6),
    "gram": Unit("mass", "mass-gram", 0.001),
    "kilogram": Unit("mass", "mass-kilogram"),
    "tonne": Unit("mass", "mass-tonne", 1000),
    "ounce": Unit("mass", "mass-ounce", 0.02835),
    "pound": Unit("mass", "mass-pound", 0.4536),
    "celsius": Unit("temperature", "temperature-celsius", 1, 273.15),
    "fahrenheit": Unit("temperature", "temperature-fahrenheit", 5 / 9, 255.37),
    "degree": Unit("angle"),  # or of whichever temperature scale is usual
    "kilobyte": Unit("data", "digital-kilobyte", 1e3),
    "megabyte": Unit("data", "digital-megabyte", 1e6),
    "gigabyte": Unit("data", "digital-gigabyte", 1e9),
    "terabyte": Unit("data", "digital-terabyte", 1e12),
    "second": Unit("time", "duration-second"),
    "minute": Unit("time", "duration-minute", 60),
    "hour": Unit("time", "duration-hour", 3600),
    "day": Unit("time", "duration-day", 86_400),
    "week": Unit("time", "duration-week", 604_800),
    "month": Unit("time", "duration-month", 2_629_800),
    "year": Unit("time", "duration-year", 31_557_600),
    "percent": Unit("share", "concentr-percent"),
}
# Each one's sign, its country, and a namesake. What two names share, or what is not the country, is its everyday name.
CURRENCIES = {
    "USD": ("$", "US", "CAD"),
    "EUR": ("€", "", ""),
    "GBP": ("£", "GB", "EGP"),
    "JPY": ("¥", "JP", ""),
    "CNY": ("¥", "CN", ""),
    "KRW": ("₩", "KR", "KPW"),
    "INR": ("₹", "IN", "PKR"),
    "RUB": ("₽", "RU", "BYN"),
}
UNITS |= dict.fromkeys(CURRENCIES, Unit("money"))
# Written alike in many languages.
_SYMBOLS = {
    "celsius": "℃|°c|° c|ºc",
    "fahrenheit": "℉|°f|° f|ºf",
    "kilogram": "kilo",
    "kilometre": "kph",
    "foot": "foot feet",
    "pound": "pound",
    "percent": "%",
    "square metre": "m²|m2",
    "square kilometre": "km²|km2",
}
_WORD_REST = deferred(rf"(?:[^\W\d_{UNSPACED}{HANGUL}]|[\u0300-\u036f\u064b-\u0652\u0900-\u0963])*+")
_LONGEST_ENDING = 5


class Match(NamedTuple, Generic[T]):
    start: int
    end: int
    meanings: frozenset[T]
    is_exact: bool  # or it has an ending that is not listed


class Words(Generic[T]):
    """Spellings and what they may mean. A longer one also matches with an ending, since CLDR lists few inflections."""

    def __init__(self, entries: Iterator[tuple[str, T]]) -> None:
        exact, stems = defaultdict[str, set[T]](set), defaultdict[str, set[T]](set)
        for spelling, meaning in entries:
            spelling = fold(spelling).strip()
            # Where words have no spaces, an abbreviation's point is all that ends it.
            if spelling := spelling.rstrip(".") if _word_end(spelling, 0) else spelling:
                exact[spelling].add(meaning)
                stems[spelling[:-1] if _is_stem(spelling[:-1]) else spelling].add(meaning)
        self._exact = {spelling: frozenset(meanings) for spelling, meanings in exact.items()}
        self._stems = {stem: frozenset(meanings) for stem, meanings in stems.items() if _is_stem(stem)}
        self._longest = max(map(len, exact), default=0)

    def after(self, text: str, start: int) -> Match[T] | None:
        """The longest that starts there, in folded text."""
        for end in range(min(len(text), start + self._longest), start, -1):
            if (spelling := text[start:end]) in self._exact or spelling in self._stems:
                word_end = _word_end(text, end) if _word_end(text, end - 1) >= end else end
                if word_end == end and spelling in self._exact:
                    return Match(start, end, self._exact[spelling], True)
                if 0 < word_end - end <= _LONGEST_ENDING and spelling in self._stems:
                    return Match(start, word_end, self._stems[spelling], False)
        return None

    def before(self, text: str, end: int) -> Match[T] | None:
        for start in range(max(0, end - self._longest), end):
            if (meanings := self._exact.get(text[start:end])) and not (start and _word_end(text, start - 1) > start):
                return Match(start, end, meanings, True)
        return None

    def mentions(self, text: str, meanings: frozenset[T]) -> bool:
        """Whether the text has any of them, anywhere."""
        spellings = (one for table in (self._exact, self._stems) for one, own in table.items() if own & meanings)
        return any(_is_stem(one) or self._is_word(text, one) for one in spellings if one in text)

    def _is_word(self, text: str, spelling: str) -> bool:
        places = (found.span() for found in re.finditer(re.escape(spelling), text))
        return any(self.after(text, start) and self.before(text, end) for start, end in places)


def _is_stem(spelling: str) -> bool:
    """Long enough to be told from the start of another word."""
    return len(spelling) >= 3 + spelling.isascii()


def _word_end(text: str, offset: int) -> int:
    return _WORD_REST.match(text, offset).end()  # type: ignore[union-attr]


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isdecimal():
            return self.setdefault(code, str(unicodedata.decimal(character)))
        plain = unicodedata.normalize("NFKC", character).lower()
        return self.setdefault(code, plain if len(plain) == 1 and not plain.isdecimal() else character)


_FOLDING = _Folding({ord(old): new for old, new in zip("İ’ʼ−٫٬", "i''-.,", strict=True)})


def fold(text: str) -> str:
    """In lower case, with ASCII digits and plain widths and spaces, and at the same offsets."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


class Measures:
    def __init__(self, language: Language) -> None:
        locale = language.locale
        self.scales = Words(_scales(language))
        units = [*_units(locale, ("long", "short")), *_units(RECORDS["en"].locale, ("short",)), *_currencies(locale)]
        for table in _SYMBOLS, language.units:
            units += [(word, name, name == "percent") for name in table for word in listed(table[name])]
        degrees = ["°", *listed(language.units.get("degree", ""))]
        scales = ["degree", "celsius", *["fahrenheit"] * (language.code == "en")]
        units += [(word, name, False) for word in degrees for name in scales]
        # An abbreviation may also be a common word, as "in" is.
        units = [entry for entry in units if entry[0].strip() not in language.frequent | {"in"}]
        self.units = Words((word, name) for word, name, _ in units)
        self.leading_units = Words((word, name) for word, name, leads in units if leads)
        symbols = locale.number_symbols["latn"]
        self.point, self.group = str(symbols["decimal"]), str(symbols["group"])


measures_of = cache(Measures)


def _scales(language: Language) -> Iterator[tuple[str, int]]:
    for forms in language.locale.compact_decimal_formats.values():
        for patterns in forms.values():
            for magnitude, pattern in patterns.items():
                if found := re.fullmatch(r"(0+)([^0]+)", pattern.pattern.replace("'", "")):
                    yield found[2], len(magnitude) - len(found[1])
    yield from ((word, power) for power, words in language.scales.items() for word in listed(words))
    yield from [("k", 3), ("m", 6)]


def _units(locale: "Locale", widths: tuple[str, ...]) -> Iterator[tuple[str, str, bool]]:
    """Each word, its unit, and whether it comes before the number."""
    for name, unit in UNITS.items():
        for cldr in unit.cldr.split():
            # Babel has no public way to list a unit's patterns.
            by_width = locale._data["unit_patterns"].get(cldr, {})
            patterns = (text for width in widths for form, text in by_width.get(width, {}).items() if form != "per")
            for before, _, after in (text.partition("{0}") for text in patterns if "{0}" in text):
                # In 華氏 {0} 度 the first word tells the unit, and in 時速 {0} マイル the second.
                leads = bool(before.strip()) and (unit.dimension == "temperature" or not after.strip())
                yield (before if leads else after), name, leads


def _currencies(locale: "Locale") -> Iterator[tuple[str, str, bool]]:
    def names(code: str) -> list[str]:
        plurals = locale._data["currency_names_plural"].get(code, {})
        return [fold(name) for name in (locale.currencies.get(code, code), *plurals.values())]

    for code, (sign, country, namesake) in CURRENCIES.items():
        yield from ((symbol, code, True) for symbol in (sign, code, locale.currency_symbols.get(code, sign)))
        place = fold(locale.territories.get(country, "\0"))
        for name in names(code):
            words = _shared(name, names(namesake)[0]) if namesake else name.removeprefix(place).split()
            own = (word for word in words if word[:3] != place[:3] and (len(word) > 2 or not word.isascii()))
            yield from ((word, code, False) for word in (name, *own))


def _shared(name: str, other: str) -> list[str]:
    """The word of a name that another has too, give or take its ending."""
    if " " in name:
        return [word for word in name.split() if any(word[:3] == theirs[:3] for theirs in other.split())][-1:]
    start, _, size = SequenceMatcher(None, name, other).find_longest_match()
    return [name[start : start + size]] if size > 1 else []
