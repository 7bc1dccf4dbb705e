"""Small tables, as spreadsheets and editors save them."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from sokuyaku.errors import InputError
from sokuyaku.io.files import read_text

Row = tuple[int, list[str]]  # with its line
_USUAL, _TYPED = "\t,;|", "，；="
_FORMULA_STARTS = tuple("=+-@\t\r")


def read_rows(path: Path, languages: Collection[str] = ()) -> list[Row]:
    """The rows that are not empty."""
    text = read_text(path, languages)
    if hint := re.match(r"sep=(.)$", text, re.MULTILINE):  # Excel's
        text = text[hint.end() :]
    separator = hint[1] if hint else _separator(text.splitlines())
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except csv.Error as cause:
        raise InputError(f"Line {reader.line_num} of {path} has a stray quote or an overlong cell: {cause}.") from cause


def _separator(lines: list[str]) -> str:
    """The mark that most lines have. One that people type by hand must be in most of them, as terms can hold it too."""
    lines = [line.replace("=>", "") for line in lines if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in _USUAL + _TYPED}
    return max((mark for mark in counts if mark in _USUAL or 2 * counts[mark] > len(lines)), key=counts.__getitem__)


def spreadsheet_text(rows: Iterable[Iterable[str]]) -> bytes:
    """CSV that Excel reads as UTF-8, and in which no cell is taken for a formula."""
    cells = (["'" * cell.startswith(_FORMULA_STARTS) + cell for cell in row] for row in rows)
    csv.writer(text := io.StringIO()).writerows(cells)
    return text.getvalue().encode("utf-8-sig")
