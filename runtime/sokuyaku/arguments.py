"""Checks of what callers pass, each with an error that names the argument."""

import os
import re
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any

from sokuyaku.errors import InputError, OptionError

MAX_CHARACTERS = 10_000_000  # in one text, or one line of a stream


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


def checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A text must be a str, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A text may have {MAX_CHARACTERS:,} characters, not {len(text):,}; pass it in parts.")
    try:
        text.encode()
    except UnicodeEncodeError as cause:
        raise InputError(
            f"Character {cause.start + 1} of the text is a lone surrogate; it was read in the wrong encoding."
        ) from cause
    return text


def checked_patterns(keep: object) -> tuple[re.Pattern[str], ...]:
    """One regular expression, or several."""
    given: Iterable[Any] = (
        keep if isinstance(keep, Iterable) and not isinstance(keep, str | bytes) else [keep] if keep else []
    )
    patterns: list[re.Pattern[str]] = []
    for pattern in given:
        if not isinstance(getattr(pattern, "pattern", pattern), str):
            raise OptionError(f"keep takes regular expressions, not {type(pattern).__name__}.")
        try:
            patterns.append(re.compile(pattern))
        except (re.error, TypeError, RecursionError, OverflowError) as cause:
            raise OptionError(f"{pattern!r} in keep is not a regular expression: {cause}.") from cause
    return tuple(patterns)
