"""What a workbook's formulas and tables need of its cells' texts."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from lxml.etree import _Element as Element

from sokuyaku.documents.job import Job
from sokuyaku.documents.office.dialects import SHEET
from sokuyaku.markup.passages import Passage

_FORMULAS = [
    SHEET.space + name for name in ("f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula")
]
_NAMED = re.compile(r'"((?:[^"]|"")++)"|\[@?([^\[\]]++)\]')
_PART = re.compile(r"spreadsheetml\.(?:table|pivotCacheDefinition|sheet\.main)\+xml$")


class Workbook:
    """For any other document, it has nothing to do."""

    def __init__(self, types: Mapping[str, str], roots: Mapping[str, Element], parse: Callable[[str], Element]) -> None:
        others = {name: parse(name) for name, kind in types.items() if _PART.search(kind)}
        self._tables = {name: root for name, root in others.items() if root.tag == f"{SHEET.space}table"}
        self._needed = {text.casefold() for root in [*roots.values(), *others.values()] for text in _names_in(root)}

    def translatable(self, paragraphs: Iterable[Passage[Any]], job: Job) -> Iterator[Passage[Any]]:
        for paragraph in paragraphs:
            if not self._needed or (text := paragraph.source.text).casefold() not in self._needed:
                yield paragraph
            elif any(map(str.isalpha, text)):
                job.doubt(
                    paragraph.line,
                    "untranslated",
                    f"A formula, filter or list needs this very text, so it is kept: {text}",
                )

    def rename_columns(self, paragraphs: Iterable[Passage[Any]], job: Job) -> dict[str, Element]:
        """A table's columns must be named as their cells are, each differently. It gives the tables."""
        by_text: dict[str, list[Passage[Any]]] = {}
        for paragraph in paragraphs if self._tables else ():
            by_text.setdefault(paragraph.source.text, []).append(paragraph)
        tables = [list(table.iter(f"{SHEET.space}tableColumn")) for table in self._tables.values()]

        def new_name(column: Element) -> str:
            own = by_text.get(name := str(column.get("name")), [])
            return own[0].translation.text if own and own[0].translation else name

        for columns in tables:
            taken = {str(column.get("name")).casefold() for column in columns}
            for column in columns:
                if (name := new_name(column)) != column.get("name") and (name.casefold() in taken or "\n" in name):
                    for paragraph in by_text[str(column.get("name"))]:
                        paragraph.translation = None
                    job.doubt(paragraph.line, "untranslated", f"Two columns would be named {name}, so one is kept.")
                taken.add(name.casefold())
        for column in (column for columns in tables for column in columns):
            column.set("name", new_name(column))
        return dict(self._tables)


def _names_in(root: Element) -> Iterator[str]:
    for formula in root.iter(*_FORMULAS):
        for text, column in _NAMED.findall(formula.text or ""):
            yield from [text.replace('""', '"').lstrip("<>="), *text.split(","), column]
    for element in root.iter(*(SHEET.space + name for name in ("filter", "customFilter", "cacheField", "s"))):
        yield element.get("val") or element.get("name") or element.get("v") or ""
