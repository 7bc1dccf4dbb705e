"""Keeps each bundle's weights as this machine's kernels have packed them, so that all sessions map one copy.

It is only a cache. Without it, as in a read-only home, each session packs its own.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sokuyaku.bundle import Bundle, read_manifest
from sokuyaku.engine.session import RUNTIME_VERSION, Session
from sokuyaku.errors import BundleError

_ORIGIN = "bundle.txt"
# A bundle that has only just been written may be changed again within its files' clock tick, or be a temporary one.
_SETTLED_SECONDS = 5
_UNUSED_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path | None:
    if (chosen := os.environ.get("SOKUYAKU_CACHE")) is not None:
        return Path(chosen).expanduser().absolute() if chosen else None
    import platformdirs

    return platformdirs.user_cache_path("sokuyaku", appauthor=False)


def open_bundle(folder: Path) -> Bundle:
    """Files that have not changed since their checksums were found right are not read again."""
    with suppress(OSError):
        if (root := cache_folder()) and (stamp := _stamp(folder)):
            packs = root / "packed" / stamp
            if (packs / _ORIGIN).is_file():
                with suppress(OSError):
                    os.utime(packs)
                return Bundle(folder, read_manifest(folder), packs)
            bundle = Bundle.open(folder)
            with suppress(OSError):
                packs.mkdir(mode=0o700, parents=True, exist_ok=True)
                (packs / _ORIGIN).write_bytes(os.fsencode(folder))
                tidy_cache()
                return replace(bundle, packs=packs)
            return bundle
    return Bundle.open(folder)


def load_packed(bundle: Bundle, graph: str, load: Callable[..., Session]) -> Session:
    """`load` takes a path, and Session's `packing`."""
    if bundle.packs and bundle.manifest.precision == "int8":
        folder = bundle.packs / graph
        try:
            if not folder.exists():
                _pack(bundle.folder / graph, folder, load)
            return load(folder / graph, packing="stored")
        except (OSError, BundleError):  # the disk is full, or something has cleaned up half of it
            shutil.rmtree(folder, ignore_errors=True)
    return load(bundle.folder / graph)


def tidy_cache() -> None:
    """Delete the packs of bundles that have changed or gone, or have long been unused."""
    for origin in (root / "packed").glob(f"*/{_ORIGIN}") if (root := cache_folder()) else ():
        is_wanted = False
        with suppress(OSError):
            is_used = time.time() - origin.parent.stat().st_mtime < _UNUSED_SECONDS
            stamp = _stamp(Path(os.fsdecode(origin.read_bytes()))) or ""
            is_wanted = is_used and stamp.partition("-")[0] == origin.parent.name.partition("-")[0]
        if not is_wanted:
            shutil.rmtree(origin.parent, ignore_errors=True)


def _stamp(folder: Path) -> str | None:
    files = {entry.name: entry.stat() for entry in os.scandir(folder)}
    if any(abs(time.time() - file.st_mtime) < _SETTLED_SECONDS for file in files.values()):
        return None
    facts = sorted((name, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for name, file in files.items())
    return f"{hashlib.sha256(ascii((str(folder), facts)).encode()).hexdigest()[:24]}-{RUNTIME_VERSION}"


def _pack(graph: Path, folder: Path, load: Callable[..., Session]) -> None:
    from tempfile import TemporaryDirectory  # which a warm start does without

    with TemporaryDirectory(dir=folder.parent) as holder:
        (new := Path(holder, "new")).mkdir()
        load(graph, packing=new / graph.name)
        for path in new.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave zeros under the final name
        with suppress(OSError):  # another process may have been quicker
            new.rename(folder)
