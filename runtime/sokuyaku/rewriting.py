"""Replaces stretches of a text while keeping track of where every offset goes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

Span = tuple[int, int]
Edit = tuple[int, int, str]


class Rewrite:
    """`edits` are in order and do not overlap. An offset inside an edit moves to the edit's start."""

    __slots__ = "_new", "_old", "text"

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self._old: list[Span] = []
        self._new: list[Span] = []
        pieces: list[str] = []
        position = length = 0
        for start, end, replacement in edits:
            pieces += original[position:start], replacement
            length += start - position
            self._old.append((start, end))
            self._new.append((length, length + len(replacement)))
            position, length = end, length + len(replacement)
        self.text = "".join(pieces) + original[position:]

    def forward(self, offset: int) -> int:
        return _carry(offset, self._old, self._new)

    def backward(self, offset: int) -> int:
        return _carry(offset, self._new, self._old)

    def carry(self, spans: Iterable[Span]) -> list[Span]:
        return [(self.forward(start), self.forward(end)) for start, end in spans]

    def cover(self, span: Span) -> Span:
        """Where a span now stands, without what was inserted at either end."""
        start, end = span
        index = bisect_left(self._old, (end, end))
        is_at_insertion = start < end and self._old[index : index + 1] == [(end, end)]
        return self.forward(start), self._new[index][0] if is_at_insertion else self.forward(end)

    def replacements(self) -> list[Span]:
        """Where each edit's text now stands."""
        return self._new


def _carry(offset: int, here: list[Span], there: list[Span]) -> int:
    index = bisect_right(here, (offset, offset)) if here else 0
    if not index:
        return offset
    beyond = offset - here[index - 1][1]
    return there[index - 1][1] + beyond if beyond >= 0 else there[index - 1][0]
