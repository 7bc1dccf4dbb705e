"""The inline markup of a Markdown paragraph, heading or cell."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from sokuyaku.documents import html, html_tags
from sokuyaku.documents.job import LINE_END, Job
from sokuyaku.text.passages import MAX_NESTING, Piece, Role
from sokuyaku.text.protecting import find_protected
from sokuyaku.text.rewriting import Rewrite
from sokuyaku.text.splicing import Splice, Template, render
from sokuyaku.text.wrapping import only_if_unfinished, unless_ended

_HTML_NAMES = {"em": "em", "strong": "strong", "s": "del"}
_INLINE_MARK = re.compile(r"[\n\\`*_~\[<&$]|\{#")
# Common extensions, which CommonMark reads as text: footnotes, alerts, wiki links, heading ids and mathematics.
_EXTENSION = re.compile(
    r"(?P<label>^\[(?:\^[^\]\s]+\]:|![A-Za-z]+\]|[ xX]\](?= ))|^(?::::|!!!) ?\w*|\{#[\w-]+\}$)"
    r"|(?P<note>\[\^[^\]\s]{1,80}\])"
    r"|\[\[[^\]\n]{1,200}\]\]|\$\$[^$]{1,2000}\$\$|(?<![\w$])\$(?![\s\d])[^$\n]{1,200}(?<!\s)\$(?!\d)",
    re.MULTILINE,
)
_ESCAPED = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|&(?=#?\w+;)")
_CLOSER = re.compile(r"</([\w-]+)>")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>]|[-+=](?:[\s=-]|$)))")


class _Found(NamedTuple):
    start: int
    end: int
    rule: str
    token: Token | None
    label_end: int = 0


def _recording(name: str, rule: Callable[[StateInline, bool], bool], state: StateInline, silent: bool) -> bool:
    """The parser gives no offsets within a block, so each rule notes what it has read."""
    start, count = state.pos, len(state.tokens) + bool(state.pending)
    if not rule(state, silent):
        return False
    if not silent and state.tokens is state.env.get("watched") and len(state.tokens) > count:
        found, new = state.env["found"], state.tokens[count:]
        if name in ("emphasis", "strikethrough"):
            for token in new:  # one for each mark, which later becomes a tag or stays text
                found.append(_Found(start, start := start + len(token.content), name, token))
        elif name in ("link", "image"):
            label_end = state.md.helpers.parseLinkLabel(state, start + (name == "image"), False)
            found.append(_Found(start, state.pos, name, new[0], label_end))
        else:
            found.append(_Found(start, state.pos, name, new[0]))
    return True


@cache
def make_parser() -> MarkdownIt:
    """It reads blocks only. Inline markup is read a block at a time, and only where there is any."""
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable(["table", "strikethrough"])
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.inline.ruler2.disable("fragments_join")
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name != "text":
            ruler.at(name, partial(_recording, name, rule))
    return parser


def _escape(text: str, in_cell: bool) -> str:
    text = _ESCAPED.sub(r"\\\g<0>", text).replace("\n", "&#10;").replace("\r", "&#13;")
    return text.replace("|", "\\|") if in_cell else text


class Paragraph(Splice):
    """`content` is `written` as the parser reads it."""

    def __init__(
        self, written: str, content: Rewrite, line: int, in_cell: bool, parser: MarkdownIt, references: Any, job: Job
    ) -> None:
        super().__init__(line, partial(_escape, in_cell=in_cell))
        self._written, self._content, self._parser, self._references, self._job = (
            written,
            content,
            parser,
            references,
            job,
        )
        self._emphasis: dict[Piece[Template], str] = {}  # each mark's HTML tag
        self._labels: dict[Piece[Template], str] = {}  # the end of each link that is named by its own words
        self._structure = Counter[str]()
        if _INLINE_MARK.search(content.text) or content.text.startswith((":::", "!!!")):
            self._read()
        else:
            self._add_prose(0, len(content.text))

    def render(self) -> str:
        if not self.is_changed:
            return super().render()
        parts = list(self.arranged())
        # Whether * and _ mark emphasis depends on their neighbours, which have changed.
        for marks in "as written", "asterisks", "tags":
            text = self._write(parts, marks)
            if not self._structure or self._keeps_structure(parts, marks):
                return text
        self._job.doubt(
            self.line, "untranslated", "The translation would change this paragraph's markup, so it is kept."
        )
        return self._written

    def _write(self, parts: list[Piece[Template] | str], marks: str, as_parsed: bool = False) -> str:
        text, at_start = "", True
        for part in parts:
            if isinstance(part, str):
                new = self.escape(part)
                new = _BLOCK_START.sub(r"\g<0>\\", new.lstrip(" \t"), 1) if at_start else new
            else:
                new = self._labels.get(part) or render(part.content)
                if part in self._emphasis and marks != "as written":
                    new = self._emphasis[part] if marks == "tags" else new.replace("_", "*")
                if as_parsed:
                    new = re.sub(f"(?:{LINE_END.pattern})[ \t>]*", "\n", new)
                if new.startswith("[") and text.endswith("!"):
                    text = text[:-1] + "\\!"
            text += new
            at_start = (at_start and not new) or (
                not isinstance(part, str)
                and part.role in (Role.BREAK, Role.WRAP)
                and new.rstrip(" \t>")[-1:] in ("\r", "\n")
            )
        # A heading drops the # at its end.
        return re.sub(r"(?<= )#+$", r"\\\g<0>", text)

    def _keeps_structure(self, parts: list[Piece[Template] | str], marks: str) -> bool:
        text = self._write(parts, marks, as_parsed=True)
        # Only HTML that has moved to the start of a line can still begin another block.
        moved = re.search(r"(?:^|\n)(?:<|```)", text) and not self._content.text.startswith("<")
        if moved and [token.tag for token in self._parser.parse(text)] != ["p", "", "p"]:
            return False
        expected = self._structure
        if marks == "tags":
            expected = Counter(
                {kind: count for kind, count in expected.items() if kind.partition("_")[0] not in _HTML_NAMES}
            )
            expected["html_inline"] += len(self._emphasis)
        return _structure(self._parser.inline.parse(text, self._parser, self._references, [])) == +expected

    def _read(self) -> None:
        tokens, found = list[Token](), list[_Found]()
        text = self._content.text
        self._parser.inline.parse(text, self._parser, self._references | {"watched": tokens, "found": found}, tokens)
        self._structure = _structure(tokens)
        closers = {closer[1].lower(): closer.start() for closer in _CLOSER.finditer(text)}
        position, verbatim = 0, ""
        for item in _in_order(found):
            tag = next(html_tags.tokens(self._raw(item.start, item.end))) if item.rule == "html_inline" else None
            if verbatim:
                if tag and tag.kind == "end" and tag.name == verbatim:
                    self._add_atom(Role.WORD, position, item.end)
                    position, verbatim = item.end, ""
                continue
            start = len(text[position : item.start].rstrip(" ")) + position if item.rule == "newline" else item.start
            self._add_prose(position, start)
            position = item.end
            if tag and tag.kind == "start" and html.is_untranslatable(tag) and closers.get(tag.name, 0) > item.start:
                position, verbatim = item.start, tag.name
            elif tag:
                html.add_tag(self, tag, html_tags.tag_template(self._raw(item.start, item.end), tag, self.line, None))
            else:
                self._add_markup(item._replace(start=start))
        if verbatim:
            self._add_atom(Role.WORD, position, len(text))
        else:
            self._add_prose(position, len(text))

    def _add_markup(self, item: _Found) -> None:
        assert item.token
        token, raw = item.token, self._raw(item.start, item.end)
        if token.type == "softbreak":
            self.end_line([raw], unless_ended, Role.TEXT)
        elif token.type == "hardbreak":
            self.end_line([raw], only_if_unfinished)
        elif token.type == "text_special":
            self.add_text(raw, token.content)
        elif item.rule == "image":
            self.add(Role.ORNAMENT, self._image(item))
        elif item.rule == "link":
            self.open("link", [raw], essential=True)
        elif item.rule == "link end":
            self.close("link", [raw])
            if raw in ("]", "][]"):
                self._labels[self.pieces[-1]] = (
                    f"][{' '.join(self._content.text[item.label_end : item.start].split())}]"
                )
        elif item.rule in ("emphasis", "strikethrough"):
            (self.open if token.nesting > 0 else self.close)(token.tag, [raw])
            self._emphasis[self.pieces[-1]] = f"<{'/' * (token.nesting < 0)}{_HTML_NAMES[token.tag]}>"
        else:
            self._add_atom(Role.WORD, item.start, item.end)

    def _image(self, item: _Found) -> Template:
        label, rest = self._raw(item.start + 2, item.label_end), self._raw(item.label_end, item.end)
        if _INLINE_MARK.search(label) or rest in ("]", "][]"):
            return ["![" + label + rest]
        description = Splice(self.line, self.escape)
        description.add_text(label)
        return ["![", description, rest]

    def _add_prose(self, start: int, end: int) -> None:
        text = self._content.text
        for found in _EXTENSION.finditer(text, start, end):
            self._add_literal(start, found.start())
            self._add_atom(Role.BREAK if found["label"] else Role.PLACE if found["note"] else Role.WORD, *found.span())
            start = found.end()
        self._add_literal(start, end)

    def _add_literal(self, start: int, end: int) -> None:
        """A placeholder or an address must not be escaped, so one that would be goes through as markup."""
        text, base = self._content.text, start
        if _ESCAPED.search(text, start, end):
            for (first, last), _ in find_protected(text[start:end]):
                if _ESCAPED.search(text[base + first : base + last]):
                    self.add_text(self._raw(start, base + first), text[start : base + first])
                    self._add_atom(Role.WORD, base + first, start := base + last)
        self.add_text(self._raw(start, end), text[start:end])

    def _add_atom(self, role: Role, start: int, end: int) -> None:
        self.add(role, [self._raw(start, end)], self._content.text[start:end] if role is Role.WORD else "")

    def _raw(self, start: int, end: int) -> str:
        return self._written[self._content.backward(start) : self._content.backward(end)]


def _in_order(found: list[_Found]) -> Iterator[_Found]:
    """With a link's two ends apart, and each emphasis mark at its whole width."""
    items = []
    for item in found:
        assert item.token
        if item.rule == "link":
            items += [
                item._replace(end=item.start + 1),
                _Found(item.label_end, item.end, "link end", item.token, item.start + 1),
            ]
        elif item.token.tag == "strong":  # the parser keeps the inner of its two marks
            items.append(
                item._replace(start=item.start - 1) if item.token.nesting > 0 else item._replace(end=item.end + 1)
            )
        elif item.token.type != "text":
            items.append(item)
    return iter(sorted(items, key=lambda item: item.start))


def _structure(tokens: list[Token]) -> Counter[str]:
    return Counter(
        token.type for token in tokens if token.type not in ("text", "text_special", "softbreak", "hardbreak")
    )
