"""Fetches the files whose public source a recipe names."""

import hashlib
import http.client
import urllib.request
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from sokuyaku.errors import InputError
from sokuyaku.io.atomic import staged

_TIMEOUT_SECONDS = 60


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
        _download(url, path)
    return path


def _download(url: str, destination: Path) -> None:
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            staged(destination) as path,
            path.open("wb") as stream,
        ):
            while chunk := response.read(1 << 20):
                stream.write(chunk)
            if response.length:  # what is left of the announced length
                raise http.client.IncompleteRead(b"", response.length)
    except (OSError, http.client.HTTPException) as cause:
        raise InputError(f"{url} cannot be downloaded: {cause}; try again, or give its folder with --data.") from cause
