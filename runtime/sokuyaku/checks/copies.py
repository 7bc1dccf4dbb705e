"""Words that pass unchanged between the Latin script and another, as names do, and that a model may garble or drop."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches

from sokuyaku.languages import Language
from sokuyaku.languages.scripts import LATIN
from sokuyaku.patterns import deferred
from sokuyaku.protect.stand_ins import STAND_IN

# One that follows a number is a unit, which may be spelt out.
LATIN_WORD = deferred(rf"(?<![{LATIN}\d-])(?<!\d )[{LATIN}]++(?:-[{LATIN}]++)*+")
_LATIN_RUN = deferred(f"[{LATIN}]+")
# Other languages have their own, such as CM and OL in Japanese, which do need translating.
_ABBREVIATION = deferred(r"[A-Z]{3,5}|..?")
_LEAST_LIKENESS = 0.6


def mend_copy(source: str, text: str, languages: tuple[Language, Language]) -> str:
    """The source, if the text is a bad copy of it with nothing translated, as "/a" is of "n/a". Else the text."""
    if not languages[0].differs_in_script(languages[1]) or languages[1].letters.search(_bare(text)):
        return text
    copy, whole = _letters(text), _letters(source)
    # One word of several may be all that the translation needs, as "OK" is for "That's OK."
    is_piece = copy in whole and " " not in source
    is_like = copy.lower() == whole.lower() or SequenceMatcher(None, copy, whole).ratio() >= _LEAST_LIKENESS
    return source if copy and (is_piece or is_like) else text


def miscopied_words(source: str, text: str, languages: tuple[Language, Language]) -> list[str]:
    """The source's Latin words that the text should hold, or has tried to, and does not."""
    from_latin, into_latin = languages[0].script == "Latn", languages[1].script == "Latn"
    if from_latin == into_latin or not LATIN_WORD.search(text if from_latin else source):
        return []
    if not languages[0].differs_in_script(languages[1]):
        return []
    source, text = _bare(source), _bare(text)
    missing = list(_missing(source, text))
    if into_latin:
        return [word for word in missing if not _ABBREVIATION.fullmatch(word)]
    strays = (word for word in _missing(text, source) if len(word) > 1)
    return [word for stray in strays for word in _original(stray, missing)]


def _missing(words: str, text: str) -> Iterator[str]:
    """Letter case and hyphens may differ, and a word may gain a short ending."""
    held = f" {_spaced(text)} "
    for word in dict.fromkeys(LATIN_WORD.findall(words)):
        spaced = _spaced(word)
        ending = r"\w{0,3}" if len(spaced) > 4 else "s?"
        if f" {spaced} " not in held and not re.search(f" {spaced}{ending} ", held):
            yield word


def _original(copy: str, words: list[str]) -> list[str]:
    """The one that it is a piece of, or much like, if any."""
    wholes = [word for word in words if copy in word]
    return get_close_matches(copy, wholes or words, 1, 0 if wholes else _LEAST_LIKENESS)


def _spaced(text: str) -> str:
    return " ".join(_LATIN_RUN.findall(text)).lower()


def _bare(text: str) -> str:
    return STAND_IN.sub(" ", text) if "X" in text else text


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, _bare(text)))
