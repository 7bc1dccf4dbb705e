"""What the engine needs of a catalogue's format."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from sokuyaku.documents.job import Job, Lines
from sokuyaku.documents.record import short_digest
from sokuyaku.languages.plurals import plural_samples
from sokuyaku.rewriting import Edit, Rewrite, Span


class Form(NamedTuple):
    """One of an entry's texts."""

    variant: str = ""
    plural: str = ""


Texts = dict[Form, str]


class Wanted(NamedTuple):
    """What to translate for one of the target's forms."""

    source: str
    number: int | None = None  # that takes the form


@dataclass
class Entry:
    key: str
    start: int
    source: Texts  # unescaped, and with any inline XML as tags
    target: Texts = field(default_factory=dict)  # in a bilingual file
    state: str = ""  # of the target, such as "fuzzy"
    flags: Set[str] = frozenset()  # the kinds of its format string, by gettext's names
    is_prose: bool = True
    name: str = ""  # for people, if the key is not


class Sheet:
    """A catalogue's text and its entries. A monolingual one has only sources, even when it is a translation."""

    is_bilingual = False
    needs_every_target = False  # even for a string that is the same in both languages

    def __init__(self, text: str, job: Job) -> None:
        self.text, self.job, self.lines = text, job, Lines(text)
        self.newline = self.lines.line_end(0) or "\n"
        self.entries: dict[str, Entry] = {}
        self.comments: list[Span] = []
        self.languages: set[str] = set()  # that it has translations in, if it can have several
        self.language = ""  # that it says its translations are in
        self._repeats: dict[str, int] = {}
        self.read()

    def read(self) -> None:
        raise NotImplementedError

    def check_languages(self) -> None:
        """Raise an error if it says that it is in other languages than the job's."""

    def take_settings(self, old: Self) -> None:
        """From the translation that is there, before anything is translated."""

    def write(self, entry: Entry, texts: Texts, doubts: Sequence[str]) -> Iterable[Edit]:
        raise NotImplementedError

    def carry(self, entry: Entry, old: Self, kept: Entry, is_stale: bool) -> Iterable[Edit]:
        """Give an entry the translation that `kept` has in the older sheet, which may be this one."""
        raise NotImplementedError

    def finish(self, edits: list[Edit], old: Self | None, dropped: Sequence[Entry]) -> str:
        """`dropped` are people's translations in the older sheet that have no source any more."""
        return self.edited(edits)

    def wanted(self, entry: Entry) -> dict[Form, Wanted]:
        """Plurals get the target language's forms. A form for zero is kept, since most libraries use it anywhere."""
        wanted = {}
        for form, text in entry.source.items():
            if form.plural in ("", "zero"):
                wanted[form] = Wanted(text)
            if form.plural == "other":
                rule = self.job.language.locale.plural_form
                for plural, count in plural_samples(self.job.language).items():
                    own = form._replace(plural=plural)
                    chosen = choose_source(entry.source.get(own), text, rule(21) == plural)
                    wanted.setdefault(own, Wanted(chosen, count))
        return wanted

    def add(self, entry: Entry) -> Entry:
        self.job.stop_if_cancelled()
        repeats = self._repeats[entry.key] = self._repeats.get(entry.key, 0) + 1
        entry.key += f" ({repeats})" * (repeats > 1)
        self.entries[entry.key] = entry
        return entry

    def translation(self, entry: Entry) -> Texts:
        texts = entry.target if self.is_bilingual else entry.source
        return texts if any(texts.values()) else {}

    def edited(self, edits: Iterable[Edit]) -> str:
        return Rewrite(self.text, sorted(edits, key=lambda edit: edit[:2])).text

    def indent_at(self, offset: int) -> str:
        """The line end and the indent before it, if it starts its line; else nothing."""
        before = self.text[self.lines.starts[self.lines.number_at(offset) - 1] : offset]
        return "" if before.strip() else self.newline + before


def choose_source(own: str | None, other: str, takes_many_numbers: bool) -> str:
    """The source's own text for a form, unless that leaves out the count where the target's form needs it."""
    has_count = own is not None and len(re.findall("[%{#<]", own)) >= len(re.findall("[%{#<]", other))
    return own if own is not None and (has_count or not takes_many_numbers) else other


def digest_of(texts: Texts, state: str = "") -> str:
    return short_digest(state, *(part for form, text in sorted(texts.items()) for part in (*form, text)))
