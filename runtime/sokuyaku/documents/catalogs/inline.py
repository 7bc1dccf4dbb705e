"""The inline elements of a string in XML, as numbered tags that the rest of the engine reads like any others."""

import re
from collections.abc import Callable

from sokuyaku.documents.xml import Node, characters

_TAG = re.compile(r"(</?x:\d+/?>)")
_ELEMENT = re.compile(r"\s+")


class Inline:
    """`is_code` tells the elements whose content is not prose."""

    def __init__(self, text: str, is_code: Callable[[Node], bool]) -> None:
        self._text, self._is_code = text, is_code
        self._numbers: dict[str, int] = {}
        self._written: dict[str, str] = {}

    def read(self, node: Node) -> str:
        """A translation that is read after its source gives the same elements the same numbers."""
        parts, position = [], node.inner[0]
        for child in node.children:
            parts.append(characters(self._text[position : child.start]))
            is_whole = child.inner[0] == child.end or self._is_code(child)
            opening = self._text[child.start : child.end if is_whole else child.inner[0]]
            number = self._numbers.setdefault(_ELEMENT.sub(" ", opening), len(self._numbers) + 1)
            if is_whole:
                parts.append(self._tag(f"<x:{number}/>", opening))
            else:
                closing = self._text[child.inner[1] : child.end]
                parts += self._tag(f"<x:{number}>", opening), self.read(child), self._tag(f"</x:{number}>", closing)
            position = child.end
        return "".join([*parts, characters(self._text[position : node.inner[1]])])

    def write(self, message: str, escape: Callable[[str], str]) -> str:
        return "".join(self._written.get(part) or escape(part) for part in _TAG.split(message))

    def _tag(self, tag: str, written: str) -> str:
        self._written[tag] = written
        return tag
