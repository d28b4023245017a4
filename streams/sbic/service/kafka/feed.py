"""Keeps this instance up to date with all declarations, and all partitions' shares of the sums."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from confluent_kafka import KafkaException, Producer

from sbic.errors import BadInput
from sbic.service.fatal import denial
from sbic.service.flow.sampler import read_sample
from sbic.service.kafka.tail import Tail
from sbic.service.kafka.topics import QUESTIONS, WORKER_ROWS
from sbic.service.settings import Cluster
from sbic.service.state import keys
from sbic.service.state.catalog import Catalog, Declared, LogRecord
from sbic.service.state.declare import encoded, fold
from sbic.service.state.shares import read_segment

log = logging.getLogger(__name__)

_POLL_SECONDS, _CATCH_UP_SECONDS = 0.05, 0.005


class Feed:
    """Tails the log of declarations and the worker table's changelog."""

    def __init__(self, cluster: Cluster, partitions: int, catalog: Catalog) -> None:
        self._catalog, self._log = catalog, cluster.topic(QUESTIONS)
        self.questions = Tail(cluster, self._log, 1)
        self._segments = Tail(cluster, cluster.topic(WORKER_ROWS), partitions)
        self._cluster = cluster
        self._reading = asyncio.Lock()
        self.current_at = time.monotonic()

    @property
    def is_current(self) -> bool:
        return not (self._segments.behind or self.questions.behind)

    async def follow(self) -> None:
        while True:
            await self._read_declarations()
            await self._read_segments()
            await asyncio.sleep(_CATCH_UP_SECONDS if self._segments.behind else _POLL_SECONDS)

    async def declare(self, declarations: list[LogRecord]) -> None:
        """Add to the log, and return once the catalog holds all of the log."""
        if declarations:
            await asyncio.to_thread(self._append, declarations)
        await _catch_up(self.questions, self._read_declarations)

    async def catch_up(self) -> None:
        """Return once all that was committed before the call has been taken in."""
        await self.declare([])
        await _catch_up(self._segments, self._read_segments)
        while self._catalog.unreviewed:
            self._catalog.review()

    def close(self) -> None:
        self.questions.close()
        self._segments.close()

    @cached_property
    def _producer(self) -> Producer:
        """It is made when first needed, since those who only read may not be allowed one."""
        settings = {"message.timeout.ms": 0, "logger": log}
        return Producer(self._cluster.producer_config() | settings)

    def _append(self, declarations: list[LogRecord]) -> None:
        errors: list[Any] = []
        for declaration in declarations:
            key, value = encoded(declaration, uuid.uuid4().bytes)
            self._producer.produce(self._log, value, key, 0, lambda error, _: errors.append(error))
        self._producer.flush()
        for error in filter(None, errors):
            failure = KafkaException(error)
            raise denial(failure, self._log) or failure

    async def _read_declarations(self) -> None:
        fold(self._catalog, [(record.key(), record.value()) for record in self.questions.read()])

    async def _read_segments(self) -> None:
        async with self._reading:  # A partition's segments must be taken in order.
            for record in self._segments.read():
                if record.value() is not None:
                    await self._take(record.key(), record.partition(), record.value())
        if not self._segments.behind:
            self.current_at = time.monotonic()

    async def _take(self, key: bytes, partition: int, value: bytes) -> None:
        name, rest = keys.split(key)
        shares, number = (await self._declared(name, 0)).shares, int.from_bytes(rest)
        if key.startswith(keys.SAMPLES):
            self._catalog.take_sample(name, partition, read_sample(value))
        elif key.startswith(keys.NAMES):
            shares.learn([rest.decode()])
        elif not shares.has_seen(partition, number):
            segment = read_segment(value)
            await self._declared(name, segment.classes)
            shares.read(partition, number, segment)
            self._catalog.revision += 1

    async def _declared(self, name: str, classes: int) -> Declared:
        """Return the question once it has that many classes, which may be news in the log."""
        for _ in range(2):
            known = self._catalog.questions.get(name)
            if known and len(known.engine.classes) >= classes:
                return known
            await self.declare([])
        raise BadInput(
            f"votes are stored for classes of the question {name!r} that {self._log} does not"
            " declare, so it was deleted or cut short. Restore it, or start afresh under another"
            " --name."
        )


async def _catch_up(tail: Tail, read: Callable[[], Awaitable[None]]) -> None:
    ends = await asyncio.to_thread(tail.ends)
    while True:
        await read()
        if tail.has_reached(ends):
            return
        await asyncio.sleep(_CATCH_UP_SECONDS)
