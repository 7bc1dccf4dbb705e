"""The options of a translation call, checked once."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sokuyaku.errors import CancelledError, OptionError

if TYPE_CHECKING:
    from sokuyaku.text.glossary import Glossary

DEVICES = "cpu", "cuda", "auto", "portable"
MAX_BEAM = 64
MAX_THREADS = 1024
MAX_LENGTH_PENALTY = 10


def check_count(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise OptionError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")


def check_types(kinds: Any, described: str, **arguments: object) -> None:
    """Each may also be None."""
    for name, value in arguments.items():
        if value is not None and not isinstance(value, kinds):
            raise OptionError(f"{name} must be {described}, not {type(value).__name__}.")


def checked_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fsdecode(value):
        raise OptionError(f"{name} must be a path, not {value!r}.")
    return Path(os.fsdecode(value))


@dataclass(frozen=True)
class Options:
    beam: int | None = None  # None means the model's own
    length_penalty: float | None = None
    glossary: "Glossary | None" = None
    alternatives: int = 0
    split: bool = True
    raw: bool = False
    cancelled: Callable[[], bool] | None = field(default=None, compare=False)
    on_draft: Callable[[str], object] | None = None
    continuing: bool = False  # each text follows an earlier piece of a stream, and starts with the gap after it
    cores: int | None = None  # its share, while other batches are at work beside it

    def __post_init__(self) -> None:
        if self.beam is not None:
            check_count("beam", self.beam, 1, MAX_BEAM)
        check_count("alternatives", self.alternatives, 0, MAX_BEAM - 1)
        penalty = self.length_penalty
        if penalty is not None and not (isinstance(penalty, Real) and abs(penalty) <= MAX_LENGTH_PENALTY):
            raise OptionError(
                f"length_penalty must be a number from -{MAX_LENGTH_PENALTY} to {MAX_LENGTH_PENALTY}, not {penalty!r}."
            )
        if self.raw and self.glossary:
            raise OptionError("raw=True gives the model's own output, so it cannot use a glossary.")

    def is_cancelled(self) -> bool:
        return bool(self.cancelled and self.cancelled())

    def stop_if_cancelled(self, *_: object) -> None:
        if self.is_cancelled():
            raise CancelledError
