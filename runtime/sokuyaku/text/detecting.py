"""Tells which of a few languages a text is in."""

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from sokuyaku.text.patterns import deferred
from sokuyaku.text.protecting import PlainText
from sokuyaku.text.scripts import HAN, HANGUL, KANA, letters_of

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

SAMPLE_CHARACTERS = 4000
_DENSE = deferred(f"[{KANA}{HAN}{HANGUL}]")
_HIRAGANA = deferred("[ぁ-ゖ]")
# A shorter text is not evidence against the one candidate in its script: "nice shoes" could be anything.
_TELLING_WEIGHT = 24
# A language that is no candidate must be this many times as likely as the best that is.
_CLEARLY = 8


def detect_language(text: str, candidates: Collection[str]) -> str | None:
    return detect_with_confidence(text, candidates)[0]


def detect_with_confidence(text: str, candidates: Collection[str]) -> tuple[str | None, float]:
    """The confidence is the script's share of the text or, where that does not decide, py3langid's probability."""
    sample = PlainText(text[:SAMPLE_CHARACTERS], None).text
    letters = "".join(filter(str.isalpha, sample))
    weight = _weight(letters)
    shares = {code: _weight("".join(letters_of(code).findall(letters))) / (weight or 1) for code in candidates}
    fitting = [code for code, share in shares.items() if share >= 0.5]
    if not fitting:
        return None, 0.0
    if len(fitting) == 1 and (weight < _TELLING_WEIGHT or _HIRAGANA.search(letters)):
        return fitting[0], shares[fitting[0]]
    ranking = _identifier().rank(sample)
    best, likelihood = next(((code, float(value)) for code, value in ranking if code in fitting), (None, 0.0))
    return (None, 0.0) if weight >= _TELLING_WEIGHT and ranking[0][1] > _CLEARLY * likelihood else (best, likelihood)


def _weight(letters: str) -> int:
    """A kanji says more than a Latin letter, and hiragana is the grammar, which no English text borrows."""
    return len(letters) + 2 * len(_DENSE.findall(letters)) + 3 * len(_HIRAGANA.findall(letters))


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # slow to load, and the script is often enough

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
