"""Cuts a text into the parts that go to the model, each with stand-ins for what it must not touch."""

import re
from functools import partial

from sokuyaku.bundle import Habits
from sokuyaku.checks.memory import Segments
from sokuyaku.errors import InputError
from sokuyaku.languages import Language
from sokuyaku.languages.punctuation import ORNAMENT, WORD
from sokuyaku.languages.scripts import HAN, UNSPACED, has_letter
from sokuyaku.languages.sentences import Sentence, cut_to_fit, find_sentences
from sokuyaku.markup.paired import Lifted, lift_pairs
from sokuyaku.markup.passages import Marked
from sokuyaku.options import Options
from sokuyaku.patterns import deferred
from sokuyaku.pipeline.values import Layout, Part
from sokuyaku.protect.capitals import Capitals
from sokuyaku.protect.plain_text import PlainText
from sokuyaku.protect.quantities import read_quantities
from sokuyaku.protect.restating import restate
from sokuyaku.protect.stand_ins import STAND_IN, Masked, stand_in
from sokuyaku.protect.syntax import Kept, Kind
from sokuyaku.rewriting import Rewrite, Span
from sokuyaku.tokenizer import Tokenizer

MAX_RAW_TOKENS = 1024  # attention's memory grows with the square of the length
# Real text has a few characters to a token, so a longer stretch is cut without being tokenized first.
_MOST_CHARACTERS_A_TOKEN = 32
_KEPT = deferred(f"[{WORD}{ORNAMENT}]")
# One stand-in for all of "%d/%d" is easier to copy than two.
_KEPT_RUN = deferred(f"{_KEPT.pattern}(?:[/:.-]?{_KEPT.pattern})*")
_WORDS = deferred(rf"[{HAN}]+|[^\W\d{UNSPACED}]+|.")
_STRICTEST_FIRST = Kind.POSITIONAL, Kind.NAMED, Kind.FORMAT, Kind.LITERAL, Kind.LIKELY, Kind.TERM, Kind.ORNAMENT


