"""Mozilla's Firefox Translations models: Marian's Transformer, with an SSRU for the decoder's self-attention."""

import gzip
import re
import zlib
from fnmatch import filter as matching
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import sentencepiece
import yaml

from sokuyaku.bundle import Markers, PieceVocabulary, Positive, Profile
from sokuyaku.errors import CheckpointError
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint, Weights
from sokuyaku_export.importers.languages import Languages
from sokuyaku_export.importers.marian_binary import read_marian_binary
from sokuyaku_export.importers.profiles import MAX_SOURCE_TOKENS
from sokuyaku_export.importers.renaming import rename, tables, tied
from sokuyaku_export.importers.repository import Repository

LICENCE = "MPL-2.0"
MOST_BYTES = 500_000_000  # of a file, unpacked. The largest published model has 60 MB
_MODEL = "model*.bin"
# Every published direction has English on one side: model.jaen…, model.enzh_hant…
_PAIR = re.compile(r"model\.(?:(en)([a-z_]{2,})|([a-z_]{2,})(en))\.")
_PARTS = {"q": "query", "k": "key", "v": "value", "o": "output", "1": "input", "2": "output"}
_RENAMES = [
    (r"_(?:Wo|ffn)_ln_scale$", ".norm.weight"),
    (r"_(?:Wo|ffn)_ln_bias$", ".norm.bias"),
    *((f"_W{letter}$", f".{part}.weight") for letter, part in _PARTS.items()),
    *((f"_b{letter}$", f".{part}.bias") for letter, part in _PARTS.items()),
    (r"_self\.", ".self_attention."),
    (r"_context\.", ".cross_attention."),
    (r"_ffn\.", ".feed_forward."),
    (r"_rnn\.", ".ssru."),
]


class _Settings(msgspec.Struct, rename="kebab"):
    """A setting with one allowed value is one whose others would load cleanly and talk nonsense."""

    dim_emb: Positive
    enc_depth: Positive
    dec_depth: Positive
    transformer_heads: Positive
    transformer_ffn_activation: Literal["relu", "swish"]
    type: Literal["transformer"]
    dec_cell: Literal["ssru"]
    transformer_decoder_autoreg: Literal["rnn"]
    transformer_preprocess: Literal[""] = ""
    transformer_postprocess: Literal["dan"] = "dan"
    transformer_postprocess_emb: Literal["d"] = "d"
    transformer_postprocess_top: Literal[""] = ""
    transformer_ffn_depth: Literal[2] = 2
    transformer_rnn_projection: bool = False
    transformer_train_position_embeddings: bool = False
    right_left: bool = False
    tied_embeddings: bool = False
    tied_embeddings_all: bool = False

    def __post_init__(self) -> None:
        for flag in "transformer_rnn_projection", "transformer_train_position_embeddings", "right_left":
            if getattr(self, flag):
                raise ValueError(f"{flag.replace('_', '-')} is set")
        if not (self.tied_embeddings or self.tied_embeddings_all):
            raise ValueError("its output layer is not tied to its embeddings")


def is_firefox_model(repository: Repository) -> bool:
    return not repository.has("config.json") and bool(_named(repository, _MODEL))


def import_firefox(repository: Repository, languages: Languages) -> Checkpoint:
    name = _only(repository, _MODEL)
    text, tensors = read_marian_binary(unpacked(repository.path(name)), name)
    try:
        settings = msgspec.yaml.decode(text, type=_Settings)
    except (msgspec.DecodeError, yaml.YAMLError, RecursionError) as cause:
        raise CheckpointError(f"{name} is not built as Firefox's models are: {cause}.") from cause
    is_split = "encoder_Wemb" in tensors
    source_table, target_table = (
        tied(tensors, f"{side}_Wemb" if is_split else "Wemb") for side in ("encoder", "decoder")
    )
    files: dict[str, bytes] = {}
    stems = ("srcvocab", "trgvocab") if is_split else ("vocab", "vocab")
    for stem, table in dict(zip(stems, (source_table, target_table), strict=True)).items():
        pieces, own_files = _vocabulary(repository, stem, len(table))
        files |= own_files
    stated = list(filter(None, pair.groups())) if (pair := _PAIR.match(name)) else [None, None]
    end = pieces.eos_id()
    profile = Profile(
        name=repository.name,
        origin=repository.origin,
        licence=repository.licence(),
        vocabulary=PieceVocabulary(
            source_model=f"{stems[0]}.spm",
            target_model=f"{stems[1]}.spm",
            source_ids=f"{stems[0]}.json",
            target_ids=f"{stems[1]}.json",
        ),
        end_id=end,
        unknown_id=pieces.unk_id(),
        sources=dict.fromkeys(languages.side("--from", stated[0]), Markers(after=(end,))),
        targets=dict.fromkeys(languages.side("--to", stated[1]), Markers(prompt=languages.prompt, start=(end,))),
        max_source_tokens=MAX_SOURCE_TOKENS,
        beam=1,  # they were distilled for greedy decoding, and their published scores are for it
        length_penalty=1.0,
    )
    architecture = _architecture(settings, pieces.unk_id())
    weights = _layers(tensors, architecture) | tables(source_table, target_table, target_table)
    weights["output.bias"] = tied(tensors, "decoder_ff_logit_out_b")
    return Checkpoint(architecture, profile, weights, files)


