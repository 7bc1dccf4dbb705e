"""Finds the parts of a text that the model translates, as offsets, so that nothing between them is lost."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import sentencex

Span = tuple[int, int]

LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # those of str.splitlines
_LINE = re.compile(f"[^{LINE_ENDS}]+")
# A quotation that the rest of its sentence follows: 「元気？」と言った。
_QUOTED_IN_SENTENCE = re.compile(r"(?<=[」』）])(?:と(?!ころ|ても|にかく|もかく)|って|[を、]|[がはのにも](?![ぁ-ん]))")
# Where to cut a sentence that is too long, from the best place to the worst.
_CUTS = [
    re.compile(r"[。！？；]+[」』）]*|[.!?;]+[\"'”’)]*\s"),
    re.compile(r"[、，：]|[,:]\s|\s[-–—]\s|—"),
    re.compile(r"\s"),
    re.compile(r"(?<=[ぁ-ん])(?=[一-龯ァ-ヶ])"),  # a Japanese phrase ends in hiragana
]
_UNSPACED_LANGUAGES = {"ja", "zh", "jpn", "zho", "cmn", "yue"}


def has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def find_sentences(text: str, language: str, split: bool) -> Iterator[Span]:
    """The sentences, or without `split` the whole lines, that have something to translate."""
    for line in _LINE.finditer(text):
        cuts = _sentence_starts(line.group(), language) if split else []
        for start, end in pairwise([0, *cuts, len(line.group())]):
            yield from _trimmed(text, line.start() + start, line.start() + end)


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
    if language.partition("_")[0] in _UNSPACED_LANGUAGES:
        return "" if gap == " " else gap
    return " " if gap in ("", "\u3000") else gap


def _sentence_starts(line: str, language: str) -> list[int]:
    starts = (sentence["start_index"] for sentence in sentencex.get_sentence_boundaries(language, line))
    return [start for start in starts if start and not _QUOTED_IN_SENTENCE.match(line, start)]


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    part = text[start:end]
    if has_letter(part):
        yield end - len(part.lstrip()), start + len(part.rstrip())


def _best_cut(text: str, start: int, end: int) -> int:
    # Staying off the ends keeps both parts long enough to mean something, and the recursion shallow.
    middle, margin = (start + end) // 2, max(1, (end - start) // 8)
    for pattern in _CUTS:
        places = [match.end() for match in pattern.finditer(text, start + margin, end - margin)]
        if places:
            return min(places, key=lambda place: abs(place - middle))
    return middle
