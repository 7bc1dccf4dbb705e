"""Finds what a model must not touch, and gives the rest of a text its plain spelling."""

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

from sokuyaku.text.figures import SMALL_DIGITS, figure
from sokuyaku.text.glossary import Glossary
from sokuyaku.text.patterns import deferred
from sokuyaku.text.rewriting import Edit, Rewrite, Span
from sokuyaku.text.scripts import has_letter
from sokuyaku.text.spelling import OTHER_SPELLING, plain_spelling

if TYPE_CHECKING:
    import regex

# In a plain text, each kept span is one character: a word, or an ornament that needs no place in the grammar.
WORD, ORNAMENT = "\ufffc", "\ufffb"
# Markup reaches a text as one private-use character a piece, from the plane of its kind.
FIRST_WORD_ATOM, FIRST_ORNAMENT_ATOM, ATOMS = 0xF0000, 0x100000, 0xFFFE


class Kind(Enum):
    ORNAMENT = auto()
    LITERAL = auto()
    NAMED = auto()  # a placeholder that may move
    POSITIONAL = auto()  # a placeholder whose place among the others is its meaning
    TERM = auto()


@dataclass(frozen=True, slots=True)
class Kept:
    text: str  # what the translation must hold
    kind: Kind


# Without the space flag, and not after a digit, since "50% off" and "50%off" are prose.
PRINTF_CONVERSION = r"[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[diuoxXfFeEgGaAcCsSprbv@]"
TAG = r"</?[A-Za-z\d][A-Za-z\d:_-]{0,40}+(?:\s[^<>\n=]{0,80}+=[^<>\n]{0,1000}+)?\s?/?>"
_ADDRESS = r"[\p{Latin}\d\-._~:/?#@!$&'*+,;=%]"
_PATTERNS = {
    Kind.POSITIONAL: rf"(?<!\d)%{PRINTF_CONVERSION}|(?<=\d)%[sd](?![a-z])"
    r"|\{(?:![rsa])?(?::[^{}\n]{0,40})?\}(?!\})",
    Kind.NAMED: "|".join(
        [
            rf"%(?:\d+\$|\([^()\s]{{1,80}}\)){PRINTF_CONVERSION}|%#@\w+@|%[A-Z_]{{2,40}}%|%%|(?<!\d)%L?\d\d?(?!\d)",
            r"[$%#]?\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]{0,200}+\}){0,200}+\}){0,400}+\}",
            r"<%[^%\n]{0,200}+%>|\$t\([^()\n]{1,200}\)|\$[A-Za-z_][A-Za-z\d_]*+\$?|@(?:\.[a-z]+)?:[a-zA-Z][a-zA-Z\d_.]*\b",
            TAG,
        ]
    ),
    Kind.LITERAL: "|".join(
        [
            r"[\U000f0000-\U000ffffd]|[\ufffb\ufffc]|``[^\n]{1,500}?``|`[^`\n]{1,500}+`|\\[nrt]|&(?:[a-z]{2,8}|#x?[\da-fA-F]{2,6});",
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
    Kind.ORNAMENT: r"(?:[#*\d]\ufe0f?\u20e3|\x1b\[[\d;]*+[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f\ufeff]"
    r"|(?![¼-¾⅐-⅞])\p{No}"  # a footnote's mark, or ①
    r"|(?![°℃℉№〒㈱\U000f0000-\U000ffffd\ufffc])[\p{Extended_Pictographic}\p{So}\p{Co}←-⇿※⁺⁻](?:[\p{M}\u200d\p{Emoji_Modifier}\U000e0020-\U000e007f])*+)++",
}
# A text without any of these holds none of the above, and most sentences take this quick way.
_UNUSUAL = deferred(
    r"[^ !\"'()*,\-.0-9:;?A-Za-zÀ-ÖØ-öø-ÿぁ-ゖァ-ー一-鿿、。々「-』！（），．：？…–—€£¥\n\r]"
    r"|\.(?:[a-z]|(?<=www\.))|--|X\d|[vV]\d|mailto:"
)


@cache
def _pattern() -> "regex.Pattern[str]":
    import regex  # with the pattern, it costs a tenth of a cold start

    kinds = [f"(?P<{kind.name}>{pattern})" for kind, pattern in _PATTERNS.items()]
    return regex.compile("|".join([*kinds, OTHER_SPELLING]))


def find_protected(text: str) -> list[tuple[Span, Kind]]:
    if not _UNUSUAL.search(text):
        return []
    return [(found.span(), Kind[found.lastgroup]) for found in _pattern().finditer(text) if found.lastgroup]


class PlainText:
    """A text as the model should read it, with the way to and from the original's offsets."""

    __slots__ = "_kept", "_rewrites", "terms", "text"

    def __init__(self, original: str, glossary: Glossary | None) -> None:
        self.text = original
        self._kept: dict[int, Kept] = {}  # by the original's offset
        self._rewrites: list[Rewrite] = []
        self.terms: list[Edit] = []  # the glossary's matches in the original
        if _UNUSUAL.search(original):
            # A term wins over what it holds, such as the file-like Node.js, but not over what holds it.
            in_terms = {at for start, end, _ in glossary.find(original) for at in range(start, end)} if glossary else ()
            matches = _pattern().finditer(original)
            self._apply([self._edit(one) for one in matches if not (one.lastgroup and _lies_in(one.span(), in_terms))])
        if glossary:
            terms = list(glossary.find(self.text))
            self.terms = [(self.backward(start), self.backward(end), term) for start, end, term in terms]
            self._kept |= {start: Kept(term, Kind.TERM) for start, _, term in self.terms}
            self._apply([(start, end, WORD) for start, end, _ in terms])

    def kept_at(self, offset: int) -> Kept:
        return self._kept[self.backward(offset)]

    @property
    def keeps_any(self) -> bool:
        return bool(self._kept)

    def forward(self, offset: int) -> int:
        for rewrite in self._rewrites:
            offset = rewrite.forward(offset)
        return offset

    def backward(self, offset: int) -> int:
        for rewrite in reversed(self._rewrites):
            offset = rewrite.backward(offset)
        return offset

    def _edit(self, found: "regex.Match[str]") -> Edit:
        if not found.lastgroup:
            return found.start(), found.end(), plain_spelling(found[0])
        kind = Kind[found.lastgroup]
        self._kept[found.start()] = Kept(found[0], kind)
        return found.start(), found.end(), ORNAMENT if kind is Kind.ORNAMENT else WORD

    def _apply(self, edits: list[Edit]) -> None:
        if edits:
            self._rewrites.append(Rewrite(self.text, edits))
            self.text = self._rewrites[-1].text


def _lies_in(span: Span, offsets: Container[int]) -> bool:
    return all(offset in offsets for offset in range(*span))


def has_prose(text: str) -> bool:
    return has_letter(PlainText(text, None).text)
