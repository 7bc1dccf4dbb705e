"""A program's message, with inline tags and ICU's plural and select, whose branches are prose too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sokuyaku.languages.wrapping import only_if_unfinished
from sokuyaku.markup.passages import Role, check_nesting
from sokuyaku.markup.splicing import Splice, Template
from sokuyaku.patterns import deferred
from sokuyaku.protect.syntax import PRINTF_CONVERSION, TAG

_CHOICE = r"\{\s*+[\w.]++\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?"
_CODE = r"`[^`\n]{1,500}+`|<(?P<verbatim>code|kbd|samp|var)>[^<]*+</(?P=verbatim)>"
_MARKUP = deferred(
    rf"(?P<code>{_CODE})|(?P<directive>%<\w+>{PRINTF_CONVERSION}\b|%<PRI\w+>)|(?P<tag>{TAG})|(?P<choice>{_CHOICE})"
)
# In ICU, an apostrophe before a brace starts a quotation.
_QUOTED = r"'[{}](?:[^']|'')*+'"
_ICU_MARKUP = deferred(rf"{_MARKUP.pattern}|(?P<quoted>{_QUOTED})|(?P<apostrophe>'')|(?P<count>#)")
_BRACE = deferred(rf"''|{_QUOTED}|[{{}}]")
_BRANCH = deferred(r"\s*+=?[\w.-]++\s*+\{")
_TAG_NAME = deferred(r"[\w:-]+")


@dataclass(frozen=True)
class _Source:
    text: str
    line: int
    partners: dict[int, int]  # each opening brace's closing one; empty unless the message is ICU's
    kept: set[int]


class _Message(Splice):
    unpaired = Role.WORD  # such as <name> in a usage line


def has_markup(text: str) -> bool:
    return ("<" in text or "{" in text) and any(found.lastgroup != "code" for found in _MARKUP.finditer(text))


def parse_message(text: str, line: int = 1, keep: Sequence[re.Pattern[str]] = ()) -> Splice:
    """Markup within a match of `keep` is left in the text, for the pipeline to protect whole."""
    partners: dict[int, int] = {}
    if "{" in text and re.search(_CHOICE, text):
        opened = []
        for found in _BRACE.finditer(text):
            if found[0] == "{":
                opened.append(found.start())
                check_nesting(len(opened), line)
            elif found[0] == "}" and opened:
                partners[opened.pop()] = found.start()
    kept = {at for pattern in keep for found in pattern.finditer(text) for at in range(*found.span())}
    return _parse(_Source(text, line, partners, kept), 0, len(text), in_plural=False)


def _parse(source: _Source, position: int, end: int, in_plural: bool) -> Splice:
    text, line, partners = source.text, source.line, source.partners
    message, markup = (_Message(line, _escape_icu), _ICU_MARKUP) if partners else (_Message(line), _MARKUP)
    while found := markup.search(text, position, end):
        message.add_text(text[position : found.start()])
        position, written = found.end(), found[0]
        if found.start() in source.kept or found["directive"]:
            message.add_text(written)
        elif found["tag"]:
            _add_tag(message, written)
        elif found["choice"] and found.start() in partners:
            position = partners[found.start()] + 1
            branches = _branches(source, found.end(), position, in_plural or found["kind"] != "select")
            message.add(Role.WORD, [written, *branches], text[found.start() : position])
        elif found["choice"] or (written == "#" and not in_plural):
            message.add_text(written)
        elif written == "''":
            message.add_text(written, "'")
        else:
            message.add(Role.COUNT if written == "#" else Role.WORD, [written], written)
    message.add_text(text[position:end])
    return message


def _branches(source: _Source, position: int, end: int, in_plural: bool) -> Template:
    text, partners = source.text, source.partners
    template: Template = []
    while (found := _BRANCH.match(text, position, end)) and found.end() - 1 in partners:
        position = partners[found.end() - 1]
        branch = _parse(source, found.end(), position, in_plural)
        branch.is_singular = found[0].strip("{ \t\r\n") in ("one", "=1")
        template += found[0], branch, "}"
        position += 1
    return [*template, text[position:end]]


def _add_tag(message: Splice, tag: str) -> None:
    name = _TAG_NAME.findall(tag)[0].lower()
    if name == "br":
        message.end_line([tag], only_if_unfinished, essential=True)
    elif tag.startswith("</"):
        message.close(name, [tag])
    elif tag.endswith("/>"):
        message.add(Role.WORD, [tag], tag)
    else:
        message.open(name, [tag], essential=name == "a" or name.isdecimal())


def _escape_icu(text: str) -> str:
    return re.sub(r"'(?=[{}#']|$)|(?<=['}])'", "''", text)
