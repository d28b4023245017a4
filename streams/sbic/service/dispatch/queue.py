"""A partition's tasks in the order that they want votes: an index on disk, rebuilt at each start.

It is a B-tree in SQLite because a queue deletes at its head, which RocksDB must then step over.
"""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sbic.service.state.metadata import MAX_DEFINED_QUESTIONS

# A row's id is its rank, its question's number, and then a serial number.
_SERIAL_BITS, _QUESTION_BITS = 42, MAX_DEFINED_QUESTIONS.bit_length()
_MOST_BOOKMARKS = 200_000
_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
PRAGMA cache_size = -8000; PRAGMA secure_delete = ON;
CREATE TABLE queue (
    id INTEGER PRIMARY KEY, key BLOB UNIQUE, question INT, level INT, wanted INT, voters BLOB,
    holders BLOB
);
"""


class Entry(NamedTuple):
    """A task by its row's key. `voters` are the eight-byte keys of those who have answered it."""

    key: bytes
    question: int
    level: int
    wanted: int
    voters: bytes


class Queue:
    """Tasks by rank and then by age. A *lane* is the tasks of one rank and question."""

    def __init__(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._path, self._db = path, sqlite3.connect(path)
        self._db.executescript(_SCHEMA)
        self._serial = 0
        # Per worker and lane, the id before which no task is for them. A changed task goes to the
        # back, so this stays true, and a busy worker steps over each of their tasks only once.
        self._bookmarks: dict[tuple[bytes, int], int] = {}

    def put(self, ranked: list[tuple[Entry, int, bytes]]) -> None:
        """File each entry at the back of a rank, with the keys of those who hold a lease on it."""
        rows = (
            ((rank << _QUESTION_BITS | entry.question) << _SERIAL_BITS | serial, *entry, holders)
            for serial, (entry, rank, holders) in enumerate(ranked, self._serial)
        )
        self._db.executemany("REPLACE INTO queue VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        self._serial += len(ranked)

    def drop(self, keys: Iterable[bytes]) -> None:
        self._db.executemany("DELETE FROM queue WHERE key = ?", zip(keys))

    def get(self, key: bytes) -> Entry | None:
        row = self._db.execute("SELECT * FROM queue WHERE key = ?", (key,)).fetchone()
        return Entry(*row[1:-1]) if row else None

    def first(self, worker: bytes, ranks: range, questions: set[int]) -> tuple[int, Entry] | None:
        """Return the rank and entry of the first task that `worker` neither answered nor holds."""
        lane = ranks.start << _QUESTION_BITS
        while ahead := self._db.execute(
            "SELECT id FROM queue WHERE id >= ? ORDER BY id LIMIT 1", (lane << _SERIAL_BITS,)
        ).fetchone():
            lane = ahead[0] >> _SERIAL_BITS
            rank, question = divmod(lane, 1 << _QUESTION_BITS)
            if rank not in ranks:
                break
            if question in questions and (entry := self._in_lane(worker, lane, ahead[0])):
                return rank, entry
            lane += 1
        return None

    def flush(self) -> None:
        """Write the cached pages, which overwrites deleted entries in the file."""
        self._db.commit()

    def close(self) -> None:
        self._db.close()
        self._path.unlink()

    def _in_lane(self, worker: bytes, lane: int, head: int) -> Entry | None:
        row = self._db.execute(
            "SELECT * FROM queue WHERE id >= :start AND id < :end AND NOT instr(voters, :worker)"
            " AND NOT instr(holders, :worker) ORDER BY id LIMIT 1",
            {
                "start": self._bookmarks.get((worker, lane), head),
                "end": lane + 1 << _SERIAL_BITS,
                "worker": worker,
            },
        ).fetchone()
        if not row or row[0] != head:
            if len(self._bookmarks) > _MOST_BOOKMARKS:
                self._bookmarks.clear()
            self._bookmarks[worker, lane] = row[0] if row else lane << _SERIAL_BITS | self._serial
        return Entry(*row[1:-1]) if row else None
