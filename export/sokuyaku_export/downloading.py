"""Fetches one file, whole or not at all."""

import http.client
import math
import urllib.request
from pathlib import Path

from sokuyaku.errors import InputError
from sokuyaku.io.atomic import staged

_TIMEOUT_SECONDS = 60


def download(url: str, destination: Path, advice: str, most_bytes: float = math.inf) -> None:
    """`advice` ends the message of a failure."""
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            staged(destination) as path,
            path.open("wb") as stream,
        ):
            while chunk := response.read(1 << 20):
                stream.write(chunk)
                if stream.tell() > most_bytes:
                    raise ValueError(f"it is over {most_bytes:,.0f} bytes")
            if response.length:  # what is left of the announced length
                raise http.client.IncompleteRead(b"", response.length)
    except (OSError, ValueError, http.client.HTTPException) as cause:
        raise InputError(f"{url} cannot be downloaded: {cause}; {advice}.") from cause
