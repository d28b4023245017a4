"""Runs the one partition, whose input comes straight from the API."""

import asyncio
import logging
import time
from contextlib import suppress

from sbic.service.embedded.input_log import InputLog
from sbic.service.embedded.journal import Journal
from sbic.service.flow.arrivals import Arrivals
from sbic.service.flow.batch import Batch
from sbic.service.flow.changes import Pairs
from sbic.service.flow.inbox import Fetched
from sbic.service.flow.partition import Partition
from sbic.service.runtime import Runtime
from sbic.service.state import keys
from sbic.service.state.catalog import LogRecord
from sbic.service.state.declare import encoded, fold
from sbic.service.state.store import Store
from sbic.service.views import Stream

log = logging.getLogger(__name__)


class Embedded(Runtime):
    """An event is acknowledged once the batch that applied it is on disk."""

    async def start(self) -> None:
        self._store = store = Store.durable(self.settings.folder / keys.EMBEDDED)
        self._journal = Journal(store)
        self._input_log = InputLog(store, self._journal)
        logged = list(store.scan(keys.DECLARATIONS))
        self._declared = int.from_bytes(logged[-1][0][-8:]) + 1 if logged else 0
        fold(self.catalog, logged)
        await self._open()
        partition = Partition(0, 1, self.catalog, store, store, keys.EMBEDDED)
        while self.catalog.unreviewed:
            self.catalog.review()
        self._owner = self._run(partition, partition.checkpoint.offset or 0, self._input_log, 1)
        self._owner.inbox.end = self._owner.inbox.received
        for batch in self._input_log.read_pending_batches():
            self._enqueue_batch(batch)
        await self.wait_until_applied()
        self.is_ready = True
        log.info("Ready, with its data in %s", self.settings.folder)

    async def stop(self) -> None:
        self.is_open = False
        for task in self._background:
            task.cancel()
        if self.is_ready:
            await self.wait_until_applied()
            await self._halt()
            self._store.close()

    async def declare(self, records: list[LogRecord]) -> None:
        if records:
            self._store.write(rows := self._encode_records(records))
            fold(self.catalog, rows)

    async def submit(self, records: list[LogRecord], inputs: list[Arrivals]) -> None:
        """Store all of the request or, if the process dies first, none of it."""
        self.check_open()
        if not inputs:
            return await self.declare(records)
        values = [value for arrivals in inputs for value, _ in arrivals.parcels()]
        batch = Batch.posted(self._owner.inbox.received, time.time_ns() // 10**6, values)
        # One input record is applied in one commit, but a forget also writes to the metadata log.
        if records or len(values) > 1 or inputs[0].events[0].type == "forget":
            self._input_log.write_batch(batch, rows := self._encode_records(records))
            fold(self.catalog, rows)
        self._enqueue_batch(batch)
        return await self.wait_until_applied()

    async def wait_until_applied(self) -> None:
        await self._owner.reach(self._owner.inbox.received)

    async def read(self, stream: Stream, cursor: str, wait: float) -> tuple[list[bytes], str]:
        values, cursor = self._journal.read(stream, cursor)
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                while not values:
                    await self._owner.next_commit()
                    self.check_open()
                    values, cursor = self._journal.read(stream, cursor)
        return values, cursor

    def _encode_records(self, records: list[LogRecord]) -> Pairs:
        """Return the rows that add `records` to the metadata log."""
        first_index, self._declared = self._declared, self._declared + len(records)
        row_keys = map(keys.declaration_key, range(first_index, self._declared))
        rows = list(map(encoded, records, row_keys))
        return Pairs([key for key, _ in rows], [value for _, value in rows])

    def _enqueue_batch(self, batch: Batch) -> None:
        inbox = self._owner.inbox
        inbox.end = end = int(batch.offsets[-1]) + 1
        inbox.put(Fetched(batch, inbox.received, end, inbox))
