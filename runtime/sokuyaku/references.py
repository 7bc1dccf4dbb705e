"""What the user already knows: a glossary of terms, and a memory of whole segments."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Self

from sokuyaku.arguments import checked_path
from sokuyaku.checks.memory import Segments
from sokuyaku.errors import InputError, OptionError
from sokuyaku.protect.glossary import Terms


class Glossary(Terms):
    """Maps terms to their translations. A term with None or "" is kept as it is.

    A term in lower case also matches when capitalised or in capitals; any other must match exactly.
    """

    @classmethod
    def read(cls, path: str | os.PathLike[str], source: str | None = None, target: str | None = None) -> Self:
        """Read a table, TMX, XLIFF or PO. If it names its languages, `source` and `target` choose among them."""
        from sokuyaku.documents.glossary_file import read_terms  # with the parsers, which a dict does not need

        return cls(read_terms(checked_path("A glossary's file", path), source, target))


class Memory(Segments):
    """Maps whole strings, paragraphs or sentences to their translations, which are used before the model."""

    @classmethod
    def read(cls, path: str | os.PathLike[str], source: str, target: str) -> Self:
        """Read TMX, XLIFF, PO or a table. Of two translations of one segment, the later is used."""
        from sokuyaku.documents.pairs import read_units

        if source == "auto":
            raise OptionError("A memory's file is read by its languages, so name the source instead of auto.")
        units = read_units([checked_path("A memory's file", path)], (source, target))
        if not (
            memory := cls({unit.source: unit.target for unit in units if unit.source.strip() and unit.target.strip()})
        ):
            raise InputError(f"{path} has no {source} text with a translation into {target}.")
        return memory


def as_memory(given: object, source: str, target: str) -> Segments | None:
    if isinstance(given, str | os.PathLike):
        path = checked_path("memory", given)
        status = path.stat() if os.path.isfile(path) else None  # noqa: PTH113  (Path's raises for some bad names)
        return _read_once(path.absolute(), source, target, status and (status.st_mtime_ns, status.st_size))
    return given if given is None or isinstance(given, Segments) else Memory(given)  # type: ignore[arg-type]


@lru_cache(maxsize=4)
def _read_once(path: Path, source: str, target: str, version: object) -> Memory:
    return Memory.read(path, source, target)
