"""Writes a source's quantities as the target language does."""

import re
from decimal import Decimal

from sokuyaku.languages import Language
from sokuyaku.languages.measures import CURRENCIES, UNITS, fold, measures_of
from sokuyaku.languages.scripts import space_between
from sokuyaku.patterns import deferred
from sokuyaku.protect.quantities import Quantity, read_quantities
from sokuyaku.protect.stand_ins import STAND_IN, Masked
from sokuyaku.protect.syntax import Kind
from sokuyaku.rewriting import Rewrite, Span

_SEPARATED = deferred(r"(?<![\d.,])\d++(?:[.,]\d++)++")
_WIDE = deferred("[０-９]++(?:[．，：][０-９]++)*+％?")
_NARROW = str.maketrans("０１２３４５６７８９．，：％", "0123456789.,:%")


def restate(quantity: Quantity, text: str, source: Language, target: Language, whole: bool) -> tuple[Span, str]:
    """What to keep from the model, and its text in the target language. If `whole`, a unit that is clear goes along."""
    number = _number(quantity, text, source, target)
    written, units = text[slice(*quantity.unit)], {UNITS[name] for name in quantity.units}
    is_wanted = whole or quantity.unit[1] <= quantity.number[0]
    if not is_wanted or quantity.value is None or len(units) != 1 or (unit := units.pop()).dimension == "time":
        return quantity.number, number
    if unit.dimension == "money":
        signs = [sign for sign, _, _ in CURRENCIES.values() if sign in written]
        code = min(quantity.units)
        symbol = written if signs else target.locale.currency_symbols.get(code, code)
        leads = str(target.locale.currency_formats["standard"].pattern).lstrip("\u200f").startswith("¤")
        sign = "-" * number.startswith("-")
        return quantity.span, f"{sign}{symbol}{number.lstrip('-')}" if leads else f"{number}\u00a0{symbol}"
    from babel.units import format_unit

    is_abbreviated = (
        len(written) <= 3 and (written.isascii() or not written.isalpha()) and written not in ("day", "ton")
    )
    cldr = unit.cldr.split()[-1 if re.search("/h|ph$|hour", written) else 0]
    stated = format_unit(abs(quantity.value), cldr, "short" if is_abbreviated else "long", "0", target.locale)
    before, after = re.split(r"\d+", stated, maxsplit=1) if re.search(r"\d", stated) else ("", f" {stated}")
    before, after = (part if space_between(part.strip(), part.strip()) else part.strip() for part in (before, after))
    return quantity.span, before + number + after


def _number(quantity: Quantity, text: str, source: Language, target: Language) -> str:
    written, value = text[slice(*quantity.number)], quantity.value
    if value is None:
        return written
    if not quantity.is_scaled:
        digits = re.sub(r"^\D+", "", written)
        return "-" * (value < 0) + (_separated(digits, source, target) if _is_amount(quantity, digits) else digits)
    from babel.numbers import format_compact_decimal, format_decimal

    compact = format_compact_decimal(value, format_type="long", locale=target.locale, fraction_digits=3)
    is_exact = [one.value for one in read_quantities(compact, target) if one.is_scaled] == [value]
    is_usual = abs(value) >= 10**6 or not target.spaces_sentences
    return compact if is_exact and is_usual else format_decimal(value, locale=target.locale, decimal_quantization=False)


def _is_amount(quantity: Quantity, digits: str) -> bool:
    """Rather than a version, a time or a section's number, whose point stays."""
    is_grouped = re.search(r"[.,]\d{3}(?!\d)", digits)
    return isinstance(quantity.value, Decimal) and bool(quantity.units or quantity.is_scaled or is_grouped)


def _separated(digits: str, source: Language, target: Language) -> str:
    old, new = measures_of(source), measures_of(target)
    return re.sub("[.,]", lambda mark: new.point if mark[0] == old.point else new.group, digits)


def with_target_digits(source: str, translation: str, languages: tuple[Language, Language]) -> str:
    """With plain digits, and with the target's separators in the amounts that the model only copied."""
    translation = _WIDE.sub(lambda found: found[0].translate(_NARROW), translation)
    copied = set(_SEPARATED.findall(source)).intersection(_SEPARATED.findall(translation))
    if not copied or measures_of(languages[0]).point == measures_of(languages[1]).point:
        return translation
    amounts = {
        digits: _separated(digits, *languages)
        for quantity in read_quantities(source, languages[0])
        for digits in _SEPARATED.findall(source, *quantity.number)
        if digits in copied and _is_amount(quantity, digits) and (digits.count(measures_of(languages[0]).point) < 2)
    }
    return _SEPARATED.sub(lambda found: amounts.get(found[0], found[0]), translation)


def without_repeated_units(source: Masked, translation: str, target: Language) -> str:
    """A model may give a unit to a stand-in that holds its own."""
    edits = []
    for found in STAND_IN.finditer(translation):
        kept = source.kept[int(found[1]) - 1] if 1 <= int(found[1]) <= len(source.kept) else None
        if kept and kept.kind is Kind.QUANTITY and any(one.units for one in read_quantities(kept.text, target)):
            start = found.end() + translation.startswith(" ", found.end())
            if (unit := measures_of(target).units.after(fold(translation), start)) and unit.is_exact:
                edits.append((found.end(), unit.end, ""))
    return Rewrite(translation, edits).text
