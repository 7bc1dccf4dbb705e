"""gettext catalogues. Empty entries are filled in and marked fuzzy, and all else stays as it was written."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from sokuyaku.documents.job import LINE_END, Job, Lines
from sokuyaku.documents.po_header import plural_forms, with_field
from sokuyaku.errors import InputError
from sokuyaku.text.messages import parse_message
from sokuyaku.text.protecting import PRINTF_CONVERSION
from sokuyaku.text.rewriting import Edit, Rewrite
from sokuyaku.text.splicing import Splice, splices

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"'
_STRINGS = rf"(?:\s*+{_STRING})++"
_COMMENTS = re.compile(r"(?:\s*+#[^\r\n]*+)*+\s*+")
_ENTRY = re.compile(
    rf"(?P<context>msgctxt{_STRINGS}\s*+)?msgid(?P<one>{_STRINGS})\s*+(?:msgid_plural(?P<many>{_STRINGS})\s*+)?"
    rf"(?P<translation>(?(many)(?:\s*+msgstr\s*+\[\d+\]{_STRINGS})++|msgstr{_STRINGS}))"
)
_ESCAPES = dict(zip('ntrabfv\\"', '\n\t\r\a\b\f\v\\"', strict=True))
_WRITTEN = {character: "\\" + letter for letter, character in _ESCAPES.items()}
_DIRECTIVE = re.compile(rf"%%|%(?:\d+\$|\([^()]+\))? ?{PRINTF_CONVERSION}|%")
_PRINTF_FORMATS = {"c-format", "objc-format", "php-format", "perl-format", "python-format", "javascript-format"}
_UNNUMBERED_BRACES = re.compile(r"\{\{|\{(?=[}:!])")


@dataclass
class _Entry:
    found: re.Match[str]
    comments_start: int
    flags: re.Match[str] | None
    sources: list[str]
    messages: list[Splice]

    def has(self, *flags: str) -> bool:
        return bool(self.flags and set(flags) & {flag.strip() for flag in self.flags[1].split(",")})


def translate(text: str, job: Job) -> str:
    lines, entries = Lines(text), list(_entries(text))
    newline = found[0] if (found := LINE_END.search(text)) else "\n"
    header = next((entry for entry in entries if entry.sources == [""] and not entry.found["context"]), None)
    fields = old_fields = _unquote(header.found["translation"]) if header else ""
    empty = [entry for entry in entries if entry is not header and not _unquote(entry.found["translation"])]
    for entry in empty:
        line = lines.number_at(entry.found.start())
        entry.messages = [parse_message(_numbered(entry, source), line) for source in entry.sources]
    job.translate(splices([message for entry in empty for message in entry.messages]))
    changed = [entry for entry in empty if any(part.is_changed for part in splices([*entry.messages]))]
    edits: list[Edit] = []
    if changed:
        has_translations = len(entries) - len(empty) > bool(header)
        fields, forms = plural_forms(fields, job.target, has_translations, any(len(e.sources) > 1 for e in changed))
        for entry in changed:
            edits += _filled(entry, forms, newline, job)
    if (changed or "charset=" in fields) and not re.search("charset=utf-8", fields, re.IGNORECASE):
        fields = with_field(fields, "Content-Type", "text/plain; charset=UTF-8")
    if fields != old_fields:
        written = _quoted("msgstr", fields, newline)
        edits.append(
            (*header.found.span("translation"), written)
            if header
            else (0, 0, f'msgid ""{newline}{written}{newline * 2}')
        )
    return Rewrite(text, sorted(edits, key=lambda edit: (edit[0], not edit[2].startswith("msgid")))).text


def _entries(text: str) -> Iterator[_Entry]:
    position = 0
    while (start := _COMMENTS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if not (found := _ENTRY.match(text, start)):
            raise InputError(f"The entry at line {Lines(text).number_at(start):,} is not valid gettext.")
        # Flags above an obsolete entry are its own.
        obsolete = text.rfind("#~", position, start)
        position = obsolete if obsolete >= 0 else position
        flags = list(re.compile(r"(?<![^\r\n])[ \t]*#,([^\r\n]*)").finditer(text, position, start))
        sources = [_unquote(found[name]) for name in ("one", "many") if found[name]]
        yield _Entry(found, position, flags[-1] if flags else None, sources, [])
        position = found.end()


def _filled(entry: _Entry, forms: int, newline: str, job: Job) -> list[Edit]:
    texts = [
        _finished(entry, source, message.render())
        for source, message in zip(entry.sources, entry.messages, strict=True)
    ]
    if None in texts:
        job.doubt(
            entry.messages[0].line,
            "untranslated",
            "The translation would break the format string, so it is left empty.",
        )
        return []
    # The plural's wording has the count in it, so it serves for every form but a singular.
    keywords = [f"msgstr[{form}]" for form in range(forms)] if len(texts) > 1 else ["msgstr"]
    chosen = [texts[0] if form == 0 and len(keywords) > 1 else texts[-1] for form in range(len(keywords))]
    written = newline.join(
        _quoted(keyword, text or "", newline) for keyword, text in zip(keywords, chosen, strict=True)
    )
    edits = [(*entry.found.span("translation"), written)]
    if entry.flags and not entry.has("fuzzy"):
        edits.append((entry.flags.start(1), entry.flags.start(1), " fuzzy,"))
    elif not entry.flags:
        previous = entry.found.string.find("#|", entry.comments_start, entry.found.start())
        place = previous if previous >= 0 and entry.found.string[previous - 1] in "\r\n" else entry.found.start()
        edits.append((place, place, f"#, fuzzy{newline}"))
    return edits


def _numbered(entry: _Entry, source: str) -> str:
    """Numbered placeholders may change places. Python's % has no numbers."""
    if entry.has("c-format", "objc-format", "php-format", "perl-format"):
        directives = [found[0] for found in _DIRECTIVE.finditer(source) if found[0] not in ("%%", "%")]
        if len(directives) > 1 and not re.search(r"[$*]", "".join(directives)):
            numbers = count(1)
            return _DIRECTIVE.sub(
                lambda found: found[0] if found[0] in ("%%", "%") else f"%{next(numbers)}${found[0][1:]}", source
            )
    if entry.has("python-brace-format"):
        numbers = count()
        return _UNNUMBERED_BRACES.sub(lambda found: found[0] if found[0] == "{{" else f"{{{next(numbers)}", source)
    return source


