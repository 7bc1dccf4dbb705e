"""The options of a translation call, checked once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING

from sokuyaku.arguments import check_count
from sokuyaku.errors import CancelledError, OptionError

if TYPE_CHECKING:
    from sokuyaku.checks.memory import Segments
    from sokuyaku.protect.glossary import Terms

DEVICES = "cpu", "cuda", "auto", "portable"
FORMALITIES = "polite", "plain", "auto"
MAX_BEAM = 64
MAX_THREADS = 1024
MAX_LENGTH_PENALTY = 10


@dataclass(frozen=True)
class Options:
    beam: int | None = None  # None means the model's own
    length_penalty: float | None = None
    glossary: "Terms | None" = None
    memory: "Segments | None" = None
    keep: tuple[re.Pattern[str], ...] = ()
    formality: str | None = None  # None means polite, where the model has it
    alternatives: int = 0
    split: bool = True
    raw: bool = False
    cancelled: Callable[[], bool] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.beam is not None:
            check_count("beam", self.beam, 1, MAX_BEAM)
        check_count("alternatives", self.alternatives, 0, MAX_BEAM - 1)
        penalty = self.length_penalty
        if penalty is not None and not (isinstance(penalty, Real) and abs(penalty) <= MAX_LENGTH_PENALTY):
            raise OptionError(
                f"length_penalty must be a number from -{MAX_LENGTH_PENALTY} to {MAX_LENGTH_PENALTY}, not {penalty!r}."
            )
        if self.formality not in (None, *FORMALITIES):
            raise OptionError(f"formality must be one of {', '.join(FORMALITIES)}, not {self.formality!r}.")
        if self.raw and (self.glossary or self.memory or self.keep):
            raise OptionError("raw=True gives the model's own output, so it cannot use a glossary, a memory or `keep`.")

    def is_cancelled(self) -> bool:
        return bool(self.cancelled and self.cancelled())

    def stop_if_cancelled(self, *_: object) -> None:
        if self.is_cancelled():
            raise CancelledError
