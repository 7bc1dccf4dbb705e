"""A decoder step's two kinds of attention: through ONNX Runtime's CPU kernel, or in standard operators."""

from typing import Any

import numpy as np
import onnx_ir as ir

from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs.attention import HIDDEN, Attention, rounded, state_names, state_scales, state_type
from sokuyaku_export.graphs.builder import CONTRIB, Builder, Value
from sokuyaku_export.graphs.products import Rows, linear, prepare
from sokuyaku_export.graphs.step_inputs import StepInputs

_INT64 = ir.DataType.INT64


class _Cached:
    """`bias` is added to self-attention's scores."""

    def __init__(self, graph: Builder, architecture: Architecture, inputs: StepInputs, bias: Value | None) -> None:
        self.graph, self.architecture, self.inputs, self.bias = graph, architecture, inputs, bias

    def state_type(self, positions: str) -> tuple[ir.DataType, list[int | str]]:
        return state_type(self.architecture, self.graph.scales, positions)

    def memory(self, name: str) -> list[Value]:
        return [self.inputs.memory(state, *self.state_type("length")) for state in state_names(name)]

    def cache(self, name: str) -> list[Value]:
        return [self.inputs.cache(state, *self.state_type("capacity")) for state in state_names(name)]


class PortableAttention(_Cached):
    def __init__(self, graph: Builder, architecture: Architecture, inputs: StepInputs, bias: Value | None) -> None:
        super().__init__(graph, architecture, inputs, bias)
        self._plain = Attention(graph, architecture, graph.op("Unsqueeze", inputs.tokens, [1]))

    def to_target(self, name: str, rows: Rows) -> Rows:
        graph, caches = self.graph, []
        queries, *new = self._plain.project(name, rows)
        written = graph.op("Cast", self.inputs.position, to=_INT64)
        for state, past, vectors in zip(state_names(name), self.cache(name), new, strict=True):
            caches.append(graph.op("Concat", graph.op("Slice", past, [0], written, [2]), vectors, axis=2))
            graph.output(f"{state}.present", caches[-1], *self.state_type("steps"))
        return self._plain.mix(name, self._plain.weights(name, queries, caches[0], self.bias), caches[1])

    def to_source(self, name: str, rows: Rows) -> Rows:
        keys, values = self.memory(name)
        lengths = self.graph.op("Cast", self.inputs.source_lengths, to=_INT64)
        return self._plain.mix(name, self._plain.source_weights(name, rows, keys, lengths), values)


class FusedAttention(_Cached):
    """Each row attends to exactly its own positions, so padding costs nothing and changes nothing."""

    def __init__(self, graph: Builder, architecture: Architecture, inputs: StepInputs, bias: Value | None) -> None:
        super().__init__(graph, architecture, inputs, bias)
        op, one, rows = graph.op, np.ones(1, np.int32), graph.op("Shape", inputs.tokens)
        # The kernel takes each row's last position, and the greatest length.
        self._target_extent = op("Expand", inputs.position, rows), op("Add", inputs.position, one)
        self._source_extent = op("Sub", inputs.source_lengths, one), op("ReduceMax", inputs.source_lengths)
        self._places = op("Cast", self._target_extent[0], to=_INT64)
        # With no new keys or values, the kernel only reads its cache.
        no_positions = op("Concat", rows, [0, architecture.heads * architecture.head_size], axis=0)
        self._nothing = [op("ConstantOfShape", no_positions)] * 2

    def to_target(self, name: str, rows: Rows) -> Rows:
        inputs: list[Value | None]
        if self.graph.scales.state_peaks:
            queries, caches = self._write_position(name, rows)
            inputs = [queries, *self._nothing, *caches]
        else:
            self.graph.watch(f"{name}.joined", joined := linear(self.graph, f"{name}.query_key_value", rows))
            inputs = [joined, None, None, *self.cache(name)]
        return self._attend(name, [*inputs, *self._target_extent], self.bias, "capacity")

    def to_source(self, name: str, rows: Rows) -> Rows:
        queries = linear(self.graph, f"{name}.query", rows)
        return self._attend(name, [queries, *self._nothing, *self.memory(name), *self._source_extent], None, "length")

    def _write_position(self, name: str, rows: Rows) -> tuple[Value, list[Value]]:
        """The queries, and the int8 caches with a position more. The kernel would round one number at a time."""
        graph, architecture, caches = self.graph, self.architecture, []
        steps = [1 / state_scales(architecture, graph.scales, state).ravel() for state in state_names(name)]
        joined = linear(graph, f"{name}.query_key_value", rows, np.concatenate([np.ones_like(steps[0]), *steps]))
        queries, *new = graph.node("Split", [joined], 3, axis=2, num_outputs=3)
        for state, past, vectors in zip(state_names(name), self.cache(name), new, strict=True):
            by_head = graph.op("Reshape", rounded(graph, vectors), [-1, architecture.heads, 1, architecture.head_size])
            caches.append(graph.op("TensorScatter", past, by_head, self._places, axis=2))
            graph.output(f"{state}.written", caches[-1], *self.state_type("capacity"))
        return queries, caches

    def _attend(self, name: str, inputs: list[Value | None], bias: Value | None, positions: str) -> Rows:
        """`inputs` are the queries, any new keys and values, the two caches, and their extent."""
        graph, architecture = self.graph, self.architecture
        scales, quantised = [], dict[str, Any]()
        if graph.scales.state_peaks:
            scales = [state_scales(architecture, graph.scales, state) for state in state_names(name)]
            quantised = {"k_quant_type": "PER_CHANNEL", "v_quant_type": "PER_CHANNEL", "kv_cache_bit_width": 8}
        # A sink that takes nothing selects the plain kernel, which is faster than the tiled one at these lengths.
        sink = np.full(architecture.heads, HIDDEN, np.float32)
        mixed, *presents = graph.node(
            "GroupQueryAttention",
            [*inputs, None, None, None, bias, sink, *scales],
            3,
            CONTRIB,
            num_heads=architecture.heads,
            kv_num_heads=architecture.heads,
            scale=architecture.attention_scale,
            **quantised,
        )
        for state, present in zip(state_names(name), presents, strict=True):
            graph.output(f"{state}.present", present, *self.state_type(positions))
        return prepare(graph, f"{name}.mixed", mixed)
