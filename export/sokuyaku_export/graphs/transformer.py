"""A Transformer's fused graphs for the CPU: the encoder, and one KV-cached decoder step.

docs/formats.md describes their inputs and outputs.
"""

from collections.abc import Mapping
from functools import partial

import onnx_ir as ir

from sokuyaku.bundle import State
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs.builder import CONTRIB, Builder, Value
from sokuyaku_export.graphs.candidates import best_candidates
from sokuyaku_export.graphs.layers import Layers, Memory
from sokuyaku_export.graphs.products import Rows, linear, prepare

_FLOAT, _INT32, _INT64 = ir.DataType.FLOAT, ir.DataType.INT32, ir.DataType.INT64
_PADDING_SHAPE: list[int | str] = ["sentences", 1, 1, "length"]


def _memory_shapes(architecture: Architecture, layer: int) -> dict[str, list[int | str]]:
    heads, size = architecture.heads, architecture.head_size
    return {
        f"source_keys.{layer}": ["sentences", heads, size, "length"],
        f"source_values.{layer}": ["sentences", heads, "length", size],
    }


def build_encoder(architecture: Architecture, tensors: Mapping[str, ir.ExternalTensor]) -> bytes:
    """Besides encoding, it makes every decoder layer's source keys and values, once."""
    graph = Builder("encoder", tensors)
    tokens = graph.input("tokens", _INT64, ["sentences", "length"])
    lengths = graph.input("lengths", _INT64, ["sentences"])
    layers = Layers(graph, architecture, graph.op("Shape", lengths))
    positions = graph.op("Range", 0, graph.op("Gather", graph.op("Shape", tokens), 1), 1)
    real = graph.op("Less", positions, graph.op("Reshape", lengths, [-1, 1, 1, 1]))
    padding = graph.op("Where", real, 0.0, -1e30)
    graph.output("source_padding", padding, _FLOAT, _PADDING_SHAPE)
    position_bias = layers.position_bias("encoder", positions, positions)
    bias = padding if position_bias is None else graph.op("Add", position_bias, padding)

    def self_attention(name: str, rows: Rows) -> Rows:
        queries, keys, values = layers.query_key_value(name, rows)
        return layers.attend(queries, layers.remember(keys, values, bias))

    x = layers.embed("embedding.weight", tokens, positions)
    for layer in range(architecture.encoder_layers):
        x = layers.residual(f"encoder.layers.{layer}.self_attention", x, self_attention)
        x = layers.residual(f"encoder.layers.{layer}.feed_forward", x, layers.feed_forward)
    encoded = prepare(graph, layers.finish("encoder", x))

    for layer in range(architecture.decoder_layers):
        name = f"decoder.layers.{layer}.cross_attention"
        with graph.scope(name):
            keys, values = (linear(graph, f"{name}.{part}", encoded) for part in ("key", "value"))
            memory = layers.remember(keys, values, padding)
        shapes = _memory_shapes(architecture, layer).items()
        for (output, shape), value in zip(shapes, (memory.keys, memory.values), strict=True):
            graph.output(output, value, _FLOAT, shape)
    return graph.serialise()


def build_step(architecture: Architecture, tensors: Mapping[str, ir.ExternalTensor]) -> tuple[bytes, list[State]]:
    step = _Step(architecture, tensors)
    return step.build(), step.states


class _Step:
    def __init__(self, architecture: Architecture, tensors: Mapping[str, ir.ExternalTensor]) -> None:
        self.architecture = architecture
        self.states: list[State] = []
        self.graph = graph = Builder("step", tensors)
        self.tokens = graph.input("tokens", _INT64, ["hypotheses", 1])
        self.position = graph.input("position", _INT32, [1])
        self.ancestry = graph.input("ancestry", _INT32, ["sentences", "beams", "capacity"])
        self.count = graph.input("count", _INT64, [1])
        self.padding = self._memory("source_padding", _PADDING_SHAPE)
        self.beams = graph.op("Cast", graph.op("Shape", self.ancestry, start=1, end=2), to=_INT32)
        self.layers = Layers(graph, architecture, graph.op("Shape", self.ancestry, end=1))

    def build(self) -> bytes:
        graph, layers = self.graph, self.layers
        table = "target_embedding.weight" if "target_embedding.weight" in graph.tensors else "embedding.weight"
        now = graph.op("Cast", self.position, to=_INT64)
        bias = None
        if self.architecture.positions == "relative":
            so_far = graph.op("Range", 0, graph.op("Add", graph.op("Squeeze", now), 1), 1)
            bias = layers.position_bias("decoder", now, so_far)

        x = layers.embed(table, self.tokens, now)
        for layer in range(self.architecture.decoder_layers):
            name = f"decoder.layers.{layer}"
            x = layers.residual(f"{name}.self_attention", x, partial(self._cached_attention, layer, bias))
            x = layers.residual(f"{name}.cross_attention", x, partial(self._source_attention, layer))
            x = layers.residual(f"{name}.feed_forward", x, layers.feed_forward)

        table = "output.weight" if "output.weight" in graph.tensors else table
        scores, ids = best_candidates(graph, self.architecture, table, layers.finish("decoder", x), self.count)
        graph.output("scores", scores, _FLOAT, ["hypotheses", "count"])
        graph.output("ids", ids, _INT64, ["hypotheses", "count"])
        return graph.serialise()

    def _memory(self, name: str, shape: list[int | str]) -> Value:
        self.states.append(State(name=name, role="memory"))
        return self.graph.input(name, _FLOAT, shape)

    def _source_attention(self, layer: int, name: str, rows: Rows) -> Rows:
        keys, values = (self._memory(*entry) for entry in _memory_shapes(self.architecture, layer).items())
        return self.layers.attend(linear(self.graph, f"{name}.query", rows), Memory(keys, values, self.padding))

    def _cached_attention(self, layer: int, bias: Value | None, name: str, rows: Rows) -> Rows:
        graph, heads, size = self.graph, self.architecture.heads, self.architecture.head_size
        caches = [
            State(
                name=f"past_{part}.{layer}",
                role="cache",
                output=f"present_{part}.{layer}",
                heads=heads,
                head_size=size,
            )
            for part in ("keys", "values")
        ]
        self.states += caches
        shape: list[int | str] = ["hypotheses", heads, "capacity", size]
        pasts = [graph.input(cache.name, _FLOAT, shape) for cache in caches]
        # The kernel follows `ancestry` to each position's beam, so the cache is never reordered.
        mixed, *presents = graph.node(
            "DecoderMaskedMultiHeadAttention",
            [
                *self.layers.query_key_value(name, rows),
                None,
                bias,
                *pasts,
                self.position,
                self.beams,
                self.ancestry,
            ],
            3,
            CONTRIB,
            num_heads=heads,
            past_present_share_buffer=1,
            scale=self.architecture.attention_scale,
        )
        for cache, present in zip(caches, presents, strict=True):
            graph.output(cache.output, present, _FLOAT, shape)
        return prepare(graph, mixed)
