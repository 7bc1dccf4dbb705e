"""Translates a file, or a folder of them, with one loaded model."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sokuyaku.atomic import staged
from sokuyaku.documents import FORMATS, format_of
from sokuyaku.documents.filling import translate_content
from sokuyaku.documents.job import MAX_BYTES
from sokuyaku.errors import InputError, MissingExtraError, OptionError, OutputError
from sokuyaku.options import Options
from sokuyaku.results import FileReport, Status
from sokuyaku.routing import Router
from sokuyaku.text.files import check_encoding


@dataclass
class Batch:
    router: Router
    options: Options
    encoding: str | None
    force: bool
    progress: Callable[[int, int], object]

    def run(self, source: Path, output: Path) -> Iterator[FileReport]:
        check_encoding(self.encoding)
        if not source.exists():
            raise InputError(f"{source} does not exist.")
        if not source.is_dir():
            output = output / _output_name(source).name if output.is_dir() else output
            try:
                yield self._translate(source, output, {_identity(source)})
            except InputError as cause:
                raise InputError(f"{source}: {cause}") from cause
            return
        if output.is_file() or (output.exists() and output.samefile(source)):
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
            if source.suffix.lower() in FORMATS and not self.force and _is_finished(source, output, inputs):
                return FileReport(source, output, "skipped")
            return self._translate(source, output, inputs)
        except (InputError, OutputError, MissingExtraError, OSError) as cause:
            return FileReport(
                source, output, "failed" if source.suffix.lower() in FORMATS else "unsupported", str(cause)
            )

    def _translate(self, source: Path, output: Path, inputs: set[tuple[int, int]]) -> FileReport:
        format_of(source)
        if output.exists() and _identity(output) in inputs:
            raise OutputError(f"{output} is an input, which is never overwritten; choose another output.")
        document = translate_content(self.router, _read(source), source, self.options, self.encoding, self.progress)
        try:
            with staged(output) as path:
                path.write_bytes(document.content)
        except OSError as cause:
            raise OutputError(f"{output} cannot be written: {cause.strerror}.") from cause
        status: Status = "translated" if document.route else "nothing to translate"
        return FileReport(source, output, status, "", document.sentences, document.doubts, document.route)


def _files(folder: Path, output: Path) -> Iterator[Path]:
    """In order, without hidden ones, Word's lock files, or the output's own."""

    def unreadable(cause: OSError) -> None:
        raise InputError(f"{cause.filename} cannot be read: {cause.strerror}.") from cause

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != output.resolve()
        )
        # A link to a folder is not followed, so it is reported like a file of an unknown kind.
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(names + links) if not name.startswith((".", "~$")))


def _output_name(path: Path) -> Path:
    return path.with_suffix(".po") if path.suffix.lower() == ".pot" else path


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_finished(source: Path, output: Path, inputs: set[tuple[int, int]]) -> bool:
    # An output takes its name only when it is whole.
    return output.is_file() and _identity(output) not in inputs and output.stat().st_mtime >= source.stat().st_mtime


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError("It is not an ordinary file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES // 10**6} MB; divide it.")
        return path.read_bytes()
    except OSError as cause:
        raise InputError(f"It cannot be read: {cause.strerror}.") from cause
