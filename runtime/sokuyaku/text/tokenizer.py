"""Text to token ids and back, for each kind of vocabulary that a bundle may have."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import msgspec
import sentencepiece
import tokenizers

from sokuyaku.bundle import JsonVocabulary, PieceVocabulary, Profile
from sokuyaku.errors import BundleError


class Tokenizer(Protocol):
    def encode(self, text: str) -> list[int]:
        """The text's own tokens. A spelt-out control token, such as </s>, is plain text."""

    def decode(self, ids: Sequence[int]) -> str:
        """The text, without control tokens or unknown ones."""


def load_tokenizer(folder: Path, profile: Profile) -> Tokenizer:
    try:
        if isinstance(profile.vocabulary, JsonVocabulary):
            return _JsonTokenizer(folder / profile.vocabulary.file)
        return _PieceTokenizer(folder, profile.vocabulary, profile.unknown_id or 0)
    except Exception as cause:  # the tokenizers library raises nothing narrower
        raise BundleError(f"The tokenizer in {folder} cannot be loaded: {cause}.") from cause


class _JsonTokenizer:
    def __init__(self, path: Path) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids))).strip()


class _PieceTokenizer:
    def __init__(self, folder: Path, vocabulary: PieceVocabulary, unknown_id: int) -> None:
        # From bytes, because SentencePiece cannot open every Windows path.
        self._source, self._target = (
            sentencepiece.SentencePieceProcessor(model_proto=(folder / name).read_bytes())
            for name in (vocabulary.source_model, vocabulary.target_model)
        )
        self._ids, target_ids = (
            msgspec.json.decode((folder / name).read_bytes(), type=dict[str, int])
            for name in (vocabulary.source_ids, vocabulary.target_ids)
        )
        controls = {"<s>", "</s>", "<pad>", "<unk>"}
        self._pieces = {index: piece for piece, index in target_ids.items() if piece not in controls}
        self._unknown_id = unknown_id

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, self._unknown_id) for piece in self._source.encode(text, out_type=str)]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self._pieces[index] for index in ids if index in self._pieces]
        # A piece from the other language's model passes through with its space mark still on.
        return str(self._target.decode_pieces(pieces)).replace("▁", " ").strip()
