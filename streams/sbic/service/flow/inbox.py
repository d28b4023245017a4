"""Fetched records on their way from the consumer's thread to a partition's owner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from sbic.service.flow.batch import Batch

# A transaction takes about this much at most. Fetching for a partition pauses once it waits.
BATCH_RECORDS, BATCH_BYTES = 16_000, 2**20


class Fetched(NamedTuple):
    """The records of a partition from offset `start` up to `end`, and the inbox they are for."""

    batch: Batch
    start: int
    end: int
    inbox: "Inbox | None"


@dataclass(eq=False)
class Inbox:
    """Offsets only grow, and each has one writer, so the two threads need no lock."""

    taken: int
    received: int
    wake_owner: Callable[[], None]
    # Written by the consumer's thread: whether it has sought `taken`, and the committed end.
    sought: bool = False
    end: int | None = None
    wake_fetcher: Callable[[], object] = lambda: None
    _batches: list[Batch] = field(default_factory=list)
    _records: int = 0
    _bytes: int = 0

    def __bool__(self) -> bool:
        return self.received > self.taken

    @property
    def is_full(self) -> bool:
        return self._records >= BATCH_RECORDS or self._bytes >= BATCH_BYTES

    @property
    def is_half_full(self) -> bool:
        return 2 * self._records >= BATCH_RECORDS or 2 * self._bytes >= BATCH_BYTES

    @property
    def is_large(self) -> bool:
        return self._bytes >= BATCH_BYTES // 8

    def has_room(self, position: int) -> bool:
        """Return whether to fetch on from `position`: all before it has come, and is not much."""
        return position == self.received and not self.is_full

    def put(self, fetched: Fetched) -> None:
        if fetched.start != self.received:
            raise RuntimeError(f"input offsets {self.received} to {fetched.start} went missing")
        self._keep(fetched.batch)
        self.received = fetched.end
        self.wake_owner()
        self.wake_fetcher()

    def take(self) -> tuple[Batch, int]:
        """Return the next transaction's records, and the offset after them."""
        batch, self._batches, end = Batch.of(self._batches), [], self.received
        count = min(BATCH_RECORDS, int(batch.values.edges.searchsorted(BATCH_BYTES)))
        self._records = self._bytes = 0
        if count < len(batch.values):
            self._keep(batch.rows(count, len(batch.values)))
            batch, end = batch.rows(0, count), int(batch.offsets[count])
        self.taken = end
        self.wake_fetcher()
        return batch, end

    def _keep(self, batch: Batch) -> None:
        self._batches.append(batch)
        self._records += len(batch.values)
        self._bytes += len(batch.values.data)
