"""The bundle format: a folder with a manifest, a tokenizer, ONNX graphs and one weights file."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self, TypeVar

import msgspec

from sokuyaku.errors import BundleError, SokuyakuError

FORMAT_VERSION = 2
MANIFEST_NAME = "manifest.json"
SHOWN = "shown/"  # in front of the explaining graphs' further outputs

Positive = Annotated[int, msgspec.Meta(gt=0)]
TokenId = Annotated[int, msgspec.Meta(ge=0)]
Precision = Literal["int8", "fp32", "fp16"]


class Record(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A stored structure, in which a misspelt key is an error."""


R = TypeVar("R", bound=Record)


class Markers(Record, frozen=True, kw_only=True, omit_defaults=True):
    """What tells the model a language. A direction joins its source's markers and its target's."""

    prompt: str = ""  # text in front of the sentence, such as T5's task prefix
    before: tuple[TokenId, ...] = ()
    after: tuple[TokenId, ...] = ()
    start: tuple[TokenId, ...] = ()  # what the decoder reads before its first free choice
    formalities: dict[str, tuple[TokenId, ...]] = {}  # each one's own `start`


class JsonVocabulary(Record, frozen=True, kw_only=True, omit_defaults=True, tag="tokenizers", tag_field="kind"):
    """Files of the tokenizers library."""

    file: str
    target_file: str | None = None  # where the target has its own
    morphemes: bool = False  # whether Japanese is cut into morphemes first


class PieceVocabulary(Record, frozen=True, kw_only=True, tag="sentencepiece", tag_field="kind"):
    """SentencePiece models that only cut and join; JSON tables give the pieces their ids."""

    source_model: str
    target_model: str
    source_ids: str
    target_ids: str


class Confidence(Record, frozen=True, kw_only=True):
    """When a translation is `unsure`. See pipeline.confidence."""

    rarities: bytes  # one for each source token
    weights: dict[str, tuple[float, ...]]  # by the source language


class Profile(Record, frozen=True, kw_only=True):
    """How to talk to a model. It passes unchanged from a checkpoint into its bundles."""

    name: str
    origin: str
    licence: str
    credit: str = ""
    vocabulary: JsonVocabulary | PieceVocabulary
    end_id: TokenId
    unknown_id: TokenId | None
    sources: dict[str, Markers]
    targets: dict[str, Markers]
    max_source_tokens: Positive  # longer sentences are cut; markers are not counted
    beam: Positive
    length_penalty: float
    confidence: Confidence | None = msgspec.field(default=None, name="doubting")


class States(Record, frozen=True, kw_only=True, omit_defaults=True):
    """Tensors that last from step to step, each [hypotheses, heads, positions, head size].

    The step gives each input back under one or more names, and may do so in place.
    """

    inputs: tuple[str, ...]
    outputs: dict[str, str]  # each with the input that it gives back
    dtype: Literal["int8", "float32"]
    heads: Positive
    head_size: Positive
    grows: bool = True  # or has one position, however long the text


class Graphs(Record, frozen=True, kw_only=True):
    encoder: str
    step: str
    memory: States  # which the encoder fills
    cache: States  # which each step writes


class StoredFile(Record, frozen=True, kw_only=True):
    size: int
    sha256: str

    @classmethod
    def measure(cls, path: Path) -> Self:
        with path.open("rb") as stream:
            return cls(size=path.stat().st_size, sha256=hashlib.file_digest(stream, "sha256").hexdigest())


class KnownTranslation(Record, frozen=True, kw_only=True):
    """The model's raw, greedy output when the bundle was written."""

    source: str
    target: str
    text: str
    translation: str


class Agreement(Record, frozen=True, kw_only=True):
    """How a bundle compares with its own fp32, reading fp32's greedy translations of sentences it was not tuned on."""

    sentences: int
    text: Literal["sample", "model-written", "made-up"]
    same_tokens: float  # the share of steps at which it makes the same choice
    same_outputs: float  # the share of sentences in which it always does
    gap: float  # the mean difference in those tokens' log probabilities
    regret: float  # the mean log probability, by fp32, that its own choices lose
    given_up: tuple[str, ...] = ()  # what export did without, because the bundle strayed with it

    def __str__(self) -> str:
        return f"{self.same_tokens:.1%} of fp32's tokens"


