"""The options of a translation call, checked once."""

from dataclasses import dataclass
from numbers import Integral, Real

from sokuyaku.errors import OptionError

MAX_BEAM = 64
MAX_THREADS = 1024
MAX_LENGTH_PENALTY = 10


def check_count(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise OptionError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")


@dataclass(frozen=True)
class Options:
    beam: int
    length_penalty: float
    alternatives: int
    split: bool
    raw: bool

    def __post_init__(self) -> None:
        check_count("beam", self.beam, 1, MAX_BEAM)
        check_count("alternatives", self.alternatives, 0, MAX_BEAM - 1)
        if not (isinstance(self.length_penalty, Real) and abs(self.length_penalty) <= MAX_LENGTH_PENALTY):
            raise OptionError(
                f"length_penalty must be a number from -{MAX_LENGTH_PENALTY} to {MAX_LENGTH_PENALTY}, "
                f"not {self.length_penalty!r}."
            )

    @property
    def search_width(self) -> int:
        """Each alternative needs a beam of its own."""
        return max(self.beam, self.alternatives + 1)
