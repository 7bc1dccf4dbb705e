"""What a server allows."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str | None = None
    threads: int | None = None
    device: str = "cpu"
    api_key: str | None = None
    origins: tuple[str, ...] = ()  # other sites whose pages may call it
    hosts: tuple[str, ...] = ("localhost", "127.0.0.1", "[::1]")  # by which it may be addressed
    max_bytes: int = 20_000_000  # of a request's body
    max_requests: int = 256  # at work or waiting
    file_seconds: float = 600.0  # for which a translated file can be fetched
