"""What the families have in common outside their weights: vocabulary files and decoding defaults."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import msgspec
import tokenizers
from tokenizers import pre_tokenizers

from sokuyaku.bundle import JsonVocabulary, Markers, PieceVocabulary, Profile
from sokuyaku.errors import CheckpointError
from sokuyaku_export.architecture import Activation
from sokuyaku_export.importers.repository import Repository

# These models accept 512 tokens or more but learnt from sentences, and drop clauses long before that.
MAX_SOURCE_TOKENS = 128
_BEAM, _MOST_BEAM = 4, 6  # some ask for 12, and a beam's time grows with its width
_ACTIVATIONS: dict[str, Activation] = {
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "silu": "swish",
    "swish": "swish",
}


def activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise CheckpointError(
            f"The activation {name!r} cannot be imported; the known ones are {', '.join(_ACTIVATIONS)}."
        )
    return _ACTIVATIONS[name]


class Generation(msgspec.Struct):
    num_beams: int | None = None
    length_penalty: float | None = None
    bad_words_ids: list[list[int]] | None = None
    renormalize_logits: bool | None = None

    @classmethod
    def read(cls, repository: Repository) -> Self:
        # Older checkpoints keep these in config.json.
        name = "generation_config.json"
        return repository.read(name if repository.has(name) else "config.json", cls)


@dataclass(frozen=True)
class Vocabulary:
    description: JsonVocabulary | PieceVocabulary
    files: dict[str, bytes]
    ids: Mapping[str, int]  # of the source's tokens

    @classmethod
    def from_pieces(cls, repository: Repository, description: PieceVocabulary) -> Self:
        files = {name: repository.path(name).read_bytes() for name in msgspec.structs.astuple(description)}
        ids = repository.read(description.source_ids, dict[str, int])
        if "<unk>" not in ids:
            raise CheckpointError(f"{description.source_ids} in {repository.location} has no <unk>.")
        return cls(description, files, ids)

    @classmethod
    def from_json(cls, repository: Repository) -> Self:
        name = "tokenizer.json"
        content = repository.path(name).read_bytes()
        try:
            tokenizer = tokenizers.Tokenizer.from_buffer(content)
        except ValueError as cause:
            raise CheckpointError(f"{name} in {repository.location} is damaged: {cause}.") from cause
        if isinstance(tokenizer.model, tokenizers.models.Unigram):
            # As transformers does, whatever the file says: runs of spaces count as one.
            steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
            # Unigram lists </s> as a piece, so typing it would end the sentence. A cut after "<" keeps it text.
            added = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
            tails = "|".join(re.escape(token[1:]) for token in added if token.startswith("<"))
            guard = [pre_tokenizers.Split(tokenizers.Regex(f"<(?={tails})"), "isolated")] if tails else []
            tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, *guard])
        return cls(JsonVocabulary(file=name), {name: tokenizer.to_str().encode()}, tokenizer.get_vocab())


def make_profile(
    repository: Repository,
    vocabulary: Vocabulary,
    end_id: int,
    sources: dict[str, Markers],
    targets: dict[str, Markers],
) -> Profile:
    generation = Generation.read(repository)
    return Profile(
        name=repository.name,
        origin=repository.origin,
        licence=repository.licence(),
        vocabulary=vocabulary.description,
        end_id=end_id,
        unknown_id=vocabulary.ids.get("<unk>"),
        sources=sources,
        targets=targets,
        max_source_tokens=MAX_SOURCE_TOKENS,
        beam=min(generation.num_beams or _BEAM, _MOST_BEAM),
        length_penalty=1.0 if generation.length_penalty is None else generation.length_penalty,
    )
