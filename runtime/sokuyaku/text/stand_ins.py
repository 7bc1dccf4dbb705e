"""Stand-ins: short made-up words that a model copies, in place of text that it must not touch."""

import re
from collections.abc import Iterable, Sequence

from sokuyaku.text.patterns import deferred
from sokuyaku.text.protecting import Kept, Kind
from sokuyaku.text.rewriting import Edit, Rewrite, Span
from sokuyaku.text.scripts import is_inside_word, nearest_word_end, space_between

STAND_IN = deferred(r"[XＸ](\d{1,4})")
CLOSING = " .!?。！？…"


def stand_in(number: int) -> str:
    return f"X{number}"


class Masked:
    """A sentence whose kept spans are replaced by stand-ins, numbered from 1."""

    __slots__ = "kept", "plain", "rewrite", "text"

    def __init__(self, plain: str, spans: Iterable[tuple[Span, Kept]]) -> None:
        self.plain = plain
        self.kept: list[Kept] = []
        edits: list[Edit] = []
        for (start, end), kept in spans:
            self.kept.append(kept)
            # A digit after a stand-in would read as part of its number.
            edits.append((start, end, stand_in(len(self.kept)) + " " * plain[end : end + 1].isdecimal()))
        self.rewrite = Rewrite(plain, edits)
        self.text = self.rewrite.text

    def is_whole(self, translation: str) -> bool:
        """Whether the translation has each stand-in once, and no other."""
        return sorted(_numbers(translation)) == list(range(1, len(self.kept) + 1))

    def is_in_order(self, translation: str) -> bool:
        positional = [n for n in _numbers(translation) if self._is(n, Kind.POSITIONAL)]
        return positional == sorted(positional)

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
        if kept.kind not in (Kind.LITERAL, Kind.NAMED):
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
