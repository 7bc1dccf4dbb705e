"""Cuts Japanese, which has no spaces, into morphemes."""

from functools import cache
from typing import Any

from sokuyaku.errors import needing_extra
from sokuyaku.languages.scripts import letters_of_script
from sokuyaku.patterns import deferred

MARK = "\x1f"
_NOT_BETWEEN_LETTERS = deferred(rf"(?<![^\W\d]){MARK}|{MARK}(?![^\W\d])")
# Sudachi refuses over 49,149 bytes, or 65,535 once it has normalised them.
_STRETCH = deferred(r"(?s).{1,3000}(?:[。\s]|\Z)|.{1,3000}")


def morphemes(text: str) -> list[str]:
    """They join up to the text, spaces included."""
    tokenizer = _dictionary().tokenizer(fields={"surface"})  # one each, since threads cannot share it
    return [found.surface() for stretch in _STRETCH.findall(text) for found in tokenizer.tokenize(stretch)]


@cache
def _dictionary() -> Any:
    with needing_extra("Japanese morphemes", "ja"):
        import sudachipy

        return sudachipy.Dictionary()


def mark_morphemes(text: str) -> str:
    """With a MARK wherever two morphemes meet in a run of letters."""
    if not letters_of_script("Jpan").search(text):
        return text
    return _NOT_BETWEEN_LETTERS.sub("", MARK.join(morphemes(text.replace(MARK, " "))))
