"""Decides what each string of a catalogue gets: a person's translation, an earlier one of ours, or a new one."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from sokuyaku.checks import syntax_faults
from sokuyaku.checks.degeneration import is_copy
from sokuyaku.documents.catalogs.sheet import Entry, Sheet, Texts, digest_of
from sokuyaku.documents.catalogs.strings import translate_entries
from sokuyaku.documents.job import UNREVIEWED, Job
from sokuyaku.documents.record import DOUBTED, OURS, THEIRS, Contents, Stamp, short_digest
from sokuyaku.errors import ConflictError, InputError
from sokuyaku.languages import find_language
from sokuyaku.rewriting import Edit


def update_catalog(kind: type[Sheet], text: str, earlier: str, job: Job) -> str:
    sheet = kind(text, job)
    sheet.check_languages()
    try:
        old = sheet if job.earlier.is_source else kind(earlier, job) if earlier.strip() else None
        if old:
            old.check_languages()
            sheet.take_settings(old)
    except InputError as cause:
        raise ConflictError(f"cannot be read as a catalogue like its source ({str(cause).rstrip('.')})") from cause
    update = _Update(sheet, old, job)
    edits, fresh = update.keep()
    results = list(translate_entries(sheet, fresh))
    fills_all = sheet.needs_every_target and any(texts for _, texts, _ in results)
    for entry, texts, doubts in results:
        update.authors[entry.key] = DOUBTED if doubts else OURS
        if texts or (fills_all and entry.is_prose and not doubts and any(entry.source.values())):
            edits += sheet.write(entry, texts or entry.source, doubts)
    dropped = update.dropped()
    result = sheet.finish([*update.comments(), *edits], old, dropped)
    job.contents = update.contents(kind(result, job))
    return result


@dataclass
class _Update:
    sheet: Sheet
    old: Sheet | None
    job: Job

    def __post_init__(self) -> None:
        self._recorded = self.job.earlier.contents or Contents()
        self.authors: dict[str, str] = {}
        self._olds = self.old.entries if self.old else {}
        self._stamps = {
            key: Stamp.parse(stored) for key in self._olds if (stored := self._recorded.strings.get(short_digest(key)))
        }
        self._sources = {key: digest_of(entry.source) for key, entry in self.sheet.entries.items()}
        self._used: set[str] = set()
        self._is_copy = self.old is not None and self.old is not self.sheet and self._is_copy_of_source(self.old)
        if self.old and (others := self.old.languages - self.sheet.languages - {self.job.language.code}):
            raise ConflictError(f"also has translations in {min(others)}, which its source lacks")

    def keep(self) -> tuple[list[Edit], list[Entry]]:
        """The edits that carry translations over, and the entries that need new ones."""
        edits, fresh = list[Edit](), list[Entry]()
        for entry, kept in self._matches():
            self._used.update([kept.key] if kept else [])
            stamp = self._stamps.get(kept.key) if kept else None
            was = stamp.source if stamp else digest_of(kept.source) if kept and self.sheet.is_bilingual else None
            is_stale = was not in (None, self._sources[entry.key])
            if kept and self.old and self._is_theirs(kept, entry):
                self._report_if_stale(entry, self.old.translation(kept), is_stale)
                author = THEIRS
            elif self.old is not self.sheet and self.sheet.is_bilingual and self.sheet.translation(entry):
                self.authors[entry.key] = OURS  # it comes from the source, so a later source may change it
                continue
            elif kept and stamp and not is_stale and self.job.earlier.has_same_settings and self._is_as_left(kept):
                author = stamp.author
            else:
                fresh.append(entry)
                continue
            assert kept
            assert self.old
            self.authors[entry.key] = author
            if self.old.translation(kept):
                edits += self.sheet.carry(entry, self.old, kept, is_stale)
                self.job.kept += entry.is_prose
            if author == DOUBTED:
                self._doubt(entry, *UNREVIEWED)
        return edits, fresh

    def dropped(self) -> list[Entry]:
        """People's translations that nothing took. If that is most of them, the file is probably another one."""
        if not self.old:
            return []
        dropped = [old for key, old in self._olds.items() if key not in self._used and self._is_theirs(old)]
        if not self._stamps and 2 * len(dropped) > len(self._olds) and self.old is not self.sheet:
            raise ConflictError("is not a translation of this catalogue, since it has few of its keys")
        for entry in dropped:
            text = next(iter(self.old.translation(entry).values()))
            self.job.doubt(
                0, "removed", f"Its source has gone, so this translation is removed: {text}", entry.name or entry.key
            )
        return dropped

    def comments(self) -> Iterator[Edit]:
        """Those that people wrote in the translation go before the same entries as they did."""
        if not self.old or self.old is self.sheet or not self.sheet.entries:
            return
        ours = {*self._recorded.comments, *self._comment_digests(self.sheet)}
        following = sorted((old.start, key) for key, old in self._olds.items() if key in self.sheet.entries)
        for (start, end), digest in zip(self.old.comments, self._comment_digests(self.old), strict=True):
            if digest not in ours and following:
                _, key = following[min(bisect_left(following, (start, "")), len(following) - 1)]
                place = self.sheet.entries[key].start
                if indent := self.sheet.indent_at(place):
                    yield place, place, self.old.text[start:end] + indent
                else:
                    self._doubt(self.sheet.entries[key], "removed", f"A comment is removed: {self.old.text[start:end]}")

    def contents(self, result: Sheet) -> Contents:
        strings = {}
        for key, source in self._sources.items():
            written = result.entries.get(key)
            translation = digest_of(result.translation(written), written.state) if written else digest_of({})
            strings[short_digest(key)] = str(Stamp(source, translation, self.authors[key]))
        return Contents(
            strings=dict(sorted(strings.items())), comments=tuple(sorted(set(self._comment_digests(self.sheet))))
        )

    def _matches(self) -> Iterator[tuple[Entry, Entry | None]]:
        """Each entry with the old one of its key or, if it was renamed or moved in a list, of its source."""
        displaced = {stamp.source: key for key, stamp in self._stamps.items() if self._sources.get(key) != stamp.source}
        moves = {}
        for key, source in self._sources.items():
            is_in_place = key in self._olds and (key not in self._stamps or self._stamps[key].source == source)
            if not is_in_place and source in displaced and self.old is not self.sheet:
                moves[key] = displaced.pop(source)
        taken = set(moves.values())
        for key, entry in self.sheet.entries.items():
            yield entry, self._olds[moves[key]] if key in moves else None if key in taken else self._olds.get(key)

    def _is_theirs(self, old: Entry, entry: Entry | None = None) -> bool:
        assert self.old
        if not (texts := self.old.translation(old)) or self._is_copy:
            return False
        if stamp := self._stamps.get(old.key):
            return stamp.author == THEIRS or not self._is_as_left(old)
        # A sentence that is still in the source's words lacks a translation. A name or a label may need none.
        languages = find_language(self.job.source), self.job.language
        is_same = entry is not None and texts == entry.source and self.old is not self.sheet
        return not (is_same and (not old.is_prose or any(is_copy(text, text, languages) for text in texts.values())))

    def _is_as_left(self, old: Entry) -> bool:
        assert self.old
        return digest_of(self.old.translation(old), old.state) == self._stamps[old.key].translation

    def _is_copy_of_source(self, old: Sheet) -> bool:
        same = (self._sources.get(key) == digest_of(old.translation(entry)) for key, entry in old.entries.items())
        return not self._stamps and all(same)

    def _report_if_stale(self, entry: Entry, kept: Texts, is_stale: bool) -> None:
        if is_stale:
            source, text = (list(side.values())[-1] for side in (entry.source, kept))
            breaks = any(syntax_faults(source, text, (find_language(self.job.source), self.job.language)))
            cause = "Its source has changed since a person translated it" + ", and so have its placeholders" * breaks
            self._doubt(entry, "source-changed", f"{cause}; the translation is kept.")

    def _doubt(self, entry: Entry, code: str, message: str) -> None:
        self.job.doubt(self.sheet.lines.number_at(entry.start), code, message, entry.name or entry.key)

    @staticmethod
    def _comment_digests(sheet: Sheet) -> list[str]:
        return [short_digest(*sheet.text[start:end].split()) for start, end in sheet.comments]
