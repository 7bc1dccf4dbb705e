"""gettext catalogues. Empty entries are filled in and marked fuzzy, and all else stays as it was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sokuyaku.documents.job import Job, Lines
from sokuyaku.documents.po_formats import finished, numbered
from sokuyaku.documents.po_header import plural_forms, with_field
from sokuyaku.errors import InputError
from sokuyaku.markup.messages import parse_message
from sokuyaku.markup.splicing import Splice, splices
from sokuyaku.rewriting import Edit, Rewrite

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"'
_STRINGS = rf"(?:\s*+{_STRING})++"
_COMMENTS = re.compile(r"(?:\s*+#[^\r\n]*+)*+\s*+")
_ENTRY = re.compile(
    rf"(?P<context>msgctxt{_STRINGS}\s*+)?msgid(?P<one>{_STRINGS})\s*+(?:msgid_plural(?P<many>{_STRINGS})\s*+)?"
    rf"(?P<translation>(?(many)(?:\s*+msgstr\s*+\[\d+\]{_STRINGS})++|msgstr{_STRINGS}))"
)
_ESCAPES = dict(zip('ntrabfv\\"', '\n\t\r\a\b\f\v\\"', strict=True))
_WRITTEN = {code: f"\\{code:03o}" for code in range(32)} | {ord(c): f"\\{letter}" for letter, c in _ESCAPES.items()}
_FLAGS = re.compile(r"(?<![^\r\n])[ \t]*#,([^\r\n]*)")
_PREVIOUS = re.compile(r"(?<![^\r\n])#\|")


@dataclass
class _Entry:
    found: re.Match[str]
    sources: list[str]  # the singular, and any plural
    flags: set[str]
    flag_place: int  # where a further flag goes
    messages: list[Splice] = field(default_factory=list)


def translate(text: str, job: Job) -> str:
    lines, entries = Lines(text), list(job.cancellable(_entries(text)))
    newline = lines.line_end(0) or "\n"
    header = next((entry for entry in entries if entry.sources == [""] and not entry.found["context"]), None)
    empty = [entry for entry in entries if entry is not header and not _unquote(entry.found["translation"])]
    for entry in job.cancellable(empty):
        line = lines.number_at(entry.found.start())
        entry.messages = [parse_message(numbered(source, entry.flags), line, job.keep) for source in entry.sources]
        entry.messages[0].is_singular = len(entry.messages) > 1
    job.translate(splices([message for entry in empty for message in entry.messages]))
    changed = [entry for entry in empty if any(part.is_changed for part in splices([*entry.messages]))]

    fields = old_fields = _unquote(header.found["translation"]) if header else ""
    edits: list[Edit] = []
    if changed:
        has_translations = len(entries) - len(empty) > bool(header)
        has_plurals = any(entry.found["many"] for entry in changed)
        fields, forms = plural_forms(fields, job.target, has_translations, has_plurals)
        edits = [edit for entry in changed for edit in _filled(entry, forms, newline, job)]
    if (changed or "charset=" in fields) and not re.search("charset=utf-8", fields, re.IGNORECASE):
        fields = with_field(fields, "Content-Type", "text/plain; charset=UTF-8")
    if fields == old_fields:
        return Rewrite(text, edits).text
    written = _quoted("msgstr", fields, newline)
    if header:
        return Rewrite(text, sorted([*edits, (*header.found.span("translation"), written)])).text
    return f'msgid ""{newline}{written}{newline * 2}{Rewrite(text, edits).text}'


def translations(text: str) -> tuple[str, list[tuple[int, str, str]]]:
    """The language that it declares, and the line, source and translation of each entry that is not fuzzy."""
    lines, language, units = Lines(text), "", []
    for entry in _entries(text):
        forms = list(map(_unquote, re.findall(rf"msgstr\s*+(?:\[\d+\])?({_STRINGS})", entry.found["translation"])))
        if entry.sources == [""] and not entry.found["context"]:
            language = "".join(re.findall(r"(?mi)^Language: *(\S+)", forms[0])[:1])
        elif "fuzzy" not in entry.flags:
            # The first form is a singular only where there are others.
            sources = [entry.sources[bool(place or len(forms) == 1) and -1] for place in range(len(forms))]
            units += [(lines.number_at(entry.found.start()), *pair) for pair in zip(sources, forms, strict=True)]
    return language, units


def _entries(text: str) -> Iterator[_Entry]:
    position = 0
    while (start := _COMMENTS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if not (found := _ENTRY.match(text, start)):
            raise InputError(f"The entry at line {Lines(text).number_at(start):,} is not valid gettext.")
        # Flags above an obsolete entry are its own.
        position = max(position, text.rfind("#~", position, start))
        flag_lines, previous = list(_FLAGS.finditer(text, position, start)), _PREVIOUS.search(text, position, start)
        flags = {flag.strip() for line in flag_lines for flag in line[1].split(",")}
        place = flag_lines[-1].start(1) if flag_lines else previous.start() if previous else start
        yield _Entry(found, [_unquote(found[name]) for name in ("one", "many") if found[name]], flags, place)
        position = found.end()


def _filled(entry: _Entry, forms: int, newline: str, job: Job) -> list[Edit]:
    texts = []
    for source, message in zip(entry.sources, entry.messages, strict=True):
        if (text := finished(source, message.render(), entry.flags)) is None:
            job.doubt(message.line, "untranslated", "The translation would break the format string; it is left empty.")
            return []
        texts.append(text)
    by_keyword = {"msgstr": texts[0]}
    if entry.found["many"]:
        # The plural's wording has the count in it, so it serves for every form but a singular.
        by_keyword = {f"msgstr[{form}]": texts[0 if form == 0 and forms > 1 else 1] for form in range(forms)}
    written = newline.join(_quoted(keyword, text, newline) for keyword, text in by_keyword.items())
    flag = "" if "fuzzy" in entry.flags else " fuzzy," if entry.flags else f"#, fuzzy{newline}"
    return [(entry.flag_place, entry.flag_place, flag), (*entry.found.span("translation"), written)]


def _unquote(written: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        octal, hexadecimal, letter = found.groups()
        return _ESCAPES.get(letter, letter) if letter else chr(int(octal, 8) if octal else int(hexadecimal, 16))

    joined = "".join(string[1:-1] for string in re.findall(_STRING, written))
    return re.sub(r"\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|(.))", unescaped, joined)


def _quoted(keyword: str, text: str, newline: str) -> str:
    rows = [f'"{row.translate(_WRITTEN)}"' for row in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return f"{keyword} " + newline.join(rows if len(rows) == 1 else ['""', *rows])
