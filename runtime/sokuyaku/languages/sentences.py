"""Finds the parts of a text that the model translates, as offsets, so that nothing between them is lost."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import sentencex

from sokuyaku.languages.language import Language, listed
from sokuyaku.languages.punctuation import (
    CLOSERS,
    LINE_ENDS,
    ORNAMENT,
    PAIRED,
    QUOTE_MARKS,
    SENTENCE_END,
    STOPS,
    WORD,
    find_pairs,
)
from sokuyaku.languages.records import RECORDS
from sokuyaku.languages.scripts import PHRASE_END, has_letter, text_length
from sokuyaku.patterns import deferred
from sokuyaku.rewriting import Span

# Tabs, wide gaps and bars set columns apart, and a model would close them up.
_BARRIER = deferred(f"[{LINE_ENDS}\t]+|   +|\u3000\u3000+| [|·•] ")
BULLET = deferred(
    r"(?:[-+*–—>#=|]+\s|[-－](?=[^\W\d])|[•‣⁃◦・·①-⑳]|\[[ xX]\]\s"
    r"|(?:\d{1,3}(?:\.\d{1,3})*\.?\)|\d{1,3}(?:\.\d{1,3})*\.|\(\d{1,3}\)|\(?[a-z]\)|[a-z]\.)\s"
    r"|\d{1,2}[．.）](?=[^\x00-\x7f])(?!\d)|（\d{1,2}）)"
)
_LEADING = deferred(rf"(?:[\s{ORNAMENT}]|{BULLET.pattern})*+")
_ITEM_NUMBER = deferred(r"(?<!\S)[•⁃]? ?(?:(\d{1,3})|([a-z]))(?:\.\)?|\))(?= [A-Z])")
_INNER_END = deferred(f"[{STOPS})](?!$)")
# The quick way, for a line with nothing that could part or enclose it.
_ONE_SENTENCE = deferred(r"[^\W\d_]{2}(?:[\w,'、-]++| (?=\w))*+[.!?。！？]?")
_ORDINAL = deferred(r"(?:(\w+) )?\d{1,3}\. $")
_NEXT_WORD = deferred(r"\w*")
_LABEL = deferred(
    rf"((?:[\w{WORD}'・#-]{{1,24}}+\.? ){{0,2}}[\w{WORD}'・#-]{{1,24}}+)(?:(: +|： *|:(?=[^\x00-\x7f]))|(?=[「『]))"
)
_MOST_LABEL_LETTERS = 30
# Where to cut a sentence that is too long, from the best place to the worst.
_CUTS = [
    deferred(rf"(?<![{STOPS};])(?>[{STOPS};；]*{SENTENCE_END}|[;；])(?:\s|(?<![ -~]))"),
    deferred(r"[、：]|，(?!\d)|[,:]\s|\s[-–—]\s|—"),
    deferred(r"\s"),
    PHRASE_END,
]
_WINDOW = 4000
_MOST_ENCLOSURES = 4
_SPLITTABLE = str.maketrans({WORD: "x", ORNAMENT: " "})


class Sentence(NamedTuple):
    """The model reads `span`. `outer` adds the quotes or brackets around it or, after a speaker's label, the colon."""

    span: Span
    outer: Span
    is_label: bool = False


def find_sentences(text: str, language: Language, split: bool) -> Iterator[Sentence]:
    """The sentences, or without `split` the whole lines, that have something to translate."""
    if _ONE_SENTENCE.fullmatch(text):
        yield Sentence(span := (0, len(text)), span)
        return
    edges = [0, *(edge for found in _BARRIER.finditer(text) for edge in found.span()), len(text)]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        if split and (label := _label(text, first, last, language)):
            yield label
            first = label.outer[1]
        yield from _sentences(text, first, last, language, split, _MOST_ENCLOSURES)


def starts_sentence(line: str, offset: int) -> bool:
    return offset in _sentence_starts(line, RECORDS["en"]) or bool(BULLET.match(line, offset))


def cut_to_fit(text: str, span: Span, language: Language, fits: Callable[[str], bool]) -> Iterator[Span]:
    """Halve a span at clause ends until every part fits."""
    start, end = span
    if end - start == 1 or fits(text[start:end]):
        yield span
        return
    cut = _best_cut(text, start, end)
    for part in *_trimmed(text, start, cut, language), *_trimmed(text, cut, end, language):
        yield from cut_to_fit(text, part, language, fits)


def respace(gap: str, language: Language) -> str:
    """The gap between two translated parts, as the target language spaces them."""
    if not language.spaces_sentences:
        return "" if gap == " " else gap
    return " " if gap == "\u3000" else gap if any(map(str.isspace, gap)) else gap + " "


