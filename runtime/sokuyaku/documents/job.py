"""What a format needs from a translator."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from sokuyaku.documents.record import Contents, Earlier
from sokuyaku.languages import Language, find_language, language_tag
from sokuyaku.markup.passages import Passage
from sokuyaku.markup.splicing import Splice, render, splices
from sokuyaku.results import Doubt

T = TypeVar("T")
MAX_BYTES = 100_000_000  # of a document, unpacked
# Enough passages to fill batches of like lengths, and few enough to keep the pipeline's memory flat.
CHUNK = 8192
UNREVIEWED = "unreviewed", "It had a warning when it was translated, and nobody has changed it since."
LINE_END = re.compile(r"\r\n?|\n")


@dataclass
class Job:
    source: str  # may be "auto"
    target: str
    fill: Callable[[list[Passage[Any]], "Job"], None]  # sets each passage's translation
    languages: Collection[str] = ()  # that the source may be in
    stop_if_cancelled: Callable[[], object] = lambda: None
    keep: Sequence[re.Pattern[str]] = ()
    recall: Callable[[str], str | None] = lambda _: None  # the memory's translation of a whole string
    locale: str = ""  # the target with its region, if one was asked for
    output_suffix: str = ""
    anchors: Collection[str] = ()  # that the other files of its folder link to
    earlier: Earlier = field(default_factory=Earlier)

    doubts: list[Doubt] = field(default_factory=list)
    kept: int = 0  # strings or paragraphs of the earlier translation
    contents: Contents = field(default_factory=Contents)  # for the record

    @property
    def language(self) -> Language:
        return find_language(self.locale or self.target)

    @property
    def tag(self) -> str:
        return language_tag(self.language)

    def translate(self, passages: Iterable[Passage[Any]]) -> None:
        self.fill(list(self.cancellable(passages)), self)

    def cancellable(self, items: Iterable[T]) -> Iterator[T]:
        """For a loop over the whole document, which can take seconds."""
        for item in items:
            self.stop_if_cancelled()
            yield item

    def render(self, parts: Iterable[str | Splice]) -> list[str]:
        """Each part's text. A stretch at a time, so that a format which yields its parts holds few passages."""
        remaining, rendered = self.cancellable(parts), list[str]()
        while template := list(islice(remaining, 2 * CHUNK)):
            self.translate(splices(template))
            rendered += (render([part]) for part in template)
        return rendered

    def doubt(self, line: int, code: str, message: str, key: str = "") -> None:
        self.doubts.append(Doubt(line, code, message, key))


class Lines:
    """A text's lines, as editors count them."""

    def __init__(self, text: str) -> None:
        self.text = text
        ends = [found.span() for found in LINE_END.finditer(text)]
        self.starts = [0, *(end for _, end in ends)]
        self.ends = [*(start for start, _ in ends), len(text)]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> str:
        return self.text[self.starts[index] : self.ends[index]]

    def line_end(self, index: int) -> str:
        return self.text[self.ends[index] : self.starts[index + 1]] if index + 1 < len(self) else ""

    def number_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset)
