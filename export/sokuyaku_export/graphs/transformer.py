"""A Transformer's fused graphs for the CPU: the encoder, and one KV-cached decoder step.

docs/formats.md describes their inputs and outputs.
"""

from functools import partial
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from sokuyaku.bundle import States
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs.builder import CONTRIB, Builder, Value
from sokuyaku_export.graphs.candidates import best_candidates
from sokuyaku_export.graphs.layers import Layers
from sokuyaku_export.graphs.products import Rows, linear, prepare
from sokuyaku_export.graphs.scales import Scales

_FLOAT, _INT32, _INT64 = ir.DataType.FLOAT, ir.DataType.INT32, ir.DataType.INT64
_HIDDEN = -1e30


def describe_states(architecture: Architecture, scales: Scales, attention: str) -> States:
    names = [
        name for layer in range(architecture.decoder_layers) for name in _states(f"decoder.layers.{layer}.{attention}")
    ]
    return States(
        inputs=tuple(names),
        outputs=tuple(f"{name}.present" for name in names),
        dtype="int8" if scales.state_peaks else "float32",
        heads=architecture.heads,
        head_size=architecture.head_size,
    )


def _states(attention: str) -> list[str]:
    return [f"{attention}.keys", f"{attention}.values"]


def _state_type(architecture: Architecture, scales: Scales, positions: str) -> tuple[ir.DataType, list[int | str]]:
    return ir.DataType.INT8 if scales.state_peaks else _FLOAT, [
        "rows",
        architecture.heads,
        positions,
        architecture.head_size,
    ]


def _state_scales(architecture: Architecture, scales: Scales, name: str) -> NDArray[np.float32]:
    return (scales.state_peaks[name] / np.float32(127)).reshape(1, architecture.heads, 1, architecture.head_size)


def build_encoder(graph: Builder, architecture: Architecture) -> None:
    """Besides encoding, it makes every decoder layer's source keys and values, once."""
    tokens = graph.input("tokens", _INT64, ["rows", "length"])
    lengths = graph.input("lengths", _INT64, ["rows"])
    layers = Layers(graph, architecture)
    positions = graph.op("Range", 0, graph.op("Gather", graph.op("Shape", tokens), 1), 1)
    bias = graph.op("Where", graph.op("Less", positions, graph.op("Reshape", lengths, [-1, 1, 1, 1])), 0.0, _HIDDEN)
    if architecture.positions == "relative":
        bias = graph.op("Add", layers.position_bias("encoder", positions, positions), bias)
    head_shape = graph.op("Concat", graph.op("Shape", tokens), [architecture.heads, architecture.head_size], axis=0)

    def by_head(x: Value, order: tuple[int, ...] = (0, 2, 1, 3)) -> Value:
        # [tokens, 1, width] -> [sentences, length, heads, head size] -> [sentences, heads, length, head size]
        return graph.op("Transpose", graph.op("Reshape", x, head_shape), perm=order)

    def self_attention(name: str, rows: Rows) -> Rows:
        joined = linear(graph, f"{name}.query_key_value", rows)
        queries, keys, values = map(by_head, graph.node("Split", [joined], 3, axis=2, num_outputs=3))
        scores = graph.op("FusedMatMul", queries, keys, domain=CONTRIB, transB=1, alpha=architecture.attention_scale)
        mixed = graph.op("MatMul", graph.op("Softmax", graph.op("Add", scores, bias)), values)
        row_shape = [-1, 1, architecture.heads * architecture.head_size]
        return prepare(
            graph, f"{name}.mixed", graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), row_shape)
        )

    x = layers.embed("embedding.weight", tokens, positions)
    for layer in range(architecture.encoder_layers):
        x = layers.residual(f"encoder.layers.{layer}.self_attention", x, self_attention)
        x = layers.residual(f"encoder.layers.{layer}.feed_forward", x, layers.feed_forward)
    encoded = prepare(graph, "encoder.output", layers.finish("encoder", x))

    for layer in range(architecture.decoder_layers):
        attention = f"decoder.layers.{layer}.cross_attention"
        for part, name in zip(("key", "value"), _states(attention), strict=True):
            with graph.scope(attention):
                state = linear(graph, f"{attention}.{part}", encoded)
                graph.watch(name, state)
                if graph.scales.state_peaks:
                    inverse = 1 / _state_scales(architecture, graph.scales, name).ravel()
                    state = graph.op("QuantizeLinear", graph.op("Mul", state, inverse), 1.0, np.int8(0))
                graph.output(name, by_head(state), *_state_type(architecture, graph.scales, "length"))


