"""Writes that happen whole or not at all."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sokuyaku.errors import OutputError

_STAGING = ".sokuyaku-staging-"
_ABANDONED_SECONDS = 24 * 3600  # far longer than any write takes


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a temporary path to make a file or folder at, and give it its name if the block succeeds.

    What it replaces passes on its permissions. A pipe or a device is written to, not replaced.
    """
    with _named_failures(destination):
        if is_stream(destination):
            with TemporaryDirectory() as holder:
                yield (new := Path(holder, "new"))
                # Appended, since /dev/stdout may lead to a log.
                with new.open("rb") as source, destination.open("ab") as stream:
                    shutil.copyfileobj(source, stream)
            return
        real = destination.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=_STAGING, dir=real.parent) as holder:
            yield (new := Path(holder, "new"))
            _replace(real, new, Path(holder, "old"))


def check_writable(destination: Path) -> None:
    """Fail now if `staged` would after a long job, and clear away what a killed one left beside the destination."""
    with _named_failures(destination):
        if is_stream(destination):
            return
        folder = next(parent for parent in destination.resolve().parents if parent.exists())
        TemporaryDirectory(prefix=_STAGING, dir=folder).cleanup()
    for holder in folder.glob(f"{_STAGING}*"):
        with suppress(OSError):  # it may be another user's
            if time.time() - holder.stat().st_mtime > _ABANDONED_SECONDS and not (holder / "old").exists():
                shutil.rmtree(holder)


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device, or a name for an open descriptor, as /dev/stdout is."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    while path.is_symlink() and path.parent.resolve() != Path("/dev/fd").resolve():
        path = path.parent / path.readlink()
    return not stat.S_ISDIR(mode) and (not stat.S_ISREG(mode) or path.parent.resolve() == Path("/dev/fd").resolve())


def names_folder(path: str | os.PathLike[str]) -> bool:
    """Whether it ends in a separator, which Path forgets."""
    return os.fspath(path).endswith(("/", os.sep))


def _replace(destination: Path, new: Path, old: Path) -> None:
    if destination.exists() and destination.is_dir() == new.is_dir():
        shutil.copymode(destination, new)
    # A rename replaces a file but not a folder, so the old folder steps aside first.
    try:
        if new.is_dir() and destination.is_dir():
            destination.rename(old)
        new.replace(destination)
    except BaseException:
        if old.exists() and not destination.exists():
            old.rename(destination)
        raise


@contextmanager
def _named_failures(destination: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has gone, as after `| head`
        raise
    except OSError as cause:
        raise OutputError(f"{destination} cannot be written: {cause.strerror or cause}.") from cause
