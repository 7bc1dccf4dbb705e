"""Plain text. A sentence that is wrapped over lines is translated whole, then wrapped over as many."""

import re
import unicodedata
from collections.abc import Iterator

from sokuyaku.documents.job import Job, Lines
from sokuyaku.languages.punctuation import SENTENCE_END
from sokuyaku.languages.scripts import has_letter
from sokuyaku.languages.sentences import BULLET
from sokuyaku.languages.wrapping import Hyphens, only_if_unfinished, unless_ended
from sokuyaku.markup.passages import Role
from sokuyaku.markup.splicing import Splice

_CLOSED = re.compile(f"(?:{SENTENCE_END}|[:：])$")
_COLUMN = re.compile(r"\S++(?<![.!?:])  ")
_FULL_COLUMNS = 40  # a shorter line was not wrapped for want of room


def translate(text: str, job: Job) -> Iterator[str | Splice]:
    lines, hyphens = Lines(text), Hyphens(text)
    contents = [lines[index].strip() for index in range(len(lines))]
    goes_on = _wrapped(contents, job)
    gap, passage = "", Splice(1)
    for index, content in enumerate(contents):
        indent, _, trailing = lines[index].partition(content) if content else (lines[index], "", "")
        if index and goes_on[index - 1] and (joint := hyphens.joint(contents[index - 1], content)) is not None:
            passage.pieces[-1].text = passage.pieces[-1].text.removesuffix("-") + joint
            passage.add(Role.TEXT, [gap + indent])
        elif index and goes_on[index - 1]:
            passage.end_line([gap + indent], _always)
        else:
            yield from (passage, gap + indent)
            passage = Splice(index + 1)
        passage.add_text(content)
        gap = trailing + lines.line_end(index)
    yield from (passage, gap)


def _always(before: str, after: str) -> bool:
    return True


def _wrapped(lines: list[str], job: Job) -> list[bool]:
    """Whether each line goes on in the next. Lines that never come to a full stop are a list, and stay apart."""
    goes_on = [False] * len(lines)
    for index in job.cancellable(reversed(range(len(lines) - 1))):
        before, after = lines[index], lines[index + 1]
        closed = bool(_CLOSED.search(after[-8:])) or goes_on[index + 1]
        if (
            closed
            and has_letter(before)
            and "\t" not in before + after
            and not (BULLET.match(after) or _COLUMN.match(after))
        ):
            roomless = not before.endswith((":", "：", "。")) and _columns(before[:_FULL_COLUMNS]) >= _FULL_COLUMNS
            evident = roomless or before.endswith("の")
            goes_on[index] = (unless_ended if evident else only_if_unfinished)(before, after)
    return goes_on


def _columns(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