def build_step(graph: Builder, architecture: Architecture) -> None:
    tokens = graph.input("tokens", _INT64, ["rows"])
    position = graph.input("position", _INT32, [1])
    source_lengths = graph.input("source_lengths", _INT32, ["rows"])
    count = graph.input("count", _INT64, [1])
    layers, one = Layers(graph, architecture), np.ones(1, np.int32)
    # The kernel takes each row's last position, and the greatest length.
    target_extent = graph.op("Expand", position, graph.op("Shape", tokens)), graph.op("Add", position, one)
    source_extent = graph.op("Sub", source_lengths, one), graph.op("ReduceMax", source_lengths)
    bias = None
    if architecture.positions == "relative":
        now, end = (graph.op("Cast", number, to=_INT64) for number in (position, target_extent[1]))
        bias = layers.position_bias("decoder", now, graph.op("Range", 0, graph.op("Squeeze", end), 1))
    # With no new keys or values, the kernel only reads its cache, which makes it source-target attention.
    no_positions = graph.op(
        "Concat", graph.op("Shape", tokens), [0, architecture.heads * architecture.head_size], axis=0
    )
    nothing = graph.op("ConstantOfShape", no_positions)
    attend = partial(_cached_attention, graph, architecture)

    def self_attention(name: str, rows: Rows) -> Rows:
        joined = linear(graph, f"{name}.query_key_value", rows)
        graph.watch(f"{name}.joined", joined)
        return attend(name, [joined, None, None], "capacity", target_extent, bias)

    def cross_attention(name: str, rows: Rows) -> Rows:
        return attend(name, [linear(graph, f"{name}.query", rows), nothing, nothing], "length", source_extent, None)

    table = "target_embedding.weight" if "target_embedding.weight" in graph.tensors else "embedding.weight"
    x = layers.embed(table, tokens, position)
    for layer in range(architecture.decoder_layers):
        x = layers.residual(f"decoder.layers.{layer}.self_attention", x, self_attention)
        x = layers.residual(f"decoder.layers.{layer}.cross_attention", x, cross_attention)
        x = layers.residual(f"decoder.layers.{layer}.feed_forward", x, layers.feed_forward)

    scores, ids = best_candidates(graph, architecture, layers.finish("decoder", x), count)
    graph.output("scores", scores, _FLOAT, ["rows", "count"])
    graph.output("ids", ids, _INT64, ["rows", "count"])


def _cached_attention(
    graph: Builder,
    architecture: Architecture,
    name: str,
    new: list[Value | None],
    positions: str,
    extent: tuple[Value, Value],
    bias: Value | None,
) -> Rows:
    """Each row attends to exactly its own positions, so padding costs nothing and changes nothing."""
    state_type = _state_type(architecture, graph.scales, positions)
    pasts = [graph.input(state, *state_type) for state in _states(name)]
    scales, quantised = [], dict[str, Any]()
    if graph.scales.state_peaks:
        scales = [_state_scales(architecture, graph.scales, state) for state in _states(name)]
        quantised = {"k_quant_type": "PER_CHANNEL", "v_quant_type": "PER_CHANNEL", "kv_cache_bit_width": 8}
    # A sink that takes nothing selects the plain kernel, which is faster than the tiled one at these lengths.
    sink = np.full(architecture.heads, _HIDDEN, np.float32)
    mixed, *presents = graph.node(
        "GroupQueryAttention",
        [*new, *pasts, *extent, None, None, None, bias, sink, *scales],
        3,
        CONTRIB,
        num_heads=architecture.heads,
        kv_num_heads=architecture.heads,
        scale=architecture.attention_scale,
        **quantised,
    )
    for state, present in zip(_states(name), presents, strict=True):
        graph.output(f"{state}.present", present, *state_type)
    return prepare(graph, f"{name}.mixed", mixed)
