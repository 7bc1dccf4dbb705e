"""A Transformer's fused graphs for the CPU: the encoder, one KV-cached decoder step, and the inspector.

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
    stages = ["written", "present"] if attention == "self_attention" and scales.state_peaks else ["present"]
    return States(
        inputs=tuple(names),
        outputs={f"{name}.{stage}": name for name in names for stage in stages},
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


class _WholeSentences:
    """Attention for all the positions of padded sentences at once."""

    def __init__(self, graph: Builder, architecture: Architecture, tokens: Value) -> None:
        self.graph, self.architecture = graph, architecture
        self.positions = _positions(graph, tokens, 1)
        self._shape = graph.op(
            "Concat", graph.op("Shape", tokens), [architecture.heads, architecture.head_size], axis=0
        )

    def by_head(self, x: Value) -> Value:
        # [tokens, 1, width] -> [sentences, length, heads, head size] -> [sentences, heads, length, head size]
        return self.graph.op("Transpose", self.graph.op("Reshape", x, self._shape), perm=[0, 2, 1, 3])

    def weights(self, queries: Value, keys: Value, bias: Value) -> Value:
        graph, scale = self.graph, self.architecture.attention_scale
        scores = graph.op("FusedMatMul", queries, keys, domain=CONTRIB, transB=1, alpha=scale)
        return graph.op("Softmax", graph.op("Add", scores, bias))

    def mix(self, name: str, weights: Value, values: Value) -> Rows:
        graph, row_shape = self.graph, [-1, 1, self.architecture.heads * self.architecture.head_size]
        mixed = graph.op("Transpose", graph.op("MatMul", weights, values), perm=[0, 2, 1, 3])
        return prepare(graph, f"{name}.mixed", graph.op("Reshape", mixed, row_shape))

    def self_attention(self, name: str, rows: Rows, bias: Value) -> Rows:
        joined = linear(self.graph, f"{name}.query_key_value", rows)
        queries, keys, values = map(self.by_head, self.graph.node("Split", [joined], 3, axis=2, num_outputs=3))
        return self.mix(name, self.weights(queries, keys, bias), values)


def _rounded(graph: Builder, x: Value) -> Value:
    return graph.op("QuantizeLinear", x, 1.0, np.int8(0))


def _positions(graph: Builder, x: Value, axis: int) -> Value:
    return graph.op("Range", 0, graph.op("Gather", graph.op("Shape", x), axis), 1)


def _padding_bias(graph: Builder, positions: Value, lengths: Value) -> Value:
    return graph.op("Where", graph.op("Less", positions, graph.op("Reshape", lengths, [-1, 1, 1, 1])), 0.0, _HIDDEN)


def _target_table(graph: Builder) -> str:
    return "target_embedding.weight" if "target_embedding.weight" in graph.tensors else "embedding.weight"


def build_encoder(graph: Builder, architecture: Architecture) -> None:
    """Besides encoding, it makes every decoder layer's source keys and values, once."""
    tokens = graph.input("tokens", _INT64, ["rows", "length"])
    lengths = graph.input("lengths", _INT64, ["rows"])
    layers, whole = Layers(graph, architecture), _WholeSentences(graph, architecture, tokens)
    positions = whole.positions
    bias = _padding_bias(graph, positions, lengths)
    if architecture.positions == "relative":
        bias = graph.op("Add", layers.position_bias("encoder", positions, positions), bias)
    self_attention = partial(whole.self_attention, bias=bias)

    x = layers.embed("embedding.weight", tokens, positions)
    for layer in range(architecture.encoder_layers):
        x = layers.residual(f"encoder.layers.{layer}.self_attention", x, self_attention)
        x = layers.residual(f"encoder.layers.{layer}.feed_forward", x, layers.feed_forward)
    encoded = prepare(graph, "encoder.output", layers.finish("encoder", x))

    for layer in range(architecture.decoder_layers):
        attention = f"decoder.layers.{layer}.cross_attention"
        for part, name in zip(("key", "value"), _states(attention), strict=True):
            with graph.scope(attention):
                if graph.scales.state_peaks:
                    steps = 1 / _state_scales(architecture, graph.scales, name).ravel()
                    state = _rounded(graph, linear(graph, f"{attention}.{part}", encoded, steps))
                else:
                    graph.watch(name, state := linear(graph, f"{attention}.{part}", encoded))
                graph.output(name, whole.by_head(state), *_state_type(architecture, graph.scales, "length"))


