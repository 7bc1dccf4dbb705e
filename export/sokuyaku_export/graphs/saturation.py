"""A one-product graph with which the runtime learns whether this processor's int8 kernel saturates."""

import numpy as np
import onnx_ir as ir

from sokuyaku_export.graphs.builder import CONTRIB, Builder


def build_saturation_probe(graph: Builder) -> None:
    rows = graph.input("rows", ir.DataType.UINT8, ["rows", 64])
    product = graph.op("MatMulIntegerToFloat", rows, np.full((64, 16), 127, np.int8), 1.0, 1.0, domain=CONTRIB)
    graph.output("product", product, ir.DataType.FLOAT, ["rows", 16])
