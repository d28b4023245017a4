"""Detects lost writes that RocksDB would not report, in a store that is the only copy.

RocksDB takes a missing or truncated write-ahead log (WAL), a truncated MANIFEST, and some corrupt
record headers for the end of the data. Every row written has a sequence number, so such a loss
shows as a gap between the MANIFEST and the WAL, or as a last sequence number that is too low.
"""

import logging
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_digest

log = logging.getLogger(__name__)

_WATERMARK_FILE = "WATERMARK"
_WATERMARK_FIELDS = struct.Struct(">QQQ")
# A WAL starts with a record header of 7 bytes, and then the sequence number of the first row.
_WAL_START = struct.Struct("<7xQ")
# The WAL and the MANIFEST consist of blocks of records. A header has a checksum, length and type.
_BLOCK_BYTES, _RECORD_HEADER, _MAX_RECORD_TYPE = 2**15, struct.Struct("<4xHB"), 4
_INITIAL_MANIFEST = "MANIFEST-000001"


class IntegrityError(Exception):
    """The files of a store lack data that was written to it."""


class Watermark(NamedTuple):
    """The sequence numbers before and after the last completed write, and the WAL's size after."""

    previous_sequence: int
    sequence: int
    wal_bytes: int


def is_uninitialized(path: Path) -> bool:
    """Return whether `path` holds no more than an interrupted creation of a store leaves."""
    patterns = "CURRENT", "MANIFEST-*", "OPTIONS-*", "*.log", "*.sst", _WATERMARK_FILE
    return all(file.name == _INITIAL_MANIFEST for one in patterns for file in path.glob(one))


def write_watermark(path: Path, previous_sequence: int, sequence: int) -> None:
    """Record a write that is on disk. It needs no fsync: an older watermark is a lower bound."""
    fields = _WATERMARK_FIELDS.pack(previous_sequence, sequence, _get_wal_size(path))
    descriptor = os.open(path / _WATERMARK_FILE, os.O_WRONLY | os.O_CREAT, 0o644)
    with os.fdopen(descriptor, "wb") as file:
        file.write(fields + xxh3_64_digest(fields))


def read_watermark(path: Path) -> Watermark | None:
    """Return None if the file is missing or incomplete, as it may be after a power failure."""
    with suppress(FileNotFoundError):
        content = (path / _WATERMARK_FILE).read_bytes()
        fields, checksum = content[: _WATERMARK_FIELDS.size], content[_WATERMARK_FIELDS.size :]
        if checksum == xxh3_64_digest(fields):
            return Watermark(*_WATERMARK_FIELDS.unpack(fields))
    return None


def check_record_types(path: Path) -> None:
    """Raise `IntegrityError` if a record of the WAL or the MANIFEST has a type that is not in use.

    RocksDB 9.8 loops forever on a record whose type was corrupted to that of a recycled file.
    """
    for file in [*_list_wal_files(path), *path.glob("MANIFEST-*")]:
        content = b""
        with suppress(FileNotFoundError):
            content = file.read_bytes()
        for block_start in range(0, len(content), _BLOCK_BYTES):
            offset, block_end = block_start, min(block_start + _BLOCK_BYTES, len(content))
            while offset + _RECORD_HEADER.size <= block_end:
                length, record_type = _RECORD_HEADER.unpack_from(content, offset)
                if record_type > _MAX_RECORD_TYPE:
                    raise IntegrityError(f"{file.name} has a corrupt record at byte {offset}")
                offset += _RECORD_HEADER.size + length


def check_sequences(
    path: Path, watermark: Watermark | None, manifest_sequence: int, last_sequence: int
) -> None:
    """Raise `IntegrityError` unless the recovered data, up to `last_sequence`, is complete."""
    wal_files = _list_wal_files(path)
    if not wal_files and not watermark and (manifest_sequence or any(path.glob("OPTIONS-*"))):
        raise IntegrityError("its write-ahead log, a *.log file, is missing")
    first_sequence = next(filter(None, map(_read_first_sequence, wal_files)), 0)
    if first_sequence > manifest_sequence + 1:
        raise IntegrityError(
            f"its MANIFEST ends at sequence number {manifest_sequence}, and its write-ahead log"
            f" starts at {first_sequence}"
        )
    if not watermark or last_sequence >= watermark.sequence:
        return
    is_truncated = 0 < _get_wal_size(path) < watermark.wal_bytes
    if not is_truncated or last_sequence != watermark.previous_sequence:
        raise IntegrityError(
            f"its data ends at sequence number {last_sequence}, but {watermark.sequence} was"
            " written"
        )
    log.warning(
        "The last record of the write-ahead log in %s is truncated although it was synced, so it"
        " is discarded. Check the disk, and send the last request again.",
        path,
    )


def _list_wal_files(path: Path) -> list[Path]:
    """Return the WAL files, oldest first."""
    files = (file for file in path.glob("*.log") if file.stem.isdecimal())
    return sorted(files, key=lambda file: int(file.stem))


def _get_wal_size(path: Path) -> int:
    with suppress(FileNotFoundError, IndexError):  # A flush may delete the file at any time.
        return _list_wal_files(path)[-1].stat().st_size
    return 0


def _read_first_sequence(wal_file: Path) -> int:
    """Return 0 if `wal_file` has no record."""
    with suppress(FileNotFoundError, struct.error), wal_file.open("rb") as file:
        return int(_WAL_START.unpack(file.read(_WAL_START.size))[0])
    return 0
