"""Fetches the files whose public source a recipe names."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from sokuyaku_export.downloading import download


def locate(name: str, folder: Path, downloads: Mapping[str, str]) -> Path:
    """The file in the folder, or else its download, which is kept for later runs."""
    if name not in downloads or (folder / name).exists():
        return folder / name
    url = downloads[name]
    cache = platformdirs.user_cache_path("sokuyaku", appauthor=False) / hashlib.sha256(url.encode()).hexdigest()[:16]
    # The recipe's name says what the file holds, and the address says how it is packed.
    packing = next(
        (suffix for suffix in (".gz", ".bz2", ".xz") if url.endswith(suffix) and not name.endswith(suffix)), ""
    )
    path = cache / (Path(name).name + packing)
    if not path.exists():
        download(url, path, "try again, or give its folder with --data")
    return path
