"""Finds the header of a table of translations."""

import re
from collections.abc import Sequence

TITLE_ROWS = 10  # the header is among these
_HEADINGS = {
    "source": "source|source term|source text|term|from|original|用語|原文|原語",
    "target": "target|target term|target text|translation|to|訳|訳語|訳文",
    "ja": "ja|jp|jpn|ja[-_]jp|japanese|日本語",
    "en": "en|eng|en[-_]..|english|英語",
}


def find_header(rows: Sequence[Sequence[str]], source: str | None, target: str | None) -> tuple[int, int, int] | None:
    """How many rows it takes, with any title above it, and the source's and the target's columns."""

    def column(cells: Sequence[str], name: str) -> int | None:
        heading = _HEADINGS.get(name, re.escape(name))
        return next((at for at, cell in enumerate(cells) if re.fullmatch(heading, cell.strip().lower())), None)

    # Without a known source, as under --from auto, it is the one other language.
    sources = [source] if source else [name for name in ("ja", "en") if name != target]
    namings = [("source", "target"), *((name, target or "en") for name in sources)]
    for count, cells in enumerate(rows[:TITLE_ROWS], 1):
        for names in namings:
            first, second = (column(cells, name) for name in names)
            if first is not None and second is not None:
                return count, first, second
    return None
