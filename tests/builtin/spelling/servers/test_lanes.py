"""A long request holds up no short one, and is dropped if its client leaves."""

import asyncio
from threading import Event

import pytest
from starlette.requests import ClientDisconnect

from rescorer.runtime.cancellation import stop_if_cancelled
from rescorer_plugins.spelling.servers.http.lanes import Lanes


class Client:
    def __init__(self):
        self.left = asyncio.Event()

    async def receive(self):
        await self.left.wait()
        return {"type": "http.disconnect"}


async def long_beside_short():
    started, stopped = Event(), Event()

    def endless():
        started.set()
        try:
            while not stopped.wait(0.01):
                stop_if_cancelled()
        finally:
            stopped.set()

    lanes, client = Lanes(), Client()
    long = asyncio.ensure_future(lanes.answer(client, 100_000, endless))
    await asyncio.to_thread(started.wait)
    assert (await lanes.answer(Client(), 10, lambda: b"1")).body == b"1"
    assert not stopped.is_set()
    client.left.set()
    with pytest.raises(ClientDisconnect):
        await long
    assert await asyncio.to_thread(stopped.wait, 60)


def test_a_long_request_beside_a_short_one():
    asyncio.run(long_beside_short())
