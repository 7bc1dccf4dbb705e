"""What a translation call returns."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

Status = Literal["translated", "nothing to translate", "skipped", "outdated", "unsupported", "failed"]


@dataclass(frozen=True, slots=True)
class TranslationWarning:
    """Something that a reader should check.

    Attributes:
        code: A stable name for the kind of fault, such as "number".
        message: The fault in words, for people.
        segment: The sentence's index in `segments`, or None for text that no model read.
        span: That sentence's offsets in the translation.
    """

    code: str
    message: str
    segment: int | None = None
    span: tuple[int, int] = 0, 0

    def moved(self, segments: int, span: tuple[int, int]) -> "TranslationWarning":
        """As part of a longer translation, which has that many segments before it."""
        return replace(self, segment=None if self.segment is None else self.segment + segments, span=span)


@dataclass(frozen=True, slots=True)
class Segment:
    """One sentence, or one part of a sentence that was too long for the model.

    Attributes:
        source: As it was written.
        text: Its translation.
        score: As a `Translation`'s.
        tokens: How many the model wrote, with its end mark.
    """

    source: str
    text: str
    score: float
    tokens: int


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another translation of the whole text, with its `text` and `score`."""

    text: str
    score: float


class Detection(NamedTuple):
    """What `source="auto"` found: a `language`, or None if it is unknown, and a `confidence` from 0 to 1."""

    language: str | None
    confidence: float


@dataclass(frozen=True, slots=True)
class Translation:
    """A translated text. `str()` of it is its `text`.

    Attributes:
        text: The translation.
        score: Its log probability / length ** length_penalty, or 0 if the model was not needed.
        warnings: What a reader should check.
        alternatives: Those that were asked for, best first.
        segments: One for each sentence.
        route: The languages passed through, such as ("ja", "en", "de"). It is empty if the source is unknown.
        calibrated: Whether the model can give the "unsure" warning.
        detected: The text's language, with `source="auto"`.
    """

    text: str
    score: float
    warnings: list[TranslationWarning]
    alternatives: list[Alternative]
    segments: list[Segment]
    route: tuple[str, ...]
    calibrated: bool = False
    detected: Detection | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Doubt:
    """A warning about a place in a document.

    Attributes:
        line: Where the paragraph, cue or entry starts. In an office document it is the paragraph's number, and in a PDF
            the page's.
        code: As a `TranslationWarning`'s.
        message: The fault in words.
        key: The string's key, in a locale file.
    """

    line: int
    code: str
    message: str
    key: str = ""


@dataclass(frozen=True, slots=True)
class FileReport:
    """What became of one file.

    Attributes:
        source: The file that was read.
        output: The file that was, or would be, written.
        status: "translated", "nothing to translate", "skipped", "outdated", "unsupported" or "failed".
        error: Why it is unsupported, or failed.
        sentences: How many were translated.
        doubts: The places to check.
        route: The languages passed through.
        kept: How many strings or paragraphs of the earlier output were kept.
    """

    source: Path
    output: Path
    status: Status
    error: str = ""
    sentences: int = 0
    doubts: tuple[Doubt, ...] = ()
    route: tuple[str, ...] = ()
    kept: int = 0


@dataclass(frozen=True, slots=True)
class Document:
    """A document that was translated in memory.

    Attributes:
        content: The translated file. A text format is in UTF-8.
        sentences: How many were translated.
        doubts: The places to check.
        route: The languages passed through. It is empty if there was nothing to translate.
        detected: The document's language, with `source="auto"`.
    """

    content: bytes
    sentences: int
    doubts: tuple[Doubt, ...]
    route: tuple[str, ...]
    detected: Detection | None = None
