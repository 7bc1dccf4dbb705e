"""JSON as a tree of offsets."""

import json
import re
from dataclasses import dataclass, field

from sokuyaku.documents.job import Job, Lines
from sokuyaku.errors import InputError
from sokuyaku.markup.passages import check_nesting
from sokuyaku.rewriting import Span

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+"?)(?P<key>\s*+:)?|[][{}]|[^][{}",:\s]++', re.DOTALL)


@dataclass(slots=True)
class Value:
    kind: str  # its first character
    start: int
    end: int
    name: str = ""  # its key, or its index
    key: Span = (0, 0)  # with its quotes
    children: "list[Value]" = field(default_factory=list)

    def get(self, name: str) -> "Value | None":
        return next((child for child in self.children if child.name == name), None)


def parse_json(lines: Lines, job: Job) -> Value:
    text, path, key = lines.text, [Value("[", 0, 0)], None
    for token in job.cancellable(_TOKEN.finditer(text)):  # first, since the parser recurses without a limit
        if token["key"]:
            key = token.span("string")
            continue
        if token[0] in "]}":
            if len(path) > 1:
                path.pop().end = token.end()
        else:
            index = str(len(path[-1].children))
            path[-1].children.append(Value(token[0][0], *token.span(), index, key or (token.start(), token.start())))
            if token[0] in "[{":
                path.append(path[-1].children[-1])
                check_nesting(len(path) - 1, lines.number_at(token.start()))
        key = None
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as cause:
        raise InputError(f"Line {lines.number_at(cause.pos):,} is not valid JSON: {cause.msg}.") from cause
    _name(path[0].children[0], text)
    return path[0].children[0]


def _name(value: Value, text: str) -> None:
    for child in value.children:
        if value.kind == "{":
            child.name = json.loads(text[slice(*child.key)])
        _name(child, text)
