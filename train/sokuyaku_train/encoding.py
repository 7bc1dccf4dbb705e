"""From a window of clean pairs to examples: altered, translated by a teacher if there is one, and tokenized."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from sokuyaku import Translator
from sokuyaku.bundle import JsonVocabulary, Profile
from sokuyaku.documents.pairs import Languages, Pair
from sokuyaku.languages.formality import formality_of
from sokuyaku.languages.morphemes import mark_morphemes
from sokuyaku.tokenizer import Direction, load_tokenizer
from sokuyaku_train.examples import Example
from sokuyaku_train.vocabulary import Subwords

_UNASKED = 0.25  # the share of examples that leave the formality to the model


class Encoder:
    def __init__(self, profile: Profile, files: dict[str, bytes], max_tokens: int) -> None:
        self._profile, self._most = profile, max_tokens
        self.over_long = 0
        with TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            self._tokenizer = load_tokenizer(Path(folder), profile)
        self._subwords, self._by_morpheme = [], False
        if isinstance(own := profile.vocabulary, JsonVocabulary):
            names = own.file, own.target_file or own.file
            self._subwords, self._by_morpheme = (
                [Subwords.from_json(files[name].decode()) for name in names],
                own.morphemes,
            )

    def examples(self, pairs: Sequence[Pair], languages: Languages) -> Iterator[Example]:
        asked = ["auto", *self._profile.targets[languages[1]].formalities]
        directions = {name: Direction.join(self._profile, self._tokenizer, *languages, name) for name in asked}
        chance = random.Random(0)
        sides = (self._encode([pair[side] for pair in pairs], as_target=bool(side)) for side in (0, 1))
        for pair, source, target in zip(pairs, *sides, strict=True):
            # What has no formality is taught under each, so that asking for one adds no verb to a noun.
            name = (formality_of(pair[1]) or chance.choice(asked[1:])) if asked[1:] else "auto"
            direction = directions["auto" if chance.random() < _UNASKED else name]
            if source and target and max(len(source), len(target)) <= self._most:
                yield Example(direction.wrap(source), [*direction.start, *target, self._profile.end_id])
            else:
                self.over_long += 1

    def _encode(self, texts: list[str], as_target: bool) -> list[list[int]]:
        if self._subwords:
            return self._subwords[as_target].encode(
                list(map(mark_morphemes, texts)) if self._by_morpheme else texts, as_target
            )
        return [self._tokenizer.locate(text, as_target)[0] for text in texts]


def taught(teacher: str, sources: Sequence[str], languages: Languages) -> list[Pair]:
    """The teacher's translations, which a small model learns more easily than people's. Doubtful ones are left out."""
    with Translator(teacher, source=languages[0], target=languages[1], threads=torch.get_num_threads()) as translator:
        results = translator.translate_batch(sources, split=False)
    return [(source, result.text) for source, result in zip(sources, results, strict=True) if not result.warnings]
