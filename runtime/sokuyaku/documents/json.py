"""JSON locale files. Only string values change."""

import json
import re
from collections.abc import Iterator

from sokuyaku.documents.job import Job, Lines
from sokuyaku.errors import InputError
from sokuyaku.markup.messages import parse_message
from sokuyaku.markup.passages import check_nesting
from sokuyaku.markup.splicing import splices

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+"?)(?P<key>\s*+:)?|[][{}]', re.DOTALL)
_LOCALE = re.compile(r"[a-z]{2,3}(?:[-_][A-Z][A-Za-z]{1,3})+")
# ARB keeps its notes under keys that start with @, and schemas theirs under $.
_NOTE_KEYS = '"@', '"$schema"', '"$id"', '"$ref"'


def translate(text: str, job: Job) -> str:
    lines = Lines(text)
    found = list(job.cancellable(_values(text, lines)))  # first, since the parser recurses without a limit
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as cause:
        raise InputError(f"Line {lines.number_at(cause.pos):,} is not valid JSON: {cause.msg}.") from cause
    values = [(token, key, json.loads(token[0])) for token, key in found]
    messages = {
        token: parse_message(value, lines.number_at(token.start()), job.keep)
        for token, key, value in job.cancellable(values)
        if key != '"@@locale"' and not _LOCALE.fullmatch(value)
    }
    job.translate(splices(list(messages.values())))
    pieces: list[str] = []
    position = 0
    for token, key, value in values:
        new = messages[token].render() if token in messages else job.target if key == '"@@locale"' else value
        if new != value:
            pieces += text[position : token.start()], json.dumps(new, ensure_ascii=False)
            position = token.end()
    return "".join(pieces) + text[position:]


def _values(text: str, lines: Lines) -> Iterator[tuple[re.Match[str], str]]:
    """Each string that is a value and not a note, with its key as written."""
    in_notes, key = [False], ""
    for token in _TOKEN.finditer(text):
        is_note = in_notes[-1] or key.startswith(_NOTE_KEYS)
        if token["key"]:
            key = token["string"]
            continue
        if token["string"]:
            if not is_note or key == '"@@locale"':
                yield token, key
        elif token[0] in "[{":
            in_notes.append(is_note)
            check_nesting(len(in_notes) - 1, lines.number_at(token.start()))
        elif len(in_notes) > 1:
            in_notes.pop()
        key = ""
