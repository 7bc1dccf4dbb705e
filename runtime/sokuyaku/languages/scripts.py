"""Scripts: their letters, and whether they have case and spaces."""

import re
from functools import cache
from typing import cast

from sokuyaku.patterns import deferred

KANA = "ぁ-ゖゝゞァ-ヺーヽヾｦ-ﾟ"
# As escapes, since some of these have look-alikes. Tests hold them to Unicode's script properties.
HAN = "々〆\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003cfff"
HANGUL = "\uac00-\ud7a3\u3131-\u3163"
UNSPACED = f"{KANA}{HAN}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # with Thai, Lao, Burmese and Khmer
LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿＡ-Ｚａ-ｚ"
DENSE_SCRIPTS = frozenset({"Jpan", "Hans", "Hant"})
CASED_SCRIPTS = frozenset({"Latn", "Cyrl", "Grek", "Armn"})
# Any other script's letters come from the regex package, which would add a tenth to a cold start.
_RANGES = {"Latn": LATIN, "Jpan": KANA + HAN, "Hans": HAN, "Hant": HAN, "Kore": HANGUL, "": r"^\W\d_"}

_DENSE = deferred(f"[{KANA}{HAN}{HANGUL}]+")
_UNSPACED_EDGE = deferred(f"[{UNSPACED}\u3000-\u303f\uff01-\uff65]")
# Korean has spaces, but a word's particles follow it without one.
SPACED_LETTER = deferred(f"[^\\W{UNSPACED}{HANGUL}]")
# A Japanese phrase ends in hiragana or in full-width punctuation.
PHRASE_END = deferred(f"(?<=[ぁ-ん])(?=[{HAN}ァ-ヶA-Z「])|(?<=[、。！？])(?=[^\\W_])")
_WORD_END = deferred(rf"(?<=\S)(?=\s)|{PHRASE_END.pattern}")
_NEAR = 40
# A particle that runs on into the next word.
_UNSPACED_RUN = deferred(rf"(?<!\S)(?=\S*?(?:[ぁ-ん][{HAN}ァ-ヶ、。]|[ぁ-ん]{{7}}))\S+")
_SAMPLE = 100_000


def has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


@cache
def letters_of_script(script: str) -> re.Pattern[str]:
    if script in _RANGES:
        return re.compile(f"[{_RANGES[script]}]")
    import regex

    try:
        return cast(re.Pattern[str], regex.compile(rf"(?:(?=[\p{{L}}\p{{M}}])\p{{Script={script}}})"))
    except regex.error:  # not a script that Unicode encodes by that name
        return letters_of_script("")


def text_length(text: str) -> int:
    """In letters, of which a kanji, a kana or a Korean syllable is worth three."""
    return len(text) if text.isascii() else 3 * len(text) - 2 * len(_DENSE.sub("", text))


def is_unspaced_text(text: str) -> bool:
    """Whether it is largely Japanese that nobody has cut into words."""
    return 4 * sum(map(len, _UNSPACED_RUN.findall(text[:_SAMPLE]))) > len(text[:_SAMPLE])


def is_inside_word(text: str, offset: int) -> bool:
    return offset > 0 and all(SPACED_LETTER.match(text, place) for place in (offset - 1, offset))


def space_between(left: str, right: str) -> str:
    """What joins two lines of one sentence."""
    return "" if _UNSPACED_EDGE.match(left[-1:]) or _UNSPACED_EDGE.match(right[:1]) else " "


def nearest_word_end(text: str, offset: int) -> int:
    """The end of a word or phrase near `offset`, or else the text's end."""
    places = (found.start() for found in _WORD_END.finditer(text, max(0, offset - _NEAR), offset + _NEAR))
    return min(places, key=lambda place: abs(place - offset), default=len(text))
