"""Translated files, which wait in memory to be fetched, and never reach the disk."""

import asyncio
import secrets

from starlette.exceptions import HTTPException

_MOST_BYTES = 500_000_000


class Downloads:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._files: dict[str, tuple[str, bytes]] = {}

    def keep(self, name: str, content: bytes) -> str:
        """Returns a key that cannot be guessed."""
        if len(content) + sum(len(held) for _, held in self._files.values()) > _MOST_BYTES:
            raise HTTPException(429, "Slowdown: too many translated files are waiting to expire.")
        self._files[key := secrets.token_urlsafe(24)] = name, content
        asyncio.get_running_loop().call_later(self._seconds, self._files.pop, key)
        return key

    def fetch(self, key: str) -> tuple[str, bytes]:
        if key not in self._files:
            raise HTTPException(404, "This link has expired, or is wrong. Translate the file again.")
        return self._files[key]
