"""A Transformer's graphs: the encoder, one KV-cached decoder step, and the inspector.

docs/formats.md describes their inputs and outputs.
"""

from functools import partial

import onnx_ir as ir

from sokuyaku.bundle import States
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs import ssru
from sokuyaku_export.graphs.attention import (
    HIDDEN,
    Attention,
    padding_bias,
    rounded,
    state_names,
    state_scales,
    state_type,
)
from sokuyaku_export.graphs.builder import Builder, Value
from sokuyaku_export.graphs.cached_attention import FusedAttention, PortableAttention
from sokuyaku_export.graphs.candidates import output_candidates
from sokuyaku_export.graphs.layers import Layers, Sublayer
from sokuyaku_export.graphs.products import Rows, linear, prepare
from sokuyaku_export.graphs.step_inputs import StepInputs

_FLOAT, _INT64 = ir.DataType.FLOAT, ir.DataType.INT64


def build_encoder(graph: Builder, architecture: Architecture) -> None:
    """Besides encoding, it makes every decoder layer's source keys and values, once."""
    tokens = graph.input("tokens", _INT64, ["rows", "length"])
    lengths = graph.input("lengths", _INT64, ["rows"])
    layers, attention = Layers(graph, architecture), Attention(graph, architecture, tokens)
    positions = attention.positions
    bias = padding_bias(graph, positions, lengths)
    if architecture.positions == "relative":
        bias = graph.op("Add", layers.position_bias("encoder", positions, positions), bias)
    x = layers.stack("encoder", tokens, positions, self_attention=partial(attention.within, bias=bias))
    encoded = prepare(graph, "encoder.output", x)

    for layer in range(architecture.decoder_layers):
        reader = f"decoder.layers.{layer}.cross_attention"
        for part, name in zip(("key", "value"), state_names(reader), strict=True):
            with graph.scope(reader):
                if graph.scales.state_peaks:
                    steps = 1 / state_scales(architecture, graph.scales, name).ravel()
                    state = rounded(graph, linear(graph, f"{reader}.{part}", encoded, steps))
                else:
                    graph.watch(name, state := linear(graph, f"{reader}.{part}", encoded))
                graph.output(name, attention.by_head(state), *state_type(architecture, graph.scales, "length"))


def build_step(graph: Builder, architecture: Architecture) -> tuple[States, States]:
    """Returns its memory and its cache."""
    inputs, layers, bias = StepInputs(graph), Layers(graph, architecture), None
    if architecture.positions == "relative":
        now = graph.op("Cast", inputs.position, to=_INT64)
        bias = layers.position_bias(
            "decoder", now, graph.op("Range", 0, graph.op("Squeeze", graph.op("Add", now, 1)), 1)
        )
    attention = (PortableAttention if graph.portable else FusedAttention)(graph, architecture, inputs, bias)
    is_ssru = architecture.decoder == "ssru"
    to_target: Sublayer = partial(ssru.one_step, graph, architecture, inputs) if is_ssru else attention.to_target
    sublayers: dict[str, Sublayer] = {architecture.decoder: to_target, "cross_attention": attention.to_source}
    x = layers.stack("decoder", inputs.tokens, inputs.position, **sublayers)
    output_candidates(graph, architecture, x, inputs.count)

    def states(kind: str) -> States:
        readers = [f"decoder.layers.{layer}.{kind}" for layer in range(architecture.decoder_layers)]
        if kind == "ssru":
            return graph.states(list(map(ssru.state_name, readers)), 1, architecture.width, grows=False)
        names = [name for reader in readers for name in state_names(reader)]
        return graph.states(names, architecture.heads, architecture.head_size)

    return states("cross_attention"), states(architecture.decoder)


def build_inspector(graph: Builder, architecture: Architecture) -> None:
    """The decoder over a whole, given translation, for its attention to the source."""
    tokens = graph.input("tokens", _INT64, ["rows", "steps"])
    lengths = graph.input("source_lengths", _INT64, ["rows"])
    layers, attention = Layers(graph, architecture), Attention(graph, architecture, tokens)
    positions, weights = attention.positions, []
    bias = graph.op("Where", graph.op("LessOrEqual", positions, graph.op("Unsqueeze", positions, [1])), 0.0, HIDDEN)
    if architecture.positions == "relative":
        bias = graph.op("Add", layers.position_bias("decoder", positions, positions), bias)

    def memory(name: str) -> Value:
        state = graph.input(name, *state_type(architecture, graph.scales, "length"))
        if not graph.scales.state_peaks:
            return state
        return graph.op("Mul", graph.op("Cast", state, to=_FLOAT), state_scales(architecture, graph.scales, name))

    def to_source(name: str, rows: Rows) -> Rows:
        keys, values = map(memory, state_names(name))
        weights.append(attention.source_weights(name, rows, keys, lengths))
        return attention.mix(name, weights[-1], values)

    to_target: Sublayer = partial(attention.within, bias=bias)
    if architecture.decoder == "ssru":
        to_target = partial(ssru.all_steps, graph, architecture, tokens)
    sublayers: dict[str, Sublayer] = {architecture.decoder: to_target, "cross_attention": to_source}
    layers.stack("decoder", tokens, positions, **sublayers)
    stacked = graph.op("Concat", *(graph.op("Unsqueeze", layer, [1]) for layer in weights), axis=1)
    graph.output("attention", stacked, _FLOAT, ["rows", len(weights), architecture.heads, "steps", "length"])
