"""The sentences on which a bundle is measured, and a bundle that is loaded to translate them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any, Literal

import numpy as np

from sokuyaku.bundle import Bundle, Profile
from sokuyaku.engine.cores import usable_cores
from sokuyaku.engine.search import Hypothesis, Search, search
from sokuyaku.engine.stepper import load_stepper
from sokuyaku.errors import CheckpointError
from sokuyaku.tokenizer import Direction, load_tokenizer
from sokuyaku_export.quantization.source_text import made_up, pieces_by_frequency, written_in
from sokuyaku_export.samples import sample_sentences

_SENTENCES, _DIRECTIONS = 40, 2
_MOST_TOKENS, _MADE_UP_TOKENS = 48, 12
_HELD_OUT_SHARE, _LEAST_HELD_OUT = 4, 10  # one line in four, if that makes ten
_FIRST = "en", "ja", "de", "es", "fr"


@dataclass(frozen=True)
class Exercise:
    source: str
    target: str
    text: Literal["sample", "model-written", "made-up"]
    sentences: list[str]


def directions(profile: Profile, sample: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """The likeliest to be used come first."""

    def ranked(codes: Mapping[str, object]) -> list[str]:
        return sorted(codes, key=lambda code: (*_FIRST, code).index(code))

    for source in sorted(ranked(profile.sources), key=lambda code: not written_in(sample[:20], code)):
        yield from ((source, target) for target in ranked(profile.targets) if source != target)


def hold_out(sample: Sequence[str]) -> tuple[list[str], list[str]]:
    """The user's lines to tune on, and others to measure on."""
    lines = list(dict.fromkeys(sample))
    held = lines[:: max(_HELD_OUT_SHARE, len(lines) // _SENTENCES)]
    unused = set(held) if len(held) >= _LEAST_HELD_OUT else set()
    return [line for line in lines if line not in unused], held if unused else []


def choose_exercises(bundle: Bundle, vocabulary_size: int, held_out: Sequence[str]) -> list[Exercise]:
    profile, exercises = bundle.manifest.profile, []
    if not (pairs := list(islice(directions(profile, held_out), _DIRECTIONS))):
        raise CheckpointError("The source and target languages are the same; name two with --from and --to.")
    for place, (source, target) in enumerate(pairs):
        if len(own := written_in(held_out, source)) >= _LEAST_HELD_OUT // 2:
            exercise = Exercise(source, target, "sample", own)
        elif written := sample_sentences(source):
            exercise = Exercise(source, target, "model-written", written)
        else:
            pieces = pieces_by_frequency(bundle, load_tokenizer(bundle.folder, profile), vocabulary_size)
            random = np.random.default_rng(1)  # not calibration's seed
            exercise = Exercise(
                source, target, "made-up", made_up(pieces, source, (_SENTENCES, _MADE_UP_TOKENS), random)
            )
        exercises.append(replace(exercise, sentences=exercise.sentences[:_SENTENCES][place :: len(pairs)]))
    return exercises


class Trial:
    def __init__(self, bundle: Bundle) -> None:
        self.profile = bundle.manifest.profile
        self.model = load_stepper(bundle, usable_cores(), packed=bundle.manifest.precision == "int8")
        self.tokenizer = load_tokenizer(bundle.folder, self.profile)

    def task(self, exercise: Exercise) -> tuple[list[list[int]], list[int], Search]:
        """What `search` takes for greedy decoding. The limits are tight, so that a model that loops wastes little."""
        direction = Direction.join(self.profile, self.tokenizer, exercise.source, exercise.target)
        rows = [self.tokenizer.encode(sentence)[:_MOST_TOKENS] for sentence in exercise.sentences]
        how = Search(direction.start, self.profile.end_id, 1, self.profile.length_penalty)
        return list(map(direction.wrap, rows)), [len(row) * 3 // 2 + 6 for row in rows], how

    def decode(self, exercise: Exercise, **changes: Any) -> list[Hypothesis]:
        sources, limits, how = self.task(exercise)
        return [found[0] for found in search(self.model, sources, limits, replace(how, **changes))]

    def finishing(self, exercises: Sequence[Exercise]) -> list[Exercise]:
        """With only the sentences whose translations end. One that loops takes long, and shows nothing of the model."""
        ends = ((one, [found.ended for found in self.decode(one)]) for one in exercises)
        return [replace(one, sentences=list(compress(one.sentences, ended))) for one, ended in ends if any(ended)]

    def translate(self, exercise: Exercise, sentences: list[str]) -> list[str]:
        return [self.tokenizer.decode(found.tokens) for found in self.decode(replace(exercise, sentences=sentences))]
