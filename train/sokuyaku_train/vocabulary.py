"""Learns a subword vocabulary that both languages share."""

import json
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from sokuyaku.errors import TrainingError

PADDING_ID, END_ID = 0, 1
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
# Rarer characters are spelt in bytes, which gives the byte tokens something to learn from.
_CHARACTER_COVERAGE = 0.9998


def _start_token(language: str) -> str:
    return f"<to:{language}>"


def _pipeline(model: models.BPE) -> Tokenizer:
    tokenizer = Tokenizer(model)
    # Digits and punctuation stand alone, so that numbers are copied digit by digit.
    words = pre_tokenizers.Split(Regex(r"▁?'?[\p{L}\p{M}]+|▁?."), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace(), words])
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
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


@dataclass(frozen=True)
class Subwords:
    """Byte-pair encoding with byte fallback, so that no character is ever unknown."""

    tokenizer: Tokenizer

    @classmethod
    def learn(cls, texts: Sequence[str], size: int, languages: Sequence[str]) -> Self:
        controls = ["<pad>", "</s>", *map(_start_token, languages)]
        reserved = controls + _BYTES
        alphabet = _alphabet(texts, size - len(reserved))
        if size < (least := len(reserved) + len(alphabet)):
            raise TrainingError(f"A vocabulary of {size} cannot hold bytes and ASCII; it needs {least} or more.")
        learner = _pipeline(models.BPE())
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=reserved,
            initial_alphabet=alphabet,
            limit_alphabet=len(alphabet),
            show_progress=False,
        )
        learner.train_from_iterator(texts, trainer)
        # The trainer can only reserve bytes as special tokens, which decoding would drop. Rebuilding
        # from its merges makes them ordinary.
        learnt = json.loads(learner.to_str())["model"]
        tokenizer = _pipeline(models.BPE(learnt["vocab"], list(map(tuple, learnt["merges"])), byte_fallback=True))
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
            for encoding in tokenizer.encode_batch_fast(list(texts[first : first + 10_000]))
        ]
