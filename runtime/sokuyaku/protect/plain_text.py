"""A text as the model should read it: in plain spelling, with one character for each thing that it must not touch."""

import re
from collections.abc import Container, Iterator, Sequence

from sokuyaku.languages import Language
from sokuyaku.languages.language import listed
from sokuyaku.languages.punctuation import LINE_ENDS, ORNAMENT, WORD
from sokuyaku.languages.scripts import has_letter
from sokuyaku.languages.spelling import plain_spelling
from sokuyaku.protect.glossary import Terms
from sokuyaku.protect.quantities import plain_quantities, read_quantities
from sokuyaku.protect.syntax import Kept, Kind, find_glued, is_count, may_hold_syntax, scan
from sokuyaku.rewriting import Edit, Rewrite, Span

_NEUTRAL = Language("und")
_AROUND = 24  # characters that a quantity may take


class PlainText:
    """It has the way to and from the original's offsets. `keep` are the caller's own patterns."""

    __slots__ = "_kept", "_rewrites", "terms", "text"

    def __init__(
        self,
        original: str,
        language: Language = _NEUTRAL,
        glossary: Terms | None = None,
        keep: Sequence[re.Pattern[str]] = (),
    ) -> None:
        self.text = original
        self._kept: dict[int, Kept] = {}  # by the original's offset
        self._rewrites: list[Rewrite] = []
        self.terms: list[Edit] = []  # the glossary's matches in the original
        is_unusual = keep or may_hold_syntax(original)
        if is_unusual and (spans := list(_protected(original, language, glossary, keep))):
            self._apply([self._edit(span, kind) for span, kind in spans])
        if glossary:
            terms = list(glossary.find(self.text, listed(language.endings)))
            self.terms = [(self.backward(start), self.backward(end), term) for start, end, term in terms]
            self._kept |= {start: Kept(term, Kind.TERM) for start, _, term in self.terms}
            self._apply([(start, end, WORD) for start, end, _ in terms])
        if is_unusual or "*" in original:
            self._apply([self._glued(span, original) for span in find_glued(self.text) if self._is_all_text(span)])
        self._apply(plain_quantities(self.text, language))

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

    def _edit(self, span: Span, kind: Kind | None) -> Edit:
        written = self.text[slice(*span)]
        if not kind:
            return *span, plain_spelling(written)
        if kind is Kind.BREAK:
            return *span, "\n"
        self._kept[span[0]] = Kept(written, kind, is_count(written))
        return *span, ORNAMENT if kind is Kind.ORNAMENT else WORD

    def _is_all_text(self, span: Span) -> bool:
        """A term within it must be translated, and a placeholder within it keeps its own rules."""
        inner = (self.kept_at(at).kind for at in range(*span) if self.text[at] == WORD)
        return all(kind not in (Kind.TERM, Kind.POSITIONAL) for kind in inner)

    def _glued(self, span: Span, original: str) -> Edit:
        start, end = map(self.backward, span)
        self._kept[start] = Kept(original[start:end], Kind.LIKELY)
        return *span, WORD

    def _apply(self, edits: list[Edit]) -> None:
        if edits:
            self._rewrites.append(Rewrite(self.text, edits))
            self.text = self._rewrites[-1].text


def _protected(
    text: str, language: Language, glossary: Terms | None, keep: Sequence[re.Pattern[str]]
) -> Iterator[tuple[Span, Kind | None]]:
    in_terms: set[int] | None = None
    position = 0
    for start, end in [*kept_spans(text, keep), (len(text), len(text))] if keep else [(len(text), len(text))]:
        for span, kind in scan(text, position, start):
            if kind and glossary and in_terms is None:
                in_terms = {at for first, last, _ in glossary.find(text) for at in range(first, last)}
            # A term wins over what it holds, such as the file-like Node.js, but not over what holds it.
            if not (kind and (_lies_in(span, in_terms or ()) or _is_quantity(text, span, kind, language))):
                yield span, kind
        if start < end:
            yield (start, end), Kind.NAMED
        position = end


def kept_spans(text: str, keep: Sequence[re.Pattern[str]]) -> Iterator[Span]:
    """The matches from the left, the longest first, and a line at a time."""
    position = 0
    spans = (found.span() for pattern in keep for found in pattern.finditer(text))
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        for line in re.compile(f"[^{LINE_ENDS}]+").finditer(text, max(start, position), end):
            yield line.span()
        position = max(position, end)


def _is_quantity(text: str, span: Span, kind: Kind, language: Language) -> bool:
    """$5 million and Turkish %50 only look like placeholders."""
    start, end = span
    if kind is not Kind.LIKELY or not text[start + 1 : end].isdecimal():
        return False
    if text[start] == "%":
        return str(language.locale.percent_formats[None].pattern).startswith("%") and text[start + 1 : end] not in "12"
    return read_quantities(text[start : end + _AROUND], language)[0].is_scaled


def _lies_in(span: Span, offsets: Container[int]) -> bool:
    return all(offset in offsets for offset in range(*span))


def has_prose(text: str) -> bool:
    return has_letter(PlainText(text).text)
