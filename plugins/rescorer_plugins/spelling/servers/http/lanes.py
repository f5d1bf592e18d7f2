"""Runs the work of requests in threads, so that a short request never queues behind a long one."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from rescorer.runtime.cancellation import run_until

# These are the most characters of a request in each lane. One more lane takes all longer requests.
_SIZES = (200, 2_000, 20_000)
_SHORT_LANES = 2


class Lanes:
    """A queue for each size of request, so that a request waits only for those of its own size.

    A lane has one thread, since more would only fight for the GIL. Work that is batched across
    threads can ask for more `short_threads`, which the lanes of short requests then get.
    """

    def __init__(self, short_threads: int = 1) -> None:
        self._pools = [
            ThreadPoolExecutor(short_threads if lane < _SHORT_LANES else 1)
            for lane in range(len(_SIZES) + 1)
        ]

    async def answer(self, client: Request, size: int, work: Callable[[], bytes]) -> Response:
        """Answer with the JSON that `work` returns, or drop the work if the client leaves first."""
        pool, cancel = self._pools[bisect_left(_SIZES, size)], Event()
        result = asyncio.wrap_future(pool.submit(run_until, cancel, work))
        departure = asyncio.ensure_future(_departure(client))
        try:
            rivals: list[asyncio.Future[Any]] = [result, departure]
            await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise ClientDisconnect
            return Response(result.result(), media_type="application/json")
        finally:
            departure.cancel()
            result.cancel()  # This removes work that is still queued, and the event stops the rest.
            cancel.set()


async def _departure(client: Request) -> None:
    while (await client.receive())["type"] != "http.disconnect":
        pass
