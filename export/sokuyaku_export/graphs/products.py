"""Matrix products and table lookups, in int8 or fp32 as the weights are stored.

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
    if "embedding.weight" + SCALE_SUFFIX not in graph.tensors:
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
    if rows.scale is None:
        product = graph.op("MatMul", rows.values, matrix)
    else:
        inputs = rows.values, matrix, rows.scale, matrix_scale, np.uint8(rows.zero_point)
        # The kernel adds its bias after a fixed scale, but before the rows' own.
        if isinstance(rows.scale, float):
            return graph.op("MatMulIntegerToFloat", *inputs, None, bias, domain=CONTRIB)
        product = graph.op("MatMulIntegerToFloat", *inputs, domain=CONTRIB)
    return product if bias is None else graph.op("Add", product, bias)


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
        return vectors if factor == 1 else graph.op("Mul", vectors, factor)
    scales = graph.op("Gather", graph.op("Unsqueeze", graph.op("Mul", scales, float(factor)), [1]), ids)
    return graph.op("Mul", graph.op("Cast", vectors, to=ir.DataType.FLOAT), scales)
