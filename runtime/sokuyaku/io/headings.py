"""Finds the header of a table of translations."""

import re
from collections.abc import Sequence
from functools import cache

from sokuyaku.languages import find_language

TITLE_ROWS = 10  # the header is among these
_ROLES = {
    **dict.fromkeys(
        ["source", "source term", "source text", "term", "from", "original", "用語", "原文", "原語"], "source"
    ),
    **dict.fromkeys(["target", "target term", "target text", "translation", "to", "訳", "訳語", "訳文"], "target"),
    "jp": "ja",
}
# As in de-DE, zh_Hant or English (US).
_REGION = re.compile(r"(?<=^[a-z]{2})(?:[-_][a-z\d]{2,4})+$|\s*[(（].*[)）]$")


def find_header(rows: Sequence[Sequence[str]], source: str | None, target: str | None) -> tuple[int, int, int] | None:
    """How many rows it takes, with any title above it, and the source's and the target's columns."""
    source, target = (code and find_language(code).code for code in (source, target))
    for count, cells in enumerate(rows[:TITLE_ROWS], 1):
        headings = [heading_of(cell, source, target) for cell in cells]
        wanted = target or "en"
        # Without a known source, as under --from auto, it is the first other language. "id" may head a list of keys.
        others = [name for name in headings if name not in (None, wanted, "source", "target")]
        others.sort(key=lambda name: name in ("id", "no"))
        for first, second in ("source", "target"), (source or next(iter(others), ""), wanted):
            if first in headings and second in headings:
                return count, headings.index(first), headings.index(second)
    return None


def named_languages(cells: Sequence[str]) -> list[str]:
    """The row's different languages, if it holds nothing but their names."""
    headings = [heading_of(cell) for cell in cells if cell.strip()]
    return [] if {None, "source", "target"}.intersection(headings) else list(dict.fromkeys(map(str, headings)))


def heading_of(cell: str, *languages: str | None) -> str | None:
    """The code of the language that the cell names, or "source" or "target"."""
    text = cell.strip().lower()
    if text in languages:
        return text
    text = _REGION.sub("", text) if len(text) < 50 else text
    return _ROLES.get(text) or _language_names(*languages).get(text)


@cache
def _language_names(*languages: str | None) -> dict[str, str]:
    """Codes, and names in English and in those languages."""
    from babel import Locale, core, localedata  # slow to import

    codes = {code for code in map(str, Locale("en").languages) if len(code) == 2 and localedata.exists(code)}
    names = {code: code for code in codes}
    aliases = core.get_global("language_aliases")
    names |= {alias: code for alias, code in aliases.items() if len(alias) == 3 and code in languages}
    for speaker in codes & {"en", "ja", *map(str, languages)}:
        names |= {name.lower(): str(code) for code, name in Locale(speaker).languages.items() if code in codes}
    return names
