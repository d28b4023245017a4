"""Expires the journal's signals, rejections and records of deleted tasks.

Messages have no timestamps. A time index maps a time to the journal's offset at that time, so a
message that predates the index is kept for `RETENTION_SECONDS` from the index's first entry.
"""

import time
from itertools import islice

import msgspec

from sbic.engine.blobs import Blobs
from sbic.service.flow.changes import Pairs
from sbic.service.flow.outputs import message_keys
from sbic.service.messages import Removal, is_removal
from sbic.service.state import keys
from sbic.service.state.store import Store
from sbic.service.views import Stream

RETENTION_SECONDS = 7 * 86_400
_BATCH_MESSAGES = 20_000
_EXPIRING_STREAMS: tuple[Stream, ...] = "signals", "rejected", "consensus"


class Retention:
    def __init__(self, store: Store) -> None:
        self._store, self._has_backlog = store, False

    def get_min_offset(self, stream: Stream) -> int:
        """Return the offset after the last expired message of `stream`."""
        return self._read_progress(stream)[0]

    def expire_messages(self, rows: Pairs) -> bool:
        """Add a batch of deletions to `rows`. Return whether more messages are due to expire."""
        now = time.time()
        if not self._has_backlog:
            rows.add(_encode_time_key(now), self._store.offset.to_bytes(8))
        cutoff = _encode_time_key(now - RETENTION_SECONDS)
        due = {key: value for key, value in self._store.scan(keys.TIME_INDEX) if key <= cutoff}
        end = max(map(int.from_bytes, due.values()), default=0)
        backlogs = [self._expire_stream(stream, end, rows) for stream in _EXPIRING_STREAMS]
        self._has_backlog = any(backlogs)
        if not self._has_backlog:
            rows.extend(list(due), [None] * len(due))
        return self._has_backlog

    def _expire_stream(self, stream: Stream, end: int, rows: Pairs) -> bool:
        """Expire messages before the offset `end`. Return whether some are left to examine."""
        min_offset, start = self._read_progress(stream)
        if start >= end:
            return False
        prefix, expired_keys, next_start = keys.JOURNAL + keys.STREAM_CODES[stream], [], end
        messages = islice(self._store.scan(prefix, prefix + start.to_bytes(8)), _BATCH_MESSAGES)
        for count, (key, message) in enumerate(messages, 1):
            if (offset := int.from_bytes(key[-8:])) >= end:
                break
            if count == _BATCH_MESSAGES:
                next_start = offset + 1
            if stream == "consensus":
                if not is_removal(message):
                    continue
                expired_keys.append(_get_index_key(message))
            expired_keys.append(key)
            min_offset = offset + 1
        rows.extend(expired_keys, [None] * len(expired_keys))
        progress = msgspec.msgpack.encode((min_offset, next_start))
        rows.add(keys.EXPIRY + keys.STREAM_CODES[stream], progress)
        return next_start < end

    def _read_progress(self, stream: Stream) -> tuple[int, int]:
        """Return the offsets after the last expired message and after the last examined one."""
        row = self._store.get([keys.EXPIRY + keys.STREAM_CODES[stream]])[0]
        return msgspec.msgpack.decode(row, type=tuple[int, int]) if row else (0, 0)


def _encode_time_key(seconds: float) -> bytes:
    return keys.TIME_INDEX + int(1_000 * max(seconds, 0)).to_bytes(8)


def _get_index_key(message: bytes) -> bytes:
    """Return the key of the row that points to this `Removal` as its task's latest message."""
    removal = msgspec.json.decode(message, type=Removal)
    message_key = message_keys(Blobs.of_texts([removal.task]), removal.question)[0]
    return keys.LATEST + keys.STREAM_CODES["consensus"] + message_key