class Habits(Record, frozen=True, kw_only=True):
    """What export has measured of a model, for the pipeline."""

    stand_in: Annotated[str, msgspec.Meta(pattern="^[A-Z]$")] = "X"  # the letter of those that it copies best
    copies_names: bool = False  # whether Latin names in another script's text need no stand-ins


class Manifest(Record, frozen=True, kw_only=True, omit_defaults=True):
    format_version: int
    profile: Profile
    architecture: dict[str, Any]  # for export alone: the runtime knows no architecture
    precision: Precision
    weights: str
    fused: Graphs  # for ONNX Runtime on the CPU
    portable: Graphs  # standard operators only
    half: Graphs | None = None  # the portable ones with their products in fp16, for a GPU
    explaining: Graphs  # the portable ones, with their activations as further outputs
    saturation_probe: str | None = None  # only in version 1, whose int8 weights can saturate
    inspect: str | None  # a graph that reads a whole translation, and gives its attention to the source
    beam_margin: Annotated[float, msgspec.Meta(gt=0)] | None  # see engine.search.Search
    files: dict[str, StoredFile]
    known_translations: tuple[KnownTranslation, ...] = ()
    scores: dict[str, float] = {}
    agreement: Agreement | None = None
    habits: Habits = Habits()


class _Version(msgspec.Struct):
    format_version: Positive


def read_record(path: Path, kind: type[R], newest: int, error: type[SokuyakuError]) -> R:
    """Read a JSON record. Its version comes first, since a newer one may have other fields."""
    try:
        data = path.read_bytes()
        version = msgspec.json.decode(data, type=_Version).format_version
        if version > newest:
            raise error(f"{path} has format version {version}, but this sokuyaku reads up to {newest}; upgrade it.")
        return msgspec.json.decode(data, type=kind)
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from cause
    except (msgspec.DecodeError, UnicodeError, RecursionError) as cause:
        raise error(f"{path} is damaged: {cause}.") from cause


def write_record(path: Path, record: Record) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def vocabulary_files(profile: Profile) -> set[str]:
    return {value for value in msgspec.structs.astuple(profile.vocabulary) if isinstance(value, str)}


def is_plain_name(name: str) -> bool:
    """Whether a name stays in its folder on every system. Windows has the most ways to leave."""
    return name not in ("", "..") and "\0" not in name and PureWindowsPath(name).name == name


def is_bundle(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST_NAME)  # noqa: PTH113  (Path's raises for some bad names)


def read_manifest(folder: Path) -> Manifest:
    if not is_bundle(folder):
        raise BundleError(
            f"{folder} has no {MANIFEST_NAME}, so it is not a whole bundle; "
            "copy it again, or make one with `sokuyaku import` or `sokuyaku export`."
        )
    return read_record(folder / MANIFEST_NAME, Manifest, FORMAT_VERSION, BundleError)


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files are all there, whole."""

    folder: Path
    manifest: Manifest
    packs: Path | None = None  # its folder in the cache; see engine.packs

    @classmethod
    def open(cls, folder: Path) -> Self:
        manifest = read_manifest(folder)
        pairs = list(filter(None, [manifest.fused, manifest.portable, manifest.half, manifest.explaining]))
        graphs = manifest.saturation_probe, manifest.inspect, *(n for pair in pairs for n in (pair.encoder, pair.step))
        used = {manifest.weights, *filter(None, graphs), *vocabulary_files(manifest.profile)}
        for name in sorted(used | set(manifest.files)):
            if not is_plain_name(name):
                raise BundleError(f"{folder / MANIFEST_NAME} names {name!r}, which is outside the bundle's folder.")
            if name not in manifest.files:
                raise BundleError(f"{folder / MANIFEST_NAME} uses {name} but has no checksum for it.")
            _check_file(folder / name, manifest.files[name])
        return cls(folder, manifest)


def _check_file(path: Path, expected: StoredFile) -> None:
    if not path.is_file():
        raise BundleError(f"{path} is missing; copy the bundle again.")
    # A size is not enough: some copy tools reserve the whole file first, then fill it.
    found = StoredFile.measure(path)
    if found.size != expected.size:
        raise BundleError(f"{path} has {found.size:,} bytes, not {expected.size:,}; copy the bundle again.")
    if found != expected:
        raise BundleError(f"{path} does not match its checksum; copy the bundle again.")
