"""The files of a checkpoint. From the hub, only those that are read are downloaded."""

import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
import ml_dtypes  # noqa: F401  (teaches numpy, and so safetensors, bfloat16)
import msgspec
import numpy as np
import safetensors

from sokuyaku.bundle import is_plain_name
from sokuyaku.errors import CheckpointError
from sokuyaku_export.checkpoint import Weights
from sokuyaku_export.importers.pickled import read_pickled

T = TypeVar("T")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


class _Shards(msgspec.Struct):
    weight_map: dict[str, str]


class Repository:
    def __init__(self, location: str, revision: str | None = None) -> None:
        self.location, self._revision = location, revision
        folder = Path(location).expanduser()
        self._folder = folder if folder.is_dir() else None
        if self._folder and revision:
            raise CheckpointError(f"{location} is a folder, so it has no revisions; leave out --revision.")
        if self._folder:
            # A bundle is passed on, so it does not record where its maker keeps things.
            self.name = self.origin = folder.resolve().name
            self.files = {path.name for path in folder.iterdir() if path.is_file()}
        elif _HUB_ID.fullmatch(location):
            self.name, self.origin = location.partition("/")[2], f"https://huggingface.co/{location}"
            self.origin += f"/tree/{revision}" if revision else ""
            self.files = set(self._ask_hub(lambda: huggingface_hub.list_repo_files(location, revision=revision)))
        else:
            raise CheckpointError(f"{location} is neither a folder nor a hub id such as google-t5/t5-small.")

    def has(self, name: str) -> bool:
        return name in self.files

    def path(self, name: str) -> Path:
        if not (self.has(name) and is_plain_name(name)):
            raise CheckpointError(f"{self.location} has no {name}, so it is not a whole transformers checkpoint.")
        if self._folder:
            return self._folder / name
        return Path(
            self._ask_hub(lambda: huggingface_hub.hf_hub_download(self.location, name, revision=self._revision))
        )

    def read(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.path(name).read_text("utf-8-sig"), type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as cause:
            raise CheckpointError(f"{name} in {self.location} cannot be used: {cause}.") from cause

    def settings(self, name: str, required: bool = False) -> dict[str, Any]:
        return self.read(name, dict[str, Any]) if required or self.has(name) else {}

    def licence(self) -> str:
        card = self.path("README.md").read_text("utf-8-sig", "replace") if self.has("README.md") else ""
        found = re.search(r"^license:\s*(?:- )?[\"']?([\w.+-]+)", card, re.MULTILINE)
        return found[1] if found else "unknown"

    def download_size(self) -> int:
        """The bytes of the weights, without fetching them."""
        return sum(map(self._size, self._weight_files()))

    def tensors(self) -> Weights:
        return {
            key: tensor
            for name in self._weight_files()
            for key, tensor in (read_pickled if name.endswith(".bin") else _read_safetensors)(self.path(name)).items()
        }

    def _weight_files(self) -> list[str]:
        for name in "model.safetensors", "pytorch_model.bin":
            index = f"{name}.index.json"
            if self.has(name) or self.has(index):
                if name.endswith(".bin") and not find_spec("torch"):
                    raise CheckpointError(f"{self.location} has only {name}, which needs torch; run pip install torch.")
                return [name] if self.has(name) else sorted(set(self.read(index, _Shards).weight_map.values()))
        raise CheckpointError(f"{self.location} has neither model.safetensors nor pytorch_model.bin.")

    def _size(self, name: str) -> int:
        if self._folder:
            return self.path(name).stat().st_size
        url = huggingface_hub.hf_hub_url(self.location, name, revision=self._revision)
        return self._ask_hub(lambda: huggingface_hub.get_hf_file_metadata(url)).size or 0

    def _ask_hub(self, request: Callable[[], T]) -> T:
        try:
            return request()
        except Exception as cause:  # the hub client's errors and those of its HTTP library
            reason = (str(cause).strip() or type(cause).__name__).splitlines()[0].removesuffix(": None.").rstrip(".")
            raise CheckpointError(
                f"{self.location} is not a folder here, and the hub did not give it: {reason}. Check its name; "
                "behind a proxy, set HTTPS_PROXY or HF_ENDPOINT, or download its files and import their folder."
            ) from cause


def _read_safetensors(path: Path) -> Weights:
    try:
        # A mapped file would count twice in memory.
        with safetensors.safe_open(path, "numpy", backend="pread") as file:
            return {name: file.get_tensor(name).astype(np.float32, copy=False) for name in file.offset_keys()}
    except (safetensors.SafetensorError, TypeError) as cause:
        raise CheckpointError(f"{path} is damaged or half-copied: {cause}.") from cause
