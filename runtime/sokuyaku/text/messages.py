"""A program's message, with inline tags and ICU's plural and select, whose branches are prose too."""

import re

from sokuyaku.text.passages import Role, check_nesting
from sokuyaku.text.patterns import deferred
from sokuyaku.text.protecting import TAG
from sokuyaku.text.splicing import Splice, Template
from sokuyaku.text.wrapping import only_if_unfinished

_CHOICE = r"\{\s*+[\w.]++\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?"
_CODE = r"`[^`\n]{1,500}+`|<(?P<verbatim>code|kbd|samp|var)>[^<]*+</(?P=verbatim)>"
_MARKUP = deferred(rf"(?P<code>{_CODE})|(?P<tag>{TAG})|(?P<choice>{_CHOICE})")
# In ICU, an apostrophe before a brace starts a quotation.
_QUOTED = r"'[{}](?:[^']|'')*+'"
_ICU_MARKUP = deferred(rf"{_MARKUP.pattern}|(?P<quoted>{_QUOTED})|(?P<apostrophe>'')|(?P<count>#)")
_BRACE = deferred(rf"''|{_QUOTED}|[{{}}]")
_BRANCH = deferred(r"\s*+=?[\w.-]++\s*+\{")
_TAG_NAME = deferred(r"[\w:-]+")


class _Message(Splice):
    unpaired = Role.WORD  # such as <name> in a usage line


def has_markup(text: str) -> bool:
    return ("<" in text or "{" in text) and any(found.lastgroup != "code" for found in _MARKUP.finditer(text))


def parse_message(text: str, line: int = 1) -> Splice:
    partners: dict[int, int] = {}
    if "{" in text and re.search(_CHOICE, text):
        opened = []
        for found in _BRACE.finditer(text):
            if found[0] == "{":
                opened.append(found.start())
                check_nesting(len(opened), line)
            elif found[0] == "}" and opened:
                partners[opened.pop()] = found.start()
    return _parse(text, 0, len(text), partners, line, in_plural=False)


def _parse(text: str, position: int, end: int, partners: dict[int, int], line: int, in_plural: bool) -> Splice:
    """`partners` gives each opening brace its closing one, and is empty unless the message is ICU's."""
    message, markup = (_Message(line, _escape_icu), _ICU_MARKUP) if partners else (_Message(line), _MARKUP)
    while found := markup.search(text, position, end):
        message.add_text(text[position : found.start()])
        position, written = found.end(), found[0]
        if found["tag"]:
            _add_tag(message, written)
        elif found["choice"] and found.start() in partners:
            position = partners[found.start()] + 1
            branches = _branches(text, found.end(), position, partners, line, in_plural or found["kind"] != "select")
            message.add(Role.WORD, [written, *branches], text[found.start() : position])
        elif found["choice"] or (written == "#" and not in_plural):
            message.add_text(written)
        elif written == "''":
            message.add_text(written, "'")
        else:
            message.add(Role.WORD, [written], written)
    message.add_text(text[position:end])
    return message


def _branches(text: str, position: int, end: int, partners: dict[int, int], line: int, in_plural: bool) -> Template:
    template: Template = []
    while (found := _BRANCH.match(text, position, end)) and found.end() - 1 in partners:
        position = partners[found.end() - 1]
        template += found[0], _parse(text, found.end(), position, partners, line, in_plural), "}"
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
