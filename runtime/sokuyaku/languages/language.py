"""The record of one language. It holds only what CLDR, as Babel ships it, cannot say, or is needed at start-up."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from sokuyaku.languages.scripts import CASED_SCRIPTS, DENSE_SCRIPTS, letters_of_script

if TYPE_CHECKING:
    from babel import Locale


@dataclass(frozen=True, eq=False)
class Language:
    """Lists of words are in lower case, and parted by spaces or, where an entry has spaces itself, by bars."""

    code: str
    script: str = ""  # ISO 15924; empty if it is unknown, or the language has several
    region: str = ""
    quotes: tuple[str, str] = '"', '"'
    encodings: str = "cp1252"  # the legacy ones, by chardet's names
    common_words: str = ""  # which tell it from other languages of its script
    acronyms: str = ""  # that are also ordinary words
    endings: str = ""  # that a glossary's term may take
    particles: str = ""  # which follow a word without a space
    quotatives: str = ""  # a pattern for what joins a quotation to the rest of its sentence
    titles: str = ""  # which follow a name
    before_ordinals: str = ""  # words after which "3." is an ordinal. Empty if the language writes none so
    dotted_i: bool = False  # whether i and İ are one letter, and ı and I another

    minus: str = ""  # before a negative number
    below_zero: str = ""  # after one
    afternoon: str = ""
    scales: Mapping[int, str] = field(default_factory=dict)  # further words for powers of ten
    units: Mapping[str, str] = field(default_factory=dict)  # further words for those in languages.measures
    idioms: Mapping[float, str] = field(default_factory=dict)  # ways to say a number that are not its name
    tenth: str = ""  # a pattern for the word that counts tens of per cent
    eras: Mapping[str, tuple[int, str]] = field(
        default_factory=dict
    )  # the year before each one's first; its Latin name
    year_offset: int = 0  # of its usual calendar

    @cached_property
    def letters(self) -> re.Pattern[str]:
        """Matches a letter of its script, or any letter where that is not known."""
        return letters_of_script(self.script)

    @property
    def spaces_sentences(self) -> bool:
        return self.script not in DENSE_SCRIPTS

    @property
    def has_case(self) -> bool:
        return not self.script or self.script in CASED_SCRIPTS

    def differs_in_script(self, other: "Language") -> bool:
        """False where either script is not known."""
        first, second = self.script, other.script
        return bool(first and second) and first != second and not (first in DENSE_SCRIPTS and second in DENSE_SCRIPTS)

    def upper(self, text: str) -> str:
        return (text.replace("i", "İ") if self.dotted_i else text).upper()

    def lower(self, text: str) -> str:
        """Of the same length."""
        return (text.replace("I", "ı") if self.dotted_i else text).replace("İ", "i").lower()

    @cached_property
    def frequent(self) -> frozenset[str]:
        return frozenset(listed(self.common_words))

    @cached_property
    def locale(self) -> "Locale":
        """Its data in CLDR, or else CLDR's neutral root."""
        from babel import Locale, localedata  # slow to import

        names = (self.code, self.script, self.region), (self.code, self.region), (self.code, self.script), (self.code,)
        return Locale.parse(next(filter(localedata.exists, ("_".join(filter(None, one)) for one in names)), "root"))


def listed(words: str) -> list[str]:
    return words.split("|") if "|" in words else words.split()
