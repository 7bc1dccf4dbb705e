"""The output layer: from the decoder's last vectors to each hypothesis's best next tokens."""

import numpy as np

from sokuyaku_export.architecture import Architecture
from sokuyaku_export.graphs.builder import Builder, Value
from sokuyaku_export.graphs.products import multiply, prepare
from sokuyaku_export.weights_file import SCALE_SUFFIX

_BLOCK = 128
_IMPOSSIBLE = -1e30


def best_candidates(graph: Builder, architecture: Architecture, table: str, x: Value, count: Value) -> list[Value]:
    """The `count` best tokens' log probabilities and ids, each [rows, count], best first."""
    with graph.scope("output"):
        blocks = -(-graph.weight_shape(table)[0] // _BLOCK)
        scores = _log_probabilities(graph, architecture, table, x, blocks * _BLOCK)
    # TopK looks at one number at a time, while a maximum is vectorised. The best k tokens must lie in
    # the k blocks with the greatest maxima.
    with graph.scope("top_k"):
        scores = graph.op("Reshape", scores, [-1, blocks, _BLOCK])
        maxima = graph.op("ReduceMax", scores, [2], keepdims=0)
        _, best_blocks = graph.node("TopK", [maxima, graph.op("Min", count, [blocks])], 2)
        best_blocks = graph.op("Unsqueeze", best_blocks, [2])
        shortlist = graph.op("Flatten", graph.op("GatherND", scores, best_blocks, batch_dims=1))
        ids = graph.op("Flatten", graph.op("Add", graph.op("Mul", best_blocks, _BLOCK), np.arange(_BLOCK)))
        best, places = graph.node("TopK", [shortlist, count], 2)
        return [best, graph.op("GatherElements", ids, places, axis=1)]


def _log_probabilities(graph: Builder, architecture: Architecture, table: str, x: Value, padded_size: int) -> Value:
    size = graph.weight_shape(table)[0]

    # All that touches only weights, such as this padding, is computed once as the graph loads.
    def padded(weight: Value, filler: float | None = None) -> Value:
        return weight if size == padded_size else graph.op("Pad", weight, [0, padded_size - size], filler, [0])

    if architecture.output_scale != 1:
        x = graph.op("Mul", x, architecture.output_scale)
    scale = graph.optional_weight(table + SCALE_SUFFIX)
    matrix = graph.op("Transpose", padded(graph.weight(table)))
    logits = multiply(graph, prepare(graph, x), matrix, None if scale is None else padded(scale))
    bias = graph.optional_weight("output.bias")
    ban = np.zeros(size, np.float32)
    ban[list(architecture.banned_ids)] = _IMPOSSIBLE
    early_ban = ban * architecture.renormalise
    if bias is not None or early_ban.any() or size < padded_size:
        offsets = graph.op("Identity", early_ban) if bias is None else graph.op("Add", bias, early_ban)
        logits = graph.op("Add", logits, padded(offsets, _IMPOSSIBLE))
    scores = graph.op("LogSoftmax", logits)
    if ban.any() and not architecture.renormalise:
        scores = graph.op("Add", scores, padded(graph.op("Identity", ban)))
    return scores
