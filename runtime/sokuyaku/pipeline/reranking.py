"""Turns a part's hypotheses into choices: tidied, checked, and ranked by their score less the cost of their faults."""

from collections.abc import Sequence
from dataclasses import dataclass

from sokuyaku.checks.copies import mend_copy
from sokuyaku.checks.faults import UNUSABLE, Fault, cost, find_faults
from sokuyaku.engine.search import Hypothesis, normalise
from sokuyaku.languages import Language
from sokuyaku.languages.formality import breaks_formality
from sokuyaku.languages.punctuation import LINE_ENDS
from sokuyaku.patterns import deferred
from sokuyaku.pipeline.unwritable import MissingCapitals
from sokuyaku.pipeline.values import Choice, Part
from sokuyaku.protect.restating import with_target_digits, without_repeated_units
from sokuyaku.tokenizer import Tokenizer

# Half of a character, an unknown token, a line end that would shift every later line, or a mark of our own.
_BROKEN = deferred(f"[\ufffd⁇{LINE_ENDS}\x00-\x08\x0e-\x1f\ufffb-\uffff\U000f0000-\U0010ffff]|<unk>")
_DIGIT = deferred(r"\d")
_WRONG_FORMALITY = 2  # in nats, like the cost of a fault, though it is no cause for a warning


@dataclass(frozen=True)
class Reranker:
    tokenizer: Tokenizer
    languages: tuple[Language, Language]
    capitals: MissingCapitals
    length_penalty: float
    wanted: int  # choices a part
    formality: str

    def rank(self, part: Part, hypotheses: Sequence[Hypothesis]) -> list[Choice]:
        """The best, and the next with no worse faults. If none is usable, the model's first, to say why."""
        choices: dict[str, Choice] = {}  # two ways of cutting a text into tokens are one choice
        sound = 0
        for hypothesis in hypotheses:
            choice = self._checked(part, hypothesis)
            sound += choices.setdefault(choice.text, choice) is choice and not self._cost(choice)
            if sound == self.wanted:
                break
        if len(choices) < 2:
            return list(choices.values())
        best, *others = sorted(choices.values(), key=self.merit, reverse=True)
        return [best, *(other for other in others if UNUSABLE > cost(other.faults) <= cost(best.faults))][: self.wanted]

    def merit(self, choice: Choice) -> float:
        return normalise(choice.log_probability - self._cost(choice), choice.length, self.length_penalty)

    def _cost(self, choice: Choice) -> float:
        slips = self.formality != "auto" and breaks_formality(choice.text, self.formality)
        return cost(choice.faults) + slips * _WRONG_FORMALITY

    def _checked(self, part: Part, found: Hypothesis) -> Choice:
        source, tokens = part.source, found.tokens
        restored = self.capitals.restored(tokens)
        text = self.tokenizer.decode(tokens) if restored is None else restored
        if not found.ended or _BROKEN.search(text):
            faults = [Fault("untranslated", "is not text" if found.ended else "does not end")]
            return Choice(text, found.log_probability, found.length, faults)
        if _DIGIT.search(text):
            text = source.read_back(with_target_digits(source.text, text, self.languages))
            text = without_repeated_units(source, text, self.languages[1]) if source.kept else text
        text = mend_copy(source.text, text, self.languages)
        may_loop = len(tokens) - len(set(tokens)) > 1 and max(map(tokens.count, tokens)) > 2
        faults = find_faults(source, text, self.languages, may_loop)
        if restored is None and self.capitals.unknown_id in tokens:
            faults.append(Fault("unwritable", "The model left out something that it cannot spell"))
        return Choice(text, found.log_probability, found.length, faults)
