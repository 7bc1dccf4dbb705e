"""uvicorn's HTTP, with a time limit on a request's headers. It has none, so idle connections could pile up."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from sokuyaku.server.settings import Settings


class ImpatientProtocol(HttpToolsProtocol):
    seconds = Settings.stall_seconds
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait(True)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._wait(not self.cycle or self.cycle.response_complete)  # a pipelined request may wait for its turn

    def on_headers_complete(self) -> None:
        self._wait(False)
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._wait(False)
        super().connection_lost(exc)

    def _wait(self, for_headers: bool) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(self.seconds, self.transport.close) if for_headers else None
