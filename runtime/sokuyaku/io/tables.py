"""Tables, as corpora have them and as spreadsheets and editors save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import mode

from sokuyaku.errors import InputError
from sokuyaku.io.files import open_unpacked, stream_lines, unpacked_suffix

Row = tuple[int, list[str]]  # with its line
_USUAL, _TYPED = "\t,;|", "，；="
_FORMULA_STARTS = tuple("=+-@\t\r")
_SPREADSHEET_QUOTES = re.compile(r'"([^"]*+(?:""[^"]*+)+)"')
_TELLING_LINES, _MOST_ROW_LINES = 100, 50


def read_rows(path: Path, languages: Collection[str] = ()) -> Iterator[Row]:
    """The rows that are not empty, as they are read."""
    with open_unpacked(path) as stream:
        for line, cells in _rows(chain.from_iterable(stream_lines(stream, str(path), languages)), path):
            if "".join(cells).strip():
                yield line, [cell.strip() for cell in cells]


def find_separator(lines: list[str]) -> str:
    """The mark that most lines have. One that people type by hand must be in most of them, as terms can hold it too."""
    if lines and (hint := re.fullmatch("sep=(.)", lines[0])):  # Excel's
        return hint[1]
    lines = [re.sub('"[^"]*"|=>', "x", line) for line in lines if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in _USUAL + _TYPED}
    marks = (mark for mark in counts if mark in _USUAL or 2 * counts[mark] > len(lines))
    return max(marks, key=counts.__getitem__) if any(counts.values()) else ","


def as_text(cell: str) -> str:
    """So that no spreadsheet takes it for a formula."""
    return "'" * cell.startswith(_FORMULA_STARTS) + cell


def spreadsheet_text(rows: Iterable[Iterable[str]]) -> bytes:
    """CSV that Excel reads as UTF-8."""
    csv.writer(text := io.StringIO()).writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _rows(lines: Iterator[str], path: Path) -> Iterator[Row]:
    top = list(islice(lines, _TELLING_LINES))
    is_tsv = unpacked_suffix(path) == ".tsv" and any("\t" in line for line in top)
    if is_tsv and not all(cell[0] == cell[-1] == '"' for line in top for cell in line.split("\t") if cell):
        tabs = [line.count("\t") for line in top if "\t" in line and '"' not in line]
        yield from _tab_separated(chain(top, lines), mode(tabs or [1]) + 1)
        return
    separator = "\t" if is_tsv else find_separator(top)
    top[:1] = ["" if line == f"sep={separator}" else line for line in top[:1]]
    reader = csv.reader(
        (line + "\n" for line in chain(top, lines)), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        yield from ((reader.line_num, row) for row in reader)
    except csv.Error as cause:
        raise InputError(
            f"Line {reader.line_num:,} of {path} has a stray quote or an overlong cell: {cause}."
        ) from cause


def _tab_separated(lines: Iterator[str], width: int) -> Iterator[Row]:
    """Quotation marks are a corpus's own, except where only a spreadsheet would have put them."""
    ahead, line = deque(islice(lines, _MOST_ROW_LINES)), 0
    while ahead:
        row, used = _quoted_row(ahead, width) or (list(map(_unquoted, ahead[0].split("\t"))), 1)
        yield (line := line + used), row
        for _ in range(used):
            ahead.popleft()
        ahead.extend(islice(lines, used))


def _quoted_row(lines: deque[str], width: int) -> tuple[list[str], int] | None:
    """A row with a tab or a line end in a cell, and its lines, if only that reading gives it the table's width."""
    if '"' not in lines[0]:
        return None
    reader = csv.reader((line + "\n" for line in lines), delimiter="\t", strict=True)
    try:
        row = next(reader)
    except csv.Error:
        return None
    is_plain = all(line.count("\t") + 1 == width for line in islice(lines, reader.line_num) if line)
    return (row, reader.line_num) if len(row) == width and not is_plain else None


def _unquoted(cell: str) -> str:
    quoted = _SPREADSHEET_QUOTES.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
