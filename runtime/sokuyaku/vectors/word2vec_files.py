"""word2vec's formats: a line with the counts, then each word and its numbers, as text or as 32-bit floats."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from sokuyaku.errors import InputError, OutputError
from sokuyaku.io.atomic import is_stream, staged
from sokuyaku.io.files import open_unpacked, stream_lines, unpacked_suffix
from sokuyaku.vectors.folder import Matrix

_HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,6})\s*")
_SEPARATOR = re.compile(r"[ \t\r\n]")
_BLOCK_BYTES = 1 << 20
_LONGEST_KEY = 1 << 16  # bytes


def is_named_for(path: Path) -> bool:
    return path.suffix.lower() in (".bin", ".vec", ".txt")


def read(path: Path) -> tuple[list[str], Matrix]:
    with open_unpacked(path) as stream:
        words, numbers = (_read_binary if unpacked_suffix(path) == ".bin" else _read_text)(stream, path)
    if not words:
        raise InputError(f"{path} has no vectors.")
    matrix = np.frombuffer(numbers, "<f4").reshape(len(words), -1)
    if len(broken := np.flatnonzero(~np.isfinite(matrix.min(axis=1) + matrix.max(axis=1)))):
        raise InputError(f"Entry {broken[0] + 1:,} of {path}, {words[broken[0]]!r}, holds NaN or infinity.")
    return words, matrix


def write(path: Path, words: Sequence[str], matrix: Matrix) -> None:
    for word in words:
        if not word or _SEPARATOR.search(word):
            raise OutputError(f"word2vec's formats cannot hold the word {word!r}; save to a folder, or change it.")
    # Nine digits give back the very same float.
    binary, pattern = path.suffix.lower() == ".bin", b" ".join([b"%.9g"] * matrix.shape[1])
    with staged(path) as new, new.open("wb") as stream:
        stream.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix.astype("<f4", copy=False), strict=True):
            stream.write(b"%b %b\n" % (word.encode(), row.tobytes() if binary else pattern % tuple(row.tolist())))


def check_destination(path: Path) -> None:
    if path.exists() and not is_stream(path):
        with open_unpacked(path) as stream:
            if (first := stream.readline(64)) and not _HEADER.fullmatch(first.decode("latin-1")):
                raise OutputError(f"{path} exists and is not word2vec's, so it is left alone; choose another name.")


def _read_binary(stream: io.BufferedIOBase, path: Path) -> tuple[list[str], memoryview]:
    if not (header := _HEADER.fullmatch(stream.readline(64).decode("latin-1"))) or not int(header[2]):
        raise InputError(f"{path} does not start with its counts of words and dimensions, as word2vec's .bin does.")
    count, size = int(header[1]), 4 * int(header[2])
    try:
        # NumPy asks for huge pages, which speed up every query. It touches none until they are filled.
        numbers = np.empty(count * size, np.uint8).data
    except (MemoryError, ValueError) as cause:
        raise InputError(
            f"{path} declares {count:,} entries, which do not fit in memory; it may be damaged."
        ) from cause
    words, block, at = list[str](), b"", 0
    for entry in range(1, count + 1):
        if len(block) - at < _LONGEST_KEY + size:
            block, at = block[at:] + stream.read(_BLOCK_BYTES + size), 0
        end = block.find(b" ", at, at + _LONGEST_KEY)
        if end < 0 or end + size >= len(block):
            raise InputError(f"{path} is cut off or damaged at entry {entry:,} of the {count:,} that it declares.")
        key = block[at:end].lstrip(b"\n")  # some writers end each entry with one
        try:
            words.append(key.decode())
        except UnicodeError as cause:
            raise InputError(f"Entry {entry:,} of {path} has a word that is not whole UTF-8: {key[:60]!r}.") from cause
        numbers[(entry - 1) * size : entry * size] = block[end + 1 : (at := end + 1 + size)]
    if (block[at:] + stream.read(8)).strip():
        raise InputError(f"{path} goes on after the {count:,} entries that it declares; if it is text, name it .vec.")
    return words, numbers


def _read_text(stream: io.BufferedIOBase, path: Path) -> tuple[list[str], bytearray]:
    blocks = _filled_lines(stream, path)
    first = next(blocks, ["0 0"])
    header = _HEADER.fullmatch(first[0])  # GloVe's files have none
    width = int(header[2]) if header else len(first[0].split(" ")) - 1
    words, numbers = list[str](), bytearray()
    for lines in filter(None, chain([first[1:] if header else first], blocks)):
        keys, rows = zip(*(_key_and_numbers(line, width) for line in lines), strict=True)
        if (parsed := _parsed(rows, width)) is None:
            wrong = next(index for index, row in enumerate(rows) if _parsed([row], width) is None)
            raise InputError(
                f"Entry {len(words) + wrong + 1:,} of {path}, {keys[wrong][:60]!r}, does not have {width} numbers."
            )
        words += keys
        numbers += parsed.tobytes()
    if header and len(words) != int(header[1]):
        raise InputError(f"{path} declares {int(header[1]):,} entries, but ends after entry {len(words):,}.")
    return words, numbers


def _filled_lines(stream: io.BufferedIOBase, path: Path) -> Iterator[list[str]]:
    for lines in stream_lines(stream, str(path)):
        if filled := [entry for line in lines if (entry := line.replace("\t", " ").strip(" "))]:
            yield filled


def _key_and_numbers(line: str, width: int) -> tuple[str, str]:
    # GloVe has a few keys with spaces in them.
    *key, numbers = line.split(" ", max(1, line.count(" ") - width + 1))
    return (" ".join(key).rstrip(" "), numbers) if key else (numbers, "?")


def _parsed(rows: Sequence[str], width: int) -> Matrix | None:
    try:
        parsed = np.loadtxt(rows, "<f4", comments=None, ndmin=2)
    except ValueError:
        return None
    return parsed if parsed.shape == (len(rows), width) else None
