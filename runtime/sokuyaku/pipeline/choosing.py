"""Gets each part its soundest translation: the best hypothesis without a fault, a retry, or a repair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sokuyaku.engine.batching import Crew, Progress
from sokuyaku.engine.search import Hypothesis, Search
from sokuyaku.pipeline.parts import Choice, Part, Segmenter
from sokuyaku.text.checks import Fault, converts_number, find_faults, wrong_numbers
from sokuyaku.text.copies import LATIN_WORD, mend_copy, miscopied_words
from sokuyaku.text.numbers import signed_spans
from sokuyaku.text.protecting import Kind
from sokuyaku.text.rewriting import Span
from sokuyaku.text.tokenizer import Direction, Tokenizer

_WIDER = 4


@dataclass(frozen=True)
class Chooser:
    crew: Crew
    tokenizer: Tokenizer
    segmenter: Segmenter
    direction: Direction
    languages: tuple[str, str]
    unknown_id: int | None
    wanted: int  # choices a part

    def choose(self, parts: Sequence[Part], how: Search, progress: Progress) -> None:
        self._decode(parts, how, progress)
        faulty = [part for part in parts if _faults(part)]
        if not faulty:
            return
        # A model copies a stand-in more surely than a number or a name. A wider beam often has a way out of the rest.
        mistaken = [(part, spans) for part in faulty if (spans := self._miscopied_spans(part))]
        attempts = [self.segmenter.with_kept(part, spans) for part, spans in mistaken]
        self._retry([part for part, _ in mistaken], attempts, how)
        rest = [part for part in faulty if _faults(part) & ~(Fault.NUMBER | Fault.UNWRITABLE)]
        self._retry(rest, list(map(replace, rest)), replace(how, beam=how.beam + _WIDER, margin=math.inf))
        for part in faulty:
            self._settle(part)

    def _miscopied_spans(self, part: Part) -> list[Span]:
        plain, spans = part.source.plain, list[Span]()
        # A stand-in would pass the check by undoing a conversion that may be right, so that gets a warning instead.
        if Fault.NUMBER in _faults(part) and not converts_number(part.source, part.choices[0].text, self.languages):
            spans += signed_spans(plain)
        if Fault.MISCOPIED in _faults(part):
            words = miscopied_words(part.source.text, part.choices[0].text, self.languages)
            spans += (found.span() for found in LATIN_WORD.finditer(plain) if found[0] in words)
        return spans

    def _retry(self, parts: Sequence[Part], attempts: Sequence[Part], how: Search) -> None:
        self._decode([attempt for attempt in attempts if attempt.ids], how, lambda _: None)
        for part, attempt in zip(parts, attempts, strict=True):
            if _faults(attempt) < _faults(part):
                part.source, part.ids, part.choices = attempt.source, attempt.ids, attempt.choices

    def _decode(self, parts: Sequence[Part], how: Search, progress: Progress) -> None:
        results = self.crew.decode([self.direction.wrap(part.ids) for part in parts], how, progress)
        for part, hypotheses in zip(parts, results, strict=True):
            part.choices = self._soundest(part, hypotheses)

    def _soundest(self, part: Part, hypotheses: Sequence[Hypothesis]) -> list[Choice]:
        least, choices = Fault.UNUSABLE, list[Choice]()
        for hypothesis in hypotheses:
            text = mend_copy(part.source.text, self.tokenizer.decode(hypothesis.tokens), self.languages)
            faults = find_faults(part.source, part.ids, text, hypothesis, self.languages)
            if self.unknown_id in hypothesis.tokens:
                faults |= Fault.UNWRITABLE
            if faults < least:
                least, choices = faults, []
            # Two ways of cutting a text into tokens are one choice.
            if faults == least < Fault.UNUSABLE and all(text != choice.text for choice in choices):
                choices.append(Choice(text, hypothesis.log_probability, hypothesis.length, faults))
            if not least and len(choices) == self.wanted:
                break
        return choices[: self.wanted]

    def _settle(self, part: Part) -> None:
        """Mend what can be mended, and say what cannot."""
        if not part.choices:
            part.warnings.append(("untranslated", "The model gave no usable translation, so the source is kept"))
            return
        source, best = part.source, part.choices[0]
        kept = [source.kept[number - 1] for number in source.missing(best.text)]
        if dropped := [entry.text for entry in kept if entry.kind is not Kind.ORNAMENT]:
            part.warnings.append(("placement", f"The model dropped {_listed(dropped)}, now put back by guesswork"))
        if Fault.STAND_INS in best.faults:
            for choice in part.choices:
                choice.text = source.mend(choice.text)
        if numbers := wrong_numbers(source, best.text, self.languages):
            part.warnings.append(("number", f"Only one of the source and the translation has {_listed(numbers)}"))
        if words := miscopied_words(source.text, best.text, self.languages):
            part.warnings.append(("miscopied", f"The translation lacks or misspells {_listed(words)}"))
        if Fault.SHORT in best.faults:
            part.warnings.append(("incomplete", "The translation is too short to hold all of the source"))
        if Fault.UNWRITABLE in best.faults:
            part.warnings.append(("unwritable", "The model left out something that it cannot spell"))


def _faults(part: Part) -> Fault:
    return part.choices[0].faults if part.choices else Fault.UNUSABLE


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(f"“{text}”" for text in dict.fromkeys(texts))
