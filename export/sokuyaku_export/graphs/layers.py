"""The parts of a Transformer layer that the encoder and the decoder step share.

Activations are [rows, 1, width], with a row for each token or hypothesis.
"""

from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from sokuyaku_export.architecture import Architecture, position_waves, relative_buckets
from sokuyaku_export.graphs.builder import CONTRIB, Builder, Value
from sokuyaku_export.graphs.products import Rows, linear, look_up, prepare


class Layers:
    def __init__(self, graph: Builder, architecture: Architecture) -> None:
        self.graph, self.architecture = graph, architecture

    def embed(self, table: str, ids: Value, positions: Value) -> Value:
        """ids: [sentences, length] with positions [length], or [hypotheses] with the one position."""
        graph, architecture = self.graph, self.architecture
        x = look_up(graph, table, ids, architecture.embedding_scale)
        if architecture.positions != "relative":
            frequencies, phases = position_waves(architecture)
            column = graph.op("Unsqueeze", graph.op("Cast", positions, to=ir.DataType.FLOAT), [1])
            x = graph.op("Add", x, graph.op("Sin", graph.op("Add", graph.op("Mul", column, frequencies), phases)))
        return graph.op("Reshape", x, [-1, 1, architecture.width])

    def position_bias(self, stack: str, queries: Value, keys: Value) -> Value:
        """T5's bias between two lists of positions: [1, heads, queries, keys]."""
        graph, reach, name = self.graph, self.architecture.relative_distance, f"{stack}.position_bias"
        buckets = relative_buckets(np.arange(-reach, reach + 1), graph.weight_shape(name)[0], reach, stack == "encoder")
        by_offset = graph.op("Unsqueeze", graph.op("Transpose", graph.op("Gather", graph.weight(name), buckets)), [0])
        offsets = graph.op("Sub", keys, graph.op("Unsqueeze", queries, [1]))
        places = graph.op("Clip", graph.op("Add", offsets, reach), 0, 2 * reach)
        return graph.op("Gather", by_offset, places, axis=2)

    def residual(self, name: str, x: Value, sublayer: Callable[[str, Rows], Rows]) -> Value:
        graph, norm_first = self.graph, self.architecture.norm_first
        with graph.scope(name):
            entering = prepare(graph, f"{name}.entering", self._norm(f"{name}.norm", x) if norm_first else x)
            x = graph.op("Add", x, linear(graph, f"{name}.output", sublayer(name, entering)))
            return x if norm_first else self._norm(f"{name}.norm", x)

    def finish(self, stack: str, x: Value) -> Value:
        return self._norm(f"{stack}.norm", x) if self.architecture.norm_first else x

    def feed_forward(self, name: str, rows: Rows) -> Rows:
        graph = self.graph
        hidden = linear(graph, f"{name}.input", rows)
        if f"{name}.gate.weight" in graph.tensors:
            return prepare(
                graph, f"{name}.hidden", graph.op("Mul", self._activate(linear(graph, f"{name}.gate", rows)), hidden)
            )
        if self.architecture.activation == "relu":
            return prepare(graph, f"{name}.hidden", hidden, rectify=True)
        return prepare(graph, f"{name}.hidden", self._activate(hidden))

    def _activate(self, x: Value) -> Value:
        match self.architecture.activation:
            case "relu":
                return self.graph.op("Relu", x)
            case "gelu":
                return self.graph.op("Gelu", x, domain=CONTRIB)
            case "gelu_tanh":
                return self.graph.op("FastGelu", x, domain=CONTRIB)
            case "swish":
                return self.graph.op("QuickGelu", x, domain=CONTRIB, alpha=1.0)

    def _norm(self, name: str, x: Value) -> Value:
        # Not fused with the sum before it: the Skip kernels are not vectorised, and take two to eight times as long.
        graph, rms = self.graph, self.architecture.norm == "rms"
        weights = [graph.weight(f"{name}.{part}") for part in (["weight"] if rms else ["weight", "bias"])]
        kind = "RMSNormalization" if rms else "LayerNormalization"
        return graph.op(kind, x, *weights, epsilon=self.architecture.norm_epsilon)
