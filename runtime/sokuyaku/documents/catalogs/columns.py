"""A table with a column for each language. The target's is filled in, or added."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from sokuyaku.documents.catalogs.sheet import Entry, Form, Sheet, Texts
from sokuyaku.errors import InputError, UnsupportedError
from sokuyaku.io.headings import TITLE_ROWS, heading_of
from sokuyaku.io.tables import as_text, find_separator
from sokuyaku.languages import find_language
from sokuyaku.rewriting import Edit, Span


class _Cell(NamedTuple):
    span: Span
    text: str


class Columns(Sheet):
    is_bilingual = True

    def read(self) -> None:
        # The header is the one line that is known to have separators.
        top = (self.lines[index] for index in range(min(TITLE_ROWS, len(self.lines))))
        headers = (line for line in top if any(heading_of(cell.strip('"')) for cell in re.split("[,;\t|]", line)))
        self._separator = find_separator([next(headers, "")])
        rows = list(self._rows())
        first, source, self._column = self._header(rows)
        self._header_row, self._body, self._cells = rows[first], rows[first + 1 :], dict[str, list[_Cell]]()
        # Without a column of keys before it, a string is its own key.
        has_keys = source > 0 and heading_of(rows[first][0].text) in (None, "id", "no")
        for row in self._body:
            text, translation = (row[at].text if at < len(row) else "" for at in (source, self._column))
            if text.strip():
                texts = {Form(): translation} if translation.strip() else {}
                entry = Entry(
                    row[0].text if has_keys else text, row[0].span[0], {Form(): text}, texts, is_prose=text[0] != "="
                )
                self._cells[self.add(entry).key] = row

    def write(self, entry: Entry, texts: Texts, doubts: Sequence[str]) -> Iterable[Edit]:
        text = texts[Form()]
        return [
            self._setting(self._cells[entry.key], text if text[0] == entry.source[Form()][0] == "-" else as_text(text))
        ]

    def carry(self, entry: Entry, old: Self, kept: Entry, is_stale: bool) -> Iterable[Edit]:
        return [] if old is self else [self._setting(self._cells[entry.key], kept.target[Form()])]

    def finish(self, edits: list[Edit], old: Self | None, dropped: Sequence[Entry]) -> str:
        if not edits or self._column < len(self._header_row):
            return self.edited(edits)
        filled = {edit[0] for edit in edits}
        empty = (
            row
            for row in self._body
            if row[-1].span[1] not in filled and len(row) <= self._column and row[0].span[0] < row[-1].span[1]
        )
        return self.edited(
            [*edits, self._setting(self._header_row, self._heading), *(self._setting(row, "") for row in empty)]
        )

    def _rows(self) -> Iterator[list[_Cell]]:
        mark = re.escape(self._separator)
        cell = re.compile(rf'(?:"((?:[^"]|"")*+)"(?=[{mark}\r\n]|\Z)|([^{mark}\r\n]*+))({mark}|\r\n?|\n|\Z)')
        row: list[_Cell] = []
        for found in self.job.cancellable(cell.finditer(self.text)):
            if found[2] and found[2][0] == '"' and self._separator != "\t" and found[2].count('"') % 2:
                raise InputError(f"Line {self.lines.number_at(found.start()):,} has a stray quote.")
            row.append(
                _Cell((found.start(), found.start(3)), found[2] if found[1] is None else found[1].replace('""', '"'))
            )
            if found[3] != self._separator:
                yield row
                row = []

    def _header(self, rows: Sequence[list[_Cell]]) -> tuple[int, int, int]:
        """Its row, the source's column, and the target's, which may be a new one."""
        job, target = self.job, self.job.language.code
        sources = [
            "source",
            *(find_language(code).code for code in job.languages or [job.source] if code != job.target),
        ]
        for index, row in enumerate(rows[:TITLE_ROWS]):
            names = [heading_of(cell.text, *sources[1:], target) for cell in row]
            if source := next((name for name in sources if name in names), None):
                self.languages = {
                    cell.text for cell, name in zip(row, names, strict=True) if name not in ("target", target)
                }
                self._heading = "target" if source == "source" else job.tag
                fitting = [at for at, name in enumerate(names) if name in ("target", target)]
                exact = [at for at in fitting if find_language(row[at].text).region == job.language.region]
                return index, names.index(source), (exact or fitting or [max(map(len, rows[index:]))])[0]
        raise UnsupportedError(f"It has no header that names the source's column, such as key,{sources[-1]},{target}.")

    def _setting(self, row: list[_Cell], text: str) -> Edit:
        if re.search(f'["\r\n{re.escape(self._separator)}]', text):
            text = '"' + text.replace('"', '""') + '"'
        if self._column < len(row):
            return *row[self._column].span, text
        return row[-1].span[1], row[-1].span[1], self._separator * (self._column + 1 - len(row)) + text
