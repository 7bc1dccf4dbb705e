"""Writes that happen whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a temporary path to make a file or folder at, and rename it if the block succeeds."""
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{destination.name}.", dir=destination.parent) as holder:
        new, old = Path(holder, "new"), Path(holder, "old")
        yield new
        # A rename replaces a file but not a folder, so the old folder steps aside first.
        try:
            if new.is_dir() and destination.is_dir():
                destination.rename(old)
            new.replace(destination)
        except BaseException:
            if old.exists() and not destination.exists():
                old.rename(destination)
            raise
