"""Learns a vocabulary: subwords, or the commonest words."""

import json
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from sokuyaku.errors import TrainingError
from sokuyaku.languages.morphemes import MARK
from sokuyaku_train.recipe import VocabularyKind

PADDING_ID, END_ID = 0, 1
_UNKNOWN = "[UNK]"
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
# Rarer characters are spelt in bytes, which gives the byte tokens something to learn from.
_CHARACTER_COVERAGE = 0.9998
_STAND_IN_PARTS = [space + character for space in ("", "▁") for character in "X" + string.digits]
_LONGEST_WORD = 10_000


def _start_token(language: str) -> str:
    return f"<to:{language}>"


def _pipeline(model: models.Model) -> Tokenizer:
    tokenizer = Tokenizer(model)
    # Digits and punctuation stand alone, so that numbers are copied digit by digit.
    cuts = [pre_tokenizers.Metaspace(), pre_tokenizers.Split(Regex(r"▁?'?[\p{L}\p{M}]+|▁?."), "isolated")]
    joins = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    if isinstance(model, models.WordLevel):
        cuts.append(pre_tokenizers.Split(MARK, "removed"))
    if isinstance(model, models.WordPiece):
        joins.insert(0, decoders.Replace(Regex("^##"), ""))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Sequence(cuts), decoders.Sequence(joins)
    return tokenizer


def _alphabet(texts: Sequence[str], limit: int) -> list[str]:
    counts = Counter("".join(texts).replace(" ", ""))
    alphabet = set("▁" + string.ascii_letters + string.digits + string.punctuation)
    wanted = counts.total() * _CHARACTER_COVERAGE
    for character, count in counts.most_common():
        if wanted <= 0 or len(alphabet) >= limit:
            break
        alphabet.add(character)
        wanted -= count
    return sorted(alphabet)


def _learn_model(kind: VocabularyKind, texts: Sequence[str], size: int, reserved: list[str]) -> models.Model:
    # A trainer can only reserve special tokens, which decoding would drop. Rebuilding the model makes them ordinary.
    def learnt(model: models.Model, trainer: Any, **options: Any) -> Any:
        learner = _pipeline(model)
        learner.train_from_iterator(texts, trainer(vocab_size=size, show_progress=False, **options))
        return json.loads(learner.to_str())["model"]

    alphabet = [] if kind == "words" else _alphabet(texts, (size - len(reserved)) // (1 + (kind == "wordpiece")))
    if size < (least := len(reserved) + len(alphabet)):
        raise TrainingError(f"A vocabulary of {size} cannot hold its marks and ASCII; it needs {least} or more.")
    merging = {"special_tokens": reserved, "initial_alphabet": alphabet, "limit_alphabet": len(alphabet)}
    match kind:
        case "bpe":
            found = learnt(models.BPE(), trainers.BpeTrainer, **merging)
            return models.BPE(found["vocab"], list(map(tuple, found["merges"])), byte_fallback=True)
        case "wordpiece":
            pieces = [*learnt(models.WordPiece(), trainers.WordPieceTrainer, **merging)["vocab"]]
            numbered = {piece: number for number, piece in enumerate(dict.fromkeys([*reserved, *pieces]))}
            return models.WordPiece(numbered, unk_token=_UNKNOWN, max_input_chars_per_word=_LONGEST_WORD)
        case "unigram":
            size = max(size - len(reserved), len(set("".join(texts)).union(alphabet)) + 1)
            scores = dict(learnt(models.Unigram(), trainers.UnigramTrainer, initial_alphabet=alphabet)["vocab"])
            entries = [(token, min(scores.values())) for token in reserved] + list(scores.items())
            return models.Unigram(entries, reserved.index(_UNKNOWN), byte_fallback=True)
        case "words":
            words = dict.fromkeys([*reserved, *learnt(models.WordLevel(), trainers.WordLevelTrainer)["vocab"]])
            return models.WordLevel(dict(zip(words, range(size), strict=False)), _UNKNOWN)


@dataclass(frozen=True)
class Subwords:
    """BPE and unigram spell a rare character in bytes. WordPiece and whole words have [UNK] instead."""

    tokenizer: Tokenizer

    @classmethod
    def learn(cls, texts: Sequence[str], size: int, languages: Sequence[str], kind: VocabularyKind = "bpe") -> Self:
        controls = ["<pad>", "</s>", *map(_start_token, languages), *([] if kind == "bpe" else [_UNKNOWN])]
        spare = {"wordpiece": ["##X"], "words": _STAND_IN_PARTS}.get(kind, _BYTES)
        tokenizer = _pipeline(_learn_model(kind, texts, size, controls + spare))
        tokenizer.add_special_tokens(controls)
        tokenizer.normalizer = normalizers.NFKC()
        return cls(tokenizer)

    @classmethod
    def from_json(cls, content: str) -> Self:
        return cls(Tokenizer.from_str(content))

    def to_json(self) -> str:
        return str(self.tokenizer.to_str())

    @property
    def size(self) -> int:
        return int(self.tokenizer.get_vocab_size())

    @property
    def unknown_id(self) -> int | None:
        return self.tokenizer.get_vocab().get(_UNKNOWN)

    def start_id(self, language: str) -> int:
        """The decoder's first input, which also tells it the language to write."""
        return int(self.tokenizer.get_vocab()[_start_token(language)])

    def encode(self, texts: Sequence[str], as_target: bool) -> list[list[int]]:
        """The model reads folded spellings (NFKC), but writes what the corpus wrote, such as ？ in Japanese."""
        tokenizer = Tokenizer.from_str(self.to_json())
        tokenizer.encode_special_tokens = True
        if as_target:
            tokenizer.normalizer = normalizers.NFC()
        # In slices, because an Encoding is many times the size of its ids.
        return [
            encoding.ids
            for first in range(0, len(texts), 10_000)
            for encoding in tokenizer.encode_batch_fast(list(texts[first : first + 10_000]), add_special_tokens=False)
        ]
