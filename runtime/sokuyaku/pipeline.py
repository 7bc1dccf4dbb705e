"""The way through, for one direction: segment, tokenize, search, check, rejoin."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from sokuyaku.bundle import Bundle
from sokuyaku.engine.batching import Engine, Progress
from sokuyaku.engine.search import Hypothesis, Search, normalise
from sokuyaku.errors import InputError
from sokuyaku.options import Options
from sokuyaku.results import Alternative, Segment, Translation, TranslationWarning
from sokuyaku.text.sentences import LINE_ENDS, Span, cut_to_fit, find_sentences, respace
from sokuyaku.text.tokenizer import Direction, load_tokenizer

MAX_RAW_TOKENS = 1024  # attention's memory grows with the square of the length
# Real text has a few characters to a token, so a longer stretch is cut without being tokenized first.
_MOST_CHARACTERS_A_TOKEN = 32
# The model made half of a character, or a line end that would shift every line after it.
_BROKEN = re.compile(f"[\ufffd{LINE_ENDS}]")


@dataclass(slots=True)
class _Part:
    """A stretch of a text that goes to the model as one sentence."""

    span: Span
    source: str
    ids: list[int]
    choices: list[tuple[str, Hypothesis]] = field(default_factory=list)  # best first

    def choice(self, rank: int) -> tuple[str, float, int]:
        """Text, log probability and length. A part with fewer choices gives its best; with none, its source."""
        if not self.choices:
            return self.source, 0.0, 0
        text, hypothesis = self.choices[rank if rank < len(self.choices) else 0]
        return text, hypothesis.log_probability, hypothesis.length


def _in_texts(progress: Progress, texts: int, parts: int) -> Progress:
    """Report finished parts as that share of the texts, which is the total that the caller knows."""
    finished = reported = 0

    def report(count: int) -> None:
        nonlocal finished, reported
        finished += count
        due = texts * finished // parts if parts else texts
        progress(due - reported)
        reported = due

    report(0)
    return report


class Pipeline:
    def __init__(self, bundle: Bundle, source: str, target: str, threads: int) -> None:
        self._profile = profile = bundle.manifest.profile
        self._margin = bundle.manifest.beam_margin or math.inf
        self._source, self._target = source, target
        self.tokenizer = load_tokenizer(bundle.folder, profile)
        self.engine = Engine(bundle, threads)
        self.direction = Direction.join(profile, self.tokenizer, source, target)

    def run(self, texts: Sequence[str], options: Options, progress: Progress) -> list[Translation]:
        parts_by_text = [self._whole(text) if options.raw else self._segment(text, options.split) for text in texts]
        parts = [part for group in parts_by_text for part in group]
        # Alternatives are the very hypotheses that a margin would drop.
        margin = math.inf if options.alternatives else self._margin
        how = Search(self.direction.start, self._profile.end_id, options.search_width, options.length_penalty, margin)
        self._decode(parts, how, options, _in_texts(progress, len(texts), len(parts)))
        failed = [part for part in parts if not part.choices]
        # A wider beam most often finds a way out of a loop.
        self._decode(failed, replace(how, beam=how.beam + 4, margin=math.inf), options, lambda _: None)
        return [self._rejoin(text, group, options) for text, group in zip(texts, parts_by_text, strict=True)]

    def _whole(self, text: str) -> list[_Part]:
        short = len(text) <= MAX_RAW_TOKENS * _MOST_CHARACTERS_A_TOKEN
        if not short or len(ids := self.tokenizer.encode(text)) > MAX_RAW_TOKENS:
            raise InputError(
                f"A raw text may have {MAX_RAW_TOKENS:,} tokens at most; without raw, a longer one is split."
            )
        return [_Part((0, len(text)), text, ids)] if text.strip() else []

    def _segment(self, text: str, split: bool) -> list[_Part]:
        most = self._profile.max_source_tokens
        encoded: dict[str, list[int]] = {}

        def ids(source: str) -> list[int]:
            if source not in encoded:
                encoded[source] = self.tokenizer.encode(source)
            return encoded[source]

        def fits(source: str, tokens: int) -> bool:
            return len(source) <= tokens * _MOST_CHARACTERS_A_TOKEN and len(ids(source)) <= tokens

        spans: list[Span] = []
        for start, end in find_sentences(text, self._source, split):
            # A model is at its worst near its limit, so what must be cut anyway is cut well below it.
            tokens = most if fits(text[start:end], most) else most // 3
            spans += cut_to_fit(text, (start, end), partial(fits, tokens=tokens))
        return [_Part((start, end), text[start:end], ids(text[start:end])) for start, end in spans]

    def _decode(self, parts: Sequence[_Part], how: Search, options: Options, progress: Progress) -> None:
        results = self.engine.decode([self.direction.wrap(part.ids) for part in parts], how, progress)
        for part, hypotheses in zip(parts, results, strict=True):
            for hypothesis in hypotheses:
                text = self.tokenizer.decode(hypothesis.tokens)
                sound = options.raw or (hypothesis.ended and text and not _BROKEN.search(text))
                # Two ways of cutting a text into tokens are one choice.
                if sound and all(text != earlier for earlier, _ in part.choices):
                    part.choices.append((text, hypothesis))
                if len(part.choices) > options.alternatives:
                    break

    def _rejoin(self, text: str, parts: Sequence[_Part], options: Options) -> Translation:
        def score(log_probability: float, length: int) -> float:
            return normalise(log_probability, max(length, 1), options.length_penalty)

        def version(rank: int) -> Alternative:
            pieces: list[str] = []
            position, total, steps = 0, 0.0, 0
            for part in parts:
                translated, log_probability, length = part.choice(rank)
                gap = text[position : part.span[0]]
                pieces += respace(gap, self._target) if pieces and part.choices else gap, translated
                position, total, steps = part.span[1], total + log_probability, steps + length
            return Alternative("".join(pieces) + text[position:], score(total, steps))

        best, *others = map(version, range(max([1, *(len(part.choices) for part in parts)])))
        others.sort(key=lambda alternative: -alternative.score)
        segments = [
            Segment(part.source, translated, score(log_probability, length), length)
            for part in parts
            for translated, log_probability, length in [part.choice(0)]
        ]
        warnings = [warning for part in parts if (warning := self._warning(part))]
        return Translation(best.text, best.score, warnings, others, segments)

    def _warning(self, part: _Part) -> TranslationWarning | None:
        quoted = repr(part.source if len(part.source) <= 60 else part.source[:59] + "…")
        if not part.choices:
            return TranslationWarning("untranslated", f"The model gave no usable translation, so {quoted} is kept.")
        unknown, hypothesis = self._profile.unknown_id, part.choices[0][1]
        if not hypothesis.ended:
            return TranslationWarning("unfinished", f"The model did not stop translating {quoted}.")
        if unknown in part.ids:
            lost = "".join(char for char in dict.fromkeys(part.source) if unknown in self.tokenizer.encode(char))
            return TranslationWarning("unreadable", f"The model cannot read {lost!r} in {quoted}.")
        if unknown in hypothesis.tokens:
            return TranslationWarning("unwritable", f"The model left out something that it cannot spell in {quoted}.")
        return None
