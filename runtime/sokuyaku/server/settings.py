"""What a server allows."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What `sokuyaku serve` takes as flags.

    Args:
        model: The one model to serve. By default, the installed ones and the built-in one are served.
        threads: For each translator.
        device: As for a `Translator`.
        api_key: The key that clients must send.
        origins: Other sites whose pages may call the server. A `*` stands for any text.
        hosts: The names by which it may be addressed, or `*`.
        max_bytes: The most in one request, and in all the documents that are being translated at once.
        max_requests: How many may be at work or waiting.
        stall_seconds: How long a client may send nothing in the middle of a request.
        file_seconds: How long a translated file can be fetched.
    """

    model: str | None = None
    threads: int | None = None
    device: str = "cpu"
    api_key: str | None = None
    origins: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ("localhost", "127.0.0.1", "[::1]")
    max_bytes: int = 20_000_000
    max_requests: int = 256
    stall_seconds: float = 20.0
    file_seconds: float = 600.0

    @property
    def origin_pattern(self) -> str:
        return "|".join(".*".join(map(re.escape, origin.split("*"))) for origin in self.origins)