def _finished(entry: _Entry, source: str, text: str) -> str | None:
    """With stray percent signs escaped, and without numbers that it did not need. None if it lost a directive."""
    numbered = _numbered(entry, source)
    if entry.has(*_PRINTF_FORMATS):
        own = Counter(found for found in _DIRECTIVE.findall(numbered) if found != "%%")
        text = _DIRECTIVE.sub(lambda found: found[0] if found[0] in own or found[0] == "%%" else "%" + found[0], text)
        if Counter(found for found in _DIRECTIVE.findall(text) if found != "%%") != own:
            return None
    number = re.compile(r"(?<=\{)\d+" if entry.has("python-brace-format") else r"(?<=%)\d+\$")
    return number.sub("", text) if numbered != source and number.findall(text) == number.findall(numbered) else text


def _unquote(written: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        return (
            chr(int(found[1], 8) if found[1] else int(found[2], 16))
            if found[1] or found[2]
            else _ESCAPES.get(found[3], found[3])
        )

    joined = "".join(string[1:-1] for string in re.findall(_STRING, written))
    return re.sub(r"\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|(.))", unescaped, joined)


def _quoted(keyword: str, text: str, newline: str) -> str:
    rows = re.findall(r"[^\n]*\n|[^\n]+", text)
    escaped = [
        re.sub(r'[\x00-\x1f\\"]', lambda found: _WRITTEN.get(found[0], f"\\{ord(found[0]):03o}"), row) for row in rows
    ]
    return keyword + " " + newline.join(f'"{row}"' for row in (escaped if len(rows) == 1 else ["", *escaped]))
