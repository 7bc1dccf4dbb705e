"""Decides whether a sentence goes on past the end of a line."""

import re
from functools import cached_property

from sokuyaku.languages.punctuation import SENTENCE_END
from sokuyaku.languages.records import PARTICLES
from sokuyaku.languages.sentences import BULLET, starts_sentence
from sokuyaku.patterns import deferred

_ENDED = deferred(f"(?:{SENTENCE_END}|♪)$")
# A comma, or a particle that no Japanese sentence ends in.
_UNFINISHED = deferred(f"(?:[,、，]|(?<![ぁ-ん])(?![のも])[{PARTICLES}]|を)$")
_WORD, _BROKEN_WORD = deferred(r"\w+"), deferred(r"\b\w++-\s++\w+")
_CONTEXT = 200


def unless_ended(before: str, after: str) -> bool:
    """For formats in which a line end means nothing."""
    if not _ENDED.search(before[-8:]):
        return True
    before = before[-_CONTEXT:]
    return not before.endswith("♪") and not starts_sentence(f"{before} {after[:_CONTEXT]}", len(before) + 1)


def only_if_unfinished(before: str, after: str) -> bool:
    """For line ends that were put there on purpose, as in an address."""
    evident = after[0].islower() or _UNFINISHED.search(before[-2:])
    return bool(evident) and not BULLET.match(after) and unless_ended(before, after)


class Hyphens:
    """Tells a word that was broken at the end of a line from one that has a hyphen, by the rest of its text."""

    def __init__(self, text: str) -> None:
        self._text = text

    def joint(self, before: str, after: str) -> str | None:
        """What stands between the two halves, or None if no word is broken there."""
        if not (before.endswith("-") and before[-2:-1].isalpha() and after[:1].islower()):
            return None
        first, second = _WORD.findall(before[-40:].lower())[-1], _WORD.findall(after[:40].lower())[0]
        is_compound = f"{first}-{second}" in self._compounds or {first, second} <= self._words
        return "-" if is_compound and first + second not in self._words else ""

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(_BROKEN_WORD.sub(" ", self._text).lower()))

    @cached_property
    def _compounds(self) -> set[str]:
        return set(re.findall(r"\b\w++-\w+", self._text.lower()))
