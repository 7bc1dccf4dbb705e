"""Translates a file, or a folder of them, and never loses what a person wrote in an output."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sokuyaku.bundle import MANIFEST_NAME
from sokuyaku.documents import record
from sokuyaku.documents.filling import OutdatedError, Task
from sokuyaku.documents.formats import FORMATS, format_of, output_name
from sokuyaku.documents.job import MAX_BYTES
from sokuyaku.documents.record import Earlier, Settings, Stamp, Written
from sokuyaku.errors import ConflictError, InputError, MissingExtraError, OptionError, OutputError, UnsupportedError
from sokuyaku.io.atomic import check_writable, is_stream, staged
from sokuyaku.results import FileReport, Status

_LINKED_ANCHOR = re.compile(rb"\.mdx?#([^\s()\"'<>]+)")


@dataclass
class Batch:
    task: Task
    force: bool
    _anchors: set[str] = field(default_factory=set)

    def run(self, source: Path, output: Path, into_folder: bool) -> Iterator[FileReport]:
        """A single file goes `into_folder` even if there is none yet."""
        if not os.path.exists(source):  # noqa: PTH110  (Path's raises for some bad names)
            raise InputError(f"{source} does not exist.")
        if not self.task.is_check:
            check_writable(output / "any" if os.path.isdir(output) else output)  # noqa: PTH112
        if not source.is_dir():
            output = output / output_name(source) if into_folder or output.is_dir() else output
            try:
                yield self._translate(source, output, {_identity(source)}, may_skip=False)
            except InputError as cause:
                raise InputError(f"{source}: {cause}") from cause
            return
        if output.exists() and (not output.is_dir() or output.samefile(source)):
            raise OptionError(f"The output of a folder must be another folder, which {output} is not.")
        files = list(_files(source, output))
        inputs = {_identity(path) for path in files if path.exists()}
        if not files:
            raise InputError(f"{source} has no files to translate.")
        self._anchors = {anchor for path in files for anchor in _linked_anchors(path)}
        names = set(files)
        for path in files:
            destination = output / path.relative_to(source)
            renamed = output_name(path)
            # Where a.pdf stands beside a.md, its text goes to a.pdf.md.
            is_taken = renamed != path.name and path.with_name(renamed) in names
            destination = destination.with_name(path.name + Path(renamed).suffix if is_taken else renamed)
            yield self._try(path, destination, inputs)

    def _try(self, source: Path, output: Path, inputs: set[tuple[int, int]]) -> FileReport:
        try:
            return self._translate(source, output, inputs, may_skip=True)
        except (InputError, OutputError, MissingExtraError, OSError) as cause:
            return FileReport(
                source, output, "unsupported" if isinstance(cause, UnsupportedError) else "failed", str(cause)
            )

    def _translate(self, source: Path, output: Path, inputs: set[tuple[int, int]], may_skip: bool) -> FileReport:
        kind = format_of(source)
        in_place = kind.is_bilingual and not may_skip and output.exists() and output.samefile(source)
        if output.exists() and _identity(output) in inputs and not in_place:
            raise OutputError(f"{output} is an input, which is never overwritten; choose another output.")
        content, present = _read(source), _content(output)
        written = record.read(output) if present and (in_place or not self.force) else None
        try:
            earlier = self._earlier(content, present, written, kind.kind, in_place)
            if written and self._is_finished(written, content, earlier, kind.kind, may_skip):
                return FileReport(source, output, "skipped")
            circumstances = {"earlier": earlier, "anchors": self._anchors, "output_suffix": output.suffix.lower()}
            document, job = self.task.translate(content, source, **circumstances)
        except ConflictError as cause:
            raise OutputError(f"{output} {cause}, so it is left alone; --force replaces it.") from cause
        except OutdatedError:
            return FileReport(source, output, "outdated")
        new = Written(
            source=record.digest(document.content if in_place else content),
            output=record.digest(document.content),
            settings=self._settings,
            contents=job.contents,
        )
        is_same = record.digest(present) == new.output and written is not None and _has_same_sources(written, new)
        if self.task.is_check:
            return FileReport(source, output, "skipped" if is_same else "outdated", doubts=document.doubts)
        if not is_same:
            self._write(output, document.content, present, new)
        status: Status = "translated" if document.route or job.kept else "nothing to translate"
        status = "skipped" if is_same and not document.sentences else status
        return FileReport(source, output, status, "", document.sentences, document.doubts, document.route, job.kept)

    def _earlier(self, content: bytes, present: bytes, written: Written | None, kind: str, in_place: bool) -> Earlier:
        """What may be kept of the output. Nothing is lost with an empty one, or with a first copy of the source."""
        is_copy = not written and record.digest(present) == record.digest(content)
        if not in_place and (self.force or not present or is_copy):
            return Earlier()
        if not written:
            if kind != "catalog":
                raise ConflictError("has no record of being written by sokuyaku")
            return Earlier(present, is_source=in_place)
        is_untouched = written.output == record.digest(present)
        has_same_settings = written.settings == self._settings and not self.force
        if written.settings.target != self._settings.target and not (is_untouched or in_place):
            raise ConflictError(f"is a corrected translation into {written.settings.target}")
        if (
            kind == "binary"
            and not is_untouched
            and not (has_same_settings and written.source == record.digest(content))
        ):
            raise ConflictError("has been changed since sokuyaku wrote it")
        return Earlier(present, written.contents, is_untouched, has_same_settings, in_place)

    def _is_finished(self, written: Written, content: bytes, earlier: Earlier, kind: str, may_skip: bool) -> bool:
        """Without reading it. Any other file is read, since a string may have been deleted or a doubt be left."""
        if not earlier.has_same_settings or written.source != record.digest(content):
            return False
        if earlier.is_untouched:
            return may_skip or self.task.is_check
        # Corrections leave a translation finished, but the source copied over it does not.
        return (kind != "catalog" and record.digest(earlier.content) != written.source) or kind == "binary"

    def _write(self, output: Path, content: bytes, present: bytes, written: Written) -> None:
        if content != present or not content:
            with staged(output) as path:
                path.write_bytes(content)
                if _content(output) != present and (present or not self.force):
                    raise OutputError(f"{output} was saved during the translation, so it is left alone.")
        if not is_stream(output):
            record.write(output, written)

    @cached_property
    def _settings(self) -> Settings:
        options, router = self.task.options, self.task.router
        glossary, memory = (
            record.digest(ascii(one.entries()).encode()) if one else None for one in (options.glossary, options.memory)
        )
        return Settings(
            source=router.source,
            target=router.locale,
            models=record.digest(b"".join((folder / MANIFEST_NAME).read_bytes() for folder in router.folders())),
            glossary=glossary,
            memory=memory,
            keep=tuple(pattern.pattern for pattern in options.keep),
            formality=options.formality,
            beam=options.beam and int(options.beam),
            length_penalty=None if options.length_penalty is None else float(options.length_penalty),
            encoding=self.task.encoding,
        )


def _has_same_sources(old: Written, new: Written) -> bool:
    """Whether the old record still serves. It shows corrections without being rewritten."""
    before, after = ({key: Stamp.parse(one).source for key, one in own.contents.strings.items()} for own in (old, new))
    return old.settings == new.settings and (before == after if before else old.source == new.source)


def _linked_anchors(path: Path) -> list[str]:
    if FORMATS.get(path.suffix.lower()) is not FORMATS[".md"]:
        return []
    try:
        return [anchor.decode(errors="replace") for anchor in _LINKED_ANCHOR.findall(_read(path))]
    except InputError:  # its own report will say so
        return []


def _content(output: Path) -> bytes:
    try:
        return output.read_bytes() if output.is_file() and not is_stream(output) else b""
    except OSError as cause:
        raise OutputError(f"{output} cannot be read ({cause.strerror}), so it is left alone.") from cause


def _files(folder: Path, output: Path) -> Iterator[Path]:
    """In order, without hidden ones, Word's lock files, or the output's own."""

    def unreadable(cause: OSError) -> None:
        raise InputError(f"{cause.filename} cannot be read: {cause.strerror}.") from cause

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and os.path.realpath(Path(parent, name)) != os.path.realpath(output)
        )
        # A link to a folder is not followed, so it is reported like a file of an unknown kind.
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(names + links) if not name.startswith((".", "~$")))


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError("It is not an ordinary file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES // 10**6} MB; divide it.")
        return path.read_bytes()
    except OSError as cause:
        raise InputError(f"It cannot be read: {cause.strerror}.") from cause
