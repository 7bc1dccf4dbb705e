"""Finds what a model must not touch: placeholders, addresses, code and emoji."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

from sokuyaku.languages.punctuation import WORD
from sokuyaku.languages.spelling import OTHER_SPELLING
from sokuyaku.patterns import deferred
from sokuyaku.protect.figures import SMALL_DIGITS, figure
from sokuyaku.rewriting import Span

if TYPE_CHECKING:
    import regex

# Markup reaches a text as one private-use character a piece, from the plane of its kind.
FIRST_WORD_ATOM, FIRST_ORNAMENT_ATOM, ATOMS = 0xF0000, 0x100000, 0xFFFE


class Kind(Enum):
    ORNAMENT = auto()
    BREAK = auto()  # it parts two texts, as a line end does
    LITERAL = auto()
    FORMAT = auto()  # a placeholder that printf's rules would cut up
    NAMED = auto()  # a placeholder that may move
    POSITIONAL = auto()  # a placeholder whose place among the others is its meaning
    LIKELY = auto()  # a placeholder or a name by its looks, which may yet be prose
    TERM = auto()
    QUANTITY = auto()


@dataclass(frozen=True, slots=True)
class Kept:
    text: str  # what the translation must hold
    kind: Kind
    is_count: bool = False


# Without the space flag, and not after a digit, since "50% off" and "50%off" are prose.
PRINTF_CONVERSION = r"[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[diuoxXfFeEgGaAcCsSprbv@]"
TAG = r"</?[A-Za-z\d][A-Za-z\d:_-]{0,40}+(?:\s[^<>\n=]{0,80}+=[^<>\n]{0,1000}+)?\s?/?>"
_ADDRESS = r"[\p{Latin}\d\-._~:/?#@!$&'*+,;=%]"
STATEMENT = (
    r"\{%[^%\n]{0,400}+%\}|<%(?!=)[^%\n]{0,400}+%>|\{\{\s?(?:[#/](?:if|unless|each|with)\b[^{}\n]{0,400}+|else\s?)\}\}"
)
_SELECTOR = r"(?:\[[\d*]+,[\d*]+\]|\{\d+\})"
_PATTERNS = {
    # A line end or a tab that is spelt out, unless it starts a command such as \newline; a bar between plural forms.
    Kind.BREAK: rf"(?<=\S)\\[nrtN]|\\[nrtN](?![a-z]{{2}})|\|{_SELECTOR}|^{_SELECTOR}(?= [^|\n]{{1,400}}\|{_SELECTOR})"
    # A template's statement, whose place is its meaning; a command or a flag in the first column of a help text.
    rf"|(?<=\p{{L}}{{3}})\|(?=\p{{L}}{{3}})|{STATEMENT}"
    r"|(?<=(?:^|\n)[ \t]{0,16})(?:[a-z][a-z\d-]{0,30}+|(?:--?[a-z][a-z\d-]{0,30}+(?:, )?){1,2})  ++(?=\p{Lu})",
    # Early, since they start as printf's directives do: %name%, and a time's format.
    Kind.FORMAT: r"%[A-Za-z_][A-Za-z\d_]{1,40}%(?![A-Za-z])"
    r"|(?:%[-_]?[A-Za-z][-:/.]){0,6}%[-_]?[BHIMYmy](?:[-:/.]?%[-_]?[A-Za-z])*+",
    Kind.POSITIONAL: rf"(?<!\d)%{PRINTF_CONVERSION}|(?<=\d)%[sd](?![a-z])|%<PRI\w+>"
    r"|\{(?:![rsa])?(?::[^{}\n]{0,40})?\}(?!\})",
    Kind.NAMED: "|".join(
        [
            rf"%(?:\d+\$|\([^()\s]{{1,80}}\)|<\w{{1,80}}>){PRINTF_CONVERSION}|%#@\w+@|%%",
            r"\[(?:X\d+X|[A-Za-z]++(?:[_.!][A-Za-z\d]++)++)\]",
            r"[$%#]?\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]{0,200}+\}){0,200}+\}){0,400}+\}",
            r"<%[^%\n]{0,200}+%>|\$t\([^()\n]{1,200}\)|\$[A-Za-z_][A-Za-z\d_]*+\$?|@(?:\.[a-z]+)?:[a-zA-Z][a-zA-Z\d_.]*\b",
            TAG,
        ]
    ),
    Kind.LITERAL: "|".join(
        [
            r"[\U000f0000-\U000ffffd]|[\ufffb\ufffc]|``[^\n]{1,500}?``|`[^`\n]{1,500}+`|&(?:[a-z]{2,8}|#x?[\da-fA-F]{2,6});",
            # A URL may hold Japanese, but not a sentence's own: that runs on to a particle or a full stop.
            rf"(?<![A-Za-z\d])(?:[A-Za-z][A-Za-z\d+]{{1,15}}://|www\.|mailto:)(?:{_ADDRESS}|\({_ADDRESS}*+\)|\[{_ADDRESS}*+\]"
            r"|(?<=[/=_#])(?:[\p{Han}\p{Katakana}ー・]++|[\p{Cyrillic}\p{Greek}\p{Hangul}]++))+(?<![.,:;!?'*])",
            r"(?<![\p{Latin}\d_.+'-])[\p{Latin}\d_][\p{Latin}\d_.+'-]{0,63}+@[\p{Latin}\d-]++(?:\.[\p{Latin}\d-]++)+",
            # Names from programs: paths, files and hosts, snake_case, versions, flags, handles, colours.
            r"(?<![A-Za-z\d_./\\~-])(?:"
            r"(?:~/|\.\.?/|[A-Z]:\\|/(?=[A-Za-z\d_.-]++/))[A-Za-z\d_./\\-]+(?<!\.)"
            r"|[A-Za-z\d_/-]{2,}+(?:\.[A-Za-z\d_-]{2,}+)*\.[a-z][a-z\d]{1,7}+(?![A-Za-z])(?:/[A-Za-z\d_./-]*(?<!\.))?"
            r"|_*+[A-Za-z][A-Za-z\d]*+_[A-Za-z\d_]++(?:\(\))?"
            r"|[vV]\d++(?:\.\d++)+(?:-?[a-z]+\.?\d+)?|--[a-z][a-z\d-]++|@[A-Za-z_][A-Za-z\d_]++|#[\da-fA-F]{3,8}+(?![A-Za-z])"
            r")",
            figure(SMALL_DIGITS),
            r"(?<!\d)\d*+[¼-¾⅐-⅞]",
            # Whatever would be mistaken for a stand-in.
            r"[XＸ]\d++",
        ]
    ),
    # Qt's %1, a shell's $1, Laravel's :name, Ren'Py's [name], an emoji's name, a hashtag, a short flag.
    Kind.LIKELY: r"(?<!\d)%L?\d\d?(?![\d]|[.,]\d)|\$\d(?![\dA-Za-z]|[.,]\d)|\[[a-z]{2,30}\](?!\()"
    r"|(?<![A-Za-z\d:])(?::[a-z][a-z\d_+-]*+:|:[A-Za-z][A-Za-z\d_]++|#[\p{Han}\p{Katakana}ー]++|#\p{Hangul}++"
    r"|#[\p{Cased}_][\p{Cased}_\d]*+)|(?<=[\s(\p{Hiragana}\p{Han}、]|^)-[A-Za-z](?=[\s),.\p{Hiragana}\p{Katakana}]|$)",
    Kind.ORNAMENT: r"(?:[#*\d]\ufe0f?\u20e3|\x1b\[[\d;]*+[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f\ufeff]"
    r"|(?![¼-¾⅐-⅞])\p{No}"  # a footnote's mark, or ①
    r"|(?![°℃℉№〒㈱\U000f0000-\U000ffffd\ufffc])[\p{Extended_Pictographic}\p{So}\p{Co}←-⇿※⁺⁻](?:[\p{M}\u200d\p{Emoji_Modifier}\U000e0020-\U000e007f])*+)++",
}
# A text without any of these holds none of the above, and most sentences take this quick way.
_UNUSUAL = deferred(
    r"[^ !\"'()*,\-.0-9:;?A-Za-zÀ-ÖØ-öø-ÿぁ-ゖァ-ー一-鿿、。々「-』！（），．：？…–—€£¥\n\r]"
    r"|\.(?:[a-z]|(?<=www\.))|  |--|-[A-Za-z](?![A-Za-z])|X\d|[vV]\d|:[A-Za-z]|mailto:"
)
_COUNT = deferred(
    r"(?i:%(?:\d+\$|\(\w+\)|<\w+>)?[-+#0']*\d*(?:ll?|z)?[diu]|\{\w*(?::,?d|, ?number\b.*)\}"
    r"|\W+(?:n|(?:\w*[_.])?(?:count|total|num(?:ber)?|quantity|qty)|(?:num|n)_\w+)\W*s?)|\W+[a-z]+Count\W+"
)
# Prose has no use for these, except beside a number.
SYMBOL = deferred(r"[\\^~|@#*_=+<>{}`§¶†‡]|(?<!\d)[$%](?=[A-Za-z(\[\ufffc])")
_JOINED = rf"A-Za-z\d{WORD}\\^~|@#*_=+<>{{}}`§¶†‡$%"
_GLUED = deferred(rf"(?<![{_JOINED}])[{_JOINED}]++(?:[-.:/&][{_JOINED}]++|\([{_JOINED}]*+\)|\[[{_JOINED}]*+\])*+")
# Symbols alone, or with numbers; a word with a footnote's mark or with stars for its letters; an accelerator.
_PROSE = deferred(r"[^A-Za-z\ufffc]*|[A-Za-z]{3,}[*†‡]+|[A-Za-z]+\*+[a-z]*|\d+%[a-z]+|_[A-Z][a-z]+")


@cache
def _pattern() -> "regex.Pattern[str]":
    import regex  # with the pattern, it costs a tenth of a cold start

    kinds = [f"(?P<{kind.name}>{pattern})" for kind, pattern in _PATTERNS.items()]
    return regex.compile("|".join([*kinds, OTHER_SPELLING]))


def scan(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[Span, Kind | None]]:
    """The listed kinds of syntax and, with None, the spellings that have a plainer one."""
    if _UNUSUAL.search(text):
        for found in _pattern().finditer(text, start, end):
            yield found.span(), Kind[found.lastgroup] if found.lastgroup else None


def may_hold_syntax(text: str) -> bool:
    return bool(_UNUSUAL.search(text))


def find_protected(text: str) -> list[tuple[Span, Kind]]:
    return [(span, kind) for span, kind in scan(text) if kind]


def is_count(placeholder: str) -> bool:
    return bool(_COUNT.fullmatch(placeholder))


def find_glued(text: str) -> Iterator[Span]:
    """The syntax that no list has: symbols that prose does not use, with the letters that are glued to them."""
    if SYMBOL.search(text):
        for found in _GLUED.finditer(text):
            if SYMBOL.search(found[0]) and not _PROSE.fullmatch(found[0]):
                yield found.span()
