"""The store behind a Faust table: one RocksDB per partition, restored a batch at a time."""

import asyncio
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import faust
from faust.stores import base

from sbic.service.fatal import die
from sbic.service.flow.changes import Pairs
from sbic.service.flow.inbox import Fetched
from sbic.service.kafka.hooks import FAUST_LOG
from sbic.service.kafka.topics import Topic
from sbic.service.state.buffered import Buffered

_WRITES_AHEAD = 4


class _Partitions(base.Store[bytes, bytes]):
    """Owners read and write whole batches through `stores`, so access by single key is off."""

    logger = FAUST_LOG

    def __init__(self, table: Any, folder: Path, changelog: Topic, memory: int) -> None:
        super().__init__("rocksdb://", table.app, table, loop=table.loop)
        self._folder, self._changelog, self._memory = folder, changelog, memory
        self._stores: dict[int, Buffered] = {}
        self._writer = ThreadPoolExecutor(1, "restore")
        self._writes: deque[Future[None]] = deque()

    @property
    def stores(self) -> dict[int, Buffered]:
        """Each partition's store, with all that Faust has handed over."""
        self._await_writes(0)
        return self._stores

    async def on_rebalance(self, assigned: Any, *_: Any, **__: Any) -> None:
        owned = {tp.partition for tp in assigned if tp.topic == self._changelog.name}
        await self.close(self.stores.keys() - owned)
        for number in owned - self.stores.keys():
            path = self._folder / f"{self.table_name}-{number}"
            source = self._changelog.id, self._changelog.tombstone_seconds
            self.stores[number] = await asyncio.to_thread(Buffered.copy_of, path, *source)
        for store in list(self.stores.values()):
            await asyncio.to_thread(store.allow, self._memory // len(owned))

    async def close(self, numbers: Iterable[int]) -> None:
        await asyncio.gather(
            *[asyncio.to_thread(self.stores.pop(one).close) for one in list(numbers)]
        )

    def persisted_offset(self, tp: Any) -> int:
        return self.stores[tp.partition].offset - 1

    def apply_changelog_batch(self, batch: Iterable[Any], to_key: Any, to_value: Any) -> None:
        """Write in a thread, so that the next batch is read meanwhile."""
        fetches = [(event.message.partition, event.message.value) for event in batch]
        self._await_writes(_WRITES_AHEAD)
        self._writes.append(self._writer.submit(_restore, self._stores, fetches))

    def _await_writes(self, most: int) -> None:
        while len(self._writes) > most:
            self._writes.popleft().result()

    def _off(self, *_: Any, **__: Any) -> Any:
        raise TypeError("rows are read and written in batches, through `stores`")

    __getitem__ = __setitem__ = __delitem__ = __iter__ = __len__ = _off
    reset_state = backup_partition = restore_backup = _off


def _restore(stores: dict[int, Buffered], fetches: list[tuple[int, Fetched]]) -> None:
    try:  # Faust would carry on with rows missing.
        for partition, (batch, start, end, _) in fetches:
            if (store := stores.get(partition)) is None or end <= store.offset:
                continue
            if store.offset and start > store.offset:
                raise RuntimeError(f"changelog offsets from {store.offset} went missing")
            store.write(Pairs(batch.keys, batch.values), end)
    except Exception as error:
        die(error)


class Table(faust.Table[bytes, bytes]):
    """A Faust table whose options are its store's `folder`, `changelog` and `memory`."""

    logger = FAUST_LOG

    def _new_store(self) -> Any:
        return _Partitions(self, **(self.options or {}))
