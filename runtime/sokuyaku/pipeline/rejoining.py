"""Puts the translated parts back among all that lay between them."""

from dataclasses import dataclass
from operator import itemgetter

from sokuyaku.engine.search import normalise
from sokuyaku.pipeline.parts import Layout, Part
from sokuyaku.results import Segment, TranslationWarning
from sokuyaku.text.passages import Marked
from sokuyaku.text.rewriting import Edit, Rewrite, Span
from sokuyaku.text.scripts import is_spaced
from sokuyaku.text.sentences import respace

_QUOTED = 60


@dataclass(slots=True)
class Version:
    marked: Marked
    log_probability: float
    length: int


@dataclass(slots=True)
class Outcome:
    versions: list[Version]  # best first
    segments: list[Segment]
    warnings: list[TranslationWarning]

    def version(self, rank: int) -> Version:
        return self.versions[rank if rank < len(self.versions) else 0]


def score(log_probability: float, length: int, length_penalty: float) -> float:
    return normalise(log_probability, length or 1, length_penalty)


def warning(code: str, cause: str, source: str) -> TranslationWarning:
    return TranslationWarning(code, f"{cause}: {source if len(source) <= _QUOTED else source[: _QUOTED - 1] + '…'}")


def rejoin(layout: Layout, languages: tuple[str, str], length_penalty: float) -> Outcome:
    segments, warnings, ranks = [], [], 1
    for part in layout.parts:
        source = layout.source(part.span)
        if part.choices:
            best, ranks = part.choices[0], max(ranks, len(part.choices))
            text = part.source.restore(best.text).text if part.source.kept else best.text
            segments.append(
                Segment(source, text, score(best.log_probability, best.length, length_penalty), best.length)
            )
        else:
            segments.append(Segment(source, source, 0.0, 0))
        if part.warnings or part.unreadable or part.source.kept:
            warnings += [warning(code, cause, source) for code, cause in _causes(part)]
    for span in layout.foreign:
        source = layout.source(span)
        # A lone Latin word is a name or a label in any language.
        if " " in source or not source.isascii():
            warnings.append(warning("other-language", f"This is not written in {languages[0]}, so it is kept", source))
    return Outcome([_version(layout, rank, languages[1]) for rank in range(ranks)], segments, warnings)


def _causes(part: Part) -> list[tuple[str, str]]:
    causes = list(part.warnings)
    if part.unreadable:
        causes.append(("unreadable", f"The model cannot read “{part.unreadable}”, so each word with it is copied"))
    if part.choices and not part.source.is_in_order(part.choices[0].text):
        causes.append(("placeholder-order", "The translation has the placeholders in another order; number them"))
    return causes


def _version(layout: Layout, rank: int, language: str) -> Version:
    """A part with fewer choices gives its best. One with none stays as it is."""
    text, spans = layout.original
    edits: list[Edit] = []
    placed: list[tuple[Part, int, list[Span]]] = []
    total, steps = 0.0, 0
    last = 0 if layout.continuing else None
    for part in (part for part in layout.parts if part.ids or part.choices):
        start, end = layout.original_span(part.span)
        # A sentence that stays in the source's language keeps the space before it.
        if last is not None and (part.choices or is_spaced(language)):
            edits += _respaced(text, last, start, language)
        last = end
        if not part.choices:
            continue
        choice = part.choices[rank if rank < len(part.choices) else 0]
        restored = part.source.restore(choice.text)
        edits.append((start, end, restored.text))
        if part.tags:
            placed.append((part, start, restored.carry(choice.tags)))
        total, steps = total + choice.log_probability, steps + choice.length
    if layout.plain.terms:
        edits = _with_terms(edits, layout.plain.terms)
    whole = Rewrite(text, edits)
    carried = whole.carry(spans)
    for part, start, tags in placed:
        base = whole.forward(start)
        for index, (first, last) in zip(part.tags, tags, strict=True):
            (was_first, was_last), (new_first, new_last) = map(layout.plain.forward, spans[index]), carried[index]
            carried[index] = (
                base + first if was_first >= part.span[0] else new_first,
                base + last if was_last <= part.span[1] else new_last,
            )
    return Version(Marked(whole.text, carried), total, steps)


def _respaced(text: str, start: int, end: int, language: str) -> list[Edit]:
    gap = text[start:end]
    spaced = respace(gap, language)
    if spaced == gap:
        return []
    return [(end, end, " ")] if spaced == gap + " " else [(start, end, spaced)]


def _with_terms(edits: list[Edit], terms: list[Edit]) -> list[Edit]:
    """A term outside every translated part, such as a one-word heading, needs no model."""
    merged: list[Edit] = []
    for edit in sorted(edits + terms, key=itemgetter(0)):
        if not merged or edit[0] >= merged[-1][1]:
            merged.append(edit)
    return merged
