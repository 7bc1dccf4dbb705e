"""Monolingual catalogues, whose translation is the same file with other values."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple, Self

from sokuyaku.documents.catalogs.sheet import Entry, Form, Sheet, Texts
from sokuyaku.documents.job import Job
from sokuyaku.languages.plurals import CATEGORIES
from sokuyaku.rewriting import Edit, Rewrite, Span


class Slot(NamedTuple):
    """Where a value is written. A plural's form also has the span of its whole item, and of its name within that."""

    span: Span
    text: str
    encode: Callable[[str], str]
    item: Span = (0, 0)
    name: Span = (0, 0)


class KeyedSheet(Sheet):
    def __init__(self, text: str, job: Job) -> None:
        self.slots: dict[str, dict[Form, Slot]] = {}
        self.settings: list[Edit] = []  # that name the language or the encoding
        super().__init__(text, job)

    def add_value(self, key: str, start: int, slot: Slot, is_prose: bool = True, flags: Set[str] = frozenset()) -> None:
        self.slots[self.add(Entry(key, start, {Form(): slot.text}, flags=flags, is_prose=is_prose)).key] = {
            Form(): slot
        }

    def add_plural(self, key: str, start: int, forms: dict[str, Slot], flags: Set[str] = frozenset()) -> None:
        slots = {Form(plural=plural): slot for plural, slot in forms.items()}
        self.slots[self.add(Entry(key, start, {form: one.text for form, one in slots.items()}, flags=flags)).key] = (
            slots
        )

    def write(self, entry: Entry, texts: Texts, doubts: Sequence[str]) -> Iterable[Edit]:
        slots = self.slots[entry.key]
        return self._put(slots, {form: self._model(slots, form).encode(text) for form, text in texts.items()})

    def carry(self, entry: Entry, old: Self, kept: Entry, is_stale: bool) -> Iterable[Edit]:
        slots, theirs = self.slots[entry.key], old.slots[kept.key]
        if (Form() in slots) != (Form() in theirs):  # one is a plural and the other is not
            only = list(theirs.values())[-1]
            theirs = dict.fromkeys(slots if Form() in slots else [Form(plural="other")], only)
        return self._put(
            slots, {form: self.moved(old, slot, self._model(slots, form)) for form, slot in theirs.items()}
        )

    def moved(self, old: Self, slot: Slot, place: Slot) -> str:
        """A value of the older sheet, as it is written in that place of this one."""
        return old.text[slice(*slot.span)]

    def finish(self, edits: list[Edit], old: Self | None, dropped: Sequence[Entry]) -> str:
        return self.edited([*edits, *self.settings])

    def _model(self, slots: dict[Form, Slot], form: Form) -> Slot:
        return slots.get(form) or slots[Form(plural="other")]

    def _put(self, slots: dict[Form, Slot], written: dict[Form, str]) -> Iterator[Edit]:
        other = slots.get(Form(plural="other"))
        for form, slot in slots.items():
            if form in written:
                yield *slot.span, written[form]
            elif other and slot is not other:
                yield *self._with_separator(slot.item, is_before=slot.item < other.item), ""
        for form in sorted(written.keys() - slots.keys(), key=lambda form: CATEGORIES.index(form.plural)):
            assert other
            start, end = other.item
            edits = [
                (first - start, last - start, new)
                for (first, last), new in [(other.name, form.plural), (other.span, written[form])]
            ]
            yield (
                start,
                start,
                Rewrite(self.text[start:end], edits).text + self.separator(other) + (self.indent_at(start) or " "),
            )

    def separator(self, slot: Slot) -> str:
        """What parts two items there, besides space."""
        return ""

    def _with_separator(self, item: Span, is_before: bool) -> Span:
        start, end = item
        if is_before and (comma := re.compile(r"\s*,\s*").match(self.text, end)):
            return start, comma.end()
        while start and self.text[start - 1].isspace():
            start -= 1
        return start - (self.text[start - 1] == "," and not is_before), end


def is_plural(names: Iterable[str]) -> bool:
    """Whether these keys are the forms of one string. A lone "other" may be the last choice of a list."""
    names = set(names)
    return "other" in names and names <= set(CATEGORIES)
