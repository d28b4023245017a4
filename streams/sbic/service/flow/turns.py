"""Lets only a few partitions have a large transaction under way, as each holds many megabytes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

# One computes while the other waits for the brokers.
AT_ONCE = 2
# A turn that takes this long is given up, so that a lost broker holds up only its own partitions.
LAPSE_SECONDS = 2.0


class Turns:
    def __init__(self) -> None:
        self._free = asyncio.Semaphore(AT_ONCE)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        """Wait for a turn, after those who asked earlier."""
        await self._free.acquire()
        with ExitStack() as turn:
            turn.callback(self._free.release)
            turn.callback(asyncio.get_running_loop().call_later(LAPSE_SECONDS, turn.close).cancel)
            yield
