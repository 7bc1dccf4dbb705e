import bz2
import gzip
import io
import lzma

import pytest

from sokuyaku.errors import InputError
from sokuyaku.io.files import MAX_CHARACTERS, read_aligned, read_text, stream_lines

TEXT = "私は猫が好きです。\n\n今日は天気が良いです。\n"


class Arriving:
    """A stream that delivers these chunks, one a read."""

    def __init__(self, *chunks):
        self.chunks = iter(chunks)

    def read1(self, size):
        return next(self.chunks, b"")


def streamed(stream):
    return [line for lines in stream_lines(stream, "input") for line in lines]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_files_and_streams_read_as_people_save_them(tmp_path, encoding, line_end):
    data = TEXT.replace("\n", line_end).encode(encoding)
    (tmp_path / "text").write_bytes(data)
    assert read_text(tmp_path / "text") == TEXT
    assert streamed(io.BytesIO(data)) == TEXT.splitlines()


@pytest.mark.parametrize(("suffix", "library"), [(".gz", gzip), (".XZ", lzma), (".bz2", bz2)])
def test_compressed_files_are_unpacked_and_cut_ones_refused(tmp_path, suffix, library):
    path, data = tmp_path / f"text{suffix}", library.compress(TEXT.encode())
    path.write_bytes(data)
    assert read_text(path) == TEXT
    path.write_bytes(data[:-10])
    with pytest.raises(InputError, match="cannot be read"):
        read_text(path)


def test_a_stream_may_be_cut_anywhere():
    data = TEXT.replace("\n", "\r\n").encode()
    for place in range(6, len(data)):
        assert streamed(Arriving(data[:place], data[place:])) == TEXT.splitlines()


def test_a_stream_that_starts_in_ascii_goes_on_in_utf8():
    assert streamed(Arriving(b"Hello\n", "café 猫".encode())) == ["Hello", "café 猫"]


def test_a_stream_that_changes_encoding_is_refused():
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        streamed(Arriving(b"Hello\n", "猫です\n".encode("cp932")))


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="Line 1 of input has over"):
        streamed(io.BytesIO(b"word " * (MAX_CHARACTERS // 4)))


def test_only_line_ends_end_an_aligned_line(tmp_path):
    (tmp_path / "a").write_text("one\u2028still one\n\nthree\n\n\n", encoding="utf-8")
    (tmp_path / "b").write_text("1\n2\n3")
    assert read_aligned(tmp_path / "a", tmp_path / "b") == [
        ("one\u2028still one", "1"),
        ("", "2"),
        ("three", "3"),
    ]
