"""The loop of one owned partition: input, held events, the sweep and worker quality, in turn."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Protocol

from sbic.service.dispatch.dispatcher import Dispatcher
from sbic.service.flow import maintenance
from sbic.service.flow.changes import Changes
from sbic.service.flow.decode import decode
from sbic.service.flow.holding import Holding
from sbic.service.flow.inbox import BATCH_RECORDS, Inbox
from sbic.service.flow.intake import take_in
from sbic.service.flow.partition import Partition
from sbic.service.flow.redaction import redact_rejections
from sbic.service.flow.turns import Turns
from sbic.service.metrics import Metrics
from sbic.service.state import keys
from sbic.service.state.catalog import LogRecord
from sbic.service.state.store import Store

_TICK_SECONDS, _WORKERS_SECONDS, _CURSOR_SECONDS = 0.1, 1.0, 30.0
# The sweep slows down by this much with a backlog of input, and while any has come lately.
_BACKLOG_SLOWDOWN, _LIVE_SLOWDOWN, _LATELY_SECONDS = 20, 5, 0.25
# A backlog also puts off publishing workers, by this many times what that last took.
_PUBLISHING_PAUSE = 100


class Committer(Protocol):
    def commit(self, changes: Changes, tasks: Store, workers: Store) -> None:
        """Make the changes durable, all or nothing, and leave their rows in the stores."""


class Owner:
    """Runs one transaction at a time, and commits in a thread while other partitions compute."""

    def __init__(
        self,
        partition: Partition,
        offset: int,
        committer: Committer,
        declare: Callable[[list[LogRecord]], Awaitable[None]],
        metrics: Metrics,
        sweep_rate: float,
        is_alone: bool,
        turns: Turns,
    ) -> None:
        self.partition, self._committer, self._declare = partition, committer, declare
        self._metrics, self._sweep_rate, self._turns = metrics, sweep_rate, turns
        self._holding = Holding(partition)
        self._wake, self._commits = asyncio.Event(), asyncio.Event()
        self.inbox = Inbox(offset, offset, self._wake.set)
        self.census, self._committed = list(partition.checkpoint.census), offset
        self._workers_at = self._committed_at = time.monotonic()
        # The first sweep waits until a backlog would have shown itself.
        self._sweep_at = self._workers_at + 2 * _TICK_SECONDS
        self._live_sweep_at = self._live_until = 0.0
        self._busy = self._stopping = self._just_swept = self._has_more = False
        self._took_much, self._publishing_seconds = False, 0.0
        # With one source of input no declaration is overtaken, so nothing waits for one.
        self._heard_at, self._is_alone = 0.0, is_alone
        initial_delay = 0 if is_alone else maintenance.INITIAL_DELAY_SECONDS
        self._maintenance_at = time.monotonic() + initial_delay
        if partition.checkpoint.dispatching:
            partition.dispatch()

    @property
    def lag(self) -> int:
        return max((self.inbox.end or 0) - self._committed, 0)

    @property
    def is_idle(self) -> bool:
        partition = self.partition
        rescoring = partition.unswept or partition.sampler.unsaved
        working = self._busy or self.inbox or self.lag or self._holding or rescoring
        working = working or self._is_indexing
        return self.inbox.end is not None and not working and partition.workforce.is_current

    @property
    def _is_indexing(self) -> bool:
        return bool(self.partition.dispatcher and not self.partition.dispatcher.is_built)

    def dispatch(self) -> Dispatcher:
        """Return the partition's dispatcher, which `run` builds if it is new."""
        dispatcher = self.partition.dispatch()
        if not dispatcher.is_built:
            self._wake.set()
        return dispatcher

    async def next_commit(self) -> None:
        await self._commits.wait()

    async def reach(self, offset: int) -> None:
        """Return once the input before `offset` is committed and applied."""
        while self._committed < offset or self._has_more:
            await self.next_commit()

    def stop(self) -> None:
        """Have `run` return once the transaction under way, if any, is committed."""
        self._stopping = True
        self._wake.set()

    async def run(self) -> None:
        with ThreadPoolExecutor(1, f"commit-{self.partition.number}") as thread:
            while not self._stopping:
                is_large = self.inbox.is_large or self._holding.is_due(time.time())
                async with self._turns.take() if is_large else nullcontext():
                    if not self._stopping:
                        await self._step(thread)
                if self._is_indexing:
                    await asyncio.sleep(0)
                elif not self.inbox and not self._holding.is_due(time.time()):
                    await self._rest()
            if dispatcher := self.partition.dispatcher:
                dispatcher.leases.save(changes := Changes())
                if changes:
                    await self._commit(changes, thread, time.monotonic())
                dispatcher.close()

    async def _step(self, thread: ThreadPoolExecutor) -> None:
        self._wake.clear()
        self._busy, began = True, time.monotonic()
        changes = await self._work(began)
        if began >= self._maintenance_at:
            self._maintenance_at = began + maintenance.INTERVAL_SECONDS
            if self.partition.checkpoint.offset is not None:
                # With the checkpoint, this appends to both changelogs, so their segments can roll.
                changes.worker_rows.add(keys.HEARTBEAT, None)
                changes.is_maintenance = True
        if changes or (changes.swept and began > self._committed_at + _CURSOR_SECONDS):
            await self._commit(changes, thread, began)
        if changes.has_expiry_backlog:
            self._maintenance_at = began
        elif changes.is_maintenance:
            await self._schedule_compaction(thread)
        self._metrics.count(changes)
        self._busy = False

    async def _schedule_compaction(self, thread: ThreadPoolExecutor) -> None:
        if dispatcher := self.partition.dispatcher:
            dispatcher.flush_queue()
        for store in {self.partition.tasks, self.partition.workers}:
            await asyncio.get_running_loop().run_in_executor(thread, store.schedule_compaction)

    async def _work(self, now: float) -> Changes:
        """Do one job that reads task rows: a second would miss the first one's changes."""
        changes, partition = Changes(), self.partition
        behind = self.lag > BATCH_RECORDS or (self.lag > 0 and self._took_much)
        if partition.dispatcher and self._is_indexing:
            partition.dispatcher.build()
        if self._holding.is_due(time.time()):
            await self._apply(changes, held=True)
        elif self._may_sweep(now) and partition.unswept:
            partition.sweep(changes, complete=not behind)
            seconds = changes.swept / self._sweep_rate
            slowdown = _BACKLOG_SLOWDOWN if behind else 1
            self._sweep_at = now + slowdown * max(seconds, _TICK_SECONDS)
            # Partitions that swept in step would hold up a label for all of their pages.
            self._live_sweep_at = now + _LIVE_SLOWDOWN * seconds * random.uniform(0.5, 1.5)
        elif self.inbox:
            self._live_until = now + _LATELY_SECONDS
            await self._apply(changes, held=False)
        self._just_swept = bool(changes.swept)
        if now >= self._workers_at + behind * _PUBLISHING_PAUSE * self._publishing_seconds:
            began = time.thread_time()
            partition.workforce.publish(changes)
            partition.sampler.save(changes)
            self._workers_at = now + _WORKERS_SECONDS
            self._publishing_seconds = time.thread_time() - began
        if partition.dispatcher:
            # Behind the input, a lease's vote may be among what is still to be read.
            partition.dispatcher.expire(min(self._heard_at if self.lag else math.inf, time.time()))
            partition.dispatcher.leases.save(changes)
        return changes

    def _may_sweep(self, now: float) -> bool:
        due = max(self._sweep_at, min(self._live_sweep_at, self._live_until))
        return now >= due and not (self.inbox and self._just_swept)

    async def _apply(self, changes: Changes, held: bool) -> None:
        partition = self.partition
        if held:
            arrivals = self._holding.release(changes)
        else:
            self._took_much = self.inbox.is_half_full
            batch, changes.offset = self.inbox.take()
            self._heard_at = int(batch.times[-1]) / 1_000 if batch.values else self._heard_at
            arrivals, changes.rejections = decode(batch, partition.number)
        held |= self._is_alone
        intake = take_in(
            arrivals, partition.catalog, partition.number, partition.count, changes, held
        )
        if intake.declarations:
            await self._declare(intake.declarations)
        for name, own in intake.questions.items():
            self._holding.apply(name, own, changes, None if held else time.time())

    async def _commit(self, changes: Changes, thread: ThreadPoolExecutor, began: float) -> None:
        partition = self.partition
        partition.seal(changes)
        forgotten = partition.catalog.facts.forgotten
        changes.rejections = redact_rejections(changes.rejections, forgotten)
        computed = time.monotonic()
        await asyncio.get_running_loop().run_in_executor(
            thread, self._committer.commit, changes, partition.tasks, partition.workers
        )
        self._committed_at = time.monotonic()
        self._committed = changes.offset or self._committed
        self.census = list(partition.checkpoint.census)
        self._metrics.time(computed - began, self._committed_at - computed)
        self._has_more = self._holding.is_due(0)
        self._commits.set()
        self._commits.clear()

    async def _rest(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_TICK_SECONDS):
                await self._wake.wait()
