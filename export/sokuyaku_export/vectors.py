"""Word vectors as one ONNX file, in standard operators."""

from pathlib import Path

import numpy as np
import onnx_ir as ir

from sokuyaku.errors import OutputError
from sokuyaku.io.atomic import staged
from sokuyaku.vectors import Vectors
from sokuyaku_export.graphs.builder import Builder

_MOST_BYTES = 1_900_000_000  # protocol buffers end at 2 GiB


def export_vectors(vectors: Vectors, path: Path) -> None:
    """From `words` and `count`, it gives `known`, `vectors`, and each word's `neighbours` with their `scores`."""
    if vectors.matrix.nbytes + sum(2 * len(word.encode()) + 16 for word in vectors.words) > _MOST_BYTES:
        raise OutputError("These vectors are over 1.9 GB, which one ONNX file cannot hold.")
    graph, (size, width) = Builder("vectors", {}, portable=True), vectors.matrix.shape
    op, names = graph.op, list(dict.fromkeys(vectors.words))
    words, count = graph.input("words", ir.DataType.STRING, ["words"]), graph.input("count", ir.DataType.INT64, [1])
    places = list(map(vectors.row, names))
    rows = op("LabelEncoder", words, domain="ai.onnx.ml", keys_strings=names, values_int64s=places, default_int64=-1)
    known = op("GreaterOrEqual", rows, 0)
    rows, table = op("Unsqueeze", rows, [1]), vectors.units(slice(size))
    units = op("Where", op("Unsqueeze", known, [1]), op("GatherND", table, rows), 0.0)
    cosines = op("Gemm", units, table, transB=1)
    others = op("Where", op("Equal", op("Range", 0, size, 1), rows), -2.0, cosines)
    scores, nearest = graph.node("TopK", [others, op("Min", count, [size - 1])], 2)
    neighbours = op("LabelEncoder", nearest, domain="ai.onnx.ml", keys_int64s=places, values_strings=names)
    found = op("Mul", units, op("Gather", np.asarray(vectors.lengths), rows))
    graph.output("known", known, ir.DataType.BOOL, ["words"])
    graph.output("vectors", found, ir.DataType.FLOAT, ["words", width])
    graph.output("neighbours", neighbours, ir.DataType.STRING, ["words", "count"])
    graph.output("scores", scores, ir.DataType.FLOAT, ["words", "count"])
    with staged(path) as new:
        new.write_bytes(graph.serialise())
