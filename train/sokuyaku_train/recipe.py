"""A recipe: everything that decides a training run, read from TOML."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from sokuyaku.bundle import Positive, Record
from sokuyaku.errors import TrainingError
from sokuyaku.text.files import read_text
from sokuyaku_export.architecture import Activation, Architecture

Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
NonNegative = Annotated[int, msgspec.Meta(ge=0)]
LanguageCode = Annotated[str, msgspec.Meta(pattern="^[a-z][a-z0-9_]*$")]


class Data(Record, frozen=True, kw_only=True):
    source: LanguageCode
    target: LanguageCode
    both_directions: bool = False
    train: tuple[str, str]  # the source's file, then the target's
    dev: tuple[str, str] | None = None
    max_tokens: Positive = 100
    copying: Share = 0.0
    unpunctuated: Share = 0.0
    single_words: bool = False

    def __post_init__(self) -> None:
        if self.source == self.target:
            raise ValueError("`source` and `target` must differ")


class Vocabulary(Record, frozen=True, kw_only=True):
    size: Positive = 8192


class Model(Record, frozen=True, kw_only=True):
    architecture: Literal["transformer"] = "transformer"
    width: Positive = 256
    heads: Positive = 4
    feed_forward: Positive = 1024
    encoder_layers: Positive = 4
    decoder_layers: Positive = 2
    activation: Activation = "relu"
    norm_first: bool = True
    dropout: Share = 0.0
    embedding_dropout: Share = 0.1

    def __post_init__(self) -> None:
        # ONNX Runtime's cached attention needs a head size that is a multiple of 8.
        if self.width % (8 * self.heads):
            raise ValueError("`width` must be a multiple of 8 times `heads`")

    def describe(self) -> Architecture:
        head_size = self.width // self.heads
        return Architecture(
            width=self.width,
            heads=self.heads,
            head_size=head_size,
            encoder_layers=self.encoder_layers,
            decoder_layers=self.decoder_layers,
            activation=self.activation,
            norm_first=self.norm_first,
            positions="interleaved",
            embedding_scale=self.width**0.5,
            attention_scale=head_size**-0.5,
        )


class Training(Record, frozen=True, kw_only=True):
    epochs: Positive = 4
    batch_tokens: Positive = 6000  # source and target together, padding included
    learning_rate: Annotated[float, msgspec.Meta(gt=0)] = 3e-3
    warmup_steps: NonNegative = 100
    decay_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.6
    weight_decay: Share = 0.1
    label_smoothing: Share = 0.1
    checkpoint_steps: Positive = 200
    seed: NonNegative = 1


class Decoding(Record, frozen=True, kw_only=True):
    beam: Positive = 4
    length_penalty: float = 1.0


class Recipe(Record, frozen=True, kw_only=True):
    name: str = "model"
    licence: str = "unknown"
    credit: str = ""
    data: Data
    vocabulary: Vocabulary = Vocabulary()
    model: Model = Model()
    training: Training = Training()
    decoding: Decoding = Decoding()


def read_recipe(path: Path) -> Recipe:
    try:
        return msgspec.toml.decode(read_text(path), type=Recipe)
    except (msgspec.DecodeError, RecursionError) as cause:
        raise TrainingError(f"{path} is not a valid recipe: {cause}.") from cause
