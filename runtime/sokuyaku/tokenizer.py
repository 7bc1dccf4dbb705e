"""Text to token ids and back, for each kind of vocabulary that a bundle may have."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self, TypeVar

import msgspec

from sokuyaku.bundle import JsonVocabulary, PieceVocabulary, Profile
from sokuyaku.errors import BundleError
from sokuyaku.languages.morphemes import MARK, mark_morphemes
from sokuyaku.rewriting import Span

T = TypeVar("T")
_CACHED_WORDS = 500
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_CONTROL = re.compile(r"</?s>|<pad>|<unk>|>>\w+<<")


class Tokenizer(Protocol):
    unreadable: frozenset[int]  # the unknown token, and single bytes, which are too rare for a model to have learnt

    def encode(self, text: str) -> list[int]:
        """The text's own tokens. A spelt-out control token, such as </s>, is plain text."""

    def decode(self, ids: Sequence[int]) -> str:
        """The text, without control tokens or unknown ones."""

    def locate(self, text: str, as_target: bool) -> tuple[list[int], list[Span]]:
        """The text's tokens, and where each stands in it."""

    def pieces(self, ids: Sequence[int], as_target: bool) -> list[str]:
        """The tokens as the vocabulary spells them."""


@dataclass(frozen=True)
class Direction:
    """The tokens that ask a model for one pair of languages."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    start: tuple[int, ...]

    @classmethod
    def join(cls, profile: Profile, tokenizer: Tokenizer, source: str, target: str, formality: str = "auto") -> Self:
        reading, writing = profile.sources[source], profile.targets[target]
        before = *writing.before, *reading.before, *tokenizer.encode(reading.prompt + writing.prompt)
        return cls(
            before, reading.after + writing.after, reading.start + writing.formalities.get(formality, writing.start)
        )

    def wrap(self, ids: Sequence[int]) -> list[int]:
        return [*self.before, *ids, *self.after]


def load_tokenizer(folder: Path, profile: Profile) -> Tokenizer:
    if isinstance(profile.vocabulary, JsonVocabulary):
        return _JsonTokenizer(folder, profile.vocabulary, profile.unknown_id)
    return _PieceTokenizer(folder, profile.vocabulary, profile.unknown_id or 0)


def _load(path: Path, parse: Callable[[bytes], T]) -> T:
    # From bytes, because SentencePiece cannot open every Windows path.
    try:
        return parse(path.read_bytes())
    except (ValueError, RuntimeError) as cause:
        raise BundleError(f"{path} is damaged: {cause}.") from cause


def _piece_ids(content: bytes) -> dict[str, int]:
    ids = msgspec.json.decode(content, type=dict[str, int])
    # Characters that a model lacks come out as one piece, which could spell a control token.
    return {piece: index for piece, index in ids.items() if not _CONTROL.fullmatch(piece)}


class _JsonTokenizer:
    def __init__(self, folder: Path, vocabulary: JsonVocabulary, unknown_id: int | None) -> None:
        import tokenizers  # each library costs start-up time and memory, and a bundle needs only one

        self._source = self._target = _load(folder / vocabulary.file, tokenizers.Tokenizer.from_buffer)
        if vocabulary.target_file:
            self._target = _load(folder / vocabulary.target_file, tokenizers.Tokenizer.from_buffer)
        for side in self._source, self._target:
            side.no_truncation()
            side.no_padding()
            side.encode_special_tokens = True
            # A Japanese "word" is a whole clause, so the full cache would grow to 11 MB and seldom be hit.
            if isinstance(side.model, tokenizers.models.BPE | tokenizers.models.Unigram):
                side.model._resize_cache(_CACHED_WORDS)
        self._marked = mark_morphemes if vocabulary.morphemes else str
        bytes_ids = map(self._source.token_to_id, _BYTES)
        self.unreadable = frozenset(index for index in (unknown_id, *bytes_ids) if index is not None)

    def encode(self, text: str) -> list[int]:
        return list(self._source.encode(self._marked(text), add_special_tokens=False).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._target.decode(list(ids))).strip()

    def locate(self, text: str, as_target: bool) -> tuple[list[int], list[Span]]:
        marked = self._marked(text)
        encoding = (self._target if as_target else self._source).encode(marked, add_special_tokens=False)
        spans = encoding.offsets
        if len(marked) > len(text):
            spans = [(start - marked.count(MARK, 0, start), end - marked.count(MARK, 0, end)) for start, end in spans]
        return list(encoding.ids), without_spaces(text, spans)

    def pieces(self, ids: Sequence[int], as_target: bool) -> list[str]:
        return [(self._target if as_target else self._source).id_to_token(index) or f"<{index}>" for index in ids]


class _PieceTokenizer:
    def __init__(self, folder: Path, vocabulary: PieceVocabulary, unknown_id: int) -> None:
        import sentencepiece

        self._source, self._target = (
            _load(folder / name, lambda content: sentencepiece.SentencePieceProcessor(model_proto=content))
            for name in (vocabulary.source_model, vocabulary.target_model)
        )
        tables = {name: _load(folder / name, _piece_ids) for name in {vocabulary.source_ids, vocabulary.target_ids}}
        self._ids = tables[vocabulary.source_ids]
        self._target_ids = tables[vocabulary.target_ids]
        self._pieces = {index: piece for piece, index in self._target_ids.items()}
        self._unknown_id = unknown_id
        self.unreadable = frozenset([unknown_id, *(self._ids.get(piece, unknown_id) for piece in _BYTES)])

    def encode(self, text: str) -> list[int]:
        return [self._ids.get(piece, self._unknown_id) for piece in self._source.encode(text, out_type=str)]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self._pieces[index] for index in ids if index in self._pieces]
        # A piece from the other language's model passes through with its space mark still on.
        return str(self._target.decode_pieces(pieces)).replace("▁", " ").strip()

    def locate(self, text: str, as_target: bool) -> tuple[list[int], list[Span]]:
        model, ids = (self._target, self._target_ids) if as_target else (self._source, self._ids)
        found = model.encode_as_offset_mapping(text)
        return [ids.get(piece, self._unknown_id) for piece in found["pieces"]], without_spaces(text, found["offsets"])

    def pieces(self, ids: Sequence[int], as_target: bool) -> list[str]:
        spellings = self._pieces if as_target else self._source_pieces
        return [spellings.get(index, f"<{index}>") for index in ids]

    @cached_property
    def _source_pieces(self) -> dict[int, str]:
        return {index: piece for piece, index in self._ids.items()}


def without_spaces(text: str, spans: Sequence[Span]) -> list[Span]:
    return [(end - len(text[start:end].lstrip()), end) for start, end in spans]
