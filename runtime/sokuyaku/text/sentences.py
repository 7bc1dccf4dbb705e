"""Finds the parts of a text that the model translates, as offsets, so that nothing between them is lost."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import sentencex

from sokuyaku.text.patterns import deferred
from sokuyaku.text.protecting import ORNAMENT, WORD
from sokuyaku.text.rewriting import Span
from sokuyaku.text.scripts import PHRASE_END, has_letter, is_spaced

LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # those of str.splitlines
# Tabs, wide gaps and bars set columns apart, and a model would close them up.
_BARRIER = deferred(f"[{LINE_ENDS}\t]+|   +|\u3000\u3000+| [|·•] ")
BULLET = deferred(
    r"(?:[-+*–—>#=|]+\s|[-－](?=[^\W\d])|[•‣⁃◦・·①-⑳]|\[[ xX]\]\s"
    r"|(?:\d{1,3}(?:\.\d{1,3})*\.?\)|\d{1,3}(?:\.\d{1,3})*\.|\(\d{1,3}\)|\(?[a-z]\)|[a-z]\.)\s"
    r"|\d{1,2}[．.）](?=[^\x00-\x7f])(?!\d)|（\d{1,2}）)"
)
_LEADING = deferred(rf"(?:[\s{ORNAMENT}]|{BULLET.pattern})*+")
_ITEM_NUMBER = deferred(r"(?<!\S)[•⁃]? ?(?:(\d{1,3})|([a-z]))(?:\.\)?|\))(?= [A-Z])")
_INNER_END = deferred(r"[.!?。！？．…)؟।](?!$)")
# A quotation that the rest of its sentence follows: 「元気？」と言った。
_QUOTED_IN_SENTENCE = deferred(r"(?<=[」』）])(?:と(?!ころ|ても|にかく|もかく)|って|[を、]|[がはのにも](?![ぁ-ん]))")
_GERMAN_ORDINAL = deferred(r"\b(?:[AaIi]m|[Vv]om|[Zz]u[mr]|[Dd](?:er|ie|as|e[mns])) \d{1,3}\. $")
# Where to cut a sentence that is too long, from the best place to the worst.
_CUTS = [
    deferred(r"[。！？；]+[」』）]*|(?<![.!?;])[.!?;]++[\"'”’)]*+\s"),
    deferred(r"[、：]|，(?!\d)|[,:]\s|\s[-–—]\s|—"),
    deferred(r"\s"),
    PHRASE_END,
]
_WINDOW = 4000
_SPLITTABLE = str.maketrans({WORD: "x", ORNAMENT: " "})


def find_sentences(text: str, language: str, split: bool) -> Iterator[Span]:
    """The sentences, or without `split` the whole lines, that have something to translate."""
    edges = [0, *(edge for found in _BARRIER.finditer(text) for edge in found.span()), len(text)]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        line = text[first:last]
        cuts = _sentence_starts(line, language) if split and _INNER_END.search(line) else []
        for start, end in pairwise([0, *cuts, len(line)]):
            yield from _trimmed(text, first + start, first + end)


def starts_sentence(line: str, offset: int) -> bool:
    return offset in _sentence_starts(line, "en") or bool(BULLET.match(line, offset))


def cut_to_fit(text: str, span: Span, fits: Callable[[str], bool]) -> Iterator[Span]:
    """Halve a span at clause ends until every part fits."""
    start, end = span
    if end - start == 1 or fits(text[start:end]):
        yield span
        return
    cut = _best_cut(text, start, end)
    for part in *_trimmed(text, start, cut), *_trimmed(text, cut, end):
        yield from cut_to_fit(text, part, fits)


def respace(gap: str, language: str) -> str:
    """The gap between two translated parts, as the target language spaces them."""
    if not is_spaced(language):
        return "" if gap == " " else gap
    return " " if gap == "\u3000" else gap if any(map(str.isspace, gap)) else gap + " "


def _sentence_starts(line: str, language: str) -> list[int]:
    items = _list_items(line)
    starts = set(items[1:])
    for first, last in pairwise([0, *items[1:], len(line)]):
        first = _LEADING.match(line, first).end()  # type: ignore[union-attr]
        # A kept span can start a sentence, so it must read as a capital there.
        item = re.sub(f"(?<=[.!?] ){WORD}", "X", line[first:last]).translate(_SPLITTABLE)
        starts.update(first + start for start in _boundaries(item, language))
    return sorted(
        start
        for start in starts
        if not _QUOTED_IN_SENTENCE.match(line, start)
        and not (language == "de" and _GERMAN_ORDINAL.search(line, max(0, start - 10), start))
    )


def _boundaries(text: str, language: str) -> Iterator[int]:
    """A window at a time, since sentencex can take the square of its input's length."""
    first = 0
    while first < len(text):
        window = text[first : first + _WINDOW]
        starts = [found["start_index"] for found in sentencex.get_sentence_boundaries(language, window)[1:]]
        if first + _WINDOW >= len(text):
            yield from (first + start for start in starts)
            return
        # The later ones may lie in a quotation that ends beyond the window.
        starts = [start for start in starts if 0 < start <= _WINDOW // 2]
        yield from (first + start for start in starts)
        first += starts[-1] if starts and starts[-1] > _WINDOW // 8 else _WINDOW // 2


def _list_items(line: str) -> list[int]:
    """Where the items start, in a line that is a list counting up: 1. Milk 2. Bread"""
    if not _ITEM_NUMBER.match(line):
        return []
    starts, expected = [], None
    for found in _ITEM_NUMBER.finditer(line):
        number = int(found[1]) if found[1] else -ord(found[2])
        if expected in (None, number):
            starts.append(found.start())
            expected = number + 1 if found[1] else number - 1
    return starts


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    """Without its bullet, and the space and ornaments around it."""
    start = _LEADING.match(text, start, end).end()  # type: ignore[union-attr]
    while end > start and (text[end - 1].isspace() or text[end - 1] == ORNAMENT):
        end -= 1
    if has_letter(text[start:end]):
        yield start, end


def _best_cut(text: str, start: int, end: int) -> int:
    # Staying off the ends keeps both parts long enough to mean something, and the recursion shallow.
    middle, margin = (start + end) // 2, max(1, (end - start) // 8)
    for pattern in _CUTS:
        places = [match.end() for match in pattern.finditer(text, start + margin, end - margin)]
        if places:
            return min(places, key=lambda place: abs(place - middle))
    return middle
