"""Puts the translated parts back among all that lay between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from sokuyaku.checks.faults import Fault
from sokuyaku.engine.search import normalise
from sokuyaku.languages import Language
from sokuyaku.languages.punctuation import QUOTE_MARKS
from sokuyaku.languages.sentences import Sentence, respace
from sokuyaku.markup.passages import Marked
from sokuyaku.pipeline.values import Choice, Layout, Outcome, Translated, Version
from sokuyaku.results import Segment, TranslationWarning
from sokuyaku.rewriting import Edit, Rewrite, Span

_QUOTED = 60
_NARROW = dict(zip("（）［］【】〔〕：", "()[][][]:", strict=True)) | {" ": ""}
_WIDE = {":": "：", " ": ""}


def score(log_probability: float, length: int, length_penalty: float) -> float:
    return normalise(log_probability, length or 1, length_penalty)


def warning(fault: Fault, source: str, segment: int | None, span: Span) -> TranslationWarning:
    shown = source if len(source) <= _QUOTED else source[: _QUOTED - 1] + "…"
    return TranslationWarning(fault.code, f"{fault.cause}: {shown}", segment, span)


@dataclass(frozen=True)
class Joiner:
    source: Language
    target: Language
    length_penalty: float
    continuing: bool

    def rejoin(self, layout: Layout, results: Sequence[Translated]) -> Outcome:
        if len(results) == 1 and self._is_whole(layout, result := results[0]):
            segment = self._segment(source := layout.plain.text, result)
            versions = [Version(Marked(one.text), one.log_probability, one.length) for one in result.choices]
            return Outcome(
                versions, [segment], [warning(one, source, 0, (0, len(segment.text))) for one in result.warnings]
            )
        best, *rewrites = self._version(layout, results, 0)
        ranks = max([len(result.choices) for result in results], default=1)
        versions = [best, *(self._version(layout, results, rank)[0] for rank in range(1, ranks))]

        def placed(span: Span) -> Span:
            span = layout.original_span(span)
            for rewrite in rewrites:
                span = rewrite.cover(span)
            return span

        segments, warnings = [], []
        for index, (part, _, faults, _) in enumerate(results):
            source = layout.original(part.sentence.span)
            segments.append(self._segment(source, results[index]))
            if part.unreadable:
                cause = f"The model cannot read “{part.unreadable}”, so each word with it is copied"
                faults = [*faults, Fault("unreadable", cause)]
            warnings += [warning(fault, source, index, placed(part.sentence.span)) for fault in faults]
        for span in layout.foreign:
            # A lone Latin word is a name or a label in any language.
            if " " in (source := layout.original(span)) or not source.isascii():
                fault = Fault("other-language", f"This is not written in {self.source.code}, so it is kept")
                warnings.append(warning(fault, source, None, placed(span)))
        return Outcome(versions, segments, warnings)

    def _is_whole(self, layout: Layout, result: Translated) -> bool:
        """Whether the model read all of the text, as it was written. Most texts are so, and need no rejoining."""
        part, marked = result.part, layout.lifted.marked
        is_plain = not (marked.spans or part.source.kept or self.continuing)
        return (
            is_plain
            and bool(result.choices)
            and part.sentence.span == (0, len(marked.text))
            and layout.plain.text is marked.text
        )

    def _segment(self, source: str, result: Translated) -> Segment:
        if not result.choices:
            return Segment(source, source, 0.0, 0)
        best, masked = result.choices[0], result.part.source
        text = masked.restore(best.text).text if masked.kept else best.text
        return Segment(source, text, score(best.log_probability, best.length, self.length_penalty), best.length)

    def _version(
        self, layout: Layout, results: Sequence[Translated], rank: int
    ) -> tuple[Version, *tuple[Rewrite, ...]]:
        """With the rewrites that lead to it. A part with fewer choices gives its best, and one with none stays."""
        text, spans, *_ = layout.lifted.marked
        chosen = [(one, one.choices[rank if rank < len(one.choices) else 0]) for one in results if one.choices]
        restored = [result.part.source.restore(choice.text) for result, choice in chosen]
        edits = [
            (*layout.original_span(one.part.sentence.span), new.text)
            for (one, _), new in zip(chosen, restored, strict=True)
        ]
        if (
            len(results) > 1
            or self.continuing
            or (results and results[0].part.sentence.outer != results[0].part.sentence.span)
        ):
            edits = sorted([*edits, *self._between(layout, results, bool(chosen))], key=itemgetter(0, 1))
        whole = Rewrite(text, _with_terms(edits, layout.plain.terms) if layout.plain.terms else edits)
        carried = whole.carry(spans)
        for (result, choice), new in zip(chosen, restored, strict=True) if spans else ():
            _carry_tags(layout, result, choice, new, whole, carried)
        total, steps = sum([one.log_probability for _, one in chosen]), sum([one.length for _, one in chosen])
        if not layout.lifted.pairs:
            return Version(Marked(whole.text, carried), total, steps), whole
        marked, marks = layout.lifted.put_back(Marked(whole.text, carried))
        return Version(marked, total, steps), whole, marks

    def _between(self, layout: Layout, results: Sequence[Translated], restyle: bool) -> Iterator[Edit]:
        """The gaps between sentences, and the marks around them, as the target language has them."""
        text, last = layout.plain.text, 0 if self.continuing else None
        for result in results:
            sentence = result.part.sentence
            if not (result.part.ids or result.choices or sentence.is_label or sentence.outer != sentence.span):
                continue
            start, end = sentence.outer
            # A sentence that stays in the source's language keeps the space before it.
            if last is not None and (result.choices or self.target.spaces_sentences):
                gap = text[last:start]
                if (spaced := respace(gap, self.target)) != gap:
                    is_added = spaced == gap + " "
                    yield *layout.original_span((start if is_added else last, start)), " " if is_added else spaced
            if restyle:
                yield from self._marks(layout, sentence)
            last = end

    def _marks(self, layout: Layout, sentence: Sentence) -> Iterator[Edit]:
        (first, last), (start, end), plain = sentence.outer, sentence.span, layout.plain.text
        if sentence.is_label and end == last and self.target.spaces_sentences:
            yield *layout.original_span((end, end)), ":"
        for places, side in (range(first, start), 0), (range(last - 1, end - 1, -1), 1):
            quotes = iter([self.target.quotes[side], *("'" if self.target.spaces_sentences else "『』"[side]) * 8])
            for at in places:
                if (mark := plain[at]) in QUOTE_MARKS + "'":
                    yield *layout.original_span((at, at + 1)), next(quotes)
                elif mark in (marks := _NARROW if self.target.spaces_sentences else _WIDE):
                    yield *layout.original_span((at, at + 1)), marks[mark]


def _carry_tags(
    layout: Layout, result: Translated, choice: Choice, new: Rewrite, whole: Rewrite, carried: list[Span]
) -> None:
    """Move each end of a tag that lies within the part to where its translation has it."""
    start, end = result.part.sentence.span
    base = whole.cover(layout.original_span((start, end)))[0]
    for index, (first, last) in zip(result.tags, new.carry(choice.tags), strict=True):
        was_first, was_last = map(layout.plain.forward, layout.lifted.marked.spans[index])
        carried[index] = (
            base + first if was_first >= start else carried[index][0],
            base + last if was_last <= end else carried[index][1],
        )


def _with_terms(edits: list[Edit], terms: list[Edit]) -> list[Edit]:
    """A term outside every translated part, such as a one-word heading, needs no model."""
    merged: list[Edit] = []
    for edit in sorted(edits + terms, key=itemgetter(0)):
        if not merged or edit[0] >= merged[-1][1]:
            merged.append(edit)
    return merged
