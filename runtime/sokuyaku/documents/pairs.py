"""The one reader of pairs, for corpora, glossaries and memories: two aligned files, a table, TMX, XLIFF or PO."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from sokuyaku.documents.formats import FORMATS
from sokuyaku.documents.job import Job
from sokuyaku.errors import InputError
from sokuyaku.io.encodings import of_pair
from sokuyaku.io.files import open_unpacked, read_text, stream_lines, unpacked_suffix
from sokuyaku.io.headings import TITLE_ROWS, find_header, named_languages
from sokuyaku.io.tables import read_rows
from sokuyaku.languages import match_code

Pair = tuple[str, str]
Languages = tuple[str, str]

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}  # TMX's wrappers for another format's markup
BILINGUAL = ".tmx", ".po", ".xlf", ".xliff"


class Unit(NamedTuple):
    place: int  # its line, its row, or its number in TMX
    source: str
    target: str


def read_pairs(paths: Sequence[Path], languages: Languages, columns: tuple[int, int] | None = None) -> Iterator[Pair]:
    """Each text on one line, and without TMX's native code."""
    units = read_units(paths, languages, columns, with_code=False)
    return ((" ".join(source.split()), " ".join(target.split())) for _, source, target in units)


def read_units(
    paths: Sequence[Path], languages: Languages, columns: tuple[int, int] | None = None, with_code: bool = True
) -> Iterator[Unit]:
    """One bilingual file, or two aligned ones. For `read_pairs`, a lone text file is sentences without translations."""
    suffix = unpacked_suffix(paths[0])
    if len(paths) == 2:
        pairs = _aligned(paths[0], paths[1], languages)
    elif suffix == ".tmx":
        pairs = _tmx(paths[0], languages, set() if with_code else _NATIVE_CODE)
    elif suffix in BILINGUAL:
        return _catalog(paths[0], languages)
    elif suffix in (".tsv", ".csv") or with_code:
        return _table(paths[0], languages, columns)
    else:
        pairs = ((line, "") for line in _lines(paths[0], languages[:1]))
    return (Unit(place, *pair) for place, pair in enumerate(pairs, 1))


def _catalog(path: Path, languages: Languages) -> Iterator[Unit]:
    """PO or XLIFF, without what is marked fuzzy. The languages that it declares tell which way round it is."""
    try:
        sheet = FORMATS[unpacked_suffix(path)].load()(
            read_text(path, of_pair(*languages)), Job(*languages, lambda *_: None)
        )
    except InputError as cause:
        raise InputError(f"{path}: {cause}") from cause
    own = sheet.language and match_code(sheet.language, languages, any_script=True)
    if sheet.language and not own:
        raise InputError(f"{path} has translations into {sheet.language}, which is neither {' nor '.join(languages)}.")
    for entry in (entry for entry in sheet.entries.values() if entry.state != "fuzzy"):
        sources = list(entry.source.values())
        for index, target in enumerate(entry.target.values()):
            # The first form is a singular only where there are others.
            pair = sources[0 if index == 0 and len(entry.target) > 1 else -1], target
            yield Unit(sheet.lines.number_at(entry.start), *(pair[::-1] if own == languages[0] else pair))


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
    rows = read_rows(path, of_pair(*languages))
    top = list(islice(rows, TITLE_ROWS))
    if header := find_header([cells for _, cells in top], *languages):
        skipped, first, second = header
    elif top and not columns and all(languages) and len(named := named_languages(top[0][1])) > 1:
        raise InputError(f"The header of {path} names {' and '.join(named)}, but this is {' to '.join(languages)}.")
    else:
        skipped, first, second = 0, *(number - 1 for number in columns or (1, 2))
    for line, cells in islice(chain(top, rows), skipped, None):
        if not header and not columns and any(cells[2:]):
            raise InputError(
                f"Line {line:,} of {path} has more than two cells; quote its text, add a header such as source,target, "
                "or in a recipe say which to use, as in columns = [1, 2]."
            )
        source, target = (cells[at] if at < len(cells) else "" for at in (first, second))
        yield Unit(line, source, target)


def _tmx(path: Path, languages: Languages, left_out: set[str]) -> Iterator[Pair]:
    with open_unpacked(path) as stream:
        try:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                if event == "start" and element.tag in ("tmx", "body"):
                    body = element
                elif event == "end" and element.tag == "tu":
                    texts = {
                        variant.get(_LANGUAGE, variant.get("lang", "")): _words(segment, left_out)
                        for variant in element.iterfind("tuv")
                        for segment in variant.iterfind("seg")
                    }
                    source, target = (texts.get(match_code(code, texts) or "", "") for code in languages)
                    yield source, target
                    body.clear()
        except (ElementTree.ParseError, ValueError, NameError, RecursionError) as cause:
            raise InputError(f"{path} is not valid TMX: {cause}.") from cause


def _words(element: ElementTree.Element, left_out: set[str]) -> str:
    inner = (("" if child.tag in left_out else _words(child, left_out)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)
