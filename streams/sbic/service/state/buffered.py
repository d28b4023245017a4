"""A changelog's copy that keeps its latest rows aside, and writes them to RocksDB in bulk.

A task is written at each of its votes, and the changelog has them all, so RocksDB needs only the
last. The offset follows the rows, so a crash costs only a longer restore.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from threading import Lock

from sbic.engine.blobs import Blobs, joined
from sbic.service.flow.changes import Pairs
from sbic.service.stalls import watched
from sbic.service.state.recent import Recent
from sbic.service.state.store import Store

_FLUSH_BYTES, _SCAN_ROWS, _LEAST_MEMORY = 2**20, 500, 2**16
# For each byte of memory that a store is allowed for keys, it may take this much disk for rows.
_DISK_PER_MEMORY = 16


class Buffered(Store):
    def __init__(self, path: Path, logged: bool, writing: bool = True) -> None:
        super().__init__(path, logged, writing)
        self._recent, self._lock, self._memory = Recent(path), Lock(), _LEAST_MEMORY
        # The first bytes of the keys whose rows RocksDB lacks.
        self._unflushed = set[int]()
        self._has_all, self._is_open = not self.offset, True

    def allow(self, memory: int) -> None:
        """Take up to this many bytes of memory from now on."""
        with self._lock:
            self._memory = memory
            self._shed()

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        return list(self.rows(Blobs.of(keys)).optional())

    def rows(self, keys: Blobs) -> Blobs:
        with self._lock, watched("the disk"):
            rows, missed = self._recent.get(keys)
            if self._has_all or not len(missed):
                return rows
        stored = super().get(list(keys.take(missed)))
        return joined(rows, Blobs.of(stored).spread(missed, len(keys)))

    def scan(
        self, prefix: bytes, start: bytes = b"", complete: bool = True
    ) -> Iterator[tuple[bytes, bytes]]:
        if complete and prefix[0] in self._unflushed:
            with self._lock:
                self._flush()
        stored = super().scan(prefix, start)
        if complete:
            yield from stored
        while keys := [key for key, _ in islice(stored, _SCAN_ROWS)]:
            yield from (
                pair for pair in zip(keys, self.rows(Blobs.of(keys)), strict=True) if pair[1]
            )

    def write(self, rows: Pairs, offset: int | None = None) -> None:
        with self._lock:
            for keys, values in rows.parts:
                with watched("the disk"):
                    self._recent.put(keys, values)
                self._unflushed.update(keys.data[keys.edges[:-1]].tobytes())
            self.offset = self.offset if offset is None else offset
            self._shed()

    def clear(self) -> None:
        """Leave all rows to RocksDB, and drop the file that still holds those since replaced."""
        with self._lock:
            if self._is_open and self._recent.disk_bytes:
                self._start_afresh()

    def close(self) -> None:
        with self._lock:
            self._flush()
            self._is_open = False
            self._recent.close()
        super().close()

    def _shed(self) -> None:
        recent = self._recent
        if max(recent.memory_bytes, recent.disk_bytes / _DISK_PER_MEMORY) > self._memory:
            self._start_afresh()

    def _start_afresh(self) -> None:
        self._flush()
        self._recent.close()
        self._recent, self._has_all = Recent(self.path), False

    def _flush(self) -> None:
        if not self._unflushed:
            return
        for keys, values in self._recent.save(_FLUSH_BYTES):
            rows = dict(zip(keys, values, strict=True))
            ordered = sorted(rows)  # RocksDB takes them several times faster in order.
            self._write(zip(ordered, map(rows.__getitem__, ordered), strict=True), None)
        self._write((), self.offset)
        self._unflushed.clear()
