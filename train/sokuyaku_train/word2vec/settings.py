"""All that decides a word2vec run, checked once."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from sokuyaku.arguments import check_count
from sokuyaku.errors import OptionError
from sokuyaku.options import MAX_THREADS
from sokuyaku.vectors.folder import Method

Split = Literal["auto", "space", "morpheme"]
_LIMITS = {"dim": 4096, "window": 100, "negative": 100, "min_count": 2**62, "epochs": 10_000}


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: Method = "skipgram"
    dim: int = 100
    window: int = 5  # words on each side; the nearer count for more
    negative: int = 5
    sample: float = 1e-4  # words that are commoner than this are thinned out; 0 keeps all
    min_count: int = 5
    epochs: int = 5
    alpha: float | None = None  # the first learning rate, which falls linearly to 0
    split: Split = "auto"
    threads: int | None = None
    device: str = "auto"
    seed: int = 1

    def __post_init__(self) -> None:
        for name, most in _LIMITS.items():
            check_count(name, getattr(self, name), 1, most)
        check_count("threads", 1 if self.threads is None else self.threads, 1, MAX_THREADS)
        check_count("seed", self.seed, 0, 2**62)
        for name, choices in ("method", get_args(Method)), ("split", get_args(Split)):
            if getattr(self, name) not in choices:
                raise OptionError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        if not (0 <= self.sample < 1 and 0 < self.first_rate <= 1):
            raise OptionError("sample must be from 0 to under 1, and alpha from over 0 to 1.")

    @property
    def first_rate(self) -> float:
        if self.alpha is not None:
            return self.alpha
        # CBOW's long vectors learn noise at the rate that its short ones need.
        return 0.05 if self.method == "skipgram" else 0.06 * math.pow(100 / self.dim, 0.2)
