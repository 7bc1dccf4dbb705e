"""What the stages hand to each other. None is changed once it is made."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sokuyaku.checks.faults import Fault
from sokuyaku.engine.batching import Progress
from sokuyaku.languages.sentences import Sentence
from sokuyaku.markup.paired import Lifted
from sokuyaku.markup.passages import Marked
from sokuyaku.protect.plain_text import PlainText
from sokuyaku.protect.stand_ins import Masked
from sokuyaku.results import Segment, TranslationWarning
from sokuyaku.rewriting import Span


def unreported(*_: object) -> None:
    pass


class Call(NamedTuple):
    """How one call is run and watched, apart from what it asks for."""

    progress: Progress = unreported
    cores: int | None = None  # its share, while other batches are at work beside it
    on_draft: Callable[[str], object] | None = None
    continuing: bool = False  # each text follows an earlier piece of a stream, and starts with the gap after it


class Part(NamedTuple):
    """A stretch of a text that goes to the model as one sentence."""

    sentence: Sentence  # in the layout's plain text
    source: Masked
    ids: list[int]  # none if it has no words of its own
    shouted: Sequence[Span] = ()  # what was in capitals, in the source's plain text
    unreadable: str = ""
    remembered: Marked | None = None  # the memory's translation, with all of the text's tags if it has any


class Layout(NamedTuple):
    lifted: Lifted
    plain: PlainText
    parts: list[Part]
    foreign: list[Span]  # sentences with no letter of the source's script

    def original_span(self, span: Span) -> Span:
        return self.plain.backward(span[0]), self.plain.backward(span[1])

    def original(self, span: Span) -> str:
        return self.lifted.marked.text[slice(*self.original_span(span))]


class Choice(NamedTuple):
    text: str  # with its stand-ins
    log_probability: float
    length: int
    faults: Sequence[Fault] = ()
    tags: Sequence[Span] = ()


class Translated(NamedTuple):
    part: Part  # with the stand-ins of the attempt that won
    choices: Sequence[Choice] = ()  # best first; none if the source is kept
    warnings: Sequence[Fault] = ()
    tags: Sequence[int] = ()  # which of the text's spans each choice's tags are


class Version(NamedTuple):
    marked: Marked
    log_probability: float
    length: int


class Outcome(NamedTuple):
    versions: list[Version]  # best first
    segments: list[Segment]
    warnings: list[TranslationWarning]
