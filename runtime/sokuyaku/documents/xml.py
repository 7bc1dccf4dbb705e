"""XML as a tree of offsets, for formats that are spliced. expat judges it first, and entities are refused."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from sokuyaku.errors import InputError
from sokuyaku.markup.passages import MAX_NESTING
from sokuyaku.rewriting import Edit, Span

_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_TOKEN = re.compile(
    rf"<(?P<slash>/?)(?P<name>[^\s/>!?]++)(?:[^>\"']|{_QUOTED})*+>|(?P<comment><!--.*?-->)|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![^>]*+>",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"([^\s=]++)\s*+=\s*+({_QUOTED})")
_SECTION = re.compile(r"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|<\?.*?\?>|&[^;]*+;", re.DOTALL)
_DECLARED = re.compile(r"""\s*<\?xml[^>]*?encoding\s*=\s*["']((?!utf-8["'])[^"']*)""", re.IGNORECASE)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True)
class Node:
    name: str  # without its prefix
    start: int
    inner: Span
    end: int
    attributes: dict[str, re.Match[str]]
    children: "list[Node]" = field(default_factory=list)

    def get(self, name: str) -> str:
        return html.unescape(self.attributes[name][2][1:-1]) if name in self.attributes else ""

    def first(self, name: str) -> "Node | None":
        return next((child for child in self.children if child.name == name), None)

    def walk(self, *names: str) -> "Iterator[Node]":
        """Those of these names, at any depth."""
        for child in self.children:
            yield from [child] if child.name in names else child.walk(*names)

    def setting(self, name: str, value: str) -> Edit:
        if found := self.attributes.get(name):
            return found.start(2) + 1, found.end(2) - 1, html.escape(value)
        place = self.inner[0] - 1 - (self.inner[0] == self.end)
        return place, place, f' {name}="{html.escape(value)}"'


class Tree:
    def __init__(self, text: str, name: str = "It") -> None:
        check_xml(text, name)
        self.text, self.comments = text, list[Span]()
        path = [Node("", 0, (0, len(text)), len(text), {})]
        for found in _TOKEN.finditer(text):
            start, end = found.span()
            if found["comment"]:
                self.comments.append((start, end))
            elif found["slash"]:
                node = path.pop()
                node.inner, node.end = (node.inner[0], start), end
            elif found["name"]:
                attributes = {one[1]: one for one in _ATTRIBUTE.finditer(text, found.end("name"), end)}
                path[-1].children.append(
                    node := Node(found["name"].rpartition(":")[2], start, (end, end), end, attributes)
                )
                path += [node] * (not found[0].endswith("/>"))
                if len(path) > MAX_NESTING:
                    raise InputError(f"{name} is nested over {MAX_NESTING} levels deep.")
        self.root = path[0].children[0]

    def declaring_utf8(self) -> list[Edit]:
        return [(*found.span(1), "UTF-8")] if (found := _DECLARED.match(self.text)) else []


def check_xml(text: str, name: str) -> None:
    def refuse(*_: object) -> None:
        raise InputError(f"{name} declares XML entities, which are never expanded; write them out.")

    parser = expat.ParserCreate("utf-8")
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text.lstrip().encode(errors="replace"), True)
    except expat.ExpatError as cause:
        raise InputError(
            f"{name} is not valid XML at line {cause.lineno:,}: {expat.ErrorString(cause.code)}."
        ) from cause


def characters(written: str) -> str:
    """What a stretch with no elements means."""
    plain = re.sub(r"\r\n?", "\n", written)
    return _SECTION.sub(lambda found: html.unescape(found[0]) if found[0][0] == "&" else found[1] or "", plain)


def escape(text: str) -> str:
    return html.escape(NOT_XML.sub("", text), quote=False).replace("\r", "&#13;")
