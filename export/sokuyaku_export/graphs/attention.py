"""Attention as plain products, and the states that it reads."""

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs.builder import Builder, Value
from sokuyaku_export.graphs.products import Rows, linear, prepare, times_transposed
from sokuyaku_export.graphs.scales import Scales

HIDDEN = -1e30


def state_names(attention: str) -> list[str]:
    return [f"{attention}.keys", f"{attention}.values"]


def state_type(architecture: Architecture, scales: Scales, positions: str) -> tuple[ir.DataType, list[int | str]]:
    dtype = ir.DataType.INT8 if scales.state_peaks else ir.DataType.FLOAT
    return dtype, ["rows", architecture.heads, positions, architecture.head_size]


def state_scales(architecture: Architecture, scales: Scales, name: str) -> NDArray[np.float32]:
    return (scales.state_peaks[name] / np.float32(127)).reshape(1, architecture.heads, 1, architecture.head_size)


def rounded(graph: Builder, x: Value) -> Value:
    return graph.op("QuantizeLinear", x, 1.0, np.int8(0))


def positions_along(graph: Builder, x: Value, axis: int) -> Value:
    return graph.op("Range", 0, graph.op("Gather", graph.op("Shape", x), axis), 1)


def padding_bias(graph: Builder, positions: Value, lengths: Value) -> Value:
    return graph.op("Where", graph.op("Less", positions, graph.op("Reshape", lengths, [-1, 1, 1, 1])), 0.0, HIDDEN)


class Attention:
    """For all the positions of `tokens`, [sentences, length], at once."""

    def __init__(self, graph: Builder, architecture: Architecture, tokens: Value) -> None:
        self.graph, self.architecture = graph, architecture
        self.positions = positions_along(graph, tokens, 1)
        heads = [architecture.heads, architecture.head_size]
        self._shape = graph.op("Concat", graph.op("Shape", tokens), heads, axis=0)

    def by_head(self, x: Value) -> Value:
        # [tokens, 1, width] -> [sentences, length, heads, head size] -> [sentences, heads, length, head size]
        return self.graph.op("Transpose", self.graph.op("Reshape", x, self._shape), perm=[0, 2, 1, 3])

    def project(self, name: str, rows: Rows) -> list[Value]:
        """Self-attention's queries, keys and values."""
        joined = linear(self.graph, f"{name}.query_key_value", rows)
        parts = zip(
            ("queries", "keys", "values"), self.graph.node("Split", [joined], 3, axis=2, num_outputs=3), strict=True
        )
        return [self.graph.show(f"{name}.{part}", self.by_head(x), 4) for part, x in parts]

    def weights(self, name: str, queries: Value, keys: Value, bias: Value | None) -> Value:
        graph = self.graph
        scores = graph.show(
            f"{name}.scores", times_transposed(graph, queries, keys, self.architecture.attention_scale), 4
        )
        return graph.show(f"{name}.weights", graph.op("Softmax", graph.op("Add", scores, bias) if bias else scores), 4)

    def mix(self, name: str, weights: Value, values: Value) -> Rows:
        graph, row_shape = self.graph, [-1, 1, self.architecture.heads * self.architecture.head_size]
        mixed = graph.op("Transpose", graph.op("MatMul", weights, values), perm=[0, 2, 1, 3])
        return prepare(graph, f"{name}.mixed", graph.show(f"{name}.mixed", graph.op("Reshape", mixed, row_shape)))

    def within(self, name: str, rows: Rows, bias: Value) -> Rows:
        queries, keys, values = self.project(name, rows)
        return self.mix(name, self.weights(name, queries, keys, bias), values)

    def source_weights(self, name: str, rows: Rows, keys: Value, lengths: Value) -> Value:
        padding = padding_bias(self.graph, positions_along(self.graph, keys, 2), lengths)
        return self.weights(name, self.by_head(linear(self.graph, f"{name}.query", rows)), keys, padding)
