"""Streams sentence pairs from corpora as people have them: two aligned files, TSV, CSV, TMX or PO, packed or not."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import NamedTuple
from xml.etree import ElementTree

from sokuyaku.documents import po
from sokuyaku.errors import InputError
from sokuyaku.io.encodings import of_pair
from sokuyaku.io.files import open_unpacked, read_text, stream_lines, unpacked_suffix
from sokuyaku.io.headings import TITLE_ROWS, find_header
from sokuyaku.languages import match_code

Pair = tuple[str, str]
Languages = tuple[str, str]

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}  # TMX's wrappers for another format's markup
_SPREADSHEET_QUOTES = re.compile(r'"([^"]*+(?:""[^"]*+)+)"')
_MOST_ROW_LINES = 50


class Unit(NamedTuple):
    place: int  # its line, its row, or its number in TMX
    source: str
    target: str


def read_pairs(paths: Sequence[Path], languages: Languages, columns: tuple[int, int] | None = None) -> Iterator[Pair]:
    """Each text on one line."""
    units = read_units(paths, languages, columns)
    return ((" ".join(source.split()), " ".join(target.split())) for _, source, target in units)


def read_units(paths: Sequence[Path], languages: Languages, columns: tuple[int, int] | None = None) -> Iterator[Unit]:
    """One bilingual file, or two aligned ones. A lone text file gives sentences without translations."""
    suffix = unpacked_suffix(paths[0])
    if len(paths) == 2:
        pairs = _aligned(paths[0], paths[1], languages)
    elif suffix == ".tmx":
        pairs = _tmx(paths[0], languages)
    elif suffix in (".tsv", ".csv"):
        return _table(paths[0], languages, columns)
    elif suffix == ".po":
        return _po(paths[0], languages)
    else:
        pairs = ((line, "") for line in _lines(paths[0], languages[:1]))
    return (Unit(place, *pair) for place, pair in enumerate(pairs, 1))


def _po(path: Path, languages: Languages) -> Iterator[Unit]:
    """Its header's language tells which way round it is."""
    text = read_text(path, of_pair(*languages))
    try:
        language, units = po.translations(text)
    except InputError as cause:
        raise InputError(f"{path}: {cause}") from cause
    if language and not (own := match_code(language, languages, any_script=True)):
        raise InputError(f"{path} has translations into {language}, which is neither {' nor '.join(languages)}.")
    is_reversed = language and own == languages[0]
    return (Unit(line, target, source) if is_reversed else Unit(line, source, target) for line, source, target in units)


def _lines(path: Path, languages: Sequence[str]) -> Iterator[str]:
    with open_unpacked(path) as stream:
        yield from chain.from_iterable(stream_lines(stream, str(path), languages))


def _aligned(first: Path, second: Path, languages: Languages) -> Iterator[Pair]:
    counts = [0, 0]  # up to the last line with any text
    ended = False
    for number, lines in enumerate(zip_longest(_lines(first, languages[:1]), _lines(second, languages[1:])), 1):
        counts = [number if line and line.strip() else count for line, count in zip(lines, counts, strict=True)]
        if None not in lines:
            yield lines
        ended |= None in lines and number in counts
    if ended:
        raise InputError(
            f"{first} has {counts[0]:,} lines but {second} has {counts[1]:,}; "
            "each line must have its translation on the same line of the other file."
        )


def _table(path: Path, languages: Languages, columns: tuple[int, int] | None) -> Iterator[Unit]:
    rows = _rows(path, languages)
    top = list(islice(rows, TITLE_ROWS))
    if header := find_header(top, *languages):
        skipped, first, second = header
    else:
        skipped, first, second = 0, *(number - 1 for number in columns or (1, 2))
    for number, cells in islice(enumerate(chain(top, rows), 1), skipped, None):
        if not header and not columns and any(cells[2:]):
            raise InputError(f"Row {number:,} of {path} has over two cells; say which to use, as in columns = [1, 2].")
        source, target = (cells[at] if at < len(cells) else "" for at in (first, second))
        yield Unit(number, source, target)


def _rows(path: Path, languages: Languages) -> Iterator[list[str]]:
    lines = _lines(path, of_pair(*languages))
    top = list(islice(lines, 100))
    is_tsv = unpacked_suffix(path) == ".tsv" and any("\t" in line for line in top)
    if is_tsv and not all(cell[0] == cell[-1] == '"' for line in top for cell in line.split("\t") if cell):
        tabs = [line.count("\t") for line in top if "\t" in line and '"' not in line]
        yield from _tab_separated(chain(top, lines), mode(tabs or [1]) + 1)
        return
    marks = "\t" if is_tsv else ",;\t"
    separator = max(marks, key=lambda mark: sum(len(row) > 1 for row in csv.reader(top, delimiter=mark)))
    reader = csv.reader((line + "\n" for line in chain(top, lines)), delimiter=separator, strict=True)
    try:
        yield from reader
    except csv.Error as cause:
        raise InputError(f"Line {reader.line_num:,} of {path} has a stray quote: {cause}.") from cause


def _tab_separated(lines: Iterator[str], width: int) -> Iterator[list[str]]:
    """Quotation marks are a corpus's own, except where only a spreadsheet would have put them."""
    ahead = deque(islice(lines, _MOST_ROW_LINES))
    while ahead:
        row, used = _quoted_row(ahead, width) or (list(map(_unquoted, ahead[0].split("\t"))), 1)
        yield row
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


def _tmx(path: Path, languages: Languages) -> Iterator[Pair]:
    with open_unpacked(path) as stream:
        try:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                if event == "start" and element.tag in ("tmx", "body"):
                    body = element
                elif event == "end" and element.tag == "tu":
                    texts = {
                        variant.get(_LANGUAGE, variant.get("lang", "")): _words(segment)
                        for variant in element.iterfind("tuv")
                        for segment in variant.iterfind("seg")
                    }
                    source, target = (texts.get(match_code(code, texts) or "", "") for code in languages)
                    yield source, target
                    body.clear()
        except (ElementTree.ParseError, ValueError, NameError, RecursionError) as cause:
            raise InputError(f"{path} is not valid TMX: {cause}.") from cause


def _words(element: ElementTree.Element) -> str:
    inner = (("" if child.tag in _NATIVE_CODE else _words(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)
