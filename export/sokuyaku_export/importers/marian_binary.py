"""Marian's binary container, in which Firefox's models are published. docs/importing.md names the files."""

import math
import struct

import numpy as np

from sokuyaku.errors import CheckpointError
from sokuyaku_export.checkpoint import Weights

_VERSION = 1
_TEXT, _FLOAT32, _INT8 = 0x101, 0x404, 0x4101
_SETTINGS = "special:model.yml"


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._rest = memoryview(content)

    def take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise ValueError("it ends too soon")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def numbers(self, kind: str, count: int) -> tuple[int, ...]:
        data = self.take(count * struct.calcsize(kind))
        return struct.unpack(f"<{count}{kind}", data)


def read_marian_binary(content: bytes, name: str) -> tuple[str, Weights]:
    """The settings, as YAML; and the weights, with each matrix as [outputs, inputs] and each bias as a vector."""
    try:
        return _read(_Reader(content))
    except (ValueError, struct.error) as cause:
        raise CheckpointError(f"{name} is damaged, or is not a Marian model: {cause}.") from cause


def _read(reader: _Reader) -> tuple[str, Weights]:
    version, count = reader.numbers("Q", 2)
    if version != _VERSION:
        raise ValueError(f"its version is {version}")
    headers = list(struct.iter_unpack("<4Q", reader.take(32 * count)))
    names = [str(reader.take(length)[:-1], "utf-8") for length, _, _, _ in headers]
    shapes = [reader.numbers("I", rank) for _, _, rank, _ in headers]
    reader.take(*reader.numbers("Q", 1))
    settings, weights = None, {}
    for name, shape, (_, kind, _, size) in zip(names, shapes, headers, strict=True):
        data = reader.take(size)
        if name == _SETTINGS and kind == _TEXT:
            settings = str(data, "utf-8").rstrip("\0")
        elif not name.endswith("_QuantMultA"):  # the scales of Marian's own activations
            weights[name] = _tensor(name, kind, shape, data)
    if settings is None:
        raise ValueError(f"it has no {_SETTINGS}")
    return settings, weights


def _tensor(name: str, kind: int, shape: tuple[int, ...], data: memoryview) -> np.ndarray:
    count, is_table = math.prod(shape), name.endswith("Wemb")
    if len(shape) != 2 or not 0 < count <= len(data):
        raise ValueError(f"{name} has the shape {shape}")
    if kind == _FLOAT32:
        tensor = np.frombuffer(data, "<f4", count).reshape(shape)
        return np.array(tensor[0] if shape[0] == 1 else tensor if is_table else tensor.T, order="C")
    if kind != _INT8:
        raise ValueError(f"{name} has the type {kind:#x}, which is neither float32 nor intgemm's int8")
    # Whatever shape it declares, an int8 matrix is stored with a row for each output.
    levels = np.frombuffer(data, np.int8, count).reshape(shape if is_table else shape[::-1])
    (multiplier,) = np.frombuffer(data, "<f4", 1, count)
    if not multiplier > 0:
        raise ValueError(f"{name} has the multiplier {multiplier}")
    return np.asarray(levels / multiplier, np.float32)
