"""The parts of a Transformer that all its graphs share.

Activations are [rows, 1, width], with a row for each token or hypothesis.
"""

from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from sokuyaku_export.architecture import Architecture, position_waves, relative_buckets
from sokuyaku_export.graphs.builder import CONTRIB, Builder, Value
from sokuyaku_export.graphs.products import Rows, embedding_table, linear, look_up, prepare

# Rows go on through the sublayer's output matrix.
Sublayer = Callable[[str, Rows], Rows | Value]


class Layers:
    def __init__(self, graph: Builder, architecture: Architecture) -> None:
        self.graph, self.architecture = graph, architecture

    def stack(self, stack: str, ids: Value, positions: Value, **sublayers: Sublayer) -> Value:
        """The encoder or the decoder. ids: [sentences, length] with positions [length], or [rows] with one position."""
        architecture, x = self.architecture, self._embed(stack, ids, positions)
        for layer in range(architecture.encoder_layers if stack == "encoder" else architecture.decoder_layers):
            for kind, sublayer in (sublayers | {"feed_forward": self._feed_forward}).items():
                x = self._residual(f"{stack}.layers.{layer}.{kind}", x, sublayer)
        return self._norm(stack, x) if architecture.norm_first else x

    def position_bias(self, stack: str, queries: Value, keys: Value) -> Value:
        """T5's bias between two lists of positions: [1, heads, queries, keys]."""
        graph, reach, name = self.graph, self.architecture.relative_distance, f"{stack}.position_bias"
        buckets = relative_buckets(np.arange(-reach, reach + 1), graph.weight_shape(name)[0], reach, stack == "encoder")
        by_offset = graph.op("Unsqueeze", graph.op("Transpose", graph.op("Gather", graph.weight(name), buckets)), [0])
        offsets = graph.op("Sub", keys, graph.op("Unsqueeze", queries, [1]))
        places = graph.op("Clip", graph.op("Add", offsets, reach), 0, 2 * reach)
        return graph.show(name, graph.op("Gather", by_offset, places, axis=2), 4)

    def _embed(self, stack: str, ids: Value, positions: Value) -> Value:
        graph, architecture = self.graph, self.architecture
        x = look_up(graph, embedding_table(graph, stack), ids, architecture.embedding_scale)
        column = graph.op("Unsqueeze", graph.op("Cast", positions, to=ir.DataType.FLOAT), [1])
        if stack == "decoder" and architecture.blank_start:
            x = graph.op("Mul", x, graph.op("Min", column, 1.0))
        graph.show(f"{stack}.embeddings", graph.op("Reshape", x, [-1, 1, architecture.width]))
        if architecture.positions != "relative":
            frequencies, phases = position_waves(architecture)
            waves = graph.op("Sin", graph.op("Add", graph.op("Mul", column, frequencies), phases))
            x = graph.op("Add", x, graph.show(f"{stack}.positions", waves, 2))
        return graph.show(f"{stack}.input", graph.op("Reshape", x, [-1, 1, architecture.width]))

    def _residual(self, name: str, x: Value, sublayer: Sublayer) -> Value:
        graph, norm_first = self.graph, self.architecture.norm_first
        with graph.scope(name):
            entering = prepare(graph, f"{name}.entering", self._norm(name, x) if norm_first else x)
            inner = sublayer(name, entering)
            output = linear(graph, f"{name}.output", inner) if isinstance(inner, Rows) else inner
            graph.show(f"{name}.output", output)
            x = graph.show(f"{name}.sum", graph.op("Add", x, output))
            return x if norm_first else self._norm(name, x)

    def _feed_forward(self, name: str, rows: Rows) -> Rows:
        graph, gated = self.graph, f"{name}.gate.weight" in self.graph.tensors
        hidden = linear(graph, f"{name}.input", rows)
        rectify = self.architecture.activation == "relu" and not gated
        if gated:
            hidden = graph.op("Mul", self._activate(linear(graph, f"{name}.gate", rows)), hidden)
        elif not rectify:
            hidden = self._activate(hidden)
        prepared = prepare(graph, f"{name}.hidden", hidden, rectify)
        graph.show(f"{name}.hidden", prepared.values)
        return prepared

    def _activate(self, x: Value) -> Value:
        op, portable = self.graph.op, self.graph.portable
        match self.architecture.activation:
            case "relu":
                return op("Relu", x)
            case "gelu":
                return op("Gelu", x, domain="" if portable else CONTRIB)
            case "gelu_tanh":
                return op("Gelu", x, approximate="tanh") if portable else op("FastGelu", x, domain=CONTRIB)
            case "swish":
                return op("Mul", x, op("Sigmoid", x)) if portable else op("QuickGelu", x, domain=CONTRIB, alpha=1.0)

    def _norm(self, owner: str, x: Value) -> Value:
        # Not fused with the sum before it: the Skip kernels are not vectorised, and take two to eight times as long.
        graph, op, epsilon = self.graph, self.graph.op, self.architecture.norm_epsilon
        weight = graph.weight(f"{owner}.norm.weight")
        if self.architecture.norm == "layer":
            x = op("LayerNormalization", x, weight, graph.weight(f"{owner}.norm.bias"), epsilon=epsilon)
        elif graph.portable:
            x = op("Mul", op("Div", x, op("Sqrt", op("Add", op("ReduceMean", op("Mul", x, x), [2]), epsilon))), weight)
        else:
            x = op("RMSNormalization", x, weight, epsilon=epsilon)
        return graph.show(f"{owner}.norm", x)
