"""The output layer: from the decoder's last vectors to each hypothesis's best next tokens."""

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from sokuyaku_export.architecture import Network
from sokuyaku_export.graphs.builder import Builder, Operand, Value
from sokuyaku_export.graphs.products import Rows, multiply, prepare, times_transposed
from sokuyaku_export.weights_file import SCALE_SUFFIX, output_table

DECODED, PREVIEWED = "decoder.output", "preview"
BLOCK = 32
RESCORED = 16
_IMPOSSIBLE = -1e30
_NO_TOKEN = 2 * _IMPOSSIBLE  # below even a banned one


def ban(architecture: Network, size: int) -> NDArray[np.float32]:
    return np.where(np.isin(np.arange(size), architecture.banned_ids), _IMPOSSIBLE, 0).astype(np.float32)


def output_candidates(graph: Builder, architecture: Network, x: Value, count: Value) -> None:
    """The `count` best tokens' log probabilities and ids, best first."""
    scores, ids = _best(graph, architecture, x, count)
    graph.output("scores", scores, ir.DataType.FLOAT, ["rows", "count"])
    graph.output("ids", ids, ir.DataType.INT64, ["rows", "count"])


def _best(graph: Builder, architecture: Network, x: Value, count: Value) -> tuple[Value, Value]:
    table = output_table(graph.tensors)
    size = graph.weight_shape(table)[0]
    with graph.scope("output"):
        if architecture.output_scale != 1:
            x = graph.op("Mul", x, architecture.output_scale)
        tuned = "tuned.centre" in graph.tensors
        if tuned:
            x = graph.op("Sub", x, graph.weight("tuned.centre"))
        rows, bias = prepare(graph, DECODED, x), graph.optional_weight("tuned.bias" if tuned else "output.bias")
        # transformers may ban after its softmax. Only fp32 can match it to the digit, so only fp32 pays for that.
        banned, ban_first = ban(architecture, size), architecture.renormalise or tuned
        if banned.any() and ban_first:
            bias = graph.op("Identity", banned) if bias is None else graph.op("Add", bias, banned)
        if "tuned.common" in graph.tensors and not graph.portable:
            return _screened(graph, table, bias, x, rows, count)
        scores = graph.op("LogSoftmax", _logits(graph, rows, table, bias))
        if banned.any() and not ban_first:
            scores = graph.op("Add", scores, np.pad(banned, (0, -size % BLOCK)))
        return _top(graph, graph.show("log_probabilities", scores), size, count)


def _screened(
    graph: Builder, table: str, bias: Value | None, x: Value, rows: Rows, count: Value
) -> tuple[Value, Value]:
    """The softmax is over the common tokens, the rare ones that the preview picks, and one logit for all the rest."""
    common, rare = graph.weight("tuned.common"), graph.weight("tuned.rare")
    (common_size,), (rare_size,) = graph.weight_shape("tuned.common"), graph.weight_shape("tuned.rare")
    with graph.scope("preview"):
        small = prepare(graph, PREVIEWED, _logits(graph, rows, "tuned.down.weight", None))
        preview = _logits(graph, small, "tuned.up.weight", graph.weight("tuned.up.bias"))
        # One token from each of the best blocks. Two good ones seldom share a block, and a second TopK is dear.
        blocks, shortlist = _best_blocks(graph, preview, rare_size, [RESCORED])
        places = graph.op("Add", graph.op("Mul", blocks, BLOCK), graph.op("ArgMax", shortlist, axis=2, keepdims=0))
        picked = graph.op("Gather", rare, places)
    with graph.scope("rescore"):
        vectors = graph.op("Cast", graph.op("Gather", graph.weight(table), picked), to=ir.DataType.FLOAT)
        ids = graph.op("Unsqueeze", picked, [1])
        products = times_transposed(graph, x, vectors, rank=3)
        products = graph.op("Mul", products, graph.op("Gather", graph.weight(table + SCALE_SUFFIX), ids))
        picked_logits = graph.op("Add", products, graph.op("Gather", bias, ids))
    with graph.scope("rest"):  # in floating point, as T5's few huge channels would magnify any rounding
        terms = graph.op("Mul", graph.op("Concat", x, picked_logits, axis=2), graph.weight("tuned.rest"))
        rest = graph.op("Add", graph.op("ReduceSum", terms, [2]), graph.weight("tuned.rest_offset"))
    logits = graph.op("Concat", picked_logits, _logits(graph, rows, table, bias, common), rest, axis=2)
    scores = graph.op("Slice", graph.op("LogSoftmax", logits), [0], [RESCORED + common_size], [2])
    best, places = _top(graph, scores, RESCORED + common_size, count)
    if_picked = graph.op("GatherElements", picked, graph.op("Min", places, RESCORED - 1), axis=1)
    if_common = graph.op("Gather", graph.op("Pad", common, [RESCORED, 0]), places)
    return best, graph.op("Where", graph.op("Less", places, RESCORED), if_picked, if_common)


def _logits(graph: Builder, rows: Rows, table: str, bias: Value | None, subset: Value | None = None) -> Value:
    """A product with whole blocks of a table's rows: `subset`, or all of them and impossible ones to fill up."""
    size = graph.weight_shape(table)[0]
    padding = -size % BLOCK if subset is None else 0
    if graph.stored == ir.DataType.FLOAT and not graph.portable:  # the table is too large to copy twice over
        logits = times_transposed(graph, rows.values, graph.weight(table))
        return graph.op("Pad", logits if bias is None else graph.op("Add", logits, bias), [0, padding], _NO_TOKEN, [2])

    # All that touches only weights is computed once, as the graph loads.
    def fitted(weight: Value | None, filler: float | None = None) -> Value | None:
        if weight is not None and subset is not None:
            return graph.op("Gather", weight, subset)
        return graph.op("Pad", weight, [0, padding], filler, [0]) if weight is not None and padding else weight

    if bias is None and padding:
        bias = graph.op("Identity", np.zeros(size, np.float32))
    matrix = graph.op("Transpose", fitted(graph.weight(table)))
    return multiply(graph, rows, matrix, fitted(graph.optional_weight(table + SCALE_SUFFIX)), fitted(bias, _NO_TOKEN))


def _top(graph: Builder, scores: Value, size: int, count: Value) -> tuple[Value, Value]:
    blocks, shortlist = _best_blocks(graph, scores, size, graph.op("Min", count, [-(-size // BLOCK)]))
    best, places = graph.node("TopK", [graph.op("Flatten", shortlist), count], 2)
    block = graph.op("GatherElements", blocks, graph.op("Div", places, BLOCK), axis=1)
    return best, graph.op("Add", graph.op("Mul", block, BLOCK), graph.op("Mod", places, BLOCK))


def _best_blocks(graph: Builder, scores: Value, size: int, count: Operand) -> tuple[Value, Value]:
    """The blocks with the greatest maxima, which must hold the `count` best scores: their numbers, and their scores."""
    # TopK looks at one number at a time, while a maximum is vectorised.
    scores = graph.op("Reshape", scores, [-1, -(-size // BLOCK), BLOCK])
    _, blocks = graph.node("TopK", [graph.op("ReduceMax", scores, [2], keepdims=0), count], 2, sorted=0)
    return blocks, graph.op("GatherND", scores, graph.op("Unsqueeze", blocks, [2]), batch_dims=1)
