"""Marks in plain text that come in pairs, as **this** and {b}this{/b} do. They go round the model as tags."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sokuyaku.markup.passages import MAX_NESTING, Marked
from sokuyaku.patterns import deferred
from sokuyaku.protect.plain_text import kept_spans
from sokuyaku.protect.syntax import Kind, find_protected
from sokuyaku.rewriting import Rewrite, Span

_HINT = deferred(r"[*_]|~~|\|\||==|[{\[]/|\]\(")
_MARK = deferred(
    r"(?P<named>\{\{[#^/]\w[^{}\n]{0,80}\}\}|\{/?[A-Za-z][^{}\n]{0,80}\}"
    r"|\[/?[A-Za-z]++(?:[= ][^\[\]\n]{0,200})?\](?!\())"
    r"|(?P<link>\[(?=[^\[\]\n]{1,300}\]\()|\]\([^()\s]{1,1000}\))"
    r"|(?<![\\*_])(?:\*{1,3}|_{1,2})(?![*_])|(?<![~|=])(?:~~|\|\||==)(?![~|=])|\n"
)
_NAME = deferred(r"\w+")
_ASCII_WORD = deferred(r"[A-Za-z\d]")


class Pair(NamedTuple):
    opener: str
    closer: str


class Lifted(NamedTuple):
    """A text without its paired marks. Its spans are its own and the pairs', outer ones first."""

    marked: Marked
    pairs: dict[int, Pair]  # by the index of their span

    def put_back(self, translation: Marked) -> tuple[Marked, Rewrite]:
        text, spans = translation.text, translation.spans
        # Where marks meet: closers from the inside out, then openers from the outside in.
        marks = []
        for index, (opener, closer) in self.pairs.items():
            start, end = spans[index]
            is_empty = start == end
            marks += [(start, 1, index, opener + closer * is_empty), (end, 0, -index, closer * (not is_empty))]
        inserted: dict[int, str] = {}
        for place, _, _, mark in sorted(marks):
            inserted[place] = inserted.get(place, "") + mark
        rewrite = Rewrite(text, [(place, place, mark) for place, mark in inserted.items()])
        own = [span for index, span in enumerate(spans) if index not in self.pairs]
        return Marked(rewrite.text, rewrite.carry(own)), rewrite


def has_pairs(text: str) -> bool:
    return bool(_HINT.search(text)) and any(_pairs(text, ()))


def lift_pairs(marked: Marked, keep: Sequence[re.Pattern[str]]) -> Lifted:
    if not _HINT.search(text := marked.text) or not (found := sorted(_pairs(text, keep))):
        return Lifted(marked, {})
    rewrite = Rewrite(text, sorted((*span, "") for pair in found for span in pair))
    spans = rewrite.carry(marked.spans)
    waiting = [(rewrite.carry([(opener[0], closer[0])])[0], opener, closer) for opener, closer in found]
    merged: list[Span] = []
    pairs: dict[int, Pair] = {}
    # Its own spans keep their order, and each pair goes before the first one that it holds or precedes.
    waiting.reverse()
    for span in [*spans, None]:
        while waiting and (span is None or (waiting[-1][0][0], -waiting[-1][0][1]) < (span[0], -span[1])):
            inner, opener, closer = waiting.pop()
            pairs[len(merged)] = Pair(text[slice(*opener)], text[slice(*closer)])
            merged.append(inner)
        merged += [span] if span else []
    return Lifted(marked._replace(text=rewrite.text, spans=merged), pairs)


def _pairs(text: str, keep: Sequence[re.Pattern[str]]) -> Iterator[tuple[Span, Span]]:
    protected = [span for span, kind in find_protected(text) if kind is not Kind.LIKELY]
    inside = {at for start, end in protected for at in range(start + 1, end)}
    inside.update(start for start, _ in protected if text[start] not in "{[")
    inside.update(at for span in kept_spans(text, keep) for at in range(*span))
    waiting: list[tuple[str, Span]] = []
    for found in _MARK.finditer(text):
        if found[0] == "\n":  # only a named pair may span lines
            waiting = [entry for entry in waiting[-MAX_NESTING:] if entry[0].isalnum()]
        elif found.start() not in inside:
            name, opens, closes = _role(found, text)
            names = [other for other, _ in waiting[-MAX_NESTING:]][::-1] if closes else []
            if name in names:
                del waiting[len(waiting) - names.index(name) :]
                if (opener := waiting.pop()[1])[1] < found.start():
                    yield opener, found.span()
            elif opens:
                waiting.append((name, found.span()))


def _role(found: re.Match[str], text: str) -> tuple[str, bool, bool]:
    """Its name, and whether it can open a pair, and close one."""
    if found["named"]:
        closes = "/" in found[0][:3]
        return _NAME.findall(found[0])[0].lower(), not closes, closes
    if found["link"]:
        return "[", found[0] == "[", found[0] != "["
    before, after = text[max(0, found.start() - 1) : found.start()] or " ", text[found.end() : found.end() + 1] or " "
    return (
        found[0],
        not (after.isspace() or _ASCII_WORD.match(before)),
        not (before.isspace() or _ASCII_WORD.match(after)),
    )