class Segmenter:
    def __init__(
        self, tokenizer: Tokenizer, source: Language, target: Language, most_tokens: int, habits: Habits
    ) -> None:
        self._tokenizer, self._language, self._target, self._most = tokenizer, source, target, most_tokens
        self._letter = habits.stand_in
        self._masks_names = source.differs_in_script(target) and not (habits.copies_names and target.script == "Latn")
        self._capitals = Capitals(source, lambda word: len(tokenizer.encode(word)))

    def raw_ids(self, text: str) -> list[int]:
        short = len(text) <= MAX_RAW_TOKENS * _MOST_CHARACTERS_A_TOKEN
        if not short or len(ids := self._tokenizer.encode(text)) > MAX_RAW_TOKENS:
            raise InputError(
                f"A raw text may have {MAX_RAW_TOKENS:,} tokens at most; without raw, a longer one is split."
            )
        return ids

    def lay_out(self, original: Marked, options: Options) -> Layout:
        if options.memory and (whole := _remembered_whole(original, options.memory)):
            return whole
        lifted = lift_pairs(original, options.keep)
        plain = PlainText(lifted.marked.text, self._language, options.glossary, options.keep)
        parts, foreign = [], []
        for sentence in find_sentences(plain.text, self._language, options.split):
            options.stop_if_cancelled()
            start, end = sentence.span
            if options.memory and (remembered := _remembered(sentence, plain, lifted.marked, options.memory)):
                parts.append(Part(sentence, Masked(""), [], remembered=remembered))
                continue
            if not self._language.letters.search(plain.text, start, end):
                if sentence.is_label:
                    parts.append(Part(sentence, Masked(plain.text[start:end]), []))
                else:
                    foreign.append(sentence.span)
                continue
            if end - start <= self._most * _MOST_CHARACTERS_A_TOKEN:
                part = self._part(sentence, plain, lifted.marked)
                if len(part.ids) <= self._most:
                    parts.append(part)
                    continue
            parts += [self._part(piece, plain, lifted.marked) for piece in self._cut(sentence, plain.text)]
        return Layout(lifted, plain, parts, foreign)

    def with_source(self, part: Part, source: Masked) -> Part:
        has_words = not source.kept or has_letter(STAND_IN.sub("", source.text))
        return Part(part.sentence, source, self._tokenizer.encode(source.shown) if has_words else [], *part[3:])

    def _cut(self, sentence: Sentence, text: str) -> list[Sentence]:
        # A model is at its worst near its limit, so what must be cut anyway is cut well below it.
        spans = cut_to_fit(text, sentence.span, self._language, partial(self._fits, tokens=self._most // 3))
        pieces = [Sentence(span, span) for span in spans]
        if pieces:
            pieces[0] = pieces[0]._replace(outer=(sentence.outer[0], pieces[0].outer[1]))
            pieces[-1] = pieces[-1]._replace(outer=(pieces[-1].outer[0], sentence.outer[1]))
        return pieces

    def _fits(self, source: str, tokens: int) -> bool:
        short = len(source) <= tokens * _MOST_CHARACTERS_A_TOKEN
        return short and len(self._tokenizer.encode(_KEPT.sub(stand_in(1), source))) <= tokens

    def _part(self, sentence: Sentence, plain: PlainText, marked: Marked) -> Part:
        start, end = sentence.span
        text, shouted = self._capitals.read(plain.text[start:end])
        if sentence.outer[1] > end and plain.text[end] in "」』" and "ぁ" <= text[-1] <= "ん":
            text += "。"  # which Japanese leaves out at the end of a quotation
        kept = self._in_target_script(text)
        if plain.keeps_any:
            # A tag may part two neighbours.
            for found in (_KEPT if marked.spans else _KEPT_RUN).finditer(text):
                kept.append((found.span(), _joined(plain, found[0], start + found.start(), marked)))
        source = Masked(text, kept, marked.number, self._letter)
        part = self.with_source(Part(sentence, source, [], shouted), source)
        return part if self._tokenizer.unreadable.isdisjoint(part.ids) else self._without_unreadable(part)

    def _in_target_script(self, text: str) -> list[tuple[Span, Kept]]:
        """Many models would drop these words, or turn them into the source's language.

        A lone word in a spaced script is left out, since it is often part of the source's own, as in Tシャツ.
        """
        target = self._target
        if (text.isascii() and target.script != "Latn") or not self._masks_names or not target.letters.search(text):
            return []
        runs: list[Span] = []
        for start, end in (found.span() for found in target.letters.finditer(text)):
            is_next = runs and text[runs[-1][1] : start] in ("", " " * target.spaces_sentences)
            runs.append((runs.pop()[0] if is_next else start, end))
        words = ((span, text[slice(*span)]) for span in runs)
        return [(span, Kept(word, Kind.TERM)) for span, word in words if " " in word or not target.spaces_sentences]

    def _without_unreadable(self, part: Part) -> Part:
        """The model would drop these words, or make something up for them."""
        text, kept = part.source.plain, part.source.spans
        bare = Rewrite(text, [(start, end, " " * (end - start)) for (start, end), _ in kept]).text
        ids, spans = self._tokenizer.locate(bare, False)
        unread = [span for token, span in zip(ids, spans, strict=True) if token in self._tokenizer.unreadable]
        places = {place for span in unread for place in range(*span) if not bare[place].isspace()}
        words: list[Span] = []
        for start, end in (found.span() for found in _WORDS.finditer(bare)):
            if not places.isdisjoint(range(start, end)):
                words.append((words.pop()[0] if words and words[-1][1] == start else start, end))
        copied = [(span, Kept(text[slice(*span)], Kind.TERM)) for span in words]
        # A number without the sign of its unit would read as a year or a count.
        for quantity in read_quantities(bare, self._language) if re.search(r"\d", bare) else ():
            if not places.isdisjoint(range(*quantity.unit)):
                span, stated = restate(quantity, text, self._language, self._target, whole=True)
                copied.insert(0, (span, Kept(stated, Kind.QUANTITY)))
        for (start, end), _ in (entry for entry in copied if entry[1].kind is Kind.QUANTITY):
            unread = [span for span in unread if not start <= span[0] < end]
        # A symbol that is copied has lost nothing.
        unreadable = " ".join(dict.fromkeys(re.findall(r"[^\W_]+", " ".join(bare[a:b] for a, b in unread))))
        return self.with_source(part._replace(unreadable=unreadable), part.source.with_kept(copied, plain_counts=False))


def _remembered_whole(original: Marked, memory: Segments) -> Layout | None:
    if not (remembered := memory.recall_tagged(original)):
        return None
    plain = PlainText(original.text)
    span = len(plain.text) - len(plain.text.lstrip()), len(plain.text.rstrip())
    return Layout(Lifted(original, {}), plain, [Part(Sentence(span, span), Masked(""), [], remembered=remembered)], [])


def _remembered(sentence: Sentence, plain: PlainText, marked: Marked, memory: Segments) -> Marked | None:
    """A sentence of a longer text, if no tag starts or ends within it."""
    start, end = map(plain.backward, sentence.span)
    text = memory.recall(marked.text[start:end])
    return Marked(text) if text and not any(start < edge < end for span in marked.spans for edge in span) else None


def _joined(plain: PlainText, run: str, start: int, marked: Marked) -> Kept:
    members = [plain.kept_at(start + at) if _KEPT.match(c) else Kept(c, Kind.ORNAMENT) for at, c in enumerate(run)]
    kinds, text = {member.kind for member in members}, "".join(member.text for member in members)
    is_count = len(members) == 1 and (members[0].is_count or text in marked.counts)
    return Kept(text, next(filter(kinds.__contains__, _STRICTEST_FIRST)), is_count)
