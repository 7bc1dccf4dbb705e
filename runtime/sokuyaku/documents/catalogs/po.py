"""gettext catalogues. New translations are marked fuzzy, with a comment for each doubt."""

import gettext
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from sokuyaku.documents.catalogs.po_header import declared_language, with_field, with_language
from sokuyaku.documents.catalogs.sheet import Entry, Form, Sheet, Texts, Wanted, choose_source
from sokuyaku.errors import InputError
from sokuyaku.languages import match_code
from sokuyaku.languages.plurals import samples_by
from sokuyaku.rewriting import Edit

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"'
_STRINGS = rf"(?:\s*+{_STRING})++"
_COMMENTS = re.compile(r"(?:\s*+#[^\r\n]*+)*+\s*+")
_ENTRY = re.compile(
    rf"(?:msgctxt(?P<context>{_STRINGS})\s*+)?msgid(?P<one>{_STRINGS})\s*+(?:msgid_plural(?P<many>{_STRINGS})\s*+)?"
    rf"(?P<translation>(?(many)(?:\s*+msgstr\s*+\[\d+\]{_STRINGS})++|msgstr{_STRINGS}))"
)
_ESCAPES = dict(zip('ntrabfv\\"', '\n\t\r\a\b\f\v\\"', strict=True))
_WRITTEN = {code: f"\\{code:03o}" for code in range(32)} | {ord(c): f"\\{letter}" for letter, c in _ESCAPES.items()}
_COMMENT = re.compile(r"[ \t]*+#([,|~.:]?)([^\r\n]*+)(?:\r\n?|\n)?")
_OURS = "# sokuyaku: "


class _Place(NamedTuple):
    found: re.Match[str]
    comments: list[re.Match[str]]

    @property
    def start(self) -> int:
        return self.comments[0].start() if self.comments else self.found.start()

    def of_kind(self, kind: str) -> list[re.Match[str]]:
        return [comment for comment in self.comments if comment[1] == kind]


