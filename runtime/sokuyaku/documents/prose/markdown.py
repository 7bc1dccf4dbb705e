"""Markdown: CommonMark with tables and strikethrough. The parser finds the blocks, and they are spliced in place."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

from markdown_it.token import Token

from sokuyaku.documents.job import Job, Lines
from sokuyaku.documents.prose.html import Page
from sokuyaku.documents.prose.markdown_inline import Paragraph
from sokuyaku.documents.prose.markdown_parser import Parser
from sokuyaku.errors import InputError
from sokuyaku.markup.passages import check_nesting
from sokuyaku.markup.splicing import Template
from sokuyaku.rewriting import Edit, Rewrite, Span

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*(?:\r\n?|\n)(?:[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n))*+(?=[\w\"'.\[-]+[ \t]*[:=\]])"
    r".*?[\r\n](?:\1|\.\.\.)[ \t]*(?=[\r\n]|\Z)",
    re.DOTALL,
)


MAX_CHARACTERS = 4_000_000  # the parser can take 250 bytes of memory for each
_LINKED = re.compile(r"(?:\]\(|\]: *|href=[\"'])#([^\s()\"'<>]+)")


def translate(text: str, job: Job) -> Template:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"Markdown may have {MAX_CHARACTERS:,} characters; divide it.")
    linked, slugs = set(map(unquote, [*job.anchors, *_LINKED.findall(text)])), Counter[str]()
    lines, parser = Lines(text), Parser(job.stop_if_cancelled)
    # The parser reads NUL as U+FFFD. Front matter is blanked, so that the lines keep their numbers.
    view = text.replace("\0", "\ufffd")
    skipped = lines.number_at(found.end()) if (found := _FRONT_MATTER.match(text)) else 0
    blocks = parser.blocks("\n" * skipped + view[lines.starts[skipped] :]) if skipped < len(lines) else []
    template: Template = []
    position = 0
    for block, parent, places in job.cancellable(_prose(blocks, lines, view)):
        start, end, line = places[0][0], places[-1][1], lines.number_at(places[0][0])
        # What lies between the places is a line end with the marks of the lists and quotations around it.
        gaps = [(left[1] - start, right[0] - start) for left, right in pairwise(places)]
        template.append(text[position:start])
        if block.type == "html_block":
            blanked = [(first, last, view[start + first : start + last].replace(">", " ")) for first, last in gaps]
            template += Page(text[start:end], Rewrite(view[start:end], blanked).text, line, job).template
        else:
            edits: list[Edit] = [(first, last, "\n") for first, last in gaps]
            in_cell = parent.type in ("td_open", "th_open")
            if in_cell:
                edits = [(*found.span(), "|") for found in re.finditer(r"\\\|", view[start:end])]
            content = Rewrite(view[start:end], edits)
            template.append(paragraph := Paragraph(text[start:end], content, line, in_cell, parser, job))
            if linked and parent.type == "heading_open" and (slug := _slug(paragraph, slugs)) in linked:
                paragraph.anchor = f'<a id="{slug}"></a>'
        position = end
    return [*template, text[position:]]


def _slug(heading: Paragraph, seen: Counter[str]) -> str:
    """The id that GitHub and most site builders make of a heading's words."""
    slug = re.sub(r"[^\w -]", "", heading.readable(heading.source.text).strip().lower()).replace(" ", "-")
    seen[slug] += 1
    return slug if seen[slug] == 1 else f"{slug}-{seen[slug] - 1}"


def _prose(blocks: list[Token], lines: Lines, view: str) -> Iterator[tuple[Token, Token, list[Span]]]:
    """Each block that may hold prose, the token before it, and where each of its lines stands in the text."""
    cursor = 0
    for index, block in enumerate(blocks):
        if block.map:
            check_nesting(block.level + 1, block.map[0] + 1)
        if block.type not in ("inline", "html_block") or not block.map or not block.content.strip():
            continue
        parent, first = blocks[index - 1], block.map[0]
        if parent.type == "admonition_open" and block.type == "inline":
            start = view.index('"', lines.starts[first]) + 1
            places = [(start, start + len(block.content))]
        elif block.type == "inline" and (parent.type in ("td_open", "th_open") or parent.markup.startswith("#")):
            written = block.content if parent.markup.startswith("#") else block.content.replace("|", "\\|")
            start = max(cursor, lines.starts[first])
            if parent.markup.startswith("#"):
                start = view.index(parent.markup, start) + len(parent.markup)
            start = view.index(written, start)
            places = [(start, start + len(written))]
        else:
            # Each line of the content ends its line of the text.
            rows = [row.lstrip(" \t") for row in block.content.rstrip("\n").split("\n")]
            first += _blank_rows(lines, block) if block.type == "inline" else 0
            starts = [view.rindex(row, lines.starts[at], lines.ends[at]) for at, row in enumerate(rows, first)]
            places = [(start, start + len(row)) for start, row in zip(starts, rows, strict=True)]
        cursor = places[-1][1]
        yield block, parent, places


def _blank_rows(lines: Lines, block: Token) -> int:
    """A paragraph may start with lines of wide spaces, which the parser strips."""
    assert block.map
    first_row = block.content.partition("\n")[0]
    return next(at for at, index in enumerate(range(*block.map)) if first_row in lines[index].replace("\0", "\ufffd"))
