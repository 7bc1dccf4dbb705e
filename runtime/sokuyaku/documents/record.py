"""What `translate-file` wrote, and from what, so that it never takes a person's work for its own.

Each output has its own record, so that runs beside each other and merges of branches do not collide.
"""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import msgspec

from sokuyaku.bundle import Record, read_record, write_record
from sokuyaku.errors import OutputError
from sokuyaku.io.atomic import staged

FORMAT_VERSION = 1
OURS, DOUBTED, THEIRS = "machine", "doubted", "person"
_FOLDER, _SUFFIX = ".sokuyaku", ".record"
_LONGEST_NAME = 200  # bytes, which leaves room for the suffix
_Stamp = Annotated[str, msgspec.Meta(pattern=f"^[0-9a-f]+ [0-9a-f]+ (?:{OURS}|{DOUBTED}|{THEIRS})$")]


class Stamp(NamedTuple):
    """One string or paragraph as it was last seen. It is stored on one line, so that changes merge by line."""

    source: str  # short digests
    translation: str
    author: str

    @classmethod
    def parse(cls, stored: str) -> Self:
        return cls(*stored.split())

    def __str__(self) -> str:
        return " ".join(self)


class Settings(Record, frozen=True, kw_only=True, omit_defaults=True):
    """All that decides a translation, besides its source. The models, glossary and memory go by their digests."""

    source: str
    target: str
    models: str
    glossary: str | None = None
    memory: str | None = None
    keep: tuple[str, ...] = ()
    formality: str | None = None
    beam: int | None = None
    length_penalty: float | None = None
    encoding: str | None = None


class Contents(Record, frozen=True, kw_only=True, omit_defaults=True):
    strings: dict[str, _Stamp] = msgspec.field(default_factory=dict)  # of a catalogue, by the digests of their keys
    comments: tuple[str, ...] = ()  # the digests of its source's
    paragraphs: tuple[_Stamp, ...] = ()  # of a prose document, in order
    frame: str = ""  # the digest of all that lies between them


class Written(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    source: str  # digests
    output: str
    settings: Settings
    contents: Contents = Contents()


class Earlier(NamedTuple):
    """The output that is there already, and what its record says."""

    content: bytes = b""
    contents: Contents | None = None
    is_untouched: bool = False  # by anyone, since it was written
    has_same_settings: bool = False
    is_source: bool = False


def digest(content: bytes) -> str:
    """The same for either line end, since git may change them in a checkout."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def short_digest(*texts: str) -> str:
    return digest("\0".join(texts).encode(errors="surrogatepass"))[:12]


def read(output: Path) -> Written | None:
    path = _path(output)
    return read_record(path, Written, FORMAT_VERSION, OutputError) if path.is_file() else None


def write(output: Path, written: Written) -> None:
    path = _path(output)
    with suppress(OSError):  # it is there already, or `staged` will name the cause
        path.parent.mkdir()
        shutil.copymode(path.parent.parent, path.parent)  # whoever may write outputs may write their records
    with staged(path) as new:
        write_record(new, written)


def _path(output: Path) -> Path:
    output = output.resolve()
    name = os.fsencode(output.name)
    return output.parent / _FOLDER / ((output.name if len(name) <= _LONGEST_NAME else digest(name)) + _SUFFIX)
