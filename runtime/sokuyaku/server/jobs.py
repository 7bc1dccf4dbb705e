"""Runs large jobs in turn, since a document takes up to a hundred times its size in memory."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from sokuyaku.merging import in_thread

T = TypeVar("T")
SMALL_BYTES = 20_000  # such a job never waits
_PLACES = 8


class Room:
    """There are a few places, of equal shares of `size`. A job takes as many as it fills, in the order of arrival."""

    def __init__(self, size: int) -> None:
        self._size, self._places, self._queue = size, asyncio.Semaphore(_PLACES), asyncio.Lock()

    @asynccontextmanager
    async def taken(self, size: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as places:
            if size > SMALL_BYTES:
                async with self._queue:
                    for _ in range(min(_PLACES, -(-size * _PLACES // self._size))):
                        await places.enter_async_context(self._places)
            yield


async def cancellable(work: Callable[[threading.Event], T]) -> T:
    """The work runs in a thread, and must stop when its event is set."""
    stop = threading.Event()
    result = asyncio.wrap_future(in_thread(lambda: work(stop)))
    try:
        return await asyncio.shield(result)
    finally:
        stop.set()
        await asyncio.gather(result, return_exceptions=True)  # it keeps its room until it has let go of its memory
