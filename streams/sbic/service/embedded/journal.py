"""The output streams, kept beside the rows and written in the same batch."""

import re
from itertools import islice

import msgspec

from sbic.errors import BadInput
from sbic.service.embedded.retention import Retention
from sbic.service.flow.changes import Changes, Pairs
from sbic.service.messages import removal
from sbic.service.state import keys
from sbic.service.state.store import Store
from sbic.service.views import PAGE_MESSAGES, Stream

_LETTERS = keys.STREAM_CODES
# An offset and, while a follower pages through the consensus from "start", the journal's end when
# it began. That follower never saw the tasks that were deleted earlier, so those may expire.
_CURSOR = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")


class Journal:
    """Messages are numbered across all streams, and the store's offset is the next number."""

    def __init__(self, store: Store) -> None:
        self._store, self._retention = store, Retention(store)

    def commit(self, changes: Changes, tasks: Store, workers: Store) -> None:
        """Write the rows and messages, all or nothing, and return once they are on disk."""
        rows, self._next = Pairs(), self._store.offset
        if changes.is_maintenance:  # First, so that a new message overrides an expired index row.
            changes.has_expiry_backlog = self._retention.expire_messages(rows)
        rows.parts += changes.task_rows.parts + changes.worker_rows.parts
        self._compact("consensus", changes.consensus, rows)
        self._compact("workers", changes.workers, rows)
        self._append("signals", list(changes.signals.values), rows)
        self._append("rejected", list(map(msgspec.json.encode, changes.rejections)), rows)
        self._store.write(rows, self._next)

    def read(self, stream: Stream, cursor: str) -> tuple[list[bytes], str]:
        end, prefix = self._store.offset, keys.JOURNAL + _LETTERS[stream]
        start, initial_end = _parse_cursor(cursor, end)
        found = islice(self._store.scan(prefix, prefix + start.to_bytes(8)), PAGE_MESSAGES)
        rows = [(at, value) for key, value in found if (at := int.from_bytes(key[-8:])) < end]
        # Checked after the scan, because messages may expire in another thread during it.
        if max(start, initial_end) < self._retention.get_min_offset(stream):
            raise BadInput(
                f"the cursor {cursor!r} is outside what {stream} now holds: retention has passed"
                " it. Begin again from start."
            )
        after = rows[-1][0] + 1 if len(rows) == PAGE_MESSAGES else end
        suffix = f"-{initial_end}" if stream == "consensus" and after < initial_end else ""
        return [value for _, value in rows], f"{after}{suffix}"

    def _append(self, stream: Stream, values: list[bytes | None], rows: Pairs) -> list[bytes]:
        prefix, first = keys.JOURNAL + _LETTERS[stream], self._next
        self._next += len(values)
        places = [prefix + number.to_bytes(8) for number in range(first, self._next)]
        rows.extend(places, values)
        return places

    def _compact(self, stream: Stream, messages: Pairs, rows: Pairs) -> None:
        """Append the messages, and delete those that they replace."""
        latest = dict(iter(messages))
        if stream == "consensus":  # Nothing may stand for a forgotten worker: it would name them.
            latest = {key: value or removal(stream, key) for key, value in latest.items()}
        index = list(map((keys.LATEST + _LETTERS[stream]).__add__, latest))
        replaced = list(filter(None, self._store.get(index)))
        rows.extend(replaced, [None] * len(replaced))
        places = self._append(stream, list(latest.values()), rows)  # None leaves a gap.
        rows.extend(
            index, [value and at for value, at in zip(latest.values(), places, strict=True)]
        )


def _parse_cursor(cursor: str, end: int) -> tuple[int, int]:
    """Return the two offsets of `cursor`, given the journal's `end`."""
    if cursor in ("start", "end"):
        return 0 if cursor == "start" else end, end
    if match := _CURSOR.fullmatch(cursor):
        start, initial_end = map(int, match.groups("0"))
        if max(start, initial_end) <= end:
            return start, initial_end
    raise BadInput(f"the cursor {cursor!r} is not one that was given. Use that, start or end.")
