"""Reads text files as people save them."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sokuyaku.arguments import MAX_CHARACTERS
from sokuyaku.errors import InputError
from sokuyaku.io.encodings import ADVICE, detect_encoding

_CHUNK_BYTES = 1 << 18
_DECLARED = re.compile(rb"(?:charset|encoding)\s*=\s*[\"']?([\w:.-]+)", re.IGNORECASE)
_HEADER_BYTES = 4096
_UNPACKERS: dict[str, Callable[[Path], io.BufferedIOBase]] = {
    ".bz2": bz2.BZ2File,
    ".gz": gzip.GzipFile,
    ".xz": lzma.LZMAFile,
}


def decode_text(
    data: bytes, name: str, languages: Collection[str], encoding: str | None = None, declares: bool = False
) -> str:
    """The text, with its line ends as they are. If the format `declares` its charset, that is a candidate too."""
    declared = _DECLARED.search(data, 0, _HEADER_BYTES) if declares else None
    encoding = encoding or detect_encoding(data, name, languages, declared[1].decode() if declared else "")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as cause:
        raise _undecodable(name, cause, 1) from cause


def _undecodable(name: str, cause: UnicodeError, first_line: int) -> InputError:
    line = first_line + getattr(cause, "object", b"").count(b"\n", 0, getattr(cause, "start", 0))
    return InputError(f"{name} is not {getattr(cause, 'encoding', 'text')} at line {line:,}; {ADVICE}.")


def unpacked_suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


@contextmanager
def open_unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with _UNPACKERS.get(path.suffix.lower(), io.FileIO)(path) as stream:
            # A full first block, from which to detect the encoding.
            yield io.BufferedReader(stream, _CHUNK_BYTES)
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as cause:
        raise InputError(f"{path} cannot be read: {getattr(cause, 'strerror', None) or cause}.") from cause


def read_text(path: Path, languages: Collection[str] = ()) -> str:
    """The file's text, unpacked, with every line end as a line feed."""
    with open_unpacked(path) as stream:
        return io.StringIO(decode_text(stream.read(), str(path), languages), newline=None).read()


def read_aligned(first: Path, second: Path, languages: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Pair the lines of two files. Empty lines at the end of a file do not count."""
    # Not splitlines: it also cuts at form feeds and U+2028, which would shift one side.
    left, right = (
        read_text(path, languages[side : side + 1]).rstrip().split("\n") for side, path in enumerate((first, second))
    )
    for path, lines in (first, left), (second, right):
        if lines == [""]:
            raise InputError(f"{path} is empty.")
    if len(left) != len(right):
        raise InputError(
            f"{first} has {len(left):,} lines but {second} has {len(right):,}; "
            "each line must have its translation on the same line of the other file."
        )
    return [(one.strip(), other.strip()) for one, other in zip(left, right, strict=True)]


def stream_text(
    stream: io.BufferedIOBase, name: str, languages: Collection[str] = (), encoding: str | None = None
) -> Iterator[str]:
    """Yield the text as it arrives, with every line end as a line feed."""
    chunk, more = b"", stream.read1(_CHUNK_BYTES)
    # A pipe may deliver any number of bytes at first, and a few tell nothing.
    while (chunk := chunk + more) and more and len(chunk) < _CHUNK_BYTES and not re.search(b"[\r\n]", more):
        more = stream.read1(_CHUNK_BYTES)
    encoding = encoding or detect_encoding(chunk, name, languages, whole=not more)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    while True:
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as cause:
            raise _undecodable(name, cause, line) from cause
        yield text
        if not chunk:
            return
        line += text.count("\n")
        chunk = stream.read1(_CHUNK_BYTES)


def stream_lines(
    stream: io.BufferedIOBase, name: str, languages: Collection[str] = (), encoding: str | None = None
) -> Iterator[list[str]]:
    """Yield the lines that have arrived: one at a time from a person, thousands from a file."""
    pending, count = "", 0
    for text in stream_text(stream, name, languages, encoding):
        *lines, pending = (pending + text).split("\n")
        if lines:
            yield lines
        count += len(lines)
        if len(pending) > MAX_CHARACTERS:
            raise InputError(f"Line {count + 1:,} of {name} has over {MAX_CHARACTERS:,} characters; break it up.")
    if pending:
        yield [pending]
