"""A recipe: everything that decides a training run, read from TOML."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from sokuyaku.bundle import Positive, Record
from sokuyaku.errors import TrainingError
from sokuyaku.io.files import read_text
from sokuyaku_export.architecture import (
    Activation,
    Architecture,
    Decoder,
    Network,
    Reading,
    Recurrent,
    RecurrentAttention,
)

Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
NonNegative = Annotated[int, msgspec.Meta(ge=0)]
LanguageCode = Annotated[str, msgspec.Meta(pattern="^[a-z][a-z0-9_]*$")]
VocabularyKind = Literal["bpe", "unigram", "wordpiece", "words"]
Url = Annotated[str, msgspec.Meta(pattern="^https?://")]
# A table; two aligned files, the source's first; or a list of those.
Files = str | list[str | tuple[str, str]]
_TABLE = re.compile(r"\.(?:tsv|csv|tmx|po)(?:\.\w+)?$", re.IGNORECASE)
_RATE, _FINE_TUNING_RATE = 3e-3, 1e-3


def file_groups(files: Files | None) -> list[tuple[str, ...]]:
    entries = [files] if isinstance(files, str) else files or []
    groups: list[tuple[str, ...]] = [(entry,) if isinstance(entry, str) else entry for entry in entries]
    if len(groups) == 2 and all(len(group) == 1 and not _TABLE.search(group[0]) for group in groups):
        return [groups[0] + groups[1]]
    return groups


class Data(Record, frozen=True, kw_only=True):
    source: LanguageCode
    target: LanguageCode
    both_directions: bool = False
    train: Files
    repeats: list[Positive] | None = None  # how often an epoch holds each of the `train` corpora
    dev: Files | None = None
    test: Files | None = None  # only kept out of training
    columns: tuple[Positive, Positive] | None = None
    downloads: dict[str, Url] = msgspec.field(default_factory=dict)
    teacher: str | None = None
    max_tokens: Positive = 100
    copying: Share = 0.0
    unpunctuated: Share = 0.0
    single_words: bool = False
    formality: bool = False  # whether to teach polite and plain Japanese apart

    def __post_init__(self) -> None:
        if self.source == self.target:
            raise ValueError("`source` and `target` must differ")
        if self.repeats and len(self.repeats) != len(file_groups(self.train)):
            raise ValueError("`repeats` needs one number for each corpus in `train`")

    @property
    def directions(self) -> list[tuple[str, str]]:
        return [(self.source, self.target), (self.target, self.source)][: 1 + self.both_directions]


class Vocabulary(Record, frozen=True, kw_only=True):
    kind: VocabularyKind = "bpe"
    size: Positive = 8192
    added: NonNegative = 0  # to the vocabulary of a model that is fine-tuned
    shared: bool = True  # or one of that size for each language, with its own embeddings
    source_vectors: str | None = None  # word vectors that the embeddings start from
    target_vectors: str | None = None


class Model(Record, frozen=True, kw_only=True):
    start: str | None = None  # a model to fine-tune, which decides the shape and the vocabulary
    architecture: Literal["transformer", "lstm", "gru"] = "transformer"
    attention: RecurrentAttention = "luong"
    reverse_source: bool = False
    width: Positive = 256
    heads: Positive = 4
    feed_forward: Positive = 1024
    encoder_layers: Positive = 4
    decoder_layers: Positive = 2
    decoder: Decoder = "self_attention"
    activation: Activation = "relu"
    norm_first: bool = True
    dropout: Share = 0.0
    embedding_dropout: Share = 0.1

    def __post_init__(self) -> None:
        # ONNX Runtime's cached attention needs a head size that is a multiple of 8.
        if self.width % (8 * self.heads if self.architecture == "transformer" else 2):
            raise ValueError("`width` must be a multiple of 8 times `heads`, or even for an RNN")

    def describe(self) -> Network:
        if self.architecture != "transformer":
            one_way: tuple[Reading, ...] = ("leftward",) if self.reverse_source else ("rightward",)
            return Recurrent(
                cell=self.architecture,
                attention=self.attention,
                directions=one_way if self.attention == "none" else ("rightward", "leftward"),
                width=self.width,
                encoder_layers=self.encoder_layers,
                decoder_layers=self.decoder_layers,
                embedding_scale=self.width**0.5,
            )
        head_size = self.width // self.heads
        return Architecture(
            width=self.width,
            heads=self.heads,
            head_size=head_size,
            encoder_layers=self.encoder_layers,
            decoder_layers=self.decoder_layers,
            decoder=self.decoder,
            activation=self.activation,
            norm_first=self.norm_first,
            positions="interleaved",
            embedding_scale=self.width**0.5,
            attention_scale=head_size**-0.5,
        )


class Training(Record, frozen=True, kw_only=True):
    epochs: Positive = 4
    batch_tokens: Positive = 6000  # source and target together, padding included
    learning_rate: Annotated[float, msgspec.Meta(gt=0)] | None = None
    warmup_steps: NonNegative = 100
    decay_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.6
    weight_decay: Share = 0.1
    label_smoothing: Share = 0.1
    bfloat16: bool = True
    minutes: Annotated[float, msgspec.Meta(gt=0)] | None = None
    validation_steps: Positive | None = None
    average: Positive = 1
    patience: Positive | None = None
    checkpoint_steps: Positive = 200
    seed: NonNegative = 1


class Decoding(Record, frozen=True, kw_only=True):
    beam: Positive = 4
    length_penalty: float = 1.0
    calibrate: Files | None = None  # a corpus for each kind of text, on which to fit the `unsure` warning


class Recipe(Record, frozen=True, kw_only=True):
    name: str = "model"
    licence: str = ""
    credit: str = ""
    data: Data
    vocabulary: Vocabulary = Vocabulary()
    model: Model = Model()
    training: Training = Training()
    decoding: Decoding = Decoding()

    def __post_init__(self) -> None:
        if self.data.both_directions and not self.vocabulary.shared:
            raise ValueError("`both_directions` needs a `shared` vocabulary")

    @property
    def learning_rate(self) -> float:
        return self.training.learning_rate or (_FINE_TUNING_RATE if self.model.start else _RATE)


def read_recipe(path: Path) -> Recipe:
    try:
        return msgspec.toml.decode(read_text(path), type=Recipe)
    except (msgspec.DecodeError, RecursionError) as cause:
        raise TrainingError(f"{path} is not a valid recipe: {cause}.") from cause
