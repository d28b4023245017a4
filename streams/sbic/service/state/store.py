"""One partition of a table, in RocksDB."""

import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, Self

import rocksdict

from sbic.engine.blobs import Blobs
from sbic.errors import DamagedStore, Unavailable
from sbic.service.fatal import die
from sbic.service.flow.changes import Pairs
from sbic.service.stalls import watched
from sbic.service.state import integrity

log = logging.getLogger(__name__)

_CACHE_BYTES, _MEMTABLE_BYTES, _ALL_MEMTABLES_BYTES = 4 * 2**20, 4 * 2**20, 12 * 2**20
_OFFSET, _SOURCE, _CURRENT_AT = b"\0offset", b"\0source", b"\0current"
# A file that marks a copy as not to be opened again.
_DAMAGED = "DAMAGED"
# The age at which a file is compacted. A deleted row is gone after at most twice this time.
COMPACTION_SECONDS = 7 * 86_400
_OPEN_ATTEMPTS = 20


class Store:
    """Rows, and an `offset` that is written with them."""

    def __init__(self, path: Path, logged: bool, writing: bool = True) -> None:
        access = rocksdict.AccessType.read_write() if writing else rocksdict.AccessType.read_only()
        self._db: Any = rocksdict.Rdict(str(path), _options(logged), access_type=access)
        manner: Any = rocksdict.WriteOptions()
        manner.disable_wal = not logged
        manner.sync = logged
        self._db.set_write_options(manner)
        # Rows are read at random, so their blocks would only crowd the indexes out of the cache.
        reading: Any = rocksdict.ReadOptions()
        reading.fill_cache(False)
        self._db.set_read_options(reading)
        self._is_copy, self._write_lock = not logged, Lock()
        self.path, self.offset = path, int.from_bytes(self._db.get(_OFFSET) or b"")

    @classmethod
    def copy_of(cls, path: Path, source: str, tombstone_seconds: float) -> Self:
        """Open a copy of the changelog whose id is `source`, starting again if it is of no use.

        There is no write-ahead log: after a crash the changelog supplies what the files lack. It
        cannot supply deletions that are older than `tombstone_seconds`.
        """
        flaw = "is damaged"
        try:
            if not (path / _DAMAGED).exists():
                integrity.check_record_types(path)
                store = cls(path, False)
                found, current_at = store._db.get([_SOURCE, _CURRENT_AT])
                if found is None and not store.offset:
                    store._db[_SOURCE] = source.encode()
                    store.mark_current(time.time())
                    return store
                if found != source.encode():
                    flaw = "is from a deleted topic"
                elif int.from_bytes(current_at or b"") / 1_000 < time.time() - tombstone_seconds:
                    flaw = "is older than its changelog's record of deletions"
                else:
                    return store
                store.close()
        except Exception as error:
            if not is_damage(error):
                raise
        log.warning("%s %s: restoring it afresh", path, flaw)
        shutil.rmtree(path)
        return cls.copy_of(path, source, tombstone_seconds)

    @classmethod
    def durable(cls, path: Path, writing: bool = True) -> Self:
        """Open the only copy of some rows. A write returns once it is on disk.

        The files are verified read-only first, because opening them for writing deletes those that
        RocksDB takes to be obsolete.
        """
        try:
            if not writing:
                return cls._open_verified(path)
            if not integrity.is_uninitialized(path):
                cls._open_verified(path)
            store = cls(path, True)
        except Exception as error:
            if not _is_invalid_store(error):
                raise
            raise _beyond_repair(path, error) from error
        sequence = store._db.latest_sequence_number()
        integrity.write_watermark(path, sequence, sequence)
        return store

    @classmethod
    def _open_verified(cls, path: Path) -> Self:
        """Open read-only, and retry if a running service replaced files during the attempt."""
        for _ in range(_OPEN_ATTEMPTS):
            files, watermark = set(path.iterdir()), integrity.read_watermark(path)
            try:
                integrity.check_record_types(path)
                manifest_sequence = _read_manifest_sequence(path)
                store = cls(path, True, writing=False)
                last_sequence = store._db.latest_sequence_number()
                integrity.check_sequences(path, watermark, manifest_sequence, last_sequence)
            except Exception:
                if files == set(path.iterdir()):
                    raise
            else:
                if files <= set(path.iterdir()):
                    return store
        raise Unavailable(
            f"the files in {path} changed during each of {_OPEN_ATTEMPTS} attempts to open them."
            " Try again, or read through the service with --url."
        )

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        with self._checked():
            return list(self._db.get(keys))

    def rows(self, keys: Blobs) -> Blobs:
        return Blobs.of(self.get(list(keys)))

    def scan(
        self, prefix: bytes, start: bytes = b"", complete: bool = True
    ) -> Iterator[tuple[bytes, bytes]]:
        """Yield the rows whose keys have `prefix`, in order, from `start` on.

        Unless it must be `complete`, a store may pass over new rows to save time.
        """
        rows = self._db.iter()
        rows.seek(max(prefix, start))
        while rows.valid() and (key := rows.key()).startswith(prefix):
            yield key, rows.value()
            rows.next()
        with self._checked():
            rows.status()  # An iterator that meets a damaged file just stops.

    def write(self, rows: Pairs, offset: int | None = None) -> None:
        """Write the rows, and the changelog's next offset, all or nothing."""
        self._write(rows, offset)
        if offset is not None:
            self.offset = offset

    def mark_current(self, at: float) -> None:
        """Note a time, in seconds since 1970, at which this copy lacked no deletion."""
        self.write(Pairs([_CURRENT_AT], [int(1_000 * at).to_bytes(8)]))

    def schedule_compaction(self) -> None:
        """Start a background flush, and the compaction of files older than `COMPACTION_SECONDS`.

        RocksDB does neither while it is idle, so it would keep deleted rows indefinitely. `ttl`
        moves tombstones to the last level, and periodic compaction rewrites that level.
        """
        seconds = str(COMPACTION_SECONDS)
        with self._checked(), watched("the disk"):
            self._db.set_options({"ttl": seconds, "periodic_compaction_seconds": seconds})
            self._db.flush(wait=False)

    def close(self) -> None:
        with self._checked():
            self._db.close()

    def _write(self, rows: Iterable[tuple[bytes, bytes | None]], offset: int | None) -> None:
        batch = rocksdict.WriteBatch(raw_mode=True)
        for key, value in rows:
            if value:
                batch.put(key, value)
            else:
                batch.delete(key)
        if offset is not None:
            batch.put(_OFFSET, offset.to_bytes(8))
        with self._write_lock, self._checked(), watched("the disk"):
            if self._is_copy:
                self._db.write(batch)
                return
            previous_sequence = self._db.latest_sequence_number()
            self._db.write(batch)
            sequence = self._db.latest_sequence_number()
            integrity.write_watermark(self.path, previous_sequence, sequence)

    @contextmanager
    def _checked(self) -> Iterator[None]:
        """RocksDB finds most damage only when it reads the block, long after opening the file."""
        try:
            yield
        except Exception as error:
            if not is_damage(error):
                raise
            if not self._is_copy:
                raise _beyond_repair(self.path, error) from error
            self.path.mkdir(parents=True, exist_ok=True)
            (self.path / _DAMAGED).touch()
            remedy = "Nothing is lost: start again, and it is restored from the changelog."
            die(Unavailable(f"{self.path} is damaged ({error}). {remedy}"))


