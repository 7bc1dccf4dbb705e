"""Cuts HTML into tokens by offset, as the WHATWG tokenizer would, and translates within one tag."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sokuyaku.markup.passages import Role
from sokuyaku.markup.splicing import Splice, Template
from sokuyaku.protect.syntax import STATEMENT

_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|[^\s>]*+))?""")
# Whatever is left open runs to the end of the file, as it does in a browser, so no character is read twice.
_TOKEN = re.compile(
    rf"<(?P<slash>/?)(?P<name>[A-Za-z][^\s/>]*+)(?:[\s/]|{_ATTRIBUTE.pattern})*+>?"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?php.*?(?:\?>|\Z)|<[!?/][^>]*+>?",
    re.DOTALL | re.ASCII,
)
RAW_TEXT = {"script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes"}
_SPOKEN = {"alt", "title", "placeholder", "aria-label", "aria-description", "label"}
_SPOKEN_META = re.compile(r"(?:og:|twitter:)?(?:title|description)|keywords")
_TEMPLATE = re.compile(rf"(?P<statement>{STATEMENT})|\{{\{{[^{{}}]{{0,400}}+\}}\}}|<%=[^%]{{0,400}}+%>")
_CHARSET = re.compile(r"""((?:charset|encoding)\s*=\s*["']?)(?!utf-?8\b)[\w:.-]+""", re.IGNORECASE)


@dataclass(slots=True)
class Token:
    start: int
    end: int
    kind: str  # text, start, end or other
    name: str = ""
    attributes: dict[str, re.Match[str]] = field(default_factory=dict)

    def value(self, name: str) -> str:
        written = (self.attributes[name][2] or "") if name in self.attributes else ""
        return html.unescape(written[1:].removesuffix(written[0]) if written.startswith(("'", '"')) else written)


def tokens(text: str, is_xml: bool = False) -> Iterator[Token]:
    position = 0
    while found := _TOKEN.search(text, position):
        if position < found.start():
            yield Token(position, found.start(), "text")
        position, name = found.end(), (found["name"] or "").lower()
        if not name or not found[0].endswith(">"):
            yield Token(*found.span(), "other")
        elif found["slash"]:
            yield Token(*found.span(), "end", name)
        else:
            attributes = list(_ATTRIBUTE.finditer(text, found.end("name"), position))
            # Of two with one name, the first counts.
            yield Token(*found.span(), "start", name, {match[1].lower(): match for match in reversed(attributes)})
            if name in RAW_TEXT and not (found[0].endswith("/>") and (is_xml or name == "title")):
                closer = re.compile(rf"</{name}[\s/>]|\Z", re.IGNORECASE).search(text, position)
                assert closer
                yield Token(position, closer.start(), "text")
                position = closer.start()
    yield Token(position, len(text), "text")


def with_utf8_declared(tag: str) -> str:
    return _CHARSET.sub(r"\1utf-8", tag)


def add_with_templates(passage: Splice, written: str, seen: str, decode: Callable[[str], str]) -> None:
    """A template engine's code must not be escaped. `seen` is `written` as HTML reads it, and of its length."""
    position = 0
    for found in _TEMPLATE.finditer(seen):
        passage.add_text(written[position : found.start()], decode(seen[position : found.start()]))
        passage.add(
            Role.BREAK if found["statement"] else Role.WORD,
            [written[found.start() : found.end()]],
            found[0] * (not found["statement"]),
        )
        position = found.end()
    passage.add_text(written[position:], decode(seen[position:]))


class _Value(Splice):
    def __init__(self, line: int, written: str, text: str) -> None:
        super().__init__(line, html.escape)
        self._quote = "'" if written.startswith("'") else '"'
        self._around = ""  # the quotes, where the pieces lack them
        if _TEMPLATE.search(written) and written[0] in "'\"":
            add_with_templates(self, written[1:-1], written[1:-1], html.unescape)
            self._around = self._quote
        else:
            self.add_text(written, text)

    def render(self) -> str:
        quote = self._quote if self.is_changed else self._around
        return quote + super().render() + quote


def tag_template(text: str, token: Token, line: int, language: str | None) -> Template:
    """A start tag with its spoken attributes to be translated, and its `lang` set to `language` if that is given."""
    template: Template = []
    position = token.start
    for name, found in sorted(token.attributes.items(), key=lambda entry: entry[1].start()):
        if not found[2]:
            continue
        written = text[found.start(2) : found.end(2)]
        new: str | Splice
        if language and name in ("lang", "xml:lang"):
            quote = written[0] if written[0] in "'\"" else ""
            new = f"{quote}{language.replace('_', '-')}{quote}"
        elif _is_spoken(token, name):
            new = _Value(line, written, token.value(name))
        else:
            continue
        template += text[position : found.start(2)], new
        position = found.end(2)
    return [*template, text[position : token.end]]


def _is_spoken(token: Token, name: str) -> bool:
    if token.name == "meta":
        return name == "content" and bool(
            _SPOKEN_META.fullmatch((token.value("name") or token.value("property")).lower())
        )
    if token.name == "input" and name == "value":
        # A button with a name sends its value to the server.
        return token.value("type").lower() in ("submit", "reset", "button") and "name" not in token.attributes
    return name in _SPOKEN and token.name != "link"
