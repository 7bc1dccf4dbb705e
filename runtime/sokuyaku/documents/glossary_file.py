"""Reads a glossary's file, and refuses one that would load and then match nothing."""

from pathlib import Path

from sokuyaku.documents.pairs import BILINGUAL, read_units
from sokuyaku.errors import InputError
from sokuyaku.languages import find_language
from sokuyaku.patterns import deferred

_OTHER_FORMATS = ".arb .json .ods .pot .strings .tbx .xls .xlsx .xml .yaml .yml"
# A mark that stands between two words, as in cat: Katze or cat -> Katze.
_PARTED = deferred(r"""\w["']?(?:\s*+[:：→⇒]|\s++[^\w\s&+(]|\s*+[-=]++>|\s{2})""")
_LAYOUT = "give a term and its translation in each row, with a tab or a comma between them"


def read_terms(path: Path, source: str | None, target: str | None) -> dict[str, str]:
    if path.suffix.lower() in _OTHER_FORMATS.split():
        raise InputError(f"{path} is not a table in text; save it as TSV or CSV, and {_LAYOUT}.")
    if path.suffix.lower() in BILINGUAL and not (source and target):
        raise InputError(f"{path} is read by its languages, so name the source and the target.")
    rows = list(read_units([path], (source or "", target or "")))
    rows = [row for row in rows if row.source and row.target] if path.suffix.lower() in BILINGUAL else rows
    terms: dict[str, str] = {}
    for line, *cells in rows:
        term, translation = (" ".join(cell.split()) for cell in cells)
        if not term:
            raise InputError(f"Line {line} of {path} has no term to translate; fill it in or remove the line.")
        if terms.setdefault(term, translation) != translation:
            raise InputError(f"Line {line} of {path} gives {term!r} a second translation; keep one.")
    if not terms:
        raise InputError(f"{path} has no terms.")
    unparted = [row.place for row in rows if not row.target and _holds_both(row.source, source, target)]
    if 2 * len(unparted) > len(rows):
        raise InputError(f"Line {unparted[0]} of {path} has no separator that is known; {_LAYOUT}.")
    if source and target and _is_reversed(terms, source, target):
        raise InputError(
            f"No term of {path} is in {source}; swap its columns, or add a header such as {target},{source}."
        )
    return terms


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
