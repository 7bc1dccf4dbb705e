"""An OpenDocument paragraph as a passage. Its text lies between its elements, and its spans nest."""

import re
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from sokuyaku.documents.job import Job
from sokuyaku.documents.xml import NOT_XML
from sokuyaku.languages.wrapping import only_if_unfinished
from sokuyaku.markup.passages import Passage, Role

TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
PARAGRAPHS = f"{TEXT}p", f"{TEXT}h"
_TAGS = {f"{TEXT}span": False, f"{TEXT}a": True, f"{TEXT}meta": False}  # whether each must keep some words
_MOST_SPACES = 1000


class Content(NamedTuple):
    element: Element | None = None


class Paragraph(Passage[Content]):
    def __init__(self, element: Element, number: int, job: Job) -> None:
        super().__init__(number)
        self._element = element
        # What was deleted under tracked changes is no part of the text.
        if next(element.iterancestors(f"{TEXT}tracked-changes"), None) is None:
            self._read(element)

    def rewrite(self) -> None:
        parts, path = list(self.arranged()), [_emptied(self._element)]
        for part in parts:
            if isinstance(part, str):
                _add_text(path[-1], NOT_XML.sub("", part))
            elif part.role is Role.CLOSE:
                path.pop()
            elif (element := part.content.element) is not None:
                # Moved, not copied, since a note or a frame within has paragraphs of its own to rewrite.
                element.tail = None
                path[-1].append(element)
                path += [_emptied(element)] if part.role is Role.OPEN else []

    def _read(self, parent: Element) -> None:
        self._add_words(parent.text)
        for child in parent:
            if child.tag in _TAGS:
                self.open(child.tag, Content(child), essential=_TAGS[child.tag])
                self._read(child)
                self.close(child.tag, Content())
            elif child.tag == f"{TEXT}s":
                count = child.get(f"{TEXT}c") or "1"
                self.add(Role.TEXT, Content(), " " * min(int(count) if count[:9].isdecimal() else 1, _MOST_SPACES))
            elif child.tag == f"{TEXT}ruby":  # the reading above it has no use in another language
                self._add_words("".join(map(str, next(iter(child), child).itertext())))
            elif child.tag == f"{TEXT}line-break":
                self.end_line(Content(child), only_if_unfinished, essential=True)
            else:
                self.add(_role(child), Content(child))
            self._add_words(child.tail)

    def _add_words(self, text: str | None) -> None:
        if text:
            self.add(Role.TEXT, Content(), re.sub(r"[ \t\r\n]+", " ", text))


def _role(element: Element) -> Role:
    """A field, such as a date or a page number, shows a word that the program writes."""
    if element.tag == f"{TEXT}tab":
        return Role.BREAK
    if ":drawing:" in str(element.tag):
        return Role.ORNAMENT
    return Role.WORD if isinstance(element.tag, str) and element.text and not len(element) else Role.PLACE


def _emptied(element: Element) -> Element:
    element.text, element[:] = None, []
    return element


def _add_text(parent: Element, text: str) -> None:
    """Spaces after the first would be read as one, so they are elements."""
    for place, part in enumerate(re.split("((?<= ) +)", text)):
        if place % 2:
            etree.SubElement(parent, f"{TEXT}s").set(f"{TEXT}c", str(len(part)))
        elif len(parent):
            parent[-1].tail = (parent[-1].tail or "") + part
        else:
            parent.text = (parent.text or "") + part
