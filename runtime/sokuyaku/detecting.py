"""Tells which of a few languages a text is in."""

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from sokuyaku.languages import find_language
from sokuyaku.languages.records import RECORDS
from sokuyaku.languages.scripts import text_length
from sokuyaku.languages.sentences import find_sentences
from sokuyaku.patterns import deferred
from sokuyaku.protect.plain_text import PlainText
from sokuyaku.results import Detection

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

SAMPLE_CHARACTERS = 4000
_HIRAGANA = deferred("[ぁ-ゖ]")
# A shorter text is not evidence against the one candidate in its script: "nice shoes" could be anything.
_TELLING_WEIGHT = 24
# A language that is no candidate must be this many times as likely as the best that is.
_CLEARLY = 8
_SURE = 0.9
UNKNOWN = Detection(None, 0.0)


def language_runs(text: str, whole: str | None, candidates: Collection[str]) -> list[tuple[str, str | None]]:
    """The text in stretches, each with its language. A sentence leaves the whole text's only on clear evidence."""
    sentences = [one for one in find_sentences(text, RECORDS["en"], split=True) if not one.is_label]
    runs, start, current = list[tuple[str, str | None]](), 0, None
    for index, (span, outer, _) in enumerate(sentences if len(sentences) > 1 else ()):
        language = _own_language(text[slice(*span)], whole, candidates)
        if index and language != current:
            # A line's bullet and label go with it.
            cut = text.rfind("\n", sentences[index - 1].outer[1], outer[0]) + 1 or outer[0]
            runs.append((text[start:cut], current))
            start = cut
        current = language
    return [*runs, (text[start:], current if len(sentences) > 1 else whole)]


def _own_language(sentence: str, whole: str | None, candidates: Collection[str]) -> str | None:
    if whole is None:
        return None
    main = find_language(whole)
    has_rival = any(code != whole and not find_language(code).differs_in_script(main) for code in candidates)
    if main.letters.search(sentence) and not (has_rival and text_length(sentence) >= 2 * _TELLING_WEIGHT):
        return whole
    language, confidence = detect(sentence, candidates)
    return language if language and confidence > _SURE else whole


def detect(text: str, candidates: Collection[str]) -> Detection:
    """The confidence is the script's share of the text or, where that does not decide, py3langid's probability."""
    sample = PlainText(text[:SAMPLE_CHARACTERS]).text
    letters = "".join(filter(str.isalpha, sample))
    weight = _weight(letters)
    shares = {
        code: _weight("".join(find_language(code).letters.findall(letters))) / (weight or 1) for code in candidates
    }
    fitting = [code for code, share in shares.items() if share >= 0.5]
    if not fitting:
        return UNKNOWN
    if len(fitting) == 1 and (weight < _TELLING_WEIGHT or _HIRAGANA.search(letters)):
        return Detection(fitting[0], shares[fitting[0]])
    ranking = _identifier().rank(sample)
    codes = {find_language(code).code: code for code in sorted(fitting, key=len, reverse=True)}
    best, likelihood = next(((codes[code], float(value)) for code, value in ranking if code in codes), (None, 0.0))
    return (
        UNKNOWN if weight >= _TELLING_WEIGHT and ranking[0][1] > _CLEARLY * likelihood else Detection(best, likelihood)
    )


def _weight(letters: str) -> int:
    """A kanji says more than a Latin letter, and hiragana is the grammar, which no English text borrows."""
    return text_length(letters) + 3 * len(_HIRAGANA.findall(letters))


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # slow to load, and the script is often enough

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
