"""Translates a catalogue's strings, and refuses any result that would break the program that shows it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sokuyaku.documents.catalogs.accelerators import Accelerator, find_accelerator
from sokuyaku.documents.catalogs.printf import finished, numbered
from sokuyaku.documents.catalogs.sheet import Entry, Form, Sheet, Texts, Wanted
from sokuyaku.documents.job import CHUNK
from sokuyaku.markup.messages import Rules, parse_message
from sokuyaku.markup.splicing import Splice, splices

# Values that a program reads: a direction, a switch, a locale, a date's pattern.
_SETTING = re.compile(
    r"ltr|rtl|true|false|null|[a-z]{2,3}(?:[-_][A-Z][A-Za-z]{1,3})+|(?=.*(?:YY|yy|MM|mm))(?:([YyMDdHhmsaAE])\1*(?:\W+|$))+"
)
# Each has a meaning in some library's messages, so a translation may not bring it in.
_SPECIAL = frozenset("{}|@$<>\\")


@dataclass
class _String:
    source: str
    message: Splice | None  # None if the memory has it
    accelerator: Accelerator | None
    remembered: str = ""


def translate_entries(sheet: Sheet, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Texts, list[str]]]:
    """Each with its translation, which is empty if it has none, and its doubts."""
    job, remaining = sheet.job, iter(entries)
    while chunk := list(islice(remaining, CHUNK)):
        prepared = [_prepare(sheet, entry) for entry in job.cancellable(chunk)]
        owners = {
            passage: entry
            for entry, strings in zip(chunk, prepared, strict=True)
            for passage in splices([string.message for string in strings.values() if string.message])
        }
        for passage, entry in owners.items():
            passage.key = entry.name or entry.key
        known = len(job.doubts)
        job.translate(owners)
        doubts: dict[tuple[int, str], list[str]] = {}
        for doubt in job.doubts[known:]:
            doubts.setdefault((doubt.line, doubt.key), []).append(f"[{doubt.code}] {doubt.message}")
        for entry, strings in zip(chunk, prepared, strict=True):
            place = sheet.lines.number_at(entry.start), entry.name or entry.key
            texts, own = _finish(sheet, entry, strings), list(dict.fromkeys(doubts.get(place, [])))
            if texts is None:
                own.append(cause := "The translation would break the program, so it is left out.")
                job.doubt(place[0], "untranslated", cause, place[1])
            yield entry, texts or {}, own


def _prepare(sheet: Sheet, entry: Entry) -> dict[Form, _String]:
    if not entry.is_prose or any(map(_SETTING.fullmatch, entry.source.values())):
        return {}
    return {form: _string(sheet, entry, wanted) for form, wanted in sheet.wanted(entry).items()}


def _string(sheet: Sheet, entry: Entry, wanted: Wanted) -> _String:
    job = sheet.job
    if remembered := job.recall(wanted.source):
        return _String(wanted.source, None, None, remembered)
    text, accelerator = find_accelerator(wanted.source)
    rules = Rules(job.keep, job.language, is_catalog=True, has_java_quotes="java-format" in entry.flags)
    message = parse_message(numbered(text, entry.flags), sheet.lines.number_at(entry.start), rules)
    message.count = wanted.number
    return _String(text, message, accelerator)


def _finish(sheet: Sheet, entry: Entry, strings: dict[Form, _String]) -> Texts | None:
    passages = splices([string.message for string in strings.values() if string.message])
    if not any(passage.is_changed for passage in passages) and not any(one.remembered for one in strings.values()):
        return {}
    texts = {}
    for form, string in strings.items():
        text = finished(string.source, string.message.render(), entry.flags) if string.message else string.remembered
        if text is None or (
            string.message and _SPECIAL.intersection(text).difference(numbered(string.source, entry.flags))
        ):
            return None
        texts[form] = string.accelerator.put_into(text, sheet.job.language) if string.accelerator else text
    return texts
