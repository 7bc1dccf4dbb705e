"""A paragraph of runs as a passage. Its commonest formatting is the ground, and every other is a tag."""

from collections import Counter
from collections.abc import Container
from copy import deepcopy
from dataclasses import dataclass
from itertools import groupby

from lxml import etree
from lxml.etree import _Element as Element

from sokuyaku.documents.job import Job
from sokuyaku.documents.office.dialects import DRAWING, SHEET, WORD, Dialect
from sokuyaku.documents.xml import NOT_XML
from sokuyaku.languages.codes import full_tag
from sokuyaku.languages.wrapping import only_if_unfinished
from sokuyaku.markup.passages import Passage, Role

W = WORD.space
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_AFTER_LANGUAGE = {
    W + name for name in ("eastAsianLayout", "specVanish", "oMath", "rPrChange")
}  # in the schema's order
_LANGUAGE_KINDS = dict.fromkeys(["Jpan", "Hans", "Hant", "Kore"], "eastAsia") | {"Arab": "bidi", "Hebr": "bidi"}
_PROSE_FIELDS = ["HYPERLINK"], ["FORMTEXT"]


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
    def __init__(self, dialect: Dialect, element: Element, number: int, job: Job) -> None:
        super().__init__(number)
        self._dialect, self._element, self._job = dialect, element, job
        items = self._items(element)
        self._ground = self._commonest(items)
        self._read(items, self._ground)

    def rewrite(self) -> None:
        parts = list(self.arranged())
        endings = [child for child in self._element if self._is(child, self._dialect.endings)]
        path = [(self._emptied(self._element), self._ground)]
        for part in parts:
            parent, model = path[-1]
            if isinstance(part, str):
                self._add_words(parent, model, part, len(parts) == 1)
                continue
            # Moved, not copied, since a text box within has paragraphs of its own to rewrite.
            for item in part.content.items:
                (parent if item.run is None else self._new_run(parent, item.run)).append(item.element)
            if part.role is Role.OPEN:
                container = part.content.container
                path.append((parent if container is None else self._emptied(container), part.content.model))
            elif part.role is Role.CLOSE:
                path.pop()
        self._element.extend(endings)

    def _read(self, items: list[Item], ground: Element | None) -> None:
        position, look = 0, self._look(ground)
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
            words = self._text(item)
            current = (
                self._look(item.run)
                if words and words.strip()
                else ground
                if self._is(item.element, self._dialect.containers)
                else current
            )
            looks.append(current)
        for look, group in groupby(zip(looks, items, strict=True), key=lambda pair: pair[0]):
            members = [item for _, item in group]
            if look != ground:
                is_link = b"hlinkClick" in look
                self.open("look", Content(model=members[0].run), essential=is_link)
            for item in members:
                self._read_item(item)
            if look != ground:
                self.close("look", Content())

    def _read_item(self, item: Item) -> None:
        element, name = item.element, etree.QName(item.element).localname
        if (text := self._text(item)) is not None:
            self.add(Role.TEXT, Content(), text)
        elif self._is(element, self._dialect.containers):
            if element.find(f"{W}sdtPr//{W}listItem") is not None:
                self._job.doubt(self.line, "untranslated", "Only the choice that a form's list shows is translated.")
            inner = self._items(element)
            ground = self._commonest(inner)
            self.open("container", Content((item,), element, ground), essential=True)
            self._read(inner, ground)
            self.close("container", Content())
        elif name == "br" and not element.get(f"{W}type"):
            self.end_line(Content((item,)), only_if_unfinished, essential=True)
        else:
            self.add(self._dialect.roles.get(name, Role.PLACE), Content((item,)))

    def _read_field(self, items: list[Item]) -> None:
        """A link's result is prose, and so is a form's text. Any other, such as a page number, is Word's to write."""
        middle = next((at + 1 for at, item in enumerate(items) if _field_mark(item) == "separate"), 0)
        code = "".join(item.element.text or "" for item in items[:middle] if item.element.tag == f"{W}instrText")
        if "FORMDROPDOWN" in code:
            self._job.doubt(
                self.line, "untranslated", "The choices of a form's list are kept, since a program may read them."
            )
        if (
            not middle
            or code.split()[:1] not in _PROSE_FIELDS
            or sum(_field_mark(item) == "begin" for item in items[:middle]) > 1
        ):
            self.add(Role.WORD, Content(tuple(items)))
            return
        ground = self._commonest(items[middle:])
        self.open("field", Content(tuple(items[:middle]), model=ground), essential=True)
        self._read(items[middle:-1], ground)
        self.close("field", Content((items[-1],)))

    def _is(self, element: Element, names: Container[str]) -> bool:
        return str(element.tag).removeprefix(self._dialect.space) in names

    def _items(self, container: Element) -> list[Item]:
        dialect, items = self._dialect, []
        for child in _body(container).iterchildren("*"):
            if self._is(child, ["r"]):
                items += [Item(part, child) for part in child.iterchildren("*") if not self._is(part, dialect.settings)]
            elif not self._is(child, dialect.settings | dialect.endings | dialect.dropped):
                items.append(Item(child))
        return items

    def _emptied(self, container: Element) -> Element:
        body = _body(container)
        body[:] = [child for child in body if self._is(child, self._dialect.settings)]
        return body

    def _text(self, item: Item) -> str | None:
        element = item.element
        if element.tag == f"{W}ruby":  # the reading above it has no use in another language
            return "".join(text.text or "" for text in element.iterfind(f"{W}rubyBase/{W}r/{W}t"))
        name = str(element.tag).removeprefix(self._dialect.space)
        return (element.text or "") if name == "t" else self._dialect.characters.get(name)

    def _look(self, run: Element | None) -> bytes:
        settings, unseen = None if run is None else run.find(f"{self._dialect.space}rPr"), self._dialect.unseen
        seen: list[object] = (
            [] if settings is None else [one for one in sorted(settings.items()) if one[0] not in unseen]
        )
        seen += [
            (child.tag, attributes, len(child) and etree.tostring(child))
            for child in ([] if settings is None else settings.iterchildren("*"))
            for attributes in [[entry for entry in sorted(child.items()) if entry[0] != f"{W}hint"]]
            if not self._is(child, unseen) and (attributes or child.tag != f"{W}rFonts")
        ]
        return repr(seen).encode()

    def _commonest(self, items: list[Item]) -> Element | None:
        """A run with the formatting of the most characters. Plain text, where there is any, is the ground."""
        counts, runs = Counter[bytes](), {}
        for item in items:
            if (text := self._text(item)) and text.strip():
                look = self._look(item.run)
                counts[look] += len(text)
                runs[look] = item.run
        return runs.get(self._look(None), runs[counts.most_common(1)[0][0]]) if runs else None

    def _new_run(self, parent: Element, model: Element | None) -> Element:
        run = etree.SubElement(parent, f"{self._dialect.space}r")
        if model is not None and (settings := model.find(f"{self._dialect.space}rPr")) is not None:
            run.append(deepcopy(settings))
        return run

    def _add_words(self, parent: Element, model: Element | None, words: str, is_alone: bool) -> None:
        dialect = self._dialect
        run = parent if dialect is SHEET and is_alone and model is None else self._new_run(parent, model)
        if dialect is not SHEET:
            self._set_language(run)
        text = etree.SubElement(run, f"{dialect.space}t")
        text.text = NOT_XML.sub("", words)
        if dialect is not DRAWING:
            text.set(_SPACE, "preserve")

    def _set_language(self, run: Element) -> None:
        """Or the spelling would be checked against the source's."""
        settings = run[0] if len(run) else etree.SubElement(run, f"{self._dialect.space}rPr")
        if self._dialect is DRAWING:
            settings.set("lang", self._job.tag)
            return
        etree.strip_elements(settings, f"{W}lang")
        kind = _LANGUAGE_KINDS.get(self._job.language.script, "val")
        place = next((at for at, child in enumerate(settings) if child.tag in _AFTER_LANGUAGE), len(settings))
        settings.insert(place, settings.makeelement(f"{W}lang", {W + kind: full_tag(self._job.language)}))


def _body(container: Element) -> Element:
    content = container.find(f"{W}sdtContent")
    return container if content is None else content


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
