"""What a translation call returns."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

Status = Literal["translated", "nothing to translate", "skipped", "outdated", "unsupported", "failed"]


@dataclass(frozen=True, slots=True)
class TranslationWarning:
    """Something that a reader should check. `code` is stable; `message` is for people."""

    code: str
    message: str
    segment: int | None = None  # the sentence's index in `segments`; None for text that no model read
    span: tuple[int, int] = 0, 0  # that sentence's offsets in the translation

    def moved(self, segments: int, span: tuple[int, int]) -> "TranslationWarning":
        """As part of a longer translation, which has that many segments before it."""
        return replace(self, segment=None if self.segment is None else self.segment + segments, span=span)


@dataclass(frozen=True, slots=True)
class Segment:
    """One sentence, or one part of a sentence that was too long for the model."""

    source: str
    text: str
    score: float
    tokens: int  # that the model wrote, its end mark included


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    score: float


class Detection(NamedTuple):
    """What `source="auto"` found."""

    language: str | None
    confidence: float


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    score: float  # log probability / length ** length_penalty; 0 if the model was not needed
    warnings: list[TranslationWarning]
    alternatives: list[Alternative]
    segments: list[Segment]
    route: tuple[str, ...]  # the source, any pivot, the target; empty if the source is unknown
    calibrated: bool = False  # whether its model can raise `unsure`; if not, no warning is no reassurance
    detected: Detection | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Doubt:
    """A warning about a place in a document."""

    line: int  # where the paragraph, cue or entry starts; in a zipped document, the paragraph's number
    code: str
    message: str
    key: str = ""  # in a catalogue


@dataclass(frozen=True, slots=True)
class FileReport:
    source: Path
    output: Path
    status: Status
    error: str = ""  # why it is unsupported or failed
    sentences: int = 0
    doubts: tuple[Doubt, ...] = ()
    route: tuple[str, ...] = ()
    kept: int = 0  # strings or paragraphs of the output that was there


@dataclass(frozen=True, slots=True)
class Document:
    content: bytes  # UTF-8, in a text format
    sentences: int
    doubts: tuple[Doubt, ...]
    route: tuple[str, ...]  # empty if there was nothing to translate
    detected: Detection | None = None
