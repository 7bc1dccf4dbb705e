"""Matrix products and table lookups, in int8 where the weights and the graph allow it.

Activations are [rows, 1, width], with a row for each token or hypothesis.
"""

from dataclasses import dataclass

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from sokuyaku_export.graphs.builder import CONTRIB, Builder, Value
from sokuyaku_export.weights_file import SCALE_SUFFIX


@dataclass(frozen=True)
class Rows:
    """Activations made ready to multiply, perhaps by several matrices."""

    values: Value
    scale: Value | float | None = None  # for each row, for all rows, or none in fp32
    zero_point: int = 0


def prepare(graph: Builder, name: str, x: Value, rectify: bool = False) -> Rows:
    """Quantise the rows if the weights are int8, after a ReLU if `rectify`.

    The scale is fixed or the row's own. With one for the batch, a translation would change with its neighbours.
    From a zero point of 0 every negative value saturates, so the ReLU is free and gains a bit.
    """
    if graph.portable or graph.stored != ir.DataType.INT8:
        return Rows(graph.op("Relu", x) if rectify else x)
    graph.watch(name, x, "Relu" if rectify else "Identity")
    if name in graph.scales.input_ranges:
        lowest, highest = graph.scales.input_ranges[name]
        fixed = (highest - lowest) / 255
        zero_point = round(-lowest / fixed)
        return Rows(graph.op("QuantizeLinear", x, fixed, np.uint8(zero_point)), fixed, zero_point)
    zero_point, levels = (0, 255) if rectify else (128, 127)
    peak = graph.op("ReduceMax", x if rectify else graph.op("Abs", x), [2])
    scale = graph.op("Mul", graph.op("Max", peak, 1e-20), 1 / levels)
    values = graph.op("QuantizeLinear", graph.op("Div", x, scale), 1.0, np.uint8(zero_point))
    return Rows(values, scale, zero_point)


def multiply(graph: Builder, rows: Rows, matrix: Value, matrix_scale: Value | None, bias: Value | None) -> Value:
    if graph.in_half:
        if graph.stored != ir.DataType.FLOAT16:
            matrix = graph.op("Cast", in_float(graph, matrix, matrix_scale), to=ir.DataType.FLOAT16)
        product = graph.op("MatMul", graph.op("Cast", rows.values, to=ir.DataType.FLOAT16), matrix)
        product = graph.op("Cast", product, to=ir.DataType.FLOAT)
    elif rows.scale is None:
        product = graph.op("MatMul", rows.values, in_float(graph, matrix, matrix_scale))
    else:
        inputs = rows.values, matrix, rows.scale, matrix_scale, np.uint8(rows.zero_point)
        # The kernel adds its bias after a fixed scale, but before the rows' own.
        if isinstance(rows.scale, float):
            return graph.op("MatMulIntegerToFloat", *inputs, None, bias, domain=CONTRIB)
        product = graph.op("MatMulIntegerToFloat", *inputs, domain=CONTRIB)
    return product if bias is None else graph.op("Add", product, bias)


def in_float(graph: Builder, stored: Value, scale: Value | None) -> Value:
    """Of a whole weight, this is computed once, as the graph loads."""
    weight = stored if graph.stored == ir.DataType.FLOAT else graph.op("Cast", stored, to=ir.DataType.FLOAT)
    return weight if scale is None else graph.op("Mul", weight, scale)


def times_transposed(graph: Builder, left: Value, right: Value, factor: float = 1.0, rank: int = 4) -> Value:
    if not graph.portable:
        return graph.op("FusedMatMul", left, right, domain=CONTRIB, transB=1, alpha=factor)
    turned = graph.op("Transpose", right, perm=[*range(rank - 2), rank - 1, rank - 2])
    return graph.op("Mul", graph.op("MatMul", left, turned), factor)


def embedding_table(graph: Builder, stack: str) -> str:
    has_own = stack == "decoder" and "target_embedding.weight" in graph.tensors
    return "target_embedding.weight" if has_own else "embedding.weight"


def linear(graph: Builder, name: str, rows: Rows, factors: NDArray[np.floating] | None = None) -> Value:
    """In int8, `factors` may scale each output for free."""
    scale, bias = (graph.optional_weight(f"{name}.{part}") for part in (f"weight{SCALE_SUFFIX}", "bias"))
    if factors is not None:
        scale, bias = (None if part is None else graph.op("Mul", part, factors) for part in (scale, bias))
    return multiply(graph, rows, graph.weight(f"{name}.weight"), scale, bias)


def look_up(graph: Builder, table: str, ids: Value, factor: float) -> Value:
    """The table's rows times `factor`, in the shape of `ids` plus a last axis."""
    vectors = graph.op("Gather", graph.weight(table), ids)
    scales = graph.optional_weight(table + SCALE_SUFFIX)
    if scales is None:
        vectors = in_float(graph, vectors, None)
        return vectors if factor == 1 else graph.op("Mul", vectors, factor)
    scales = graph.op("Gather", graph.op("Unsqueeze", graph.op("Mul", scales, float(factor)), [1]), ids)
    return in_float(graph, vectors, scales)
