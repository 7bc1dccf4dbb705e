"""Decides whether a sentence goes on past the end of a line."""

from sokuyaku.languages.punctuation import SENTENCE_END
from sokuyaku.languages.records import PARTICLES
from sokuyaku.languages.sentences import BULLET, starts_sentence
from sokuyaku.patterns import deferred

_ENDED = deferred(f"(?:{SENTENCE_END}|♪)$")
# A comma, or a particle that no Japanese sentence ends in.
_UNFINISHED = deferred(f"(?:[,、，]|(?<![ぁ-ん])(?![のも])[{PARTICLES}]|を)$")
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
