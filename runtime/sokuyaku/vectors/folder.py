"""Our own format for vectors: a folder of arrays that can be memory-mapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sokuyaku.bundle import Positive, Record, read_record, write_record
from sokuyaku.errors import InputError, OutputError
from sokuyaku.io.atomic import staged

FORMAT_VERSION = 1
_NAMES = _WORDS, _VECTORS, _OUTPUTS = "words.json", "vectors.npy", "outputs.npy"

Matrix = NDArray[np.float32]
Method = Literal["skipgram", "cbow"]


@dataclass(frozen=True)
class Training:
    """What word2vec's own formats leave out."""

    method: Method
    outputs: Matrix  # each word's vector as the one to be predicted
    counts: Sequence[int]


class _Words(Record, frozen=True, kw_only=True):
    format_version: int
    method: Method | None
    words: Sequence[str]
    counts: Sequence[Positive]


def read(folder: Path) -> tuple[Sequence[str], Matrix, Training | None]:
    stored = read_record(folder / _WORDS, _Words, FORMAT_VERSION, InputError)
    matrix = _mapped(folder / _VECTORS, len(stored.words))
    if not stored.method:
        return stored.words, matrix, None
    return stored.words, matrix, Training(stored.method, _mapped(folder / _OUTPUTS, len(stored.counts)), stored.counts)


def write(folder: Path, words: Sequence[str], matrix: Matrix, training: Training | None) -> None:
    method, counts = (training.method, training.counts) if training else (None, [])
    with staged(folder) as new:
        new.mkdir()
        write_record(new / _WORDS, _Words(format_version=FORMAT_VERSION, method=method, words=words, counts=counts))
        np.save(new / _VECTORS, matrix)
        if training:
            np.save(new / _OUTPUTS, training.outputs)


def check_destination(folder: Path) -> None:
    if (folder.exists() and not folder.is_dir()) or any(path.name not in _NAMES for path in folder.glob("*")):
        raise OutputError(f"{folder} exists and is not simply vectors, so it is left alone; choose another name.")


def _mapped(path: Path, rows: int) -> Matrix:
    try:
        matrix: Matrix = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as cause:
        raise InputError(f"{path} is missing or half-copied ({cause}); copy the folder again.") from cause
    if matrix.ndim != 2 or len(matrix) != rows:
        raise InputError(f"{path} has the shape {matrix.shape}, but there are {rows:,} words; copy the folder again.")
    return matrix