def _architecture(settings: _Settings, unknown_id: int) -> Architecture:
    head_size = settings.dim_emb // settings.transformer_heads
    return Architecture(
        width=settings.dim_emb,
        heads=settings.transformer_heads,
        head_size=head_size,
        encoder_layers=settings.enc_depth,
        decoder_layers=settings.dec_depth,
        decoder="ssru",
        blank_start=True,
        activation=settings.transformer_ffn_activation,
        norm_first=False,
        norm_epsilon=1e-6,
        positions="fairseq",
        embedding_scale=settings.dim_emb**0.5,
        attention_scale=head_size**-0.5,
        banned_ids=(unknown_id,),
    )


def _layers(tensors: Weights, architecture: Architecture) -> Weights:
    tensors = dict(tensors)
    for unit in (f"decoder_l{layer + 1}_rnn" for layer in range(architecture.decoder_layers)):
        fresh, gate, bias = (tied(tensors, f"{unit}_{part}") for part in ("W", "Wf", "bf"))
        del tensors[f"{unit}_W"], tensors[f"{unit}_Wf"], tensors[f"{unit}_bf"]
        tensors[f"{unit}_W1"], tensors[f"{unit}_b1"] = np.concatenate([fresh, gate]), np.pad(bias, (len(bias), 0))
    from_zero = {
        re.sub(r"_l(\d+)_", lambda found: f".layers.{int(found[1]) - 1}_", name): tensor
        for name, tensor in tensors.items()
    }
    return rename(from_zero, _RENAMES, architecture)


def _vocabulary(
    repository: Repository, stem: str, size: int
) -> tuple[sentencepiece.SentencePieceProcessor, dict[str, bytes]]:
    content = unpacked(repository.path(name := _only(repository, f"{stem}*.spm")))
    try:
        pieces = sentencepiece.SentencePieceProcessor(model_proto=content)
    except RuntimeError as cause:
        raise CheckpointError(f"{name} is damaged: {cause}.") from cause
    if len(pieces) != size:
        raise CheckpointError(f"{name} has {len(pieces):,} pieces where the model has {size:,}, so it is another's.")
    ids = {piece: index for index, piece in enumerate(pieces.id_to_piece(list(range(size))))}
    return pieces, {f"{stem}.spm": content, f"{stem}.json": msgspec.json.encode(ids)}


def _named(repository: Repository, pattern: str) -> list[str]:
    """A file that has been unpacked beside its archive counts once."""
    packed = (name for name in matching(repository.files, f"{pattern}.gz") if not repository.has(name[:-3]))
    return sorted([*matching(repository.files, pattern), *packed])


def _only(repository: Repository, pattern: str) -> str:
    if len(names := _named(repository, pattern)) != 1:
        raise CheckpointError(f"{repository.location} needs one file named {pattern}, and has {len(names)}.")
    return names[0]


def unpacked(path: Path) -> bytes:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
            content = bytes(stream.read(MOST_BYTES + 1))
    except (OSError, EOFError, zlib.error) as cause:
        raise CheckpointError(f"{path.name} is damaged or half-copied: {cause}.") from cause
    if len(content) > MOST_BYTES:
        raise CheckpointError(f"{path.name} holds over {MOST_BYTES // 10**6:,} MB, which is more than any such model.")
    return content
