"""Refuses, before any work, what the server does not allow. It also ends work whose client has gone."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sokuyaku.server.settings import Settings

T = TypeVar("T")


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings, self._requests = app, settings, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_work = scope["method"] == "POST"
        if refusal := self._refusal(Headers(scope=scope), is_work):
            return await JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send
            )
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self._settings.max_bytes:  # a chunked body does not declare its length
                raise self._too_large()
            return message

        self._requests += is_work
        try:
            await self._app(scope, counted, send)
        finally:
            self._requests -= is_work

    def _refusal(self, headers: Headers, is_work: bool) -> HTTPException | None:
        settings, host, origin = self._settings, headers.get("host", ""), headers.get("origin")
        # Another site can point its own name at this machine, and so count as the same origin.
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if "*" not in settings.hosts and name.lower() not in settings.hosts:
            return HTTPException(403, "This host name is not allowed; see --allow-host.")
        # A browser sends a form to another site without asking first, so CORS alone would let the work be done.
        if origin and origin.partition("://")[2] != host and not {"*", origin} & set(settings.origins):
            return HTTPException(403, "Pages of other sites may not call this server; see --allow-origin.")
        if int(headers.get("content-length", 0)) > settings.max_bytes:
            return self._too_large()
        if is_work and self._requests >= settings.max_requests:
            return HTTPException(429, f"Slowdown: {settings.max_requests} requests are at work.", {"Retry-After": "1"})
        return None

    def _too_large(self) -> HTTPException:
        return HTTPException(413, f"The request is over {self._settings.max_bytes:,} bytes.")


async def while_connected(request: Request, work: Awaitable[T]) -> T:
    """The work's result. The request's body must have been read, so that the next message is the client's leaving."""
    task, left = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    left.add_done_callback(lambda _: task.cancel())
    try:
        return await task
    except asyncio.CancelledError:
        if left.done():
            raise ClientDisconnect from None
        raise
    finally:
        left.cancel()
