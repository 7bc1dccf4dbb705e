"""Refuses, before any work, what the server does not allow. It also ends work whose client has gone."""

import asyncio
import re
from collections.abc import Awaitable
from typing import TypeVar

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sokuyaku.server.jobs import SMALL_BYTES
from sokuyaku.server.settings import Settings

T = TypeVar("T")
_MOST_LARGE_BODIES = 10
_CLOSE, _RETRY = {"Connection": "close"}, {"Retry-After": "1"}


class Gate:
    """A request counts as work only once all of it has come, so that a client that stalls takes no one's place."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._requests = self._bytes_held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        parts: list[bytes] = []
        try:
            self._check(Headers(scope=scope))
            if scope["method"] != "POST":
                return await self._app(scope, receive, send)
            await self._read(receive, parts)
            await self._work(scope, b"".join(parts), receive, send)
        except HTTPException as refusal:
            await JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)(scope, receive, send)
        except ClientDisconnect:
            pass
        finally:
            self._bytes_held -= sum(map(len, parts))

    def _check(self, headers: Headers) -> None:
        settings, host, origin = self._settings, headers.get("host", ""), headers.get("origin")
        # Another site can point its own name at this machine, and so count as the same origin.
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if "*" not in settings.hosts and name.lower() not in settings.hosts:
            raise HTTPException(403, f"The host name {name[:200]} is not allowed; serve with --allow-host to allow it.")
        # A browser sends a form to another site without asking first, so CORS alone would let the work be done.
        if origin and origin.partition("://")[2] != host and not re.fullmatch(settings.origin_pattern, origin):
            raise HTTPException(403, f"{origin[:200]} may not call this server; serve with --allow-origin to allow it.")
        if int(headers.get("content-length", 0)) > settings.max_bytes:
            raise self._too_large()

    async def _read(self, receive: Receive, parts: list[bytes]) -> None:
        settings, size, more = self._settings, 0, True
        while more:
            try:
                async with asyncio.timeout(settings.stall_seconds):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The rest of the request did not come.", _CLOSE) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            parts.append(part := message.get("body", b""))
            size, self._bytes_held, more = (
                size + len(part),
                self._bytes_held + len(part),
                message.get("more_body", False),
            )
            if size > settings.max_bytes:  # a chunked body does not declare its length
                raise self._too_large()
            if size > SMALL_BYTES and self._bytes_held > _MOST_LARGE_BODIES * settings.max_bytes:
                raise HTTPException(429, "Slowdown: too many large requests are waiting.", _RETRY)

    async def _work(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        if self._requests >= self._settings.max_requests:
            raise HTTPException(429, f"Slowdown: {self._requests} requests are at work.", _RETRY)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        self._requests += 1
        try:
            await self._app(scope, replay, send)
        finally:
            self._requests -= 1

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
