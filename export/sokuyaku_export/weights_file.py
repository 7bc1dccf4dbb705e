"""A bundle's weights: one safetensors file, which every graph reads in place as ONNX external data.

Tensors keep their checkpoint names. The layers' matrices are transposed to [inputs, outputs], as
ONNX multiplies them. In int8, each matrix and table has a scale for every output or token.
"""

import json
import mmap
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import safetensors.numpy
from numpy.typing import NDArray

from sokuyaku.bundle import Precision
from sokuyaku.errors import CheckpointError, OutputError
from sokuyaku_export.checkpoint import LazyWeights, Tensor, Weights

SCALE_SUFFIX = "_scale"
_MOST_PAIR = 128
_TYPES = {"F32": ir.DataType.FLOAT, "F16": ir.DataType.FLOAT16, "I8": ir.DataType.INT8, "I64": ir.DataType.INT64}


def output_table(weights: Container[str]) -> str:
    return next(name for name in ("output.weight", "target_embedding.weight", "embedding.weight") if name in weights)


def _is_turned(name: str) -> bool:
    return ".layers." in name


def _turned(name: str, tensor: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(tensor.T if _is_turned(name) else tensor)


def turn_in_place(weights: Weights) -> None:
    """Lay the matrices out in memory as the file has them, one at a time, so that writing it copies none."""
    for name, tensor in weights.items():
        if _is_turned(name) and tensor.ndim == 2:
            # Unlike the heap's memory, a mapping goes back to the system when it is freed.
            weights[name] = turned = np.ndarray(tensor.shape, tensor.dtype, mmap.mmap(-1, tensor.nbytes), order="F")
            for strip, source in zip(chunks(turned, 64), chunks(tensor, 64), strict=True):  # which stay in the cache
                strip[...] = source


def chunks(rows: NDArray[Any], size: int = 256) -> list[NDArray[Any]]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """[outputs, inputs] in int8, and a scale for each output, such that no processor's kernel can saturate.

    x86 without VNNI adds the products of inputs 2k and 2k + 1 in 16 bits. An activation is 255 at most, so that
    sum is exact if the two weights add up to 128 or less in size.
    """
    paired = matrix.shape[1] // 2 * 2
    first, second = np.s_[:, 0:paired:2], np.s_[:, 1:paired:2]
    pair_peaks = np.abs(matrix[first] + matrix[second]).max(axis=1, initial=1e-20)
    scale = np.maximum(np.abs(matrix).max(axis=1) / 127, pair_peaks / _MOST_PAIR).astype(np.float32)
    levels = np.rint(matrix / scale[:, None])
    # Both of a pair can round up.
    levels[second] = levels[second].clip(-_MOST_PAIR - levels[first], _MOST_PAIR - levels[first])
    return levels.astype(np.int8), scale


def write_weights(path: Path, weights: Mapping[str, Tensor], precision: Precision) -> dict[str, ir.ExternalTensor]:
    """Write the file, and return a reference to each tensor in it."""
    stored: dict[str, NDArray[Any]] = {}
    for name, tensor in weights.items():
        is_matrix = tensor.ndim == 2 and name.endswith(".weight")
        if is_matrix and precision == "fp16":
            if np.abs(tensor).max() > np.finfo(np.float16).max:
                raise CheckpointError(f"The weight {name} is too large for fp16; choose another precision.")
            stored[name] = _turned(name, tensor.astype(np.float16))
        elif is_matrix and precision == "int8":
            levels, stored[name + SCALE_SUFFIX] = map(np.concatenate, zip(*map(quantise, chunks(tensor)), strict=True))
            stored[name] = _turned(name, levels)
        else:
            stored[name] = _turned(name, tensor)
    _save(stored, path)
    # The library does not give offsets. The format is a 64-bit size, a JSON header of that size, then data.
    with path.open("rb") as file:
        header = file.read(int.from_bytes(file.read(8), "little"))
    return {
        name: ir.ExternalTensor(
            path.name,
            8 + len(header) + entry["data_offsets"][0],
            stored[name].nbytes,
            _TYPES[entry["dtype"]],
            shape=ir.Shape(entry["shape"]),
            name=name,
        )
        for name, entry in json.loads(header).items()
    }


def _save(stored: dict[str, NDArray[Any]], path: Path) -> None:
    path.touch()
    mode = path.stat().st_mode
    try:
        safetensors.numpy.save_file(stored, path)
    except safetensors.SafetensorError as cause:
        raise OutputError(f"The weights cannot be written: {cause}.") from cause
    path.chmod(mode)  # the library's own is for the owner alone


def lazy_weights(path: Path) -> LazyWeights:
    """Of an fp32 bundle."""

    def fetch(name: str) -> Tensor:
        with safetensors.safe_open(path, "numpy", backend="pread") as file:
            tensor: Tensor = file.get_tensor(name)
        return tensor.T if _is_turned(name) else tensor

    with safetensors.safe_open(path, "numpy", backend="pread") as file:
        return LazyWeights(file.keys(), fetch)


def read_weights(path: Path) -> Weights:
    stored = safetensors.numpy.load_file(path, backend="pread")
    weights = {
        name: _turned(name, tensor)
        for name, tensor in stored.items()
        if not name.endswith(SCALE_SUFFIX) and not name.startswith("tuned.")
    }
    weights = {
        name: tensor * stored[name + SCALE_SUFFIX][:, None]
        if tensor.dtype == np.int8
        else np.asarray(tensor, np.float32)
        for name, tensor in weights.items()
    }
    if "tuned.bias" in stored:
        # It was made from the unrounded table, so it also makes up for the mean effect of rounding.
        weights["output.bias"] = stored["tuned.bias"] - weights[output_table(weights)] @ stored["tuned.centre"]
    return weights
