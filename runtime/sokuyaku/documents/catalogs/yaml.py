"""YAML locale files, as Rails and Symfony have them. Anchors, aliases and comments stay."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import yaml

from sokuyaku.documents.catalogs.keyed import KeyedSheet, Slot, is_plural
from sokuyaku.errors import InputError
from sokuyaku.languages import match_code
from sokuyaku.markup.passages import check_nesting
from sokuyaku.rewriting import Span

_LINE_END = re.compile("\r\n?|[\n\x85\u2028\u2029]")
_PROPERTIES = re.compile(r"(?:[&!]\S*+\s++)*+")  # an anchor or a tag before a value
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"[^\W\d_][^\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff:#,\[\]{}]*(?<!\s)")
_STRING = "tag:yaml.org,2002:str"
_tag_of = partial(yaml.resolver.Resolver().resolve, yaml.ScalarNode, implicit=(True, False))


class _Node(NamedTuple):
    event: Any
    span: Span
    children: "list[_Node]"  # of a mapping, its keys and values in turn


class Yaml(KeyedSheet):
    def read(self) -> None:
        self._starts = [0, *(found.end() for found in _LINE_END.finditer(self.text))]
        self._flowing: set[Span] = set()
        self._scalars: list[Span] = []
        try:
            roots = self._parse()
        except yaml.YAMLError as cause:
            mark = getattr(cause, "problem_mark", None)
            line = mark.line + 1 if mark else self.lines.number_at(getattr(cause, "position", 0))
            raise InputError(
                f"Line {line:,} is not valid YAML: {getattr(cause, 'problem', 'a control character')}."
            ) from cause
        for root in roots:
            self._read(self._below_language(root), "", root.span[0])
        gaps = zip(
            [0, *(end for _, end in self._scalars)],
            [*(start for start, _ in self._scalars), len(self.text)],
            strict=True,
        )
        self.comments = [found.span() for gap in gaps for found in _COMMENT.finditer(self.text, *gap)]

    def separator(self, slot: Slot) -> str:
        return "," * (slot.span in self._flowing)

    def moved(self, old: Self, slot: Slot, place: Slot) -> str:
        """What is written over several lines, or without quotes, depends on its place."""
        written = old.text[slice(*slot.span)]
        is_alike = old.indent_at(slot.item[0]).lstrip("\r\n") == self.indent_at(place.item[0]).lstrip("\r\n")
        if place.span[0] == place.span[1]:
            return f" {_quoted(slot.text)}"
        fits = (is_alike or not _LINE_END.search(written)) and (place.span not in self._flowing or written[:1] in "'\"")
        return written if fits and written[:1] not in "|>" else place.encode(slot.text)

    def _parse(self) -> list[_Node]:
        path = [_Node(None, (0, 0), [])]
        for event in self.job.cancellable(yaml.parse(self.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))):
            if isinstance(event, yaml.CollectionEndEvent):
                path.pop()
            elif isinstance(event, yaml.NodeEvent):
                path[-1].children.append(node := _Node(event, self._span(event), []))
                if isinstance(event, yaml.CollectionStartEvent):
                    path.append(node)
                    check_nesting(len(path) - 1, self.lines.number_at(node.span[0]))
                    continue
                self._scalars.append(node.span)
                if getattr(path[-1].event, "flow_style", False):
                    self._flowing.add(node.span)
        return path[0].children

    def _span(self, event: Any) -> Span:
        # The C parser's own index counts bytes in some versions.
        marks = event.start_mark, event.end_mark
        start, end = (
            self._starts[mark.line] + mark.column if mark.line < len(self._starts) else len(self.text) for mark in marks
        )
        if isinstance(event, yaml.ScalarEvent):
            start = _PROPERTIES.match(self.text, start, end).end() if event.anchor or event.tag else start  # type: ignore[union-attr]
            end = start + len(self.text[start:end].rstrip(" \t\r\n"))
        return start, end

    def _below_language(self, root: _Node) -> _Node:
        """Rails puts everything under the language's code."""
        if isinstance(root.event, yaml.MappingStartEvent) and len(root.children) == 2 and root.children[1].children:
            name, codes = root.children[0], [self.job.source, self.job.target, *self.job.languages]
            if match_code(getattr(name.event, "value", ""), codes, any_script=True):
                self.settings.append((*name.span, _plain_or_quoted(self.job.tag)))
                return root.children[1]
        return root

    def _read(self, node: _Node, key: str, start: int) -> None:
        if isinstance(node.event, yaml.ScalarEvent):
            self.add_value(key, start, self._slot(node, (start, start)), _is_prose(node.event))
            return
        members = list(self._members(node))
        if is_plural(name for name, _, _ in members) and all(_is_prose(value.event) for _, _, value in members):
            forms = {name: self._slot(value, span) for name, span, value in members}
            self.add_plural(f"{key} (plural)", start, forms)
            return
        for name, span, value in members:
            self._read(value, f"{key}.{name}" if key else name, span[0])

    def _members(self, node: _Node) -> Iterator[tuple[str, Span, _Node]]:
        if isinstance(node.event, yaml.MappingStartEvent):
            for name, value in zip(node.children[::2], node.children[1::2], strict=True):
                yield str(getattr(name.event, "value", "?")), name.span, value
        else:
            yield from ((str(index), value.span, value) for index, value in enumerate(node.children))

    def _slot(self, node: _Node, name: Span) -> Slot:
        written, style = self.text[slice(*node.span)], node.event.style
        encode = partial(self._block, written) if style in ("|", ">") else _quoted if style else _plain_or_quoted
        return Slot(node.span, node.event.value, encode, (name[0], node.span[1]), name)

    def _block(self, written: str, text: str) -> str:
        """As a literal block with the same indent, if the text allows one."""
        indent = re.search(r"[\r\n]( +)\S", written)
        body = text.removesuffix("\n")
        if (
            not indent
            or not body[:1].strip()
            or body.endswith("\n")
            or "+" in written[:3]
            or re.search("[\0-\x08\x0b-\x1f]", body)
            or _UNPRINTABLE.search(body)
        ):
            return _quoted(text)
        rows = "".join(self.newline + indent[1] * bool(row) + row for row in body.split("\n"))
        return "|" + "-" * (body == text) + rows


def _is_prose(event: Any) -> bool:
    """A string, but not a Ruby symbol."""
    if not isinstance(event, yaml.ScalarEvent) or event.tag not in (None, "!", _STRING):
        return False
    return bool(event.style) or (_tag_of(event.value) == _STRING and not re.fullmatch(r":\S+", event.value))


def _quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _plain_or_quoted(text: str) -> str:
    return text if _PLAIN.fullmatch(text) and _tag_of(text) == _STRING else _quoted(text)
