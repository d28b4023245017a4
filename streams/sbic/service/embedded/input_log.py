"""Keeps a request that takes several commits on disk until the last of them."""

from collections import deque

import msgspec

from sbic.service.flow.batch import Batch
from sbic.service.flow.changes import Changes, Pairs
from sbic.service.flow.owner import Committer
from sbic.service.state.store import Store

# A row's key is this prefix and its record's input offset.
_PREFIX = b"q"


class InputLog:
    """A `Committer` that deletes each logged record in the commit that applies it."""

    def __init__(self, store: Store, committer: Committer) -> None:
        self._store, self._committer = store, committer
        # The event loop appends, and the commit thread pops.
        self._offsets: deque[int] = deque()

    def read_pending_batches(self) -> list[Batch]:
        """Return the records that a former process logged and did not apply, in order."""
        batches = []
        for key, row in self._store.scan(_PREFIX):
            offset, (time, value) = int.from_bytes(key[1:]), msgspec.msgpack.decode(row)
            batches.append(Batch.posted(offset, time, [value]))
            self._offsets.append(offset)
        return batches

    def write_batch(self, batch: Batch, other_rows: Pairs) -> None:
        """Write the records of `batch` together with `other_rows`, all or nothing."""
        offsets, records = (
            batch.offsets.tolist(),
            zip(batch.times.tolist(), batch.values, strict=True),
        )
        rows = Pairs(list(map(_build_key, offsets)), map(msgspec.msgpack.encode, records))
        rows.parts += other_rows.parts
        self._store.write(rows)
        self._offsets.extend(offsets)

    def commit(self, changes: Changes, tasks: Store, workers: Store) -> None:
        while self._offsets and self._offsets[0] < (changes.offset or 0):
            changes.task_rows.add(_build_key(self._offsets.popleft()), None)
        self._committer.commit(changes, tasks, workers)


def _build_key(offset: int) -> bytes:
    return _PREFIX + offset.to_bytes(8)
