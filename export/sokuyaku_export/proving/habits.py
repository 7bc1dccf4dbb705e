"""Measures what the pipeline would otherwise assume of a model: what it copies, and how far a beam may be pruned."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from statistics import fmean

from sokuyaku.bundle import Habits
from sokuyaku.languages import find_language
from sokuyaku.languages.scripts import HAN, UNSPACED
from sokuyaku.protect.stand_ins import Masked
from sokuyaku.protect.syntax import Kept, Kind
from sokuyaku_export.proving.trial import Exercise, Trial

# After the first, letters that Cyrillic and Greek have no double for, and that few languages use as a word.
_LETTERS = "XQWZ"
_WORD = re.compile(rf"[^\W\d{UNSPACED}]{{3,}}|[{HAN}]{{1,2}}")
_NAMES = "Blue Harbor", "Open Garden Studio", "Nora Lindqvist", "Green Line Express", "Night Market"
_SENTENCES = 16
_CHANCE = 2  # sentences by which two counts may differ for no reason
_MARGINS, _BEAM = (1.0, 1.5, 2.5), 4
_MOST_LOSS = 0.008  # in log probability a token. A beam gains 0.02 to 0.05 on greedy search


def measure_habits(trial: Trial, exercises: Sequence[Exercise]) -> Habits:
    exercises = [replace(one, sentences=one.sentences[: _SENTENCES // len(exercises)]) for one in exercises]
    best, most = _LETTERS[0], -_CHANCE - 1
    for letter in _LETTERS:
        if (copied := sum(_stand_ins_copied(trial, one, letter) for one in exercises)) > most + _CHANCE:
            best, most = letter, copied
        if most + _CHANCE >= sum(len(one.sentences) for one in exercises):
            break
    into_latin = [
        one for one in exercises if find_language(one.target).script == "Latn" != find_language(one.source).script
    ]
    return Habits(stand_in=best, copies_names=bool(into_latin) and all(_copies_names(trial, one) for one in into_latin))


def measure_margin(trial: Trial, exercises: Sequence[Exercise]) -> float | None:
    """The narrowest that keeps most of what the beam gains."""

    def score(**margin: float) -> float:
        searches = (trial.decode(one, beam=_BEAM, length_penalty=1, **margin) for one in exercises)
        return fmean(found.score for own in searches for found in own)

    unpruned = score()
    for margin in _MARGINS:
        if unpruned - score(margin=margin) <= _MOST_LOSS:
            return margin
    return None


def _masked(sentence: str, kept: Sequence[str], letter: str = "X") -> Masked:
    """The sentence with its longest words, which are likely nouns, taken to be the `kept` ones."""
    spans = sorted((found.span() for found in _WORD.finditer(sentence)), key=lambda span: span[0] - span[1])
    terms = [(span, Kept(text, Kind.TERM)) for span, text in zip(spans or [(0, 0)], kept, strict=False)]
    return Masked(sentence, terms, letter=letter)


def _stand_ins_copied(trial: Trial, exercise: Exercise, letter: str) -> int:
    sources = [_masked(sentence, ["one", "two"], letter) for sentence in exercise.sentences]
    texts = trial.translate(exercise, [source.shown for source in sources])
    return sum(source.is_whole(source.read_back(text)) for source, text in zip(sources, texts, strict=True))


def _copies_names(trial: Trial, exercise: Exercise) -> bool:
    """If it never fails to, it is better off seeing them."""
    sources = [_masked(sentence, [name]) for sentence, name in zip(exercise.sentences, cycle(_NAMES))]
    texts = trial.translate(exercise, [source.restore(source.text).text for source in sources])
    return all(source.kept[0].text in text for source, text in zip(sources, texts, strict=True))
