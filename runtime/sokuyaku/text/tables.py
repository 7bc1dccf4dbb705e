"""Small tables, as spreadsheets and editors save them."""

import csv
import io
import re
from pathlib import Path

from sokuyaku.errors import InputError
from sokuyaku.text.files import read_text

Row = tuple[int, list[str]]  # with its line


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty. A tab, comma, semicolon or bar separates the cells."""
    text = read_text(path)
    if hint := re.match(r"sep=(.)$", text, re.MULTILINE):  # Excel's
        text = text[hint.end() :]
    lines = text.splitlines()
    separator = hint[1] if hint else max("\t,;|", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except csv.Error as cause:
        raise InputError(f"Line {reader.line_num} of {path} has a stray quote or an overlong cell: {cause}.") from cause