def _beyond_repair(path: Path, error: Exception) -> DamagedStore:
    return DamagedStore(
        f"{path} is damaged ({error}), and has been left as it is. Restore it from a backup, or"
        " choose another --data and send the labels again."
    )


def is_damage(error: BaseException) -> bool:
    """Return whether this is the report of a bad file. RocksDB's errors have no class."""
    if isinstance(error, integrity.IntegrityError):
        return True
    return type(error) is Exception and ("orruption" in str(error) or "No such file" in str(error))


def _is_invalid_store(error: Exception) -> bool:
    """Return whether an error on opening a store is due to the content of its files."""
    is_rejected = type(error) is Exception and "IO error" not in str(error)
    return is_rejected or is_damage(error)


def _read_manifest_sequence(path: Path) -> int:
    """Return the last sequence number in the MANIFEST, by opening `path` without its WAL."""
    options = _create_options(True)
    options.set_wal_dir(str(Path(__file__).parent))  # Any readable directory with no *.log file.
    database = rocksdict.Rdict(str(path), options, access_type=rocksdict.AccessType.read_only())
    return database.latest_sequence_number()


@cache
def _options(compressed: bool) -> rocksdict.Options:
    """Return the options of stores of one kind, which so share a cache and a memory budget."""
    return _create_options(compressed)


def _create_options(compressed: bool) -> rocksdict.Options:
    table = rocksdict.BlockBasedOptions()
    table.set_block_cache(rocksdict.Cache(_CACHE_BYTES))
    table.set_bloom_filter(10, False)
    table.set_cache_index_and_filter_blocks(True)
    table.set_pin_l0_filter_and_index_blocks_in_cache(True)
    # Indexes and filters are read a small part at a time, however large the files grow.
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_block_size(2**13)
    options = rocksdict.Options(raw_mode=True)
    options.set_max_bytes_for_level_base(12 * _MEMTABLE_BYTES)
    options.set_compaction_readahead_size(2**18)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    # A copy holds only packed rows, of which lz4 saves a fifth of the disk for a fifth more time.
    kinds = rocksdict.DBCompressionType
    options.set_compression_type(kinds.lz4() if compressed else kinds.none())
    options.set_write_buffer_size(_MEMTABLE_BYTES)
    options.set_write_buffer_manager(rocksdict.WriteBufferManager(_ALL_MEMTABLES_BYTES, False))
    options.set_memtable_prefix_bloom_ratio(0.02)
    options.set_memtable_whole_key_filtering(True)
    options.set_keep_log_file_num(2)
    # The default mode discards everything after a corrupt record, and reports no error.
    options.set_wal_recovery_mode(rocksdict.DBRecoveryMode.tolerate_corrupted_tail_records())
    # A MANIFEST holds the first and last key of every past file, until it is rewritten.
    options.set_max_manifest_file_size(1)
    return options
