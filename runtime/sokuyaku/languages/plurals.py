"""A language's plural forms, each with a number that takes it."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

from sokuyaku.languages.language import Language

T = TypeVar("T")
CATEGORIES = "zero", "one", "two", "few", "many", "other"
# The first that takes a form stands for it. A model spells out small numbers, so those come late.
_SAMPLES = 1, 47, 23, 2, 0, 105, 3, 100, *range(4, 200)


def samples_by(form_of: Callable[[int], T]) -> dict[T, int]:
    return {form_of(number): number for number in reversed(_SAMPLES)} | {form_of(47): 47}


@cache
def plural_samples(language: Language) -> dict[str, int]:
    """In CLDR's order. Forms that only millions or fractions take are left to "other"."""
    samples = {"other": 47} | samples_by(language.locale.plural_form)
    return {category: samples[category] for category in CATEGORIES if category in samples}