def build_inspector(graph: Builder, architecture: Architecture) -> None:
    """The decoder over a whole, given translation, for its attention to the source."""
    tokens = graph.input("tokens", _INT64, ["rows", "steps"])
    lengths = graph.input("source_lengths", _INT64, ["rows"])
    layers, whole = Layers(graph, architecture), _WholeSentences(graph, architecture, tokens)
    positions, attention = whole.positions, []
    bias = graph.op("Where", graph.op("LessOrEqual", positions, graph.op("Unsqueeze", positions, [1])), 0.0, _HIDDEN)
    if architecture.positions == "relative":
        bias = graph.op("Add", layers.position_bias("decoder", positions, positions), bias)

    def memory(name: str) -> Value:
        state = graph.input(name, *_state_type(architecture, graph.scales, "length"))
        if not graph.scales.state_peaks:
            return state
        return graph.op("Mul", graph.op("Cast", state, to=_FLOAT), _state_scales(architecture, graph.scales, name))

    def cross_attention(name: str, rows: Rows) -> Rows:
        keys, values = map(memory, _states(name))
        padding = _padding_bias(graph, _positions(graph, keys, 2), lengths)
        attention.append(whole.weights(whole.by_head(linear(graph, f"{name}.query", rows)), keys, padding))
        return whole.mix(name, attention[-1], values)

    x = layers.embed(_target_table(graph), tokens, positions)
    for layer in range(architecture.decoder_layers):
        x = layers.residual(f"decoder.layers.{layer}.self_attention", x, partial(whole.self_attention, bias=bias))
        x = layers.residual(f"decoder.layers.{layer}.cross_attention", x, cross_attention)
        x = layers.residual(f"decoder.layers.{layer}.feed_forward", x, layers.feed_forward)
    stacked = graph.op("Concat", *(graph.op("Unsqueeze", weights, [1]) for weights in attention), axis=1)
    graph.output("attention", stacked, _FLOAT, ["rows", len(attention), architecture.heads, "steps", "length"])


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
    places = graph.op("Cast", target_extent[0], to=_INT64)
    attend = partial(_cached_attention, graph, architecture)

    def states(name: str, positions: str) -> list[Value]:
        return [graph.input(state, *_state_type(architecture, graph.scales, positions)) for state in _states(name)]

    def self_attention(name: str, rows: Rows) -> Rows:
        pasts = states(name, "capacity")
        if not graph.scales.state_peaks:
            graph.watch(f"{name}.joined", joined := linear(graph, f"{name}.query_key_value", rows))
            return attend(name, [joined, None, None, *pasts], target_extent, bias)
        queries, caches = _write_position(graph, architecture, name, rows, pasts, places)
        return attend(name, [queries, nothing, nothing, *caches], target_extent, bias)

    def cross_attention(name: str, rows: Rows) -> Rows:
        queries = linear(graph, f"{name}.query", rows)
        return attend(name, [queries, nothing, nothing, *states(name, "length")], source_extent, None)

    x = layers.embed(_target_table(graph), tokens, position)
    for layer in range(architecture.decoder_layers):
        x = layers.residual(f"decoder.layers.{layer}.self_attention", x, self_attention)
        x = layers.residual(f"decoder.layers.{layer}.cross_attention", x, cross_attention)
        x = layers.residual(f"decoder.layers.{layer}.feed_forward", x, layers.feed_forward)

    scores, ids = best_candidates(graph, architecture, layers.finish("decoder", x), count)
    graph.output("scores", scores, _FLOAT, ["rows", "count"])
    graph.output("ids", ids, _INT64, ["rows", "count"])


def _write_position(
    graph: Builder, architecture: Architecture, name: str, rows: Rows, pasts: list[Value], places: Value
) -> tuple[Value, list[Value]]:
    """The queries, and the int8 caches with a position more. The attention kernel would round one number at a time."""
    steps = [1 / _state_scales(architecture, graph.scales, state).ravel() for state in _states(name)]
    joined = linear(graph, f"{name}.query_key_value", rows, np.concatenate([np.ones_like(steps[0]), *steps]))
    queries, *new = graph.node("Split", [joined], 3, axis=2, num_outputs=3)
    caches = []
    for state, past, vectors in zip(_states(name), pasts, new, strict=True):
        by_head = graph.op("Reshape", _rounded(graph, vectors), [-1, architecture.heads, 1, architecture.head_size])
        caches.append(graph.op("TensorScatter", past, by_head, places, axis=2))
        graph.output(f"{state}.written", caches[-1], *_state_type(architecture, graph.scales, "capacity"))
    return queries, caches


def _cached_attention(
    graph: Builder,
    architecture: Architecture,
    name: str,
    inputs: list[Value | None],
    extent: tuple[Value, Value],
    bias: Value | None,
) -> Rows:
    """`inputs` are the queries, any new keys and values, and the two caches.

    Each row attends to exactly its own positions, so padding costs nothing and changes nothing.
    """
    state_type = _state_type(architecture, graph.scales, "capacity" if name.endswith("self_attention") else "length")
    scales, quantised = [], dict[str, Any]()
    if graph.scales.state_peaks:
        scales = [_state_scales(architecture, graph.scales, state) for state in _states(name)]
        quantised = {"k_quant_type": "PER_CHANNEL", "v_quant_type": "PER_CHANNEL", "kv_cache_bit_width": 8}
    # A sink that takes nothing selects the plain kernel, which is faster than the tiled one at these lengths.
    sink = np.full(architecture.heads, _HIDDEN, np.float32)
    mixed, *presents = graph.node(
        "GroupQueryAttention",
        [*inputs, *extent, None, None, None, bias, sink, *scales],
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
