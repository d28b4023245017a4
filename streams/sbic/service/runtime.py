"""What the Kafka and embedded runtimes have in common, and what the API asks of either."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from sbic.engine.classes import Classes
from sbic.errors import Unavailable
from sbic.service import desk, metrics
from sbic.service.fatal import spawn
from sbic.service.flow.arrivals import Arrivals
from sbic.service.flow.owner import Committer, Owner
from sbic.service.flow.partition import Partition
from sbic.service.flow.redaction import redact_messages
from sbic.service.flow.turns import Turns
from sbic.service.settings import Settings
from sbic.service.state.catalog import Catalog, LogRecord
from sbic.service.views import Stream

log = logging.getLogger(__name__)

_REACH_SECONDS, _REVIEW_SECONDS, _RETRY_SECONDS = 5, 0.05, 0.02
# A review is followed by a pause of this many times its length.
_REVIEW_PAUSE = 30


class Runtime(ABC):
    """Runs the partitions that this process owns."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.partitions = settings, 1
        self.catalog = Catalog(Classes(settings.classes), settings.method, settings.policy)
        self.catalog.abstain(settings.abstain, settings.abstain_unknown)
        self.metrics = metrics.Metrics(self._gauges)
        self.owners: dict[int, Owner] = {}
        # It takes events once it is open, and is ready while it runs its partitions.
        self.is_open = self.is_ready = False
        self._running: list[asyncio.Task[None]] = []
        self._background: list[asyncio.Task[None]] = []
        self._unreachable: set[str] = set()
        self._turns = Turns()

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def stop(self) -> None:
        """Finish the transactions under way, and close the stores."""

    @abstractmethod
    async def declare(self, records: list[LogRecord]) -> None:
        """Add to the log of declarations, and return once the catalog holds all of that log."""

    @abstractmethod
    async def submit(self, records: list[LogRecord], inputs: list[Arrivals]) -> None:
        """Return once a request's metadata `records` and its other events are durable."""

    @abstractmethod
    async def wait_until_applied(self) -> None:
        """Return once all acknowledged events are applied, or raise `Unavailable`."""

    @abstractmethod
    async def read(self, stream: Stream, cursor: str, wait: float) -> tuple[list[bytes], str]:
        """Return messages after `cursor` (or from "start" or "end"), and the cursor after them."""

    async def read_redacted(
        self, stream: Stream, cursor: str, wait: float
    ) -> tuple[list[bytes], str]:
        """Return what `read` does, without forgotten workers. Only the last page is empty."""
        deadline = time.monotonic() + wait
        while True:
            messages, cursor = await self.read(stream, cursor, max(deadline - time.monotonic(), 0))
            redacted = redact_messages(stream, messages, self.catalog.facts.forgotten)
            if redacted or not messages:
                return redacted, cursor

    async def ask(self, partition: int, request: desk.Request) -> desk.Reply:
        """Return the answer of the partition's owner, however long that takes."""
        while (reply := self.answer(partition, request)) is None:
            await asyncio.sleep(_RETRY_SECONDS)
        return reply

    def answer(self, partition: int, request: desk.Request) -> desk.Reply | None:
        """Answer now if the partition is this process's, and is ready to."""
        if not (self.is_ready and partition in self.owners):
            return None
        return desk.answer(request, partition, self.owners, self.settings.lease_seconds)

    def check_open(self) -> None:
        if not self.is_open:
            raise Unavailable("this instance is starting or stopping. Try again shortly.")

    async def _open(self) -> None:
        """Read the metadata log, and record this instance's classes and options in it."""
        await self.declare([])
        if records := self.catalog.build_start_records(time.time_ns() // 1_000):
            await self.declare(records)
        self.catalog.activate()
        self._background += [spawn(self._review()), spawn(self._watch_reach())]
        self.is_open = True

    def _run(self, partition: Partition, offset: int, committer: Committer, owned: int) -> Owner:
        rate = self.settings.sweep_rate / owned
        owner = Owner(
            partition,
            offset,
            committer,
            self.declare,
            self.metrics,
            rate,
            not self.settings.cluster,
            self._turns,
        )
        self.owners[partition.number] = owner
        self._running.append(spawn(owner.run()))
        return owner

    async def _halt(self) -> None:
        """Return once every transaction under way is committed."""
        self.is_ready = False
        for owner in self.owners.values():
            owner.stop()
        await asyncio.gather(*self._running)
        self.owners, self._running = {}, []

    def _feed_age(self) -> float:
        """Return how long other processes' news has been waiting to be taken in."""
        return 0

    def _is_current(self) -> bool:
        return not self.catalog.unreviewed

    async def _review(self) -> None:
        """Keep the groups of workers current, with a small share of the time."""
        while True:
            began = time.monotonic()
            if self.catalog.unreviewed:
                self.catalog.review()
            pause = _REVIEW_PAUSE * min(time.monotonic() - began, 0.2)
            await asyncio.sleep(_REVIEW_SECONDS + pause)

    async def _watch_reach(self) -> None:
        revision = -1
        while True:
            if self.is_ready and revision != self.catalog.revision:
                revision = self.catalog.revision
                for name, question in list(self.catalog.questions.items()):
                    if not (why := question.engine.out_of_reach()):
                        self._unreachable.discard(name)
                    elif name not in self._unreachable:
                        self._unreachable.add(name)
                        log.warning("%s%s", f"Question {name!r}: " if name else "", why)
                    await asyncio.sleep(0)
            await asyncio.sleep(_REACH_SECONDS if self.is_ready else 0.1)

    def _gauges(self) -> Iterator[tuple[metrics.Spec, metrics.Readings]]:
        owners = {str(number): owner for number, owner in self.owners.items()}
        idle = self.is_ready and self._is_current() and all(one.is_idle for one in owners.values())
        yield metrics.READY, {(): self.is_ready}
        yield metrics.IDLE, {(): idle}
        yield metrics.LAG, {(number,): owner.lag for number, owner in owners.items()}
        yield from metrics.census_readings({number: one.census for number, one in owners.items()})
        yield metrics.FEED_AGE, {(): self._feed_age()}
        yield metrics.UNREACHABLE, {(): len(self._unreachable)}
