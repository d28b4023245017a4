"""All that one transaction writes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from sbic.engine.arrays import Ints
from sbic.engine.blobs import Blobs
from sbic.service.flow.arrivals import Arrivals
from sbic.service.messages import Rejection


class Pairs:
    """Keys and their values, where None deletes."""

    def __init__(self, keys: Iterable[bytes] = (), values: Iterable[bytes | None] = ()) -> None:
        self.parts: list[tuple[Blobs, Blobs]] = []
        self.extend(keys, values)

    def __len__(self) -> int:
        return sum(len(keys) for keys, _ in self.parts)

    def __iter__(self) -> Iterator[tuple[bytes, bytes | None]]:
        return zip(self.keys, self.values, strict=True)

    @property
    def keys(self) -> Iterator[bytes]:
        return chain.from_iterable(keys for keys, _ in self.parts)

    @property
    def values(self) -> Iterator[bytes | None]:
        return chain.from_iterable(values.optional() for _, values in self.parts)

    def add(self, key: bytes, value: bytes | None) -> None:
        self.extend([key], [value])

    def extend(self, keys: Iterable[bytes], values: Iterable[bytes | None]) -> None:
        if keys:
            self.parts.append((Blobs.of(keys), Blobs.of(values)))


@dataclass
class Changes:
    """Rows for the two tables, records for the topics, and counts for the metrics."""

    task_rows: Pairs = field(default_factory=Pairs)
    worker_rows: Pairs = field(default_factory=Pairs)
    consensus: Pairs = field(default_factory=Pairs)
    signals: Pairs = field(default_factory=Pairs)
    workers: Pairs = field(default_factory=Pairs)
    rejections: list[Rejection] = field(default_factory=list)
    # The partition that each parcel of events belongs to, the parcel, and its stamps.
    forwards: list[tuple[int, bytes, bytes]] = field(default_factory=list)
    # The next input offset, if it moved.
    offset: int | None = None
    outcomes: Counter[str] = field(default_factory=Counter)
    signal_counts: Counter[str] = field(default_factory=Counter)
    votes_at_stop: list[Ints] = field(default_factory=list)
    swept: int = 0
    # The events applied, each times its question's classes.
    beliefs: int = 0
    # Whether the committer should also expire old messages, and its reply that more are due.
    is_maintenance: bool = False
    has_expiry_backlog: bool = False

    def forward(self, arrivals: Arrivals, homes: Ints, partition: int) -> Arrivals:
        """Pass each event on to its home. Return those whose home is this `partition`."""
        for home in np.unique(homes[homes != partition]).tolist():
            astray = arrivals.take(np.flatnonzero(homes == home))
            self.forwards += [(home, *parcel) for parcel in astray.parcels()]
            self.outcomes["forwarded"] += len(astray.events)
        return arrivals.take(np.flatnonzero(homes == partition))

    def __bool__(self) -> bool:
        written = self.task_rows or self.worker_rows or self.workers or self.rejections
        return bool(written) or self.offset is not None
