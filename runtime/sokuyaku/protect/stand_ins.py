"""Stand-ins: short made-up words that a model copies, in place of text that it must not touch."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import itemgetter

from sokuyaku.languages.punctuation import STOPS
from sokuyaku.languages.scripts import SPACED_LETTER, is_inside_word, nearest_word_end, space_between
from sokuyaku.patterns import deferred
from sokuyaku.protect.syntax import Kept, Kind
from sokuyaku.rewriting import Edit, Rewrite, Span

STAND_IN = deferred(r"[XＸ](\d{1,4})")
CLOSING = f" {STOPS}"
# Plural in every language, too large to be spelt out, and no hour, month or round figure.
_COUNTS = "47", "58", "69", "76", "85", "38", "97", "56"
_UNCHANGED = Rewrite("", [])  # it moves no offset


def stand_in(number: int) -> str:
    return f"X{number}"


def _swapped(text: str, letter: str) -> str:
    """Stand-ins take the letter, and whatever looked like one with that letter takes theirs. Twice undoes it."""
    if letter == "X":
        return text
    wide = chr(ord(letter) + ord("Ａ") - ord("A"))
    return re.sub(rf"[XＸ{letter}{wide}](?=\d)", lambda found: letter if found[0] in "XＸ" else "X", text)


class Masked:
    """A sentence whose kept spans are replaced by stand-ins, numbered from 1.

    The model reads `shown`, in which a count has a number for its stand-in. `read_back` undoes that in its answer.
    `number` is the one to show, where the sentence is a plural's form. `letter` starts the stand-ins that it is shown.
    """

    __slots__ = "_counts", "_letter", "kept", "plain", "rewrite", "shown", "spans", "text"

    def __init__(
        self, plain: str, spans: Sequence[tuple[Span, Kept]] = (), number: int | None = None, letter: str = "X"
    ) -> None:
        self._letter = letter
        self.plain, self.spans = plain, sorted(spans, key=itemgetter(0)) if spans else []
        self.kept = [kept for _, kept in self.spans]
        self.rewrite = Rewrite(plain, map(self._edit, range(len(self.kept)))) if spans else _UNCHANGED
        self.shown = self.text = self.rewrite.text if spans else plain
        self._counts: dict[str, str] = {}
        if self.kept:
            counts = (stand_in(place) for place, kept in enumerate(self.kept, 1) if kept.is_count)
            present = set(re.findall(r"(?<![X\d])\d+", self.text))
            free = (one for one in dict.fromkeys([str(number or _COUNTS[0]), *_COUNTS]) if one not in present)
            numbers = dict(zip(counts, free, strict=False))
            self.shown = _swapped(STAND_IN.sub(lambda found: numbers.get(found[0], found[0]), self.text), letter)
            self._counts = {shown: name for name, shown in numbers.items()}

    @property
    def shows_counts(self) -> bool:
        return bool(self._counts)

    def read_back(self, translation: str) -> str:
        if self.kept:
            translation = _swapped(translation, self._letter)
        if not self._counts:
            return translation
        return re.sub(r"X?\d+", lambda found: self._counts.get(found[0], found[0]), translation)

    def with_kept(self, spans: Iterable[tuple[Span, Kept]], plain_counts: bool = True) -> "Masked":
        """With these too, where they have no stand-in. With `plain_counts`, its counts get ordinary ones."""
        spans = list(spans)
        grown = {place for span, one in spans if one.kind is Kind.QUANTITY for place in range(*span)}
        old = ((span, one) for span, one in self.spans if one.kind is not Kind.QUANTITY or span[0] not in grown)
        kept = [(span, replace(one, is_count=one.is_count and not plain_counts)) for span, one in old]
        taken = {place for span, _ in kept for place in range(*span)}
        for span, one in spans:
            if taken.isdisjoint(places := range(*span)):
                taken.update(places)
                kept.append((span, one))
        return Masked(self.plain, kept, letter=self._letter)

    def _edit(self, index: int) -> Edit:
        (start, end), kept = self.spans[index]
        before, after = self.plain[max(0, start - 1) : start], self.plain[end : end + 1]
        # A digit beside it would read as part of its number, and a term is a word of its own.
        joins = SPACED_LETTER.match if kept.kind in (Kind.TERM, Kind.QUANTITY) else str.isdecimal
        is_glued = joins(before) and (kept.is_count or joins is not str.isdecimal)
        return start, end, " " * bool(is_glued) + stand_in(index + 1) + " " * bool(joins(after))

    def is_whole(self, translation: str) -> bool:
        """Whether the translation has each stand-in once, and no other."""
        return sorted(_numbers(translation)) == list(range(1, len(self.kept) + 1))

    def is_in_order(self, translation: str) -> bool:
        positional = [n for n in _numbers(translation) if self._is(n, Kind.POSITIONAL)]
        return positional == sorted(positional)

    def starts_in_order(self, earlier: str, text: str) -> bool:
        """Whether a translation that has grown from `earlier` can still end with its placeholders in order."""
        wanted = [number for number in range(1, len(self.kept) + 1) if self._is(number, Kind.POSITIONAL)]
        # The last digit may be the first of two.
        settled = text if len(self.kept) < 10 or not text[-1:].isdecimal() else earlier.rstrip("0123456789")
        found = list(dict.fromkeys(number for number in _numbers(settled) if number in wanted))
        return found == wanted[: len(found)]

    def missing(self, translation: str) -> list[int]:
        return sorted(set(range(1, len(self.kept) + 1)).difference(_numbers(translation)))

    def mend(self, translation: str) -> str:
        """Delete doubled and invented stand-ins. Put a dropped one about as far in as the source has it."""
        wanted = set(range(1, len(self.kept) + 1))

        def first_only(found: re.Match[str]) -> str:
            number = int(found[1])
            is_first = number in wanted
            wanted.discard(number)
            return found[0] if is_first else ""

        # Deleting one can join its neighbours into another.
        while (once := re.sub(f" ?{STAND_IN.pattern}", first_only, translation)) != translation:
            translation, wanted = once, set(range(1, len(self.kept) + 1))
        for number in sorted(wanted):
            share = self.rewrite.replacements()[number - 1][0] / len(self.text)
            translation = _inserted(translation, stand_in(number), share)
        return translation.strip()

    def restore(self, translation: str) -> Rewrite:
        edits = []
        for found in STAND_IN.finditer(translation):
            if 1 <= (number := int(found[1])) <= len(self.kept):
                edits.append((*found.span(), self._spaced(number, translation, found.span())))
        return Rewrite(translation, edits)

    def _spaced(self, number: int, translation: str, span: Span) -> str:
        """A letter that the model glued to an address or a name would become part of it."""
        kept, in_source = self.kept[number - 1], self.rewrite.replacements()[number - 1]
        if kept.kind in (Kind.TERM, Kind.QUANTITY):
            # Only where two letters would meet. An ending that the model gave a term stays on it.
            left = is_inside_word(translation[: span[0]][-1:] + kept.text, 1) and span[0] > 0
            after = translation[span[1] : span[1] + 1]
            return " " * left + kept.text + " " * (not after.islower() and is_inside_word(kept.text[-1] + after, 1))
        if kept.kind in (Kind.ORNAMENT, Kind.POSITIONAL):
            return kept.text
        left, right = (
            is_inside_word(translation, here) and not is_inside_word(self.text, there)
            for here, there in zip(span, in_source, strict=True)
        )
        left, right = left and kept.text[0].isalnum(), right and kept.text[-1].isascii() and kept.text[-1] not in "}>`"
        return " " * left + kept.text + " " * right

    def _is(self, number: int, kind: Kind) -> bool:
        return 1 <= number <= len(self.kept) and self.kept[number - 1].kind is kind


def _inserted(sentence: str, word: str, share: float) -> str:
    """With the word at the end of another, that share of the way to the full stop."""
    body = sentence.rstrip(CLOSING)
    place = nearest_word_end(body, round(share * len(body))) if share else 0
    before, after = sentence[:place], sentence[place:]
    spaced_after = after[:1].isdecimal() or (after[:1].isalnum() and space_between(word, after))
    return f"{before}{space_between(before, word)}{word}{' ' if spaced_after else ''}{after}"


def _numbers(text: str) -> Sequence[int]:
    return list(map(int, STAND_IN.findall(text)))
