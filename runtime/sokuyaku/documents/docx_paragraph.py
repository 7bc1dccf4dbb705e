"""A Word paragraph as a passage. Its commonest formatting is the ground, and every other is a tag."""

import re
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from itertools import groupby

from lxml import etree
from lxml.etree import _Element as Element

from sokuyaku.languages.wrapping import only_if_unfinished
from sokuyaku.markup.passages import Passage, Role

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CONTAINERS = {W + name for name in ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "dir", "bdo")}
_SETTINGS = {W + name for name in ("pPr", "rPr", "sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr")}
_CHARACTERS = {f"{W}noBreakHyphen": "-", f"{W}softHyphen": ""}
_ROLES = {
    **dict.fromkeys(["tab", "ptab", "br", "cr"], Role.BREAK),
    **dict.fromkeys(["drawing", "pict", "object", "sym", "AlternateContent"], Role.ORNAMENT),
    **dict.fromkeys(["fldSimple", "oMath", "oMathPara", "pgNum"], Role.WORD),
}
# Word parts runs over these, though a reader sees no difference.
_UNSEEN = {f"{W}lang", f"{W}noProof"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Item:
    """A child of a run, with that run; or a child of a paragraph."""

    element: Element
    run: Element | None = None


@dataclass(frozen=True)
class Content:
    items: tuple[Item, ...] = ()
    container: Element | None = None  # that opens here
    model: Element | None = None  # a run with the formatting that opens here


class Paragraph(Passage[Content]):
    def __init__(self, element: Element, number: int) -> None:
        super().__init__(number)
        self._element = element
        items = _items(element)
        self._ground = _commonest(items)
        self._read(items, self._ground)

    def rewrite(self) -> None:
        parts = list(self.arranged())
        path = [(_emptied(self._element), self._ground)]
        for part in parts:
            parent, model = path[-1]
            if isinstance(part, str):
                text = etree.SubElement(_new_run(parent, model, translated=True), f"{W}t")
                text.text = _NOT_XML.sub("", part)
                text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                continue
            # Moved, not copied, since a text box within has paragraphs of its own to rewrite.
            for item in part.content.items:
                (parent if item.run is None else _new_run(parent, item.run)).append(item.element)
            if part.role is Role.OPEN:
                container = part.content.container
                path.append((parent if container is None else _emptied(container), part.content.model))
            elif part.role is Role.CLOSE:
                path.pop()

    def _read(self, items: list[Item], ground: Element | None) -> None:
        position, look = 0, _look(ground)
        while position < len(items):
            end = _field_end(items, position)
            if end:
                self._read_field(items[position:end])
            else:
                end = next(
                    (at for at in range(position + 1, len(items)) if _field_mark(items[at]) == "begin"), len(items)
                )
                self._read_runs(items[position:end], look)
            position = end

    def _read_runs(self, items: list[Item], ground: bytes) -> None:
        looks, current = [], ground
        for item in items:  # what shows no words takes the look around it, so that it parts nothing
            words = _text(item)
            current = (
                _look(item.run) if words and words.strip() else ground if item.element.tag in _CONTAINERS else current
            )
            looks.append(current)
        for look, group in groupby(zip(looks, items, strict=True), key=lambda pair: pair[0]):
            members = [item for _, item in group]
            if look != ground:
                self.open("look", Content(model=members[0].run))
            for item in members:
                self._read_item(item)
            if look != ground:
                self.close("look", Content())

    def _read_item(self, item: Item) -> None:
        element, name = item.element, etree.QName(item.element).localname
        if (text := _text(item)) is not None:
            self.add(Role.TEXT, Content(), text)
        elif element.tag in _CONTAINERS:
            inner = _items(element)
            ground = _commonest(inner)
            self.open("container", Content((item,), element, ground), essential=True)
            self._read(inner, ground)
            self.close("container", Content())
        elif name == "br" and not element.get(f"{W}type"):
            self.end_line(Content((item,)), only_if_unfinished, essential=True)
        else:
            self.add(_ROLES.get(name, Role.PLACE), Content((item,)))

    def _read_field(self, items: list[Item]) -> None:
        """A link's result is prose. Any other field's, such as a page number, is Word's to write."""
        middle = next((at + 1 for at, item in enumerate(items) if _field_mark(item) == "separate"), 0)
        code = "".join(item.element.text or "" for item in items[:middle] if item.element.tag == f"{W}instrText")
        if code.split()[:1] != ["HYPERLINK"] or sum(_field_mark(item) == "begin" for item in items[:middle]) > 1:
            self.add(Role.WORD, Content(tuple(items)))
            return
        ground = _commonest(items[middle:])
        self.open("field", Content(tuple(items[:middle]), model=ground), essential=True)
        self._read(items[middle:-1], ground)
        self.close("field", Content((items[-1],)))


def _body(container: Element) -> Element:
    content = container.find(f"{W}sdtContent")
    return container if content is None else content


def _items(container: Element) -> list[Item]:
    items = []
    for child in _body(container).iterchildren("*"):
        if child.tag == f"{W}r":
            items += [Item(part, child) for part in child.iterchildren("*") if part.tag not in _SETTINGS]
        elif child.tag not in _SETTINGS and child.tag != f"{W}proofErr":
            items.append(Item(child))
    return items


def _emptied(container: Element) -> Element:
    body = _body(container)
    body[:] = [child for child in body if child.tag in _SETTINGS]
    return body


def _text(item: Item) -> str | None:
    if item.element.tag == f"{W}ruby":  # the reading above it has no use in another language
        return "".join(text.text or "" for text in item.element.iterfind(f"{W}rubyBase/{W}r/{W}t"))
    return (item.element.text or "") if item.element.tag == f"{W}t" else _CHARACTERS.get(item.element.tag)


def _look(run: Element | None) -> bytes:
    settings = None if run is None else run.find(f"{W}rPr")
    seen = [
        (child.tag, attributes, len(child) and etree.tostring(child))
        for child in ([] if settings is None else settings.iterchildren("*"))
        for attributes in [[entry for entry in sorted(child.items()) if entry[0] != f"{W}hint"]]
        if child.tag not in _UNSEEN and (attributes or child.tag != f"{W}rFonts")
    ]
    return repr(seen).encode()


def _commonest(items: list[Item]) -> Element | None:
    """A run with the formatting of the most characters. Plain text, where there is any, is the ground."""
    counts, runs = Counter[bytes](), {}
    for item in items:
        if (text := _text(item)) and text.strip():
            look = _look(item.run)
            counts[look] += len(text)
            runs[look] = item.run
    return runs.get(_look(None), runs[counts.most_common(1)[0][0]]) if runs else None


def _field_mark(item: Item) -> str | None:
    return item.element.get(f"{W}fldCharType")


def _field_end(items: list[Item], start: int) -> int:
    """The place after the field that begins at `start`, or 0 if none does or it goes on past these items."""
    depth = 0
    for place in range(start, len(items)):
        depth += {"begin": 1, "end": -1}.get(_field_mark(items[place]) or "", 0)
        if depth <= 0 or depth > 20:
            return place + 1 if place > start and depth == 0 else 0
    return 0


def _new_run(parent: Element, model: Element | None, translated: bool = False) -> Element:
    run = etree.SubElement(parent, f"{W}r")
    if model is not None and (settings := model.find(f"{W}rPr")) is not None:
        run.append(deepcopy(settings))
        if translated:  # or Word would check the spelling against the source's language
            etree.strip_elements(run, f"{W}lang")
    return run
