"""Keeps one partition's queue in step with its tasks and leases."""

import time
from pathlib import Path

import numpy as np

from sbic.engine import routing
from sbic.engine.arrays import Ints
from sbic.engine.tasks import Tasks
from sbic.service.dispatch.leases import Leases
from sbic.service.dispatch.queue import Entry, Queue
from sbic.service.state import keys
from sbic.service.state.catalog import Catalog, Declared
from sbic.service.state.pages import read_page
from sbic.service.state.store import Store

# Open tasks are ranked by level. Then come gold, and tasks whose votes are all on their way.
OPEN_RANKS, _GOLD, _SPOKEN_FOR = range(routing.LEVELS), routing.LEVELS, routing.LEVELS + 1
GOLD_RANKS = range(_GOLD, _GOLD + 1)
_STRIDE_SECONDS = 2


class Dispatcher:
    """Made when a partition is first asked for work, since the queue costs time to keep."""

    def __init__(self, catalog: Catalog, tasks: Store, path: Path) -> None:
        self._catalog, self._tasks = catalog, tasks
        self._queue, self.leases = Queue(path), Leases(tasks)
        self._cursor: bytes | None = b""
        self._strides: dict[str, tuple[float, float]] = {}
        self._forgotten_count = 0

    @property
    def is_built(self) -> bool:
        return self._cursor is None

    def build(self) -> None:
        """File the next few stored tasks."""
        page = read_page(self._tasks, self._catalog, self._cursor or b"")
        for group in page.groups:
            self.file(group.question, group.keys, group.tasks, np.arange(len(group.keys)))
        self._cursor = page.cursor or None

    def file(self, question: Declared, row_keys: list[bytes], tasks: Tasks, chosen: Ints) -> None:
        """Take the chosen tasks, whose keys these are, as they now stand."""
        head, engine = tasks.head[chosen], question.engine
        wanted = routing.wanted(head, engine, self._stride(question)).tolist()
        levels = np.where(head["gold"] >= 0, _GOLD, routing.levels(head, len(engine.classes)))
        workers = tasks.votes["worker"].tobytes()
        spans = (8 * tasks.start[chosen]).tolist(), (8 * tasks.start[chosen + 1]).tolist()
        entries, closed = [], []
        for key, level, want, low, high in zip(
            row_keys, levels.tolist(), wanted, *spans, strict=True
        ):
            if key in self.leases.held:
                self.leases.fulfil(key, workers[low:high])
            if want or level == _GOLD:
                entries.append(Entry(key, question.number, level, want, workers[low:high]))
            else:
                closed.append(key)
        self._queue.drop(closed)
        self._put(entries)

    def drop(self, row_keys: list[bytes]) -> None:
        self._queue.drop(row_keys)
        for key in row_keys:
            self.leases.revoke_task(key)

    def first(self, worker: bytes, ranks: range, questions: set[int]) -> tuple[int, Entry] | None:
        """Return the best task for `worker` among these ranks and questions, with its rank."""
        return self._queue.first(worker, ranks, questions)

    def lease(self, entry: Entry, worker: bytes, until: float) -> tuple[str, str]:
        """Give the task to `worker`. Return its question and its name."""
        self.leases.grant(entry.key, worker, until)
        self._put([entry])
        question, task = keys.split(entry.key)
        return question, task.decode()

    def expire(self, now: float) -> None:
        """End the leases that have run out at `now`, and those of forgotten workers."""
        released, forgotten = list(self.leases.expire(now)), self._catalog.facts.forgotten
        if len(forgotten) != self._forgotten_count:
            self._forgotten_count = len(forgotten)
            released += self.leases.revoke_workers({np.uint64(key).tobytes() for key in forgotten})
        self._put(list(filter(None, map(self._queue.get, released))))

    def flush_queue(self) -> None:
        self._queue.flush()

    def close(self) -> None:
        self._queue.close()

    def _put(self, entries: list[Entry]) -> None:
        ranked = []
        for entry in entries:
            holders, rank = self.leases.held.get(entry.key, ()), entry.level
            if holders and rank != _GOLD:
                rank = min(rank + routing.LEVELS_IN_FLIGHT * len(holders), OPEN_RANKS[-1])
                rank = _SPOKEN_FOR if len(holders) >= entry.wanted else rank
            ranked.append((entry, rank, b"".join(holders)))
        self._queue.put(ranked)

    def _stride(self, question: Declared) -> float:
        stride, until = self._strides.get(question.name, (0, 0))
        if time.monotonic() > until:
            stride = routing.stride(question.engine)
            self._strides[question.name] = stride, time.monotonic() + _STRIDE_SECONDS
        return stride
