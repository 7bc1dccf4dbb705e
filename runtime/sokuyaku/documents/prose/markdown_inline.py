"""The inline markup of a Markdown paragraph, heading or cell."""

import re
from functools import partial
from typing import Literal, get_args

from sokuyaku.documents.job import LINE_END, Job
from sokuyaku.documents.prose import html, html_tags
from sokuyaku.documents.prose.markdown_parser import Markup, Parser, Structure
from sokuyaku.languages.wrapping import only_if_unfinished, unless_ended
from sokuyaku.markup.passages import Piece, Role
from sokuyaku.markup.splicing import Splice, Template, render
from sokuyaku.protect.syntax import find_protected
from sokuyaku.rewriting import Rewrite

_HTML_NAMES = {"em": "em", "strong": "strong", "s": "del"}
_INLINE_MARK = re.compile(r"[\n\\`*_~\[<&$]")
# Common extensions, which CommonMark reads as text: footnotes, alerts, wiki links and heading ids.
_EXTENSION = re.compile(
    r"(?P<label>^\[(?:\^[^\]\s]+\]:|![A-Za-z]+\]|[ xX]\](?= ))|^:{3,}\w*|\{#[\w-]+\}$)"
    r"|(?P<note>\[\^[^\]\s]{1,80}\])"
    r"|\[\[[^\]\n]{1,200}\]\]",
    re.MULTILINE,
)
_TITLE_LINE = re.compile(r"\[![A-Za-z]+\]|:::")
_ESCAPED = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|&(?=#?\w+;)")
_CONTINUATION = re.compile(rf"(?:{LINE_END.pattern})[ \t>]*")
_CLOSER = re.compile(r"</([\w-]+)>")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>]|[-+=](?:[\s=-]|$)))")


_Marks = Literal["as written", "asterisks", "tags"]


def _escape(text: str, in_cell: bool) -> str:
    text = _ESCAPED.sub(r"\\\g<0>", text).replace("\n", "&#10;").replace("\r", "&#13;")
    return text.replace("|", "\\|") if in_cell else text


def escape_paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", _escape(text, in_cell=False), 1)


class Paragraph(Splice):
    """`content` is `written` as the parser reads it."""

    def __init__(self, written: str, content: Rewrite, line: int, in_cell: bool, parser: Parser, job: Job) -> None:
        super().__init__(line, partial(_escape, in_cell=in_cell))
        self._written, self._content, self._parser, self._job = written, content, parser, job
        self._emphasis: dict[Piece[Template], str] = {}  # each mark's HTML tag
        self._labels: dict[Piece[Template], str] = {}  # the end of each link that is named by its own words
        self._structure = Structure()
        self.anchor = ""  # which keeps the links to a heading alive once its words change
        if _INLINE_MARK.search(content.text):
            items, self._structure = parser.locate(content.text)
            self._read(items)
        else:
            self._add_prose(0, len(content.text))

    def render(self) -> str:
        if not self.is_changed:
            return super().render()
        parts = list(self.arranged())
        # Whether * and _ mark emphasis depends on their neighbours, which have changed.
        for marks in get_args(_Marks):
            text = self._write(parts, marks)
            if not self._structure or self._keeps_structure(text, marks):
                return text + self.anchor
        self._job.doubt(self.line, "untranslated", "The translation would change the paragraph's markup; it is kept.")
        return self._written

    def _write(self, parts: list[Piece[Template] | str], marks: _Marks) -> str:
        text, at_line_start = "", True
        for part in parts:
            if isinstance(part, str):
                new = self.escape(part)
                text += _BLOCK_START.sub(r"\g<0>\\", new.lstrip(" \t"), 1) if at_line_start else new
                at_line_start = at_line_start and not new.strip(" \t")
                continue
            new = self._labels.get(part) or render(part.content)
            if part in self._emphasis and marks != "as written":
                new = self._emphasis[part] if marks == "tags" else new.replace("_", "*")
            if new.startswith("[") and text.endswith("!"):  # or the link would be an image
                text = text[:-1] + "\\!"
            text += new
            at_line_start = part.role in (Role.BREAK, Role.WRAP) and bool(LINE_END.search(new))
        # A heading drops the # at its end.
        return re.sub(r"(?<= )#+$", r"\\\g<0>", text)

    def _keeps_structure(self, written: str, marks: _Marks) -> bool:
        text = _CONTINUATION.sub("\n", written)
        # Only markup that has moved to the start of a line can still begin another block.
        moved = re.search(r"(?:^|\n)(?:<|```)", text) and not self._content.text.startswith("<")
        if moved and [token.tag for token in self._parser.blocks(text)] != ["p", "", "p"]:
            return False
        expected = self._structure
        if marks == "tags":
            expected = Structure({kind: n for kind, n in expected.items() if kind.split("_")[0] not in _HTML_NAMES})
            expected["html_inline"] += len(self._emphasis)
        return self._parser.structure(text) == expected

    def _read(self, items: list[Markup]) -> None:
        text = self._content.text
        closers = {closer[1].lower(): closer.start() for closer in _CLOSER.finditer(text)}
        position, verbatim = 0, ""  # the name of the HTML element that is being passed over
        for item in self._job.cancellable(items):
            raw = self._raw(item.start, item.end)
            tag = next(html_tags.tokens(raw)) if item.rule == "html_inline" else None
            if verbatim:
                if tag and tag.kind == "end" and tag.name == verbatim:
                    self._add_atom(Role.WORD, position, item.end)
                    position, verbatim = item.end, ""
                continue
            if item.rule == "newline":  # with the spaces before it, which can make it a hard break
                item = item._replace(start=position + len(text[position : item.start].rstrip(" ")))
            self._add_prose(position, item.start)
            position = item.end
            if not tag:
                self._add_markup(item)
            elif tag.kind == "start" and html.is_untranslatable(tag) and closers.get(tag.name, 0) > item.start:
                position, verbatim = item.start, tag.name
            else:
                html.add_tag(self, tag, html_tags.tag_template(raw, tag, self.line, None))
        if verbatim:
            self._add_atom(Role.WORD, position, len(text))
        else:
            self._add_prose(position, len(text))

    def _add_markup(self, item: Markup) -> None:
        token, raw = item.token, self._raw(item.start, item.end)
        text = self._content.text
        row = text.rfind("\n", 0, item.start) + 1 if item.rule == "newline" else 0
        if token.type == "softbreak" and (_TITLE_LINE.match(text, row) or _TITLE_LINE.match(text, item.end)):
            self.add(Role.BREAK, [raw])
        elif token.type == "softbreak":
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
                label = " ".join(self._content.text[slice(*item.label)].split())
                self._labels[self.pieces[-1]] = f"][{label}]"
        elif item.rule in ("emphasis", "strikethrough"):
            (self.open if token.nesting > 0 else self.close)(token.tag, [raw])
            self._emphasis[self.pieces[-1]] = f"<{'/' * (token.nesting < 0)}{_HTML_NAMES[token.tag]}>"
        else:
            self._add_atom(Role.WORD, item.start, item.end)

    def _image(self, item: Markup) -> Template:
        label, rest = self._raw(*item.label), self._raw(item.label[1], item.end)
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
