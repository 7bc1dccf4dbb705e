"""How languages are written: with which letters, and whether with spaces."""

import re
from functools import cache

from sokuyaku.text.patterns import deferred

KANA = "ぁ-ゖゝゞァ-ヺーヽヾｦ-ﾟ"
# As escapes, since some of these have look-alikes. Tests hold them to Unicode's script properties.
HAN = "々〆\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003cfff"
HANGUL = "\uac00-\ud7a3\u3131-\u3163"
UNSPACED = f"{KANA}{HAN}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # with Thai, Lao, Burmese and Khmer
LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿＡ-Ｚａ-ｚ"
_LATIN_LANGUAGES = "ca cs da de en es et fi fr hu id it nb nl no pl pt ro sv tr vi"
_LETTERS = {
    code: deferred(f"[{letters}]")
    for codes, letters in {
        "ja": KANA + HAN,
        "zh": HAN,
        "ko": HANGUL,
        "be bg mk ru uk": "Ѐ-ӿ",
        _LATIN_LANGUAGES: LATIN,
    }.items()
    for code in codes.split()
}
_ANY_LETTER = deferred(r"[^\W\d_]")
_UNSPACED_LANGUAGES = {"ja", "zh", "jpn", "zho", "cmn", "yue"}
_UNSPACED_EDGE = deferred(f"[{UNSPACED}\u3000-\u303f\uff01-\uff65]")
# Korean has spaces, but a word's particles follow it without one.
_SPACED_LETTER = deferred(f"[^\\W{UNSPACED}{HANGUL}]")
# A Japanese phrase ends in hiragana or a comma.
PHRASE_END = deferred(f"(?<=[ぁ-ん])(?=[{HAN}ァ-ヶA-Z「])|(?<=[、。！？])(?=[^\\W_])")
_WORD_END = deferred(rf"(?<=\S)(?=\s)|{PHRASE_END.pattern}")
_NEAR = 40
# A particle that runs on into the next word.
_UNSPACED_RUN = deferred(rf"(?<!\S)(?=\S*?(?:[ぁ-ん][{HAN}ァ-ヶ、。]|[ぁ-ん]{{7}}))\S+")
_SAMPLE = 100_000


def has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def letters_of(language: str) -> re.Pattern[str]:
    """Matches a letter of the language's script, or any letter where that is not known."""
    return _LETTERS.get(language, _ANY_LETTER)


@cache
def differ_in_script(source: str, target: str) -> bool:
    """False where either script is not known."""
    if not {source, target} <= _LETTERS.keys() or {source, target} == {"ja", "zh"}:
        return False
    return _LETTERS[source].pattern != _LETTERS[target].pattern


@cache
def is_latin(language: str) -> bool:
    return language in _LATIN_LANGUAGES.split()


def target_script_runs(source: str, target: str) -> re.Pattern[str] | None:
    """Matches words that are already in the target's script, if it is not the source's.

    A lone word in a spaced script is left out, since it is often part of the source's own, as in Tシャツ.
    """
    if not differ_in_script(source, target):
        return None
    word = f"{_LETTERS[target].pattern}++"
    return re.compile(f"(?<!{_LETTERS[target].pattern}){word}(?: {word})+" if is_spaced(target) else word)


def is_spaced(language: str) -> bool:
    return language.partition("_")[0] not in _UNSPACED_LANGUAGES


def is_unspaced_text(text: str) -> bool:
    """Whether it is largely Japanese that nobody has cut into words."""
    return 4 * sum(map(len, _UNSPACED_RUN.findall(text[:_SAMPLE]))) > len(text[:_SAMPLE])


def is_inside_word(text: str, offset: int) -> bool:
    return offset > 0 and all(_SPACED_LETTER.match(text, place) for place in (offset - 1, offset))


def space_between(left: str, right: str) -> str:
    """What joins two lines of one sentence."""
    return "" if _UNSPACED_EDGE.match(left[-1:]) or _UNSPACED_EDGE.match(right[:1]) else " "


def nearest_word_end(text: str, offset: int) -> int:
    """The end of a word or phrase near `offset`, or else the text's end."""
    places = (found.start() for found in _WORD_END.finditer(text, max(0, offset - _NEAR), offset + _NEAR))
    return min(places, key=lambda place: abs(place - offset), default=len(text))
