"""Mozilla's list of its Firefox Translations models, and their files."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

import msgspec

from sokuyaku.errors import CheckpointError, OptionError
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.downloading import download
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_export.importers.firefox import LICENCE, MOST_BYTES, unpacked

MOZILLA = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
_LIST, _MOST_LIST_BYTES = "db/models.json", 20_000_000
_ADVICE = "behind a proxy, set HTTPS_PROXY, or name a copy with --mirror"
_Name = Annotated[str, msgspec.Meta(pattern=r"^[a-z][\w-]*\Z")]  # it becomes part of a folder's name


class _File(msgspec.Struct, rename="camel"):
    path: str


class _ModelFile(_File, rename="camel"):
    uncompressed_hash: str
    uncompressed_size: int


class _Files(msgspec.Struct, rename="camel"):
    model: _ModelFile
    vocab: _File | None = None
    src_vocab: _File | None = None
    trg_vocab: _File | None = None


class _Scores(msgspec.Struct):
    comet22: float | None = None


class _Entry(msgspec.Struct, rename="camel"):
    architecture: _Name
    source_language: _Name
    target_language: _Name
    files: _Files
    metrics: dict[str, _Scores] | None = None


class _List(msgspec.Struct):
    models: dict[str, list[msgspec.Raw]]


@dataclass(frozen=True)
class FirefoxModel:
    address: str
    entry: _Entry
    licence = LICENCE

    @property
    def pair(self) -> str:
        return f"{self.entry.source_language}-{self.entry.target_language}"

    @property
    def choice(self) -> str:
        return f"firefox-{self.entry.architecture}"

    @property
    def origin(self) -> str:
        return f"Firefox Translations {self.pair} {self.entry.architecture}"

    @property
    def megabytes(self) -> int:
        return round(self.entry.files.model.uncompressed_size / 1e6)

    @property
    def comet(self) -> float | None:
        return (self.entry.metrics or {}).get("flores200-plus", _Scores()).comet22

    def terms(self) -> tuple[float, str]:
        return self.megabytes, self.licence

    def fetch(self) -> Checkpoint:
        files = self.entry.files
        wanted = {"model.bin": files.model, "vocab.spm": files.vocab}
        wanted |= {"srcvocab.spm": files.src_vocab, "trgvocab.spm": files.trg_vocab}
        with TemporaryDirectory() as folder:
            for name, file in wanted.items():
                if file:
                    download(f"{self.address}/{quote(file.path)}", Path(folder, f"{name}.gz"), _ADVICE, MOST_BYTES)
            if hashlib.sha256(unpacked(Path(folder, "model.bin.gz"))).hexdigest() != files.model.uncompressed_hash:
                raise CheckpointError(f"{files.model.path} does not match its published checksum.")
            checkpoint = import_checkpoint(folder, self.entry.source_language, self.entry.target_language)
        profile = msgspec.structs.replace(
            checkpoint.profile, name=f"{self.choice}-{self.pair}", origin=self.origin, licence=self.licence
        )
        return replace(checkpoint, profile=profile)


def released_models(mirror: str | None) -> list[FirefoxModel]:
    """A mirror has the same paths as Mozilla's own address."""
    address = (mirror or MOZILLA).rstrip("/")
    if not address.startswith(("http://", "https://")):
        raise OptionError(f"The mirror {mirror!r} must start with https:// or http://.")
    with TemporaryDirectory() as folder:
        download(url := f"{address}/{_LIST}", path := Path(folder, "list"), _ADVICE, _MOST_LIST_BYTES)
        try:
            listed = msgspec.json.decode(path.read_bytes(), type=_List).models.values()
            # A model that is still on trial may lack its files.
            released = (raw for entries in listed for raw in entries if _is_released(raw))
            return [FirefoxModel(address, msgspec.json.decode(raw, type=_Entry)) for raw in released]
        except (msgspec.DecodeError, UnicodeError, RecursionError) as cause:
            raise CheckpointError(f"{url} is not a list of models: {cause}.") from cause


class _Status(msgspec.Struct, rename="camel"):
    release_status: str | None = None


def _is_released(entry: msgspec.Raw) -> bool:
    return (msgspec.json.decode(entry, type=_Status).release_status or "").startswith("Release")
