"""A bundle's weights: one safetensors file, which every graph reads in place as ONNX external data.

Tensors keep their checkpoint names. The layers' matrices are transposed to [inputs, outputs], as
ONNX multiplies them. In int8, each matrix and table has a scale for every output or token.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import safetensors.numpy
from numpy.typing import NDArray

from sokuyaku.bundle import Precision
from sokuyaku.errors import CheckpointError
from sokuyaku_export.checkpoint import Weights

SCALE_SUFFIX = "_scale"
_TYPES = {"F32": ir.DataType.FLOAT, "F16": ir.DataType.FLOAT16, "I8": ir.DataType.INT8, "I64": ir.DataType.INT64}


def _turned(name: str, tensor: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(tensor.T if ".layers." in name else tensor)


def write_weights(path: Path, weights: Weights, precision: Precision) -> dict[str, ir.ExternalTensor]:
    """Write the file, and return a reference to each tensor in it."""
    stored: dict[str, NDArray[Any]] = {}
    for name, tensor in weights.items():
        is_matrix = tensor.ndim == 2 and name.endswith(".weight")
        if is_matrix and precision == "fp16":
            if np.abs(tensor).max() > np.finfo(np.float16).max:
                raise CheckpointError(f"The weight {name} is too large for fp16; choose another precision.")
            stored[name] = _turned(name, tensor.astype(np.float16))
        elif is_matrix and precision == "int8":
            scale = np.maximum(np.abs(tensor).max(axis=1) / np.float32(127), np.float32(1e-20))
            stored[name + SCALE_SUFFIX] = scale
            stored[name] = _turned(name, np.rint(tensor / scale[:, None]).astype(np.int8))
        else:
            stored[name] = _turned(name, tensor)
    content = safetensors.numpy.save(stored)
    path.write_bytes(content)
    # The library does not give offsets. The format is a 64-bit size, a JSON header of that size, then data.
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: ir.ExternalTensor(
            path.name,
            start + entry["data_offsets"][0],
            stored[name].nbytes,
            _TYPES[entry["dtype"]],
            shape=ir.Shape(entry["shape"]),
            name=name,
        )
        for name, entry in json.loads(content[8:start]).items()
    }


def read_weights(path: Path) -> Weights:
    stored = safetensors.numpy.load_file(path)
    weights = {
        name: _turned(name, tensor)
        for name, tensor in stored.items()
        if not name.endswith(SCALE_SUFFIX) and not name.startswith("tuned.")
    }
    return {
        name: tensor * stored[name + SCALE_SUFFIX][:, None]
        if tensor.dtype == np.int8
        else np.asarray(tensor, np.float32)
        for name, tensor in weights.items()
    }
