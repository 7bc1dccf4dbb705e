"""Translates a file, or a folder of them, with one loaded model."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sokuyaku.bundle import MANIFEST_NAME
from sokuyaku.documents import FORMATS, format_of, record
from sokuyaku.documents.filling import translate_content
from sokuyaku.documents.job import MAX_BYTES
from sokuyaku.documents.record import Settings, Written
from sokuyaku.errors import InputError, MissingExtraError, OptionError, OutputError
from sokuyaku.io.atomic import check_writable, is_stream, staged
from sokuyaku.io.encodings import check_encoding
from sokuyaku.options import Options
from sokuyaku.results import FileReport, Status
from sokuyaku.routing import Router


@dataclass
class Batch:
    router: Router
    options: Options
    encoding: str | None
    force: bool
    progress: Callable[[int, int], object]

    def run(self, source: Path, output: Path, into_folder: bool) -> Iterator[FileReport]:
        """A single file goes `into_folder` even if there is none yet."""
        check_encoding(self.encoding)
        if not os.path.exists(source):  # noqa: PTH110  (Path's raises for some bad names)
            raise InputError(f"{source} does not exist.")
        check_writable(output / "any" if os.path.isdir(output) else output)  # noqa: PTH112
        if not source.is_dir():
            output = output / _output_name(source).name if into_folder or output.is_dir() else output
            try:
                yield self._translate(source, output, {_identity(source)}, may_skip=False)
            except InputError as cause:
                raise InputError(f"{source}: {cause}") from cause
            return
        if output.exists() and (not output.is_dir() or output.samefile(source)):
            raise OptionError(f"The output of a folder must be another folder, which {output} is not.")
        files = list(_files(source, output))
        inputs, outputs = {_identity(path) for path in files if path.exists()}, set[Path]()
        if not files:
            raise InputError(f"{source} has no files to translate.")
        for path in files:
            destination = output / _output_name(path.relative_to(source))
            destination = output / path.relative_to(source) if destination in outputs else destination
            outputs.add(destination)
            yield self._try(path, destination, inputs)

    def _try(self, source: Path, output: Path, inputs: set[tuple[int, int]]) -> FileReport:
        try:
            return self._translate(source, output, inputs, may_skip=True)
        except (InputError, OutputError, MissingExtraError, OSError) as cause:
            return FileReport(
                source, output, "failed" if source.suffix.lower() in FORMATS else "unsupported", str(cause)
            )

    def _translate(self, source: Path, output: Path, inputs: set[tuple[int, int]], may_skip: bool) -> FileReport:
        format_of(source)
        if output.exists() and _identity(output) in inputs:
            raise OutputError(f"{output} is an input, which is never overwritten; choose another output.")
        content = _read(source)
        origin = record.digest(content)
        if not self.force and (present := _content(output)):
            if may_skip and self._is_finished(record.read(output), origin, record.digest(present)):
                return FileReport(source, output, "skipped")
            _check_replaceable(output, origin)
        document = translate_content(self.router, content, source, self.options, self.encoding, self.progress)
        with staged(output) as path:
            path.write_bytes(document.content)
            if not self.force:  # again, since someone may have saved it meanwhile
                _check_replaceable(output, origin)
        if not is_stream(output):
            written = Written(source=origin, output=record.digest(document.content), settings=self._settings)
            record.write(output, written)
        status: Status = "translated" if document.route else "nothing to translate"
        return FileReport(source, output, status, "", document.sentences, document.doubts, document.route)

    def _is_finished(self, earlier: Written | None, origin: str, present: str) -> bool:
        """Corrections leave a translation finished, but the source copied over it does not."""
        if not earlier or (earlier.source, earlier.settings) != (origin, self._settings):
            return False
        return present == earlier.output or present != origin

    @cached_property
    def _settings(self) -> Settings:
        options = self.options
        return Settings(
            source=self.router.source,
            target=self.router.locale,
            models=record.digest(b"".join((folder / MANIFEST_NAME).read_bytes() for folder in self.router.folders())),
            glossary=record.digest(ascii(options.glossary.entries()).encode()) if options.glossary else None,
            keep=tuple(pattern.pattern for pattern in options.keep),
            formality=options.formality,
            beam=options.beam and int(options.beam),
            length_penalty=None if options.length_penalty is None else float(options.length_penalty),
            encoding=self.encoding,
        )


def _check_replaceable(output: Path, origin: str) -> None:
    """Nothing is lost with an empty file, what the record says was written, or else a first copy of the source."""
    if not (present := _content(output)):
        return
    earlier = record.read(output)
    if record.digest(present) != (earlier.output if earlier else origin):
        cause = "has been changed since sokuyaku wrote it" if earlier else "has no record of being written by sokuyaku"
        raise OutputError(f"{output} {cause}, so it is left alone; --force replaces it.")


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


def _output_name(path: Path) -> Path:
    return path.with_suffix(".po") if path.suffix.lower() == ".pot" else path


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
