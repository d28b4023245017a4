"""Who has been given which task and has yet to answer. They are rows of the task table."""

import heapq
from collections.abc import Iterator

import msgspec

from sbic.service.flow.changes import Changes
from sbic.service.state import keys
from sbic.service.state.store import Store


class Leases:
    """Tasks are known by their rows' keys, and workers by their eight-byte keys."""

    def __init__(self, tasks: Store) -> None:
        self.held: dict[bytes, dict[bytes, float]] = {
            key.removeprefix(keys.LEASES): msgspec.msgpack.decode(row)
            for key, row in tasks.scan(keys.LEASES)
        }
        self._ends = sorted(
            (until, task, worker)
            for task, holders in self.held.items()
            for worker, until in holders.items()
        )
        self.unsaved: set[bytes] = set()

    def grant(self, task: bytes, worker: bytes, until: float) -> None:
        self.held.setdefault(task, {})[worker] = until
        heapq.heappush(self._ends, (until, task, worker))
        self.unsaved.add(task)

    def fulfil(self, task: bytes, voters: bytes) -> None:
        """End the leases of those who have now answered."""
        for worker in [worker for worker in self.held[task] if worker in voters]:
            self._end(task, worker)

    def revoke_task(self, task: bytes) -> None:
        """End every lease on `task`."""
        if self.held.pop(task, None):
            self.unsaved.add(task)

    def revoke_workers(self, workers: set[bytes]) -> list[bytes]:
        """End every lease of `workers`, and return the tasks that they held."""
        leases = [(task, one) for task, held in self.held.items() for one in held if one in workers]
        for task, worker in leases:
            self._end(task, worker)
        return list({task for task, _ in leases})

    def expire(self, now: float) -> Iterator[bytes]:
        """End the leases that have run out, yielding the task of each."""
        while self._ends and self._ends[0][0] <= now:
            until, task, worker = heapq.heappop(self._ends)
            if self.held.get(task, {}).get(worker) == until:
                self._end(task, worker)
                yield task

    def save(self, changes: Changes) -> None:
        for task in self.unsaved:
            holders = self.held.get(task)
            row = msgspec.msgpack.encode(holders) if holders else None
            changes.task_rows.add(keys.LEASES + task, row)
        self.unsaved.clear()

    def _end(self, task: bytes, worker: bytes) -> None:
        del self.held[task][worker]
        if not self.held[task]:
            del self.held[task]
        self.unsaved.add(task)
