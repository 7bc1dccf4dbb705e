"""A program's message, with inline tags and ICU's plural and select, whose branches are prose too."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sokuyaku.languages import Language
from sokuyaku.languages.plurals import plural_samples
from sokuyaku.languages.wrapping import only_if_unfinished
from sokuyaku.markup.passages import Role, check_nesting
from sokuyaku.markup.splicing import Splice, Template, splices
from sokuyaku.patterns import deferred
from sokuyaku.protect.syntax import PRINTF_CONVERSION, TAG

_CHOICE = r"\{\s*+[\w.]++\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?"
_CODE = r"`[^`\n]{1,500}+`|<(?P<verbatim>code|kbd|samp|var)>[^<]*+</(?P=verbatim)>"
_DIRECTIVE = rf"%<\w+>{PRINTF_CONVERSION}\b|%<PRI\w+>"
_MARKUP = deferred(rf"(?P<code>{_CODE})|(?P<directive>{_DIRECTIVE})|(?P<tag>{TAG})|(?P<choice>{_CHOICE})")
# In ICU, an apostrophe before a brace starts a quotation.
_QUOTED = r"'[{}](?:[^']|'')*+'"
_ICU_MARKUP = deferred(rf"{_MARKUP.pattern}|(?P<quoted>{_QUOTED})|(?P<apostrophe>'')|(?P<count>#)")
_BRACE = deferred(rf"''|{_QUOTED}|[{{}}]")
_BRANCH = deferred(r"\s*+(=?[\w.-]++)\s*+\{")
_TAG_NAME = deferred(r"[\w:-]+")
_DOUBLED = deferred(r"\w''|''\w")
_WRAP = deferred(r"((?<=\S)[ \t]*+\n[ \t]*+(?=\S))")


class Rules(NamedTuple):
    keep: Sequence[re.Pattern[str]] = ()  # markup within a match is left in the text, to be protected whole
    target: Language | None = None  # whose plural forms ICU gets
    is_catalog: bool = False  # where a sentence may be wrapped, and an apostrophe may be syntax
    has_java_quotes: bool = False  # where any apostrophe is


@dataclass(frozen=True)
class _Source:
    text: str
    line: int
    rules: Rules
    escape: Callable[[str], str]
    partners: dict[int, int]  # each opening brace's closing one; empty unless the message is ICU's
    kept: set[int]


class _Message(Splice):
    unpaired = Role.WORD  # such as <name> in a usage line


class _AddedBranch(_Message):
    """A form that the source's language lacks. It is there only if it was translated."""

    name = ""

    def render(self) -> str:
        return f" {self.name} {{{super().render()}}}" if any(part.is_changed for part in splices([self])) else ""


def has_markup(text: str) -> bool:
    return ("<" in text or "{" in text) and any(found.lastgroup != "code" for found in _MARKUP.finditer(text))


def parse_message(text: str, line: int = 1, rules: Rules = Rules()) -> Splice:  # noqa: B008  (it is immutable)
    partners: dict[int, int] = {}
    if "{" in text and re.search(_CHOICE, text):
        opened = []
        for found in _BRACE.finditer(text):
            if found[0] == "{":
                opened.append(found.start())
                check_nesting(len(opened), line)
            elif found[0] == "}" and opened:
                partners[opened.pop()] = found.start()
    kept = {at for pattern in rules.keep for found in pattern.finditer(text) for at in range(*found.span())}
    escape: Callable[[str], str] = _escape_icu if partners else _escape_before_syntax if rules.is_catalog else str
    if not partners and rules.is_catalog and (rules.has_java_quotes or _DOUBLED.search(text)):
        escape = _without_apostrophes
    source = _Source(text, line, rules, escape, partners, kept)
    return _parse(source, _Message(line, escape), 0, len(text), in_plural=False)


def _parse(source: _Source, message: Splice, position: int, end: int, in_plural: bool) -> Splice:
    text, partners = source.text, source.partners
    markup = _ICU_MARKUP if partners or source.escape is _without_apostrophes else _MARKUP
    while found := markup.search(text, position, end):
        _add_text(message, text[position : found.start()], source.rules)
        position, written = found.end(), found[0]
        if found.start() in source.kept or found["directive"]:
            message.add_text(written)
        elif found["tag"]:
            _add_tag(message, written)
        elif found["choice"] and found.start() in partners:
            position = partners[found.start()] + 1
            branches = _branches(source, found.end(), position, found["kind"], in_plural or found["kind"] != "select")
            message.add(Role.WORD, [written, *branches], text[found.start() : position])
        elif found["choice"] or (written == "#" and not in_plural):
            message.add_text(written)
        elif written == "''":
            message.add_text(written, "'")
        else:
            message.add(Role.COUNT if written == "#" else Role.WORD, [written], written)
    _add_text(message, text[position:end], source.rules)
    return message


def _add_text(message: Splice, text: str, rules: Rules) -> None:
    for place, part in enumerate(_WRAP.split(text) if rules.is_catalog and "\n" in text else [text]):
        if place % 2:
            message.end_line([part], only_if_unfinished)
        else:
            message.add_text(part)


def _branches(source: _Source, position: int, end: int, kind: str, in_plural: bool) -> Template:
    found = list(_find_branches(source, position, end))
    samples = plural_samples(source.rules.target) if source.rules.target and kind == "plural" else {}
    named = {branch[1] for branch, _ in found}
    template: Template = []
    for branch, last in found:
        for name in samples if branch[1] == "other" else ():
            if name not in named and not (name == "one" and "=1" in named and len(samples) == 2):
                added = _AddedBranch(source.line, source.escape)
                added.name, added.count = name, samples[name]
                template.append(_parse(source, added, branch.end(), last, in_plural))
        message = _parse(source, _Message(source.line, source.escape), branch.end(), last, in_plural)
        message.count = 1 if branch[1] in ("one", "=1") else samples.get(branch[1])
        template += branch[0], message, "}"
        position = last + 1
    return [*template, source.text[position:end]]


def _find_branches(source: _Source, position: int, end: int) -> Iterator[tuple[re.Match[str], int]]:
    while (found := _BRANCH.match(source.text, position, end)) and found.end() - 1 in source.partners:
        yield found, source.partners[found.end() - 1]
        position = source.partners[found.end() - 1] + 1


def _add_tag(message: Splice, tag: str) -> None:
    name = _TAG_NAME.findall(tag)[0].lower()
    if name == "br":
        message.end_line([tag], only_if_unfinished, essential=True)
    elif tag.startswith("</"):
        message.close(name, [tag])
    elif tag.endswith("/>"):
        message.add(Role.WORD, [tag], tag)
    else:
        message.open(name, [tag], essential=name == "a" or name.rpartition(":")[2].isdecimal())


def _escape_before_syntax(text: str) -> str:
    """In ICU, l'<b> and l'{name} would start a quotation. A typographic apostrophe is safe in any library."""
    return re.sub(r"(?<=[^\W\d])'(?=[{<]|$)" if text.count("'") % 2 else r"(?<=[^\W\d])'(?=[{<])", "’", text)


def _escape_icu(text: str) -> str:
    return re.sub(r"'(?=[{}#']|$)|(?<=['}])'", "''", _escape_before_syntax(text))


def _without_apostrophes(text: str) -> str:
    return re.sub(r"(?<!\S)'", "‘", text).replace("'", "’")
