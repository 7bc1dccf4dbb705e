"""A checkpoint: an architecture, a profile, and float weights under one set of names.

docs/formats.md lists the names. Matrices are [outputs, inputs], as in torch.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from sokuyaku.bundle import Profile, Record, is_plain_name, read_record, vocabulary_files, write_record
from sokuyaku.errors import CheckpointError
from sokuyaku.io.atomic import staged
from sokuyaku_export.architecture import Network

FORMAT_VERSION = 1
DESCRIPTION_NAME = "checkpoint.json"
WEIGHTS_NAME = "weights.safetensors"

Tensor = NDArray[np.float32]
Weights = dict[str, Tensor]


class LazyWeights(Mapping[str, Tensor]):
    """Each is read or computed when it is asked for, so that a large model is never in memory whole."""

    def __init__(self, names: Iterable[str], fetch: Callable[[str], Tensor]) -> None:
        self._names, self._fetch = dict.fromkeys(names), fetch

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._names:
            raise KeyError(name)
        return self._fetch(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _Description(Record, frozen=True, kw_only=True):
    format_version: int
    profile: Profile
    architecture: Network


@dataclass(frozen=True)
class Checkpoint:
    architecture: Network
    profile: Profile
    weights: Mapping[str, Tensor]
    vocabulary: dict[str, bytes]  # the files that the profile names

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_record(folder / DESCRIPTION_NAME, _Description, FORMAT_VERSION, CheckpointError)
        try:
            weights = safetensors.numpy.load_file(folder / WEIGHTS_NAME, backend="pread")
        except (OSError, safetensors.SafetensorError) as cause:
            raise CheckpointError(f"{folder / WEIGHTS_NAME} cannot be read: {cause}.") from cause
        profile = description.profile
        return cls(description.architecture, profile, weights, read_vocabulary(folder, profile))

    def save(self, folder: Path) -> None:
        for name, content in self.vocabulary.items():
            with staged(folder / name) as path:
                path.write_bytes(content)
        with staged(folder / WEIGHTS_NAME) as path:
            path.write_bytes(safetensors.numpy.save(dict(self.weights)))
        description = _Description(format_version=FORMAT_VERSION, profile=self.profile, architecture=self.architecture)
        with staged(folder / DESCRIPTION_NAME) as path:
            write_record(path, description)


def read_vocabulary(folder: Path, profile: Profile) -> dict[str, bytes]:
    files = {}
    for name in sorted(vocabulary_files(profile)):
        if not (is_plain_name(name) and (folder / name).is_file()):
            raise CheckpointError(f"{folder} has no file {name!r}, which its tokenizer needs.")
        files[name] = (folder / name).read_bytes()
    return files
