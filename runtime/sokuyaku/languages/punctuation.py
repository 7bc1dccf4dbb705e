"""Sentence ends, brackets and quotation marks, of all scripts at once."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sokuyaku.patterns import deferred

# The ellipsis, and those of Unicode's Sentence_Terminal that living scripts use.
STOPS = ".!?…。！？．｡؟۔।॥։።፧။᠃‼⁇⁈⁉"
LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # those of str.splitlines
_BRACKETS = dict(zip("([（［【〔〈《", ")]）］】〕〉》", strict=True))
_QUOTES = dict(zip("「『«‹„“", "」』»›“”", strict=True))
QUOTE_MARKS = '"' + "".join({*_QUOTES, *_QUOTES.values()})
CLOSERS = "\"'’" + "".join([*_BRACKETS.values(), *_QUOTES.values()])
PAIRED = deferred(f"[{re.escape(QUOTE_MARKS + ''.join([*_BRACKETS, *_BRACKETS.values()]))}]")
SENTENCE_END = f"[{STOPS}][{re.escape(CLOSERS)}]*"
# In a plain text, each kept span is one character: a word, or an ornament that needs no place in the grammar.
WORD, ORNAMENT = "\ufffc", "\ufffb"
_DEEPEST = 16


class Pair(NamedTuple):
    """The offsets of two marks. One that has no partner has None for it."""

    opener: int | None
    closer: int | None


def find_pairs(text: str, start: int = 0, end: int | None = None) -> Iterator[Pair]:
    """Brackets and double quotation marks, inner ones first."""
    end = len(text) if end is None else end
    waiting: list[int] = []
    for found in PAIRED.finditer(text, start, end):
        at = found.start()
        depth = next(
            (depth for depth, other in enumerate(waiting[: -_DEEPEST - 1 : -1], 1) if _closes(text, other, at)), 0
        )
        if depth:
            yield from (Pair(waiting.pop(), None) for _ in range(depth - 1))
            yield Pair(waiting.pop(), at)
        elif _can_open(text, at, start, end):
            waiting.append(at)
        else:
            yield Pair(None, at)
    yield from (Pair(at, None) for at in reversed(waiting))


def is_balanced(text: str) -> bool:
    return not any(None in pair for pair in find_pairs(text))


def _closes(text: str, opener: int, at: int) -> bool:
    first, second = text[opener], text[at]
    if first in '"„“' and second in '"“”':  # languages and typists mix these three
        return not (text[at - 1].isspace() and text[at + 1 : at + 2].isalnum())
    return second == (_BRACKETS.get(first) or _QUOTES.get(first)) or (first in "(（" and second in ")）")


def _can_open(text: str, at: int, start: int, end: int) -> bool:
    if text[at] != '"':
        return text[at] in _BRACKETS or text[at] in _QUOTES
    after = text[at + 1] if at + 1 < end else " "
    return at == start or not (after.isspace() or after in STOPS + ",")