def _sentences(text: str, first: int, last: int, language: Language, split: bool, depth: int) -> Iterator[Sentence]:
    line = text[first:last]
    cuts = _sentence_starts(line, language) if split and _INNER_END.search(line) else []
    for start, end in pairwise([0, *cuts, len(line)]):
        for span in _trimmed(text, first + start, first + end, language):
            inner = _enclosed(text, *span) if depth else span
            if inner == span:
                yield Sentence(span, span)
            elif found := list(_sentences(text, *inner, language, split, depth - 1)):
                found[0] = found[0]._replace(outer=(span[0], found[0].outer[1]))
                found[-1] = found[-1]._replace(outer=(found[-1].outer[0], span[1]))
                yield from found


def _enclosed(text: str, start: int, end: int) -> Span:
    """Without a pair of marks around all of it, or a mark at either end whose partner is in another sentence."""
    if text[start] == text[end - 1] == "'" and " '" not in text[start:end]:
        return start + 1, end - 1
    if not (PAIRED.match(text, start) or PAIRED.match(text, end - 1)):
        return start, end
    pairs = set(find_pairs(text, start, end))
    if (start, end - 1) in pairs:
        return start + 1, end - 1
    is_inches = text[end - 2].isdigit()
    return start + ((start, None) in pairs), end - ((None, end - 1) in pairs and not is_inches)


def _label(text: str, first: int, last: int, language: Language) -> Sentence | None:
    """A name or a heading word that opens a line, before a colon or a quotation that fills the rest of it."""
    start = _LEADING.match(text, first, last).end()  # type: ignore[union-attr]
    if not (found := _LABEL.match(text, start, last)) or not has_letter(text[found.end() : last]):
        return None
    name, rest = found[1], text[found.end() : last].rstrip()
    if text_length(name) > _MOST_LABEL_LETTERS or any(word[0].islower() for word in name.split()):
        return None
    is_clause = re.search("[^ぁ-ん][ぁ-ん]+$", name) and not name.endswith(tuple(listed(language.titles)))
    is_speech = found[2] or (not re.fullmatch("[ぁ-ん]+", name) and (0, len(rest) - 1) in set(find_pairs(rest)))
    if is_clause or not is_speech or name.isdecimal():
        return None
    return Sentence(found.span(1), (start, found.end(1) + bool(found[2])), is_label=True)


def _sentence_starts(line: str, language: Language) -> list[int]:
    items = _list_items(line)
    starts = set(items[1:])
    for first, last in pairwise([0, *items[1:], len(line)]):
        first = _LEADING.match(line, first).end()  # type: ignore[union-attr]
        # A kept span can start a sentence, so it must read as a capital there.
        item = re.sub(f"(?<=[{STOPS}] ){WORD}", "X", line[first:last]).translate(_SPLITTABLE)
        starts.update(first + start for start in _boundaries(item, language.code))
    if starts and PAIRED.search(line):
        starts = _outside_pairs(line, starts)
    return sorted(start for start in starts if not _goes_on(line, start, language))


def _outside_pairs(line: str, starts: set[int]) -> set[int]:
    """What a pair encloses belongs to the sentence around it. Straight quotes are too often mismatched to trust."""
    for opener, closer in find_pairs(line):
        if opener is not None and closer is not None and line[opener] != '"' and closer - opener < _WINDOW // 2:
            cuts = starts.intersection(range(opener + 1, closer + 1))
            starts -= cuts
            if closer in cuts and line[closer + 1 : closer + 2].strip():
                starts.add(closer + 1)
    return starts


def _goes_on(line: str, start: int, language: Language) -> bool:
    """After a quotation that the rest of its sentence follows, or after an ordinal's point."""
    if language.quotatives and line[start - 1] in CLOSERS + QUOTE_MARKS:
        return bool(re.compile(language.quotatives).match(line, start))
    return _follows_ordinal(line, start, language)


def _follows_ordinal(text: str, start: int, language: Language) -> bool:
    if not language.before_ordinals or not (found := _ORDINAL.search(text, max(0, start - 16), start)):
        return False
    word = _NEXT_WORD.match(text, start)[0]  # type: ignore[index]
    return (found[1] or "").lower() in listed(language.before_ordinals) or word in _months(language)


@cache
def _months(language: Language) -> set[str]:
    return set(language.locale.months["format"]["wide"].values())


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


def _trimmed(text: str, start: int, end: int, language: Language) -> Iterator[Span]:
    """Without its bullet, and the space and ornaments around it."""
    first, start = start, _LEADING.match(text, start, end).end()  # type: ignore[union-attr]
    if start > first and _follows_ordinal(text, start, language):
        start = max(first, len(text[: start - 2].rstrip("0123456789")))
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
