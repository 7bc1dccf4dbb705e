"""What can be wrong with the translation of one sentence, and what each fault costs a hypothesis."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sokuyaku.checks import degeneration
from sokuyaku.checks.copies import LATIN_WORD, miscopied_words
from sokuyaku.checks.numbers import compare_quantities
from sokuyaku.languages import Language
from sokuyaku.languages.punctuation import PAIRED, is_balanced
from sokuyaku.patterns import deferred
from sokuyaku.protect.quantities import Quantity
from sokuyaku.protect.stand_ins import STAND_IN, Masked
from sokuyaku.protect.syntax import SYMBOL, Kind, find_protected
from sokuyaku.rewriting import Span

UNUSABLE = math.inf
# In nats of log probability. A doubtful check costs so little that a much likelier hypothesis still wins.
COSTS = {
    "untranslated": UNUSABLE,
    "placeholder-order": 1000,
    "placement": 1000,
    "number": 8,
    "unit": 8,
    "symbol": 6,
    "unwritable": 6,
    "incomplete": 5,
    "miscopied": 3,
    "unbalanced": 2,
}
_WORDY = deferred(r"[^\W_]")
_DIGIT = deferred(r"\d")
_SYNTAX_HINT = deferred("[%{}$<@]")
# Each has wide or typographic forms that serve as well.
_SAME_SYMBOL = str.maketrans("＼＾～〜｜＠＃＊＿＝＋＜＞", "\\^~~|@#*_=+<>")
_WORDED = "~+=#@"  # beside a number, these stand for words such as "about"


class Fault(NamedTuple):
    code: str
    cause: str
    # What the model should not be shown again, by offsets in the source's plain text.
    words: tuple[Span, ...] = ()
    quantities: tuple[Quantity, ...] = ()


def cost(faults: Iterable[Fault]) -> float:
    return sum(COSTS[fault.code] for fault in faults)


def find_faults(source: Masked, text: str, languages: tuple[Language, Language], may_loop: bool = True) -> list[Fault]:
    """`text` has the source's stand-ins. A fault that leaves it unusable comes alone."""
    length = degeneration.length_fault(source.text, text)
    if cause := _why_unusable(source, text, languages, may_loop, length > 0):
        return [Fault("untranslated", cause)]
    faults = [Fault("incomplete", "The translation is too short to hold all of the source")] * (length < 0)
    if words := miscopied_words(source.text, text, languages):
        spans = tuple(found.span() for found in LATIN_WORD.finditer(source.plain) if found[0] in words)
        faults.append(Fault("miscopied", f"The translation lacks or misspells {quoted(words)}", spans))
    if _DIGIT.search(text) or _DIGIT.search(source.text):
        faults += _stand_in_faults(source, text)
        faults += _quantity_faults(source, text, languages)
    if SYMBOL.search(source.text) or SYMBOL.search(text):
        faults += _symbol_faults(source, text)
    if PAIRED.search(text) and not is_balanced(text) and is_balanced(source.text):
        faults.append(Fault("unbalanced", "A bracket or a quotation mark has no partner"))
    return faults


def quoted(texts: Iterable[str]) -> str:
    return ", ".join(f"“{text}”" for text in dict.fromkeys(texts))


def _why_unusable(
    source: Masked, text: str, languages: tuple[Language, Language], may_loop: bool, is_long: bool
) -> str:
    if not _WORDY.search(text):
        return "is empty"
    if may_loop and degeneration.loops(source.text, text):
        return "repeats itself"
    if is_long:
        return "is far longer than its source"
    if degeneration.is_copy(source.text, text, languages):
        return "only copies its source"
    if degeneration.is_in_wrong_language(text, languages):
        return f"is not in {languages[1].code}"
    if _SYNTAX_HINT.search(text) and _invents_placeholder(source.text, text):
        return "has a placeholder that its source lacks"
    return ""


def _invents_placeholder(source: str, text: str) -> bool:
    """The source's own are under stand-ins, so a placeholder or a brace here is new, and would break its format."""
    if any(text.count(brace) > source.count(brace) for brace in "{}"):
        return True
    return any(kind in (Kind.NAMED, Kind.POSITIONAL) for _, kind in find_protected(STAND_IN.sub("□", text)))


def _stand_in_faults(source: Masked, text: str) -> Iterator[Fault]:
    if not source.is_whole(text):
        missing = (source.kept[number - 1] for number in source.missing(text))
        dropped = [kept.text for kept in missing if kept.kind is not Kind.ORNAMENT]
        yield Fault("placement", f"The translation lacks {quoted(dropped)}" if dropped else "")
    if not source.is_in_order(text):
        yield Fault("placeholder-order", "The translation has unnumbered placeholders in another order")


def _quantity_faults(source: Masked, text: str, languages: tuple[Language, Language]) -> Iterator[Fault]:
    # A quantity under a stand-in is compared too, since the words around it can change its value.
    def shown(found: re.Match[str]) -> str:
        kept = source.kept[number - 1] if 1 <= (number := int(found[1])) <= len(source.kept) else None
        return kept.text if kept and kept.kind is Kind.QUANTITY else "□"

    dropped = {source.spans[number - 1][0] for number in source.missing(text)}
    hidden = [span for span, kept in source.spans if kept.kind is not Kind.QUANTITY or span in dropped]
    plain = list(source.plain)
    for start, end in hidden:
        plain[start:end] = "□" * (end - start)
    sides = "".join(plain), STAND_IN.sub(shown, text)
    if not any(map(_DIGIT.search, sides)):
        return
    found = compare_quantities(*sides, languages)
    if found.lost or found.gained:
        # A stand-in would pass the check by undoing a conversion that may be right, so that is not retried.
        lost = () if found.is_conversion else tuple(quantity for _, quantity in found.lost)
        written = quoted(text for text, _ in found.lost + found.gained)
        yield Fault("number", f"Only one of the source and the translation has {written}", quantities=lost)
    if found.other_unit:
        written, changed = (
            quoted(text for text, _ in found.other_unit),
            (one for _, one in found.other_unit if one.units),
        )
        yield Fault("unit", f"The translation gives {written} another unit, or none", quantities=tuple(changed))


def _symbol_faults(source: Masked, text: str) -> Iterator[Fault]:
    before, after = (Counter(SYMBOL.findall(side.translate(_SAME_SYMBOL))) for side in (source.text, text))
    worded = {
        mark
        for mark in _WORDED
        for side in (source.text, text)
        if re.search(rf"\d ?\{mark}|\{mark} ?\d", STAND_IN.sub("", side))
    }
    if changed := sorted({*(before - after), *(after - before)} - worded):
        runs = re.finditer(f"[{re.escape(''.join(changed))}]+", source.plain)
        cause = f"The source and the translation differ in {quoted(changed)}"
        yield Fault("symbol", cause, tuple(run.span() for run in runs))
