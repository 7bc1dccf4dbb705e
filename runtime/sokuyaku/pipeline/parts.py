"""Cuts a text into the parts that go to the model, each with stand-ins for what it must not touch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from sokuyaku.errors import InputError
from sokuyaku.options import Options
from sokuyaku.text.checks import Fault
from sokuyaku.text.passages import Marked
from sokuyaku.text.patterns import deferred
from sokuyaku.text.protecting import ORNAMENT, WORD, Kept, Kind, PlainText
from sokuyaku.text.rewriting import Rewrite, Span
from sokuyaku.text.scripts import HAN, UNSPACED, has_letter, letters_of, target_script_runs
from sokuyaku.text.sentences import cut_to_fit, find_sentences
from sokuyaku.text.stand_ins import STAND_IN, Masked, stand_in
from sokuyaku.text.tokenizer import Tokenizer

MAX_RAW_TOKENS = 1024  # attention's memory grows with the square of the length
# Real text has a few characters to a token, so a longer stretch is cut without being tokenized first.
_MOST_CHARACTERS_A_TOKEN = 32
_KEPT = deferred(f"[{WORD}{ORNAMENT}]")
# One stand-in for all of "%d/%d" is easier to copy than two.
_KEPT_RUN = deferred(f"{_KEPT.pattern}(?:[/:.-]?{_KEPT.pattern})*")
_WORDS = deferred(rf"[{HAN}]+|[^\W\d{UNSPACED}]+|.")


@dataclass(slots=True)
class Choice:
    text: str  # with its stand-ins
    log_probability: float
    length: int
    faults: Fault
    tags: Sequence[Span] = ()


@dataclass(slots=True)
class Part:
    """A stretch of a text that goes to the model as one sentence."""

    span: Span  # in the plain text
    kept: list[tuple[Span, Kept]]
    source: Masked
    ids: list[int]
    unreadable: str = ""
    choices: list[Choice] = field(default_factory=list)  # best first
    tags: dict[int, Span] = field(default_factory=dict)  # in `source.text`, by their index in the text's spans
    warnings: list[tuple[str, str]] = field(default_factory=list)  # codes, and causes


@dataclass(slots=True)
class Layout:
    original: Marked
    plain: PlainText
    continuing: bool
    parts: list[Part] = field(default_factory=list)
    foreign: list[Span] = field(default_factory=list)  # sentences with no letter of the source's script

    def original_span(self, span: Span) -> Span:
        return self.plain.backward(span[0]), self.plain.backward(span[1])

    def source(self, span: Span) -> str:
        start, end = self.original_span(span)
        return self.original.text[start:end]


class Segmenter:
    def __init__(self, tokenizer: Tokenizer, language: str, target: str, most_tokens: int) -> None:
        self._tokenizer, self._language, self._most = tokenizer, language, most_tokens
        self._letters, self._in_target = letters_of(language), target_script_runs(language, target)

    def raw_ids(self, text: str) -> list[int]:
        short = len(text) <= MAX_RAW_TOKENS * _MOST_CHARACTERS_A_TOKEN
        if not short or len(ids := self._tokenizer.encode(text)) > MAX_RAW_TOKENS:
            raise InputError(
                f"A raw text may have {MAX_RAW_TOKENS:,} tokens at most; without raw, a longer one is split."
            )
        return ids

    def lay_out(self, original: Marked, options: Options) -> Layout:
        layout = Layout(original, PlainText(original.text, options.glossary), options.continuing)
        text = layout.plain.text
        for span in find_sentences(text, self._language, options.split):
            options.stop_if_cancelled()
            if not self._letters.search(text, *span):
                layout.foreign.append(span)
                continue
            if span[1] - span[0] <= self._most * _MOST_CHARACTERS_A_TOKEN:
                part = self._part(layout, span)
                if len(part.ids) <= self._most:
                    layout.parts.append(part)
                    continue
            # A model is at its worst near its limit, so what must be cut anyway is cut well below it.
            spans = cut_to_fit(text, span, partial(self._fits, tokens=self._most // 3))
            layout.parts += [self._part(layout, span) for span in spans]
        return layout

    def with_kept(self, part: Part, spans: Iterable[Span]) -> Part:
        """With stand-ins for these stretches of its plain text too, where they have none."""
        taken = {place for span, _ in part.kept for place in range(*span)}
        free = (span for span in spans if taken.isdisjoint(range(*span)))
        more = [(span, Kept(part.source.plain[slice(*span)], Kind.TERM)) for span in free]
        return self._masked(part.span, part.source.plain, part.kept + more, part.unreadable)

    def _fits(self, source: str, tokens: int) -> bool:
        short = len(source) <= tokens * _MOST_CHARACTERS_A_TOKEN
        return short and len(self._tokenizer.encode(_KEPT.sub(stand_in(1), source))) <= tokens

    def _part(self, layout: Layout, span: Span) -> Part:
        plain, kept = layout.plain.text[span[0] : span[1]], []
        if layout.plain.keeps_any:
            # A tag may part two neighbours.
            for found in (_KEPT if layout.original.spans else _KEPT_RUN).finditer(plain):
                kept.append((found.span(), _joined(layout.plain, found[0], span[0] + found.start())))
        if self._in_target:  # a model that translates both ways would turn these into the source's language
            kept += [(found.span(), Kept(found[0], Kind.TERM)) for found in self._in_target.finditer(plain)]
        part = self._masked(span, plain, kept)
        if self._tokenizer.unreadable.isdisjoint(part.ids):
            return part
        # The model would drop these words, or make something up for them.
        bare = Rewrite(plain, sorted((start, end, " " * (end - start)) for (start, end), _ in kept)).text
        ids, spans = self._tokenizer.locate(bare, False)
        unread = [span for token, span in zip(ids, spans, strict=True) if token in self._tokenizer.unreadable]
        places = {place for span in unread for place in range(*span) if not bare[place].isspace()}
        words: list[Span] = []
        for start, end in (found.span() for found in _WORDS.finditer(bare)):
            if not places.isdisjoint(range(start, end)):
                words.append((words.pop()[0] if words and words[-1][1] == start else start, end))
        kept += [((start, end), Kept(plain[start:end], Kind.TERM)) for start, end in words]
        return self._masked(span, plain, kept, " ".join(dict.fromkeys(bare[a:b].strip() for a, b in unread)).strip())

    def _masked(self, span: Span, plain: str, kept: list[tuple[Span, Kept]], unreadable: str = "") -> Part:
        source = Masked(plain, sorted(kept, key=lambda entry: entry[0]))
        has_words = not kept or has_letter(STAND_IN.sub("", source.text))
        return Part(span, kept, source, self._tokenizer.encode(source.text) if has_words else [], unreadable)


def _joined(plain: PlainText, run: str, start: int) -> Kept:
    members = [plain.kept_at(start + at) if _KEPT.match(c) else Kept(c, Kind.ORNAMENT) for at, c in enumerate(run)]
    kinds = {member.kind for member in members}
    kind = next(kind for kind in (Kind.POSITIONAL, Kind.NAMED, Kind.LITERAL, Kind.TERM, Kind.ORNAMENT) if kind in kinds)
    return Kept("".join(member.text for member in members), kind)
