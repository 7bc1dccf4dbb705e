"""One description for every encoder-decoder Transformer, in which families differ by flags, and one for RNNs."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sokuyaku.bundle import Positive, Record

Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]
RecurrentAttention = Literal["none", "bahdanau", "luong"]
Decoder = Literal["self_attention", "ssru"]  # how it remembers what it has written
Reading = Literal["rightward", "leftward"]


class _Common(Record, frozen=True, kw_only=True, tag_field="kind"):
    """What the weights cannot say. Sizes, biases, gates and untied tables show in the weights themselves."""

    width: Positive
    encoder_layers: Positive
    decoder_layers: Positive
    embedding_scale: float
    output_scale: float = 1.0
    banned_ids: tuple[int, ...] = ()
    renormalise: bool = True  # whether the other tokens share out the banned ones' probability


class Architecture(_Common, frozen=True, kw_only=True, tag="transformer"):
    heads: Positive
    head_size: Positive
    decoder: Decoder = "self_attention"
    blank_start: bool = False  # whether the decoder reads zeros in place of its first token
    activation: Activation
    norm: Literal["layer", "rms"] = "layer"
    norm_first: bool  # pre-norm, with a final norm on each stack; otherwise post-norm
    norm_epsilon: float = 1e-5
    # Sines and cosines alternate (the 2017 paper), fill a half each (Marian), or do that with
    # fairseq's frequencies and offset (M2M100). "relative" is T5's bucketed attention bias.
    positions: Literal["interleaved", "halves", "fairseq", "relative"]
    first_position: int = 0
    relative_distance: Positive = 128
    attention_scale: float
    equalised: bool = False  # the weights were rescaled for int8, and another round would only add rounding


class Recurrent(_Common, frozen=True, kw_only=True, tag="recurrent"):
    cell: Literal["lstm", "gru"]
    attention: RecurrentAttention
    directions: tuple[Reading, ...]  # in which the encoder reads; they share the width

    @property
    def vectors_a_layer(self) -> int:
        return 2 if self.cell == "lstm" else 1


Network = Architecture | Recurrent


def position_waves(architecture: Architecture) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Frequencies and phases, each [width]. Position p is encoded as sin(p * frequencies + phases)."""
    half = architecture.width // 2
    rates = 10000.0 ** (-np.arange(half) / (half - 1 if architecture.positions == "fairseq" else half))
    order: Literal["C", "F"] = "F" if architecture.positions == "interleaved" else "C"
    frequencies = np.stack([rates, rates]).ravel(order)
    # A cosine is a sine that is a quarter turn ahead.
    phases = np.stack([np.zeros(half), np.full(half, np.pi / 2)]).ravel(order)
    phases += architecture.first_position * frequencies
    return frequencies.astype(np.float32), phases.astype(np.float32)


def relative_buckets(offsets: NDArray[np.int64], count: int, distance: int, both_ways: bool) -> NDArray[np.int64]:
    """T5's bucket for each key position minus query position: exact when near, logarithmic when far."""
    if both_ways:
        count //= 2
    gaps = np.abs(offsets) if both_ways else np.maximum(-offsets, 0)
    exact = count // 2
    # In float32, as the checkpoints were trained, because some gaps fall right on a bucket's edge.
    share = np.log(np.maximum(gaps, 1).astype(np.float32) / exact) / np.float32(np.log(distance / exact))
    far = np.minimum(exact + (share * (count - exact)).astype(np.int64), count - 1)
    return np.where(gaps < exact, gaps, far) + (count * (offsets > 0) if both_ways else 0)
