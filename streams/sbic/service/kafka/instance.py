"""One member of the consumer group: it acquires partitions, runs them, and gives them up."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from confluent_kafka.admin import AdminClient

from sbic.errors import Unavailable
from sbic.service import desk
from sbic.service.fatal import spawn
from sbic.service.flow import maintenance
from sbic.service.flow.arrivals import Arrivals
from sbic.service.flow.inbox import Inbox
from sbic.service.flow.intake import homes
from sbic.service.flow.partition import Partition
from sbic.service.kafka.calls import Calls
from sbic.service.kafka.cleanup import delete_unowned_stores, roll_segments
from sbic.service.kafka.feed import Feed
from sbic.service.kafka.followers import Followers
from sbic.service.kafka.hooks.app import App
from sbic.service.kafka.lag import wait_for_input
from sbic.service.kafka.resume import resume_offset
from sbic.service.kafka.sender import Sender
from sbic.service.kafka.topics import (
    CONSENSUS,
    LABELS,
    WORKERS,
    NoAnswer,
    Topic,
    check_unchanged,
    ensure_topics,
)
from sbic.service.kafka.transaction import Transactions
from sbic.service.runtime import Runtime
from sbic.service.settings import Cluster, Settings
from sbic.service.state import keys
from sbic.service.state.catalog import LogRecord
from sbic.service.state.facts import Erasure
from sbic.service.state.store import Store
from sbic.service.views import Stream

log = logging.getLogger(__name__)

_TOPIC_CHECK_SECONDS, _ABSENCES = 5, 3
_LAG_TIMEOUT_SECONDS = 30


class Instance(Runtime):
    """A rebalance calls `release`, then `acquire`, and once the tables are restored, `activate`."""

    def __init__(self, settings: Settings, cluster: Cluster) -> None:
        super().__init__(settings)
        self.cluster = cluster
        self.inboxes: dict[int, Inbox] = {}
        self._app: App | None = None
        self._committers: dict[int, Transactions] = {}
        self._activation: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()

    async def start(self) -> None:
        cluster = self.cluster
        self.topics = await self._await_topics()
        self.partitions = self.topics[LABELS].partitions
        self._feed, self._sender = Feed(cluster, self.partitions, self.catalog), Sender(cluster)
        self._followers = Followers(cluster, self.topics)
        self._calls = Calls(cluster, self._sender, self.answer, self.owners_now)
        await self._open()
        self._background += [spawn(self._feed.follow()), spawn(self._watch_topics())]
        self._app = App(self)
        await self._app.start()
        chores = self._app.watch_consumer(), self._app.report_offsets(), self._app.clear_buffers()
        self._background += map(spawn, [*chores, self._run_cleanup()])

    async def stop(self) -> None:
        self.is_open = False
        if self._app:
            await self._app.leave()

    async def declare(self, records: list[LogRecord]) -> None:
        await self._feed.declare(records)

    async def submit(self, records: list[LogRecord], inputs: list[Arrivals]) -> None:
        if records:
            await self.declare(records)
        for arrivals in inputs:
            await self._send_events(arrivals)

    async def wait_until_applied(self) -> None:
        arguments = self.cluster, self.partitions, _LAG_TIMEOUT_SECONDS
        if lag := await asyncio.to_thread(wait_for_input, *arguments):
            raise Unavailable(
                f"the instances have {lag:,} input records still to read. Try again once they have"
                " caught up."
            )

    async def _send_events(self, arrivals: Arrivals) -> None:
        places, records = homes(arrivals, self.partitions), []
        for home in np.unique(places).tolist():
            own = arrivals.take(np.flatnonzero(places == home))
            if len(own.events) == 1:
                key = str(own.events[0].task or own.events[0].worker).encode()
                records.append((home, key, msgspec.json.encode(own.events[0])))
            else:
                records += [(home, b"", value) for value, _ in own.parcels()]
        await self._sender.deliver(self.topics[LABELS].name, records)

    async def read(self, stream: Stream, cursor: str, wait: float) -> tuple[list[bytes], str]:
        return await self._followers.read(stream, cursor, wait)

    async def ask(self, partition: int, request: desk.Request) -> desk.Reply:
        return await self._calls.ask(partition, request)

    def owners_now(self) -> set[int]:
        return set(self.owners) if self.is_ready else set()

    def offsets(self) -> dict[int, int]:
        """Return the committed input offsets of the partitions that it has."""
        return {number: one.offset for number, one in self._committers.items() if one.offset}

    async def acquire(self, partitions: list[int], is_owner: Callable[[], bool]) -> None:
        """Fence the former owners. After this nobody else can add to these changelogs."""
        async with self._changing:
            made = (
                asyncio.to_thread(Transactions, self.cluster, self.topics, number, is_owner)
                for number in partitions
            )
            self._committers = dict(zip(partitions, await asyncio.gather(*made), strict=True))

    def activate(self, tasks: Mapping[int, Store], workers: Mapping[int, Store]) -> None:
        self._activation = self._activation or spawn(self._activate(tasks, workers))

    async def release(self) -> dict[int, int]:
        """Stop taking input, and return the offsets once every transaction under way has ended."""
        async with self._changing:
            self.is_ready, self.inboxes = False, {}
            if activation := self._activation:
                activation.cancel()
                with suppress(asyncio.CancelledError):
                    await activation
            await self._halt()
            offsets = self.offsets()
            await asyncio.gather(
                *(asyncio.to_thread(one.close) for one in self._committers.values())
            )
            self._committers, self._activation = {}, None
        return offsets

    async def _activate(self, tasks: Mapping[int, Store], workers: Mapping[int, Store]) -> None:
        labels, feed = self.topics[LABELS], self._feed
        owned = labels.name, list(self._committers)
        starts, reported, _ = await asyncio.gather(
            asyncio.to_thread(feed.questions.starts, *owned),
            asyncio.to_thread(feed.questions.group_offsets, *owned),
            feed.catch_up(),
        )
        for number, committer in self._committers.items():
            stores = tasks[number], workers[number]
            partition = Partition(number, labels.partitions, self.catalog, *stores, labels.id)
            offset = resume_offset(partition, self.topics, starts[number], reported[number])
            committer.offset = partition.checkpoint.offset
            self._run(partition, offset, committer, len(starts))
        self.inboxes = {number: owner.inbox for number, owner in self.owners.items()}
        self.is_ready = True
        log.info("Ready, with partitions %s of %s", sorted(starts), labels.name)

    async def _await_topics(self) -> dict[str, Topic]:
        while True:
            try:
                return await asyncio.to_thread(
                    ensure_topics, self.cluster, self.settings.partitions, self.settings.replicas
                )
            except NoAnswer as error:
                log.warning("Waiting for the brokers: %s", error)
                await asyncio.sleep(1)

    async def _watch_topics(self) -> None:
        quiet: dict[str, Any] = {"logger": log, "log_level": 0}
        admin = AdminClient(self.cluster.client_config() | quiet)
        absences = 0
        while absences < _ABSENCES:
            await asyncio.sleep(_TOPIC_CHECK_SECONDS)
            gone = await asyncio.to_thread(check_unchanged, admin, self.topics)
            absences = absences + 1 if gone else 0
            admin.poll(0)
        raise Unavailable(f"{gone} was deleted while this instance ran. Start it again.")

    async def _run_cleanup(self) -> None:
        """Delete unowned stores, and append to the compacted topics that no owner appends to."""
        await asyncio.sleep(maintenance.INITIAL_DELAY_SECONDS)
        while True:
            async with self._changing:  # No partition is acquired while its store is deleted.
                if was_ready := self.is_ready:
                    data_directory = self.settings.folder
                    await asyncio.to_thread(delete_unowned_stores, data_directory, set(self.owners))
            if 0 in self.owners_now():
                # Outside a transaction, since an open one would hide later declarations.
                await self.declare([Erasure(keys.HEARTBEAT)])
                outputs = self.topics[CONSENSUS], self.topics[WORKERS]
                await asyncio.to_thread(roll_segments, self.cluster, outputs)
            await asyncio.sleep(maintenance.INTERVAL_SECONDS if was_ready else _TOPIC_CHECK_SECONDS)

    def _feed_age(self) -> float:
        return time.monotonic() - self._feed.current_at if self.is_open else 0

    def _is_current(self) -> bool:
        return self._feed.is_current and super()._is_current()