class Gettext(Sheet):
    is_bilingual = True

    def read(self) -> None:
        self._places, self._header, self._obsolete = dict[str, _Place](), None, list[str]()
        for place in self._read_places():
            context, one, many = (_unquote(place.found[name] or "") for name in ("context", "one", "many"))
            if not (one or place.found["context"] or self._header):
                self._header = place
                continue
            texts = list(map(_unquote, re.findall(rf"msgstr\s*+(?:\[\d+\])?({_STRINGS})", place.found["translation"])))
            has_plural = bool(place.found["many"])
            source = {Form(plural="one"): one, Form(plural="other"): many} if has_plural else {Form(): one}
            target = {Form(plural=str(index) * has_plural): text for index, text in enumerate(texts)}
            flags = {flag.strip() for comment in place.of_kind(",") for flag in comment[2].split(",")}
            name = " ".join(f"{context} {one[:40]}".split())
            entry = Entry(
                f"{context}\x04{one}",
                place.found.start(),
                source,
                target,
                "fuzzy" * ("fuzzy" in flags),
                flags,
                name=name,
            )
            self._places[self.add(entry).key] = place
        self.fields = _unquote(self._header.found["translation"]) if self._header else ""
        self.language = declared_language(self.fields)

    def check_languages(self) -> None:
        language, has_translations = self.language, any(map(self.translation, self.entries.values()))
        if language and has_translations and not match_code(language, [self.job.target]):
            raise InputError(
                f"Its header says that its translations are in {language}, not {self.job.target}; "
                "start from the template."
            )

    def take_settings(self, old: Self) -> None:
        self.fields = old.fields or self.fields

    def wanted(self, entry: Entry) -> dict[Form, Wanted]:
        if Form() in entry.source:
            return {Form(): Wanted(entry.source[Form()])}
        if not (
            rule := re.search(r"(?im)^Plural-Forms:.*nplurals *= *([1-9])\b.*plural *= *([^;\n]+)", self._target_fields)
        ):
            raise InputError(
                f"Its header has no Plural-Forms for {self.job.target}; make the catalogue with msginit first."
            )
        try:
            form_of = gettext.c2py(rule[2])
            samples = samples_by(form_of)
        except (ValueError, ArithmeticError) as cause:
            raise InputError(f"Its header's Plural-Forms cannot be read: {cause}.") from cause
        one, many = entry.source.values()
        singular = choose_source(one, many, form_of(21) == form_of(1))
        counts = (samples.get(index) for index in range(int(rule[1])))
        return {
            Form(plural=str(index)): Wanted(singular if count == 1 else many, count)
            for index, count in enumerate(counts)
        }

    def write(self, entry: Entry, texts: Texts, doubts: Sequence[str]) -> Iterable[Edit]:
        place = self._places[entry.key]
        rows = (
            self._quoted(f"msgstr[{form.plural}]" if form.plural else "msgstr", text) for form, text in texts.items()
        )
        yield from ((*comment.span(), "") for comment in place.comments if comment[0].startswith(_OURS))
        yield from self._with(place, [_OURS + " ".join(doubt.split()) for doubt in doubts], is_fuzzy=True)
        yield *place.found.span("translation"), self.newline.join(rows)

    def carry(self, entry: Entry, old: Self, kept: Entry, is_stale: bool) -> Iterable[Edit]:
        place, theirs = self._places[entry.key], old._places[kept.key]
        own = {comment[0].strip() for comment in place.comments}
        notes = [comment[0].strip() for comment in theirs.of_kind("") if comment[0].strip() not in own]
        yield from self._with(place, notes, is_stale or bool(kept.state))
        written = theirs.found["translation"]
        if bool(place.found["many"]) != bool(theirs.found["many"]):
            text, forms = next(iter(kept.target.values())), self.wanted(entry)
            written = self.newline.join(
                self._quoted(f"msgstr[{one.plural}]" if one.plural else "msgstr", text) for one in forms
            )
        yield *place.found.span("translation"), written

    def finish(self, edits: list[Edit], old: Self | None, dropped: Sequence[Entry]) -> str:
        has_changed = any(self.text[start:end] != new for start, end, new in edits)
        fields = self._target_fields if has_changed else self.fields
        if (has_changed or "charset=" in fields) and not re.search("charset=utf-8", fields, re.IGNORECASE):
            fields = with_field(fields, "Content-Type", "text/plain; charset=UTF-8")
        model = old if old and old._header else self
        if model._header:
            start, (first, last) = model._header.start, model._header.found.span("translation")
            is_same = fields == _unquote(model.text[first:last])
            header = model.text[start:last] if is_same else model.text[start:first] + self._quoted("msgstr", fields)
        else:
            header = f'msgid ""{self.newline}{self._quoted("msgstr", fields)}' if fields else ""
        if self._header:
            edits = [*edits, (self._header.start, self._header.found.end(), header)]
        result = (header + self.newline * 2) * bool(header and not self._header) + self.edited(edits)
        obsolete = [] if not old or old is self else [*old._obsolete, *map(old._as_obsolete, dropped)]
        added = "".join(
            self.newline + block + self.newline
            for block in obsolete
            if block not in self._obsolete and not self._is_live(block)
        )
        return result.rstrip("\r\n") + self.newline + added if added else result

    @cached_property
    def _target_fields(self) -> str:
        return with_language(self.fields, self.job.language, self.job.tag.replace("-", "_"))

    def _read_places(self) -> Iterator[_Place]:
        text, position = self.text, 0
        while True:
            start = _COMMENTS.match(text, position).end()  # type: ignore[union-attr]
            comments = list(_COMMENT.finditer(text, position, start))
            # What is above an obsolete entry is its own.
            if own := max((index for index, comment in enumerate(comments, 1) if comment[1] == "~"), default=0):
                blocks = text[comments[0].start() : comments[own - 1].end()].strip()
                self._obsolete += re.split(r"(?:\r\n|\n){2,}", blocks)
            if start == len(text):
                return
            if not (found := _ENTRY.match(text, start)):
                raise InputError(f"The entry at line {self.lines.number_at(start):,} is not valid gettext.")
            # So is a comment at the end of its last line.
            yield _Place(found, [one for one in comments[own:] if one.start() > position or not position])
            position = found.end()

    def _with(self, place: _Place, notes: Sequence[str], is_fuzzy: bool) -> Iterator[Edit]:
        if notes:
            yield place.start, place.start, "".join(note + self.newline for note in notes)
        flags, previous = place.of_kind(","), place.of_kind("|")
        if is_fuzzy and not any("fuzzy" in comment[2] for comment in flags):
            at = flags[-1].start(2) if flags else previous[0].start() if previous else place.found.start()
            yield at, at, " fuzzy," if flags else f"#, fuzzy{self.newline}"

    def _as_obsolete(self, entry: Entry) -> str:
        place = self._places[entry.key]
        notes = [comment[0].strip() for comment in place.of_kind("")]
        return self.newline.join([*notes, *(f"#~ {row}" for row in re.split(r"\s*[\r\n]\s*", place.found[0]))])

    def _is_live(self, block: str) -> bool:
        """gettext refuses an obsolete entry whose source is also in use."""
        found = _ENTRY.search(re.sub(r"(?m)^#(?:~(?!\|)|.*)", "", block))
        return found is not None and f"{_unquote(found['context'] or '')}\x04{_unquote(found['one'])}" in self.entries

    def _quoted(self, keyword: str, text: str) -> str:
        rows = [f'"{row.translate(_WRITTEN)}"' for row in re.findall(r"[^\n]*\n|[^\n]+", text)]
        return f"{keyword} " + self.newline.join(rows if len(rows) == 1 else ['""', *rows])


def _unquote(written: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        if found[1]:
            return _ESCAPES.get(found[1], found[1])
        # Numbered escapes are bytes, of which several may make a character.
        data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) & 0xFF for code in found[0].split("\\")[1:])
        return data.decode(errors="replace")

    joined = "".join(string[1:-1] for string in re.findall(_STRING, written))
    return re.sub(r"(?:\\(?:[0-7]{1,3}|x[\da-fA-F]{1,2}))+|\\(.)", unescaped, joined)
