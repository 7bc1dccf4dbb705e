"""What can be wrong with a model's translation of one sentence."""

import re
from collections.abc import Sequence
from enum import IntFlag, auto

from sokuyaku.engine.search import Hypothesis
from sokuyaku.text.copies import miscopied_words
from sokuyaku.text.numbers import DIGITS, changed_numbers, is_converted, signed_spans
from sokuyaku.text.patterns import deferred
from sokuyaku.text.protecting import Kind, find_protected
from sokuyaku.text.scripts import has_letter
from sokuyaku.text.sentences import LINE_ENDS
from sokuyaku.text.stand_ins import STAND_IN, Masked


class Fault(IntFlag):
    """From the mildest to the worst, so that the least value is the best translation."""

    NONE = 0
    UNWRITABLE = auto()
    MISCOPIED = auto()
    ORDER = auto()
    NUMBER = auto()
    STAND_INS = auto()
    SHORT = auto()
    UNUSABLE = auto()


# Half of a character, an unknown token, a line end that would shift every later line, or a mark of our own.
_BROKEN = deferred(f"[\ufffd⁇{LINE_ENDS}\x00-\x08\x0e-\x1f\ufffb-\uffff\U000f0000-\U0010ffff]|<unk>")
_SUSPECT = deferred(rf"[\d%{{}}$<@]|{_BROKEN.pattern}")
_WORDY = deferred(r"[^\W_]")
_STUTTER = deferred(r"(.{1,24}?)(?:[ ,、]{0,2}\1){4,}", re.IGNORECASE)
_REFRAIN = deferred(r"(.{12,80}?)\1{2,}")
_ECHO = deferred(r"(.{3,80}?)\1{2,}")
# Translations of real sentences this long are almost never under this share of their source's tokens.
_LONG_TOKENS, _LEAST_SHARE = 12, 0.35


def find_faults(source: Masked, ids: Sequence[int], text: str, found: Hypothesis, languages: tuple[str, str]) -> Fault:
    """`ids` are the source's tokens, and `text` is the hypothesis, decoded."""
    if not found.ended or not _WORDY.search(text) or _loops(source.text, text, found.tokens):
        return Fault.UNUSABLE
    faults = Fault.SHORT if len(ids) >= _LONG_TOKENS and len(found.tokens) < _LEAST_SHARE * len(ids) else Fault.NONE
    if miscopied_words(source.text, text, languages):
        faults |= Fault.MISCOPIED
    if not _SUSPECT.search(text) and not DIGITS.search(source.text):
        return faults
    if _BROKEN.search(text) or _invents_placeholder(source.text, text):
        return Fault.UNUSABLE
    if not source.is_whole(text):
        faults |= Fault.STAND_INS
    if not source.is_in_order(text):
        faults |= Fault.ORDER
    if wrong_numbers(source, text, languages):
        faults |= Fault.NUMBER
    return faults


def wrong_numbers(source: Masked, text: str, languages: tuple[str, str]) -> list[str]:
    return changed_numbers(*_with_numbers(source, text), languages)


def converts_number(source: Masked, text: str, languages: tuple[str, str]) -> bool:
    return is_converted(*_with_numbers(source, text), languages)


def _with_numbers(source: Masked, text: str) -> tuple[str, str]:
    # A number under a stand-in is compared too, since the words around it can change its value.
    def shown(found: re.Match[str]) -> str:
        number = int(found[1])
        kept = source.kept[number - 1].text if 1 <= number <= len(source.kept) else ""
        return kept if list(signed_spans(kept)) == [(0, len(kept))] else "□"

    return STAND_IN.sub(shown, source.text), STAND_IN.sub(shown, text)


def _loops(source: str, text: str, tokens: Sequence[int]) -> bool:
    if len(tokens) - len(set(tokens)) < 2 or max(map(tokens.count, tokens)) < 3:
        return False

    def repeats(pattern: re.Pattern[str], sample: str) -> bool:
        return any(has_letter(found[1]) for found in pattern.finditer(sample))

    if repeats(_STUTTER, text):
        return not repeats(_STUTTER, source)
    return repeats(_REFRAIN, text) and not repeats(_ECHO, source)


def _invents_placeholder(source: str, text: str) -> bool:
    """The source's own are under stand-ins, so a placeholder or a brace here is new, and would break its format."""
    if any(text.count(brace) > source.count(brace) for brace in "{}"):
        return True
    return any(kind in (Kind.NAMED, Kind.POSITIONAL) for _, kind in find_protected(STAND_IN.sub("□", text)))
