"""Puts a sentence's tags around the words of its translation that the model drew from theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sokuyaku.languages.punctuation import STOPS
from sokuyaku.languages.records import PARTICLES
from sokuyaku.languages.scripts import HAN, is_inside_word, nearest_word_end
from sokuyaku.patterns import deferred
from sokuyaku.protect.stand_ins import CLOSING, STAND_IN
from sokuyaku.rewriting import Span

Array = NDArray[Any]

_KATAKANA_PAIR, _KANJI_PAIR = deferred("[ァ-ヺー]{2}"), deferred(f"[{HAN}]{{2}}")
_HEAD = deferred(rf"(?![{PARTICLES}][{HAN}ァ-ヺ])\w")
_TAIL = deferred(rf"(?:(?<![ぁ-ん])[{PARTICLES}])?[\s,:;、{STOPS}]*$")
_INFLECTION = deferred(
    rf"(?<=[{HAN}])(?![{PARTICLES}だや]|から|より|まで|たち|さん)[ぁ-ん]{{1,3}}?(?=[^ぁ-ん]|[はがをにへ]|です|$)"
)
# A word joins a tag if it has this much of the share that the tag's best word has.
_THRESHOLD = 0.5
_CERTAIN = 100


@dataclass(frozen=True)
class Alignment:
    source_tokens: Sequence[Span]
    target_tokens: Sequence[Span]
    weights: Array  # [target tokens, source tokens]


def needs_alignment(source: str, tags: Sequence[Span]) -> bool:
    return any(start < end and _evident(source, source, (start, end)) is None for start, end in tags)


def place_tags(source: str, target: str, tags: Sequence[Span], alignment: Alignment | None) -> list[Span]:
    """`tags` come outer first. A tag for which no word is left becomes empty, about as far in as it was."""
    placed: list[Span | None] = [_evident(source, target, tag) for tag in tags]
    if alignment:
        _place_by_attention(source, target, tags, alignment, placed)
    return [span or _place(source, target, tag[0]) for tag, span in zip(tags, placed, strict=True)]


def _place(source: str, target: str, offset: int) -> Span:
    place = nearest_word_end(target, round(len(target) * offset / len(source))) if offset else 0
    return place, place


def _evident(source: str, target: str, tag: Span) -> Span | None:
    """The place of a tag around the whole sentence, or around a stand-in."""
    start, end = tag
    if start == 0 and end >= len(source.rstrip(CLOSING)):
        return 0, len(target if end == len(source) else target.rstrip(CLOSING))
    if found := STAND_IN.fullmatch(source, start, end):
        return next((copy.span() for copy in STAND_IN.finditer(target) if int(copy[1]) == int(found[1])), None)
    return None


def _place_by_attention(
    source: str, target: str, tags: Sequence[Span], alignment: Alignment, placed: list[Span | None]
) -> None:
    words, weights = _by_word(source, target, alignment)
    if not words:
        return
    starts, ends = np.array(alignment.source_tokens).reshape(-1, 2).T
    copied = np.array([bool(STAND_IN.match(target, start)) for start, _ in words])
    gains, parents = dict[int, Array](), dict[int, int | None]()
    for index, (start, end) in enumerate(tags):
        if start < end:
            overlap = np.clip(np.minimum(ends, end) - np.maximum(starts, start), 0, None)
            share = weights @ (overlap / np.maximum(ends - starts, 1))
            if span := placed[index]:
                share = np.array([span[0] < last and first < span[1] for first, last in words], np.float32)
            gains[index] = share - _THRESHOLD * share.max() + 1e-6
            # Where a stand-in came from is certain.
            gains[index][copied] = np.where(share[copied] > 0.5, _CERTAIN, -_CERTAIN)
            outer = (other for other in reversed(parents) if tags[other][0] <= start and end <= tags[other][1])
            parents[index] = next(outer, None)

    owners: list[int | None] = [None] * len(words)
    waiting: list[int | None] = [None]
    while waiting:
        parent = waiting.pop()
        # The surest tag chooses first, among the words of its parent that no sibling has.
        for index in sorted((tag for tag in parents if parents[tag] == parent), key=lambda tag: -gains[tag].max()):
            run = _best_run(gains[index].tolist(), [owner == parent for owner in owners])
            if run:
                owners[run.start : run.stop] = [index] * len(run)
                found = words[run[0]][0], words[run[-1]][1]
                placed[index] = placed[index] or _tidied(source[slice(*tags[index])], target, *found)
            waiting.append(index)


def _tidied(tagged: str, target: str, start: int, end: int) -> Span:
    """Punctuation and particles are drawn from their neighbours, but a tag around a word should not hold them."""
    if tagged[0].isalnum() and (word := _HEAD.search(target, start, end)):
        start = word.start()
    if tagged[-1].isalnum() and (tail := _TAIL.search(target, start + 1, end)):
        end = tail.start()
    if ending := _INFLECTION.match(target, end):
        end = ending.end()
    return start, end


def _by_word(source: str, target: str, alignment: Alignment) -> tuple[list[Span], Array]:
    """The target's words, and the share of each that came from each source token."""
    copies = {int(found[1]): found.span() for found in STAND_IN.finditer(source)}
    stand_ins = {found.start(): found for found in STAND_IN.finditer(target)}
    words: list[Span] = []
    rows: list[Array] = []
    # A token may hold a particle and the start of a stand-in.
    pieces = (
        (piece, row)
        for (first, last), row in zip(alignment.target_tokens, alignment.weights, strict=True)
        for piece in pairwise([first, *(cut for cut in stand_ins if first < cut < last), last])
    )
    for (start, end), row in pieces:
        if start == end:
            continue
        joined = is_inside_word(target, start) or _KATAKANA_PAIR.match(target, start - 1) if start else False
        # Two kanji that the vocabulary lacks as one token are still one word.
        joined = joined or (
            bool(words)
            and words[-1] == (start - 1, start) == (end - 2, end - 1)
            and _KANJI_PAIR.match(target, start - 1)
        )
        if words and (start < words[-1][1] or (joined and start not in stand_ins)):
            words[-1], rows[-1] = (words[-1][0], end), rows[-1] + row
        else:
            words.append((start, end))
            rows.append(row)
    weights = np.array(rows, np.float32).reshape(len(rows), len(alignment.source_tokens))
    for place, (start, _) in enumerate(words):
        if start in stand_ins and (copy := copies.get(int(stand_ins[start][1]))):
            weights[place] = [copy[0] < last and first < copy[1] for first, last in alignment.source_tokens]
    return words, weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)


def _best_run(gains: list[float], free: list[bool]) -> range:
    """The free words in a row with the greatest sum (Kadane's algorithm). Empty if none can be had."""
    best, best_total, start, total = range(0), -_CERTAIN / 2, 0, 0.0
    for place, gain in enumerate(gains):
        if not free[place]:
            start, total = place + 1, 0.0
            continue
        if total <= 0:
            start, total = place, 0.0
        total += gain
        if total > best_total:
            best, best_total = range(start, place + 1), total
    return best
