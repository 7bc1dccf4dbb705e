"""What a translation call returns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TranslationWarning:
    """Something that a reader should check. `code` is stable; `message` is for people."""

    code: str
    message: str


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


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    score: float  # log probability / length ** length_penalty; 0 if the model was not needed
    warnings: list[TranslationWarning]
    alternatives: list[Alternative]
    segments: list[Segment]

    def __str__(self) -> str:
        return self.text
