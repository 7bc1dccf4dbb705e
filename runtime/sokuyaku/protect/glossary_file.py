"""Reads a glossary's table, and refuses one that would load and then match nothing."""

from pathlib import Path

from sokuyaku.errors import InputError
from sokuyaku.io.encodings import of_pair
from sokuyaku.io.headings import TITLE_ROWS, find_header, named_languages
from sokuyaku.io.tables import Row, read_rows
from sokuyaku.languages import find_language
from sokuyaku.patterns import deferred

_OTHER_FORMATS = ".arb .json .ods .po .pot .strings .tbx .tmx .xlf .xliff .xls .xlsx .xml .yaml .yml"
# A mark that stands between two words, as in cat: Katze or cat -> Katze.
_PARTED = deferred(r"""\w["']?(?:\s*+[:：→⇒]|\s++[^\w\s&+(]|\s*+[-=]++>|\s{2})""")
_LAYOUT = "give a term and its translation in each row, with a tab or a comma between them"


def read_terms(path: Path, source: str | None, target: str | None) -> dict[str, str]:
    if path.suffix.lower() in _OTHER_FORMATS.split():
        raise InputError(f"{path} is not a table in text; save it as TSV or CSV, and {_LAYOUT}.")
    rows, first, second = _find_columns(read_rows(path, of_pair(source, target)), path, source, target)
    terms: dict[str, str] = {}
    for line, cells in rows:
        term, translation = (" ".join(cells[at].split()) if at < len(cells) else "" for at in (first, second))
        if not term:
            raise InputError(f"Line {line} of {path} has no term to translate; fill it in or remove the line.")
        if terms.setdefault(term, translation) != translation:
            raise InputError(f"Line {line} of {path} gives {term!r} a second translation; keep one.")
    if not terms:
        raise InputError(f"{path} has no terms.")
    unparted = [line for line, cells in rows if len(cells) == 1 and _holds_both(cells[0], source, target)]
    if 2 * len(unparted) > len(rows):
        raise InputError(f"Line {unparted[0]} of {path} has no separator that is known; {_LAYOUT}.")
    if source and target and _is_reversed(terms, source, target):
        raise InputError(
            f"No term of {path} is in {source}; swap its columns, or add a header such as {target},{source}."
        )
    return terms


def _find_columns(rows: list[Row], path: Path, source: str | None, target: str | None) -> tuple[list[Row], int, int]:
    """The rows under the header, if there is one, and the columns of the terms and their translations."""
    if header := find_header([cells for _, cells in rows[:TITLE_ROWS]], source, target):
        return rows[header[0] :], header[1], header[2]
    if rows and source and target and len(named := named_languages(rows[0][1])) > 1:
        raise InputError(f"The header of {path} names {' and '.join(named)}, but this is {source} to {target}.")
    for line, cells in rows:
        if any(cells[2:]):
            raise InputError(
                f"Line {line} of {path} has more than two cells; quote the term, or add a header such as source,target."
            )
    return rows, 0, 1


def _holds_both(cell: str, source: str | None, target: str | None) -> bool:
    """Whether it looks like a term with its translation, rather than a name to keep."""
    if _PARTED.search(cell):
        return True
    words, pair = cell.split(), (source or "ja", target or "en")
    scripts = {tuple(bool(find_language(code).letters.search(word)) for code in pair) for word in words}
    return {(True, False), (False, True)} <= scripts


def _is_reversed(terms: dict[str, str], source: str, target: str) -> bool:
    """Whether the source's script is found only among the translations."""
    language = find_language(source)
    in_terms, in_translations = (any(map(language.letters.search, side)) for side in (terms, terms.values()))
    return language.differs_in_script(find_language(target)) and in_translations and not in_terms
