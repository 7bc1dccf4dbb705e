"""Reads text files as people save them."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sokuyaku.errors import InputError, OptionError

MAX_CHARACTERS = 10_000_000  # in one text, or one line of a stream
_CHUNK_BYTES = 1 << 18
# Given every encoding to choose from, a detector misreads short files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")
_DECLARED = re.compile(rb"charset\s*=\s*[\"']?([\w:.-]+)", re.IGNORECASE)
_HEADER_BYTES = 4096
_UNPACKERS: dict[str, Callable[[Path], io.BufferedIOBase]] = {
    ".bz2": bz2.BZ2File,
    ".gz": gzip.GzipFile,
    ".xz": lzma.LZMAFile,
}


def detect_encoding(data: bytes, name: str, declared: str | None = None) -> str:
    import chardet  # not needed by a program that passes in its own text
    from chardet.registry import lookup_encoding

    known = declared and lookup_encoding(declared)
    encoding = chardet.detect(
        data,
        include_encodings=(*_ENCODINGS, known) if known else _ENCODINGS,
        no_match_encoding="utf-8",
        max_bytes=len(data) + 1,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16, CP932 or Windows-1252; save it as UTF-8.")
    # The rest of a stream that starts in ASCII is most likely UTF-8.
    return "utf-8" if encoding == "ascii" else encoding


def check_encoding(name: str | None) -> None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, UnicodeError) as cause:
        raise OptionError(f"{name!r} is not a text encoding.") from cause


def decode_text(data: bytes, name: str, encoding: str | None = None, declares: bool = False) -> str:
    """The text, with its line ends as they are. If the format `declares` its charset, that is a candidate too."""
    declared = _DECLARED.search(data, 0, _HEADER_BYTES) if declares else None
    encoding = encoding or detect_encoding(data, name, declared[1].decode() if declared else None)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as cause:
        line = data.count(b"\n", 0, getattr(cause, "start", 0)) + 1
        raise InputError(f"{name} is not {encoding} at line {line:,}; name its encoding with --encoding.") from cause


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


def read_text(path: Path) -> str:
    """The file's text, unpacked, with every line end as a line feed."""
    with open_unpacked(path) as stream:
        data = stream.read()
        return io.TextIOWrapper(io.BytesIO(data), detect_encoding(data, str(path))).read()


def read_aligned(first: Path, second: Path) -> list[tuple[str, str]]:
    """Pair the lines of two files. Empty lines at the end of a file do not count."""
    # Not splitlines: it also cuts at form feeds and U+2028, which would shift one side.
    left, right = (read_text(path).rstrip().split("\n") for path in (first, second))
    for path, lines in (first, left), (second, right):
        if lines == [""]:
            raise InputError(f"{path} is empty.")
    if len(left) != len(right):
        raise InputError(
            f"{first} has {len(left):,} lines but {second} has {len(right):,}; "
            "each line must have its translation on the same line of the other file."
        )
    return [(one.strip(), other.strip()) for one, other in zip(left, right, strict=True)]


def stream_text(stream: io.BufferedIOBase, name: str, encoding: str | None = None) -> Iterator[str]:
    """Yield the text as it arrives, with every line end as a line feed."""
    chunk = stream.read1(_CHUNK_BYTES)
    encoding = encoding or detect_encoding(chunk, name)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    while True:
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as cause:
            raise InputError(
                f"{name} is not {encoding} somewhere from line {line:,} on; save it as UTF-8, or use --encoding."
            ) from cause
        yield text
        if not chunk:
            return
        line += text.count("\n")
        chunk = stream.read1(_CHUNK_BYTES)


def stream_lines(stream: io.BufferedIOBase, name: str, encoding: str | None = None) -> Iterator[list[str]]:
    """Yield the lines that have arrived: one at a time from a person, thousands from a file."""
    pending, count = "", 0
    for text in stream_text(stream, name, encoding):
        *lines, pending = (pending + text).split("\n")
        if lines:
            yield lines
        count += len(lines)
        if len(pending) > MAX_CHARACTERS:
            raise InputError(f"Line {count + 1:,} of {name} has over {MAX_CHARACTERS:,} characters; break it up.")
    if pending:
        yield [pending]
