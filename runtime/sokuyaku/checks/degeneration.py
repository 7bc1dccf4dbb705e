"""Output that is no translation at all: a loop, a copy, an invention, or text in the wrong language."""

import re

from sokuyaku.languages import Language
from sokuyaku.languages.punctuation import STOPS
from sokuyaku.languages.records import RECORDS
from sokuyaku.languages.scripts import has_letter, text_length
from sokuyaku.patterns import deferred

_WORD = deferred(r"[^\W\d_]+")
_STUTTER = deferred(r"(.{1,24}?)(?:[ ,、]{0,2}\1){4,}", re.IGNORECASE)
_REFRAIN = deferred(r"(.{12,80}?)\1{2,}")
_ECHO = deferred(r"(.{3,80}?)\1{2,}")
# In text_length's letters. People's translations almost never pass these.
_MOST_GROWTH, _SLACK = 3, 40
_LEAST_SHARE, _LONG = 0.3, 45
_TELLING_WORDS, _TELLING_LETTERS = 3, 12


def loops(source: str, text: str) -> bool:
    def repeats(pattern: re.Pattern[str], sample: str) -> bool:
        return any(
            has_letter(found[1]) and text_length(found[0]) >= _TELLING_LETTERS for found in pattern.finditer(sample)
        )

    if repeats(_STUTTER, text):
        return not repeats(_STUTTER, source)
    return repeats(_REFRAIN, text) and not repeats(_ECHO, source)


def length_fault(source: str, text: str) -> int:
    """1 if it is far too long to be the source's translation, -1 if far too short, and else 0."""
    before, after = text_length(source), text_length(text)
    return 1 if after > _MOST_GROWTH * before + _SLACK else -(before >= _LONG and after < _LEAST_SHARE * before)


def is_copy(source: str, text: str, languages: tuple[Language, Language]) -> bool:
    """Of a sentence. A name or a label is often the same in both languages."""
    if abs(len(source) - len(text)) > 4 or (words := _WORD.findall(source.lower())) != _WORD.findall(text.lower()):
        return False
    if not languages[0].has_case:
        return languages[0].differs_in_script(languages[1]) or len(source) >= _TELLING_LETTERS
    ordinary = sum(word.islower() and len(word) > 1 for word in _WORD.findall(source))
    if languages[0].differs_in_script(languages[1]):
        return len(words) > 1 and ((ordinary > 0 and " " in source) or source.endswith(tuple(STOPS)))
    return ordinary > 1 and len(words) >= _TELLING_WORDS


def is_in_wrong_language(text: str, languages: tuple[Language, Language]) -> bool:
    """By its script where that tells, and else by its commonest words. Capitalised words may be names."""
    source, target = languages
    if source.differs_in_script(target):
        if not source.letters.search(text):
            return False
        strays = [word for word in _WORD.findall(target.letters.sub(" ", text)) if not word[0].isupper()]
        stray, own = text_length("".join(strays)), text_length("".join(target.letters.findall(text)))
        return stray >= _TELLING_LETTERS and stray > 3 * own
    foreign = (source.frequent | RECORDS["en"].frequent) - target.frequent
    words = _WORD.findall(text)
    if (count := sum(map(foreign.__contains__, words))) < _TELLING_WORDS:
        return False
    own = sum(word.lower() in target.frequent and word.lower() not in source.frequent for word in words)
    return count > 3 * own and 5 * count > len(words)
