"""A map from keys to rows that takes whole batches, and holds only the keys in memory.

Rows are appended to a nameless file. Each key has an entry in one array: a header word (the two
lengths, and whether the row is unsaved), a word for the row (its checksum and where it is), and the
key, padded to a whole word. A hash table finds the entries. A dictionary would take three times the
memory, and hold the interpreter's lock while it worked.
"""

import errno
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from sbic.engine.arrays import Ints, bare, inline, kernel
from sbic.engine.blobs import Blobs, Bytes, copy, same
from sbic.engine.numba_hooks import AHEAD, prefetch, read_at
from sbic.service.hashing import SEED, hash_of

# A slot holds the top of its key's hash, above the place of the entry's header. Zero is empty.
_PLACE = 2**32 - 1
_UNSAVED, _KEY_SIZE, _ROW_SHIFT = 1 << 62, 2**24 - 1, 24
_OFFSET, _CHECK_SHIFT = 2**39 - 1, 39
_LEAST_SLOTS, _GROWTH_WORDS = 64, 2**15
# To read on over a gap this long costs less than to ask the system again.
_GAP_BYTES, _WINDOW_BYTES = 2**13, 2**16


class Recent:
    """An entry's *place* counts words. The one at 0 has no row, and stands for a missing key."""

    def __init__(self, folder: Path | None) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._words, self._slots = np.zeros(2, np.int64), np.zeros(_LEAST_SLOTS, np.int64)
        self._end, self._count, self._unsaved = 2, 0, list[Ints]()
        self.disk_bytes = 0

    @property
    def memory_bytes(self) -> int:
        return self._words.nbytes + self._slots.nbytes

    def get(self, keys: Blobs) -> tuple[Blobs, Ints]:
        """Return the rows, and which keys it knows nothing of."""
        places = self._slots[_locate(*self._arrays(), keys.data, keys.edges)[1]] & _PLACE
        return self._rows(places), np.flatnonzero(places == 0)

    def put(self, keys: Blobs, rows: Blobs) -> None:
        self._file.write(rows.data.data)
        self._file.flush()
        if (most := self._end + 3 * len(keys) + len(keys.data) // 8) > len(self._words):
            self._words.resize(most + min(most, _GROWTH_WORDS), refcheck=False)
        if 10 * (self._count + len(keys)) > 7 * len(self._slots):
            self._slots = _resized(self._slots, 10 * (self._count + len(keys)) // 7)
        batch = keys.data, keys.edges, rows.data, rows.edges
        self._end, new, unsaved = _put(*self._arrays(), self._end, self.disk_bytes, *batch)
        self._count, self.disk_bytes = self._count + new, self.disk_bytes + len(rows.data)
        if len(unsaved):
            self._unsaved.append(unsaved)

    def save(self, size: int) -> Iterator[tuple[Blobs, Blobs]]:
        """Yield the unsaved keys and rows, oldest first, about `size` bytes at a time.

        They count as saved only once the caller has come back for more after the last.
        """
        words, places = self._words, np.concatenate([np.zeros(0, np.int64), *self._unsaved])
        places = places[(words[places + 1] & _OFFSET).argsort()]
        headers = words[places] & ~_UNSAVED
        ends = ((headers >> _ROW_SHIFT) + (headers & _KEY_SIZE)).cumsum()
        for part in np.split(places, np.flatnonzero(np.diff(ends // size)) + 1):
            yield Blobs(*_keys(words, words.view(np.uint8), part)), self._rows(part)
        words[places], self._unsaved = headers, []

    def close(self) -> None:
        self._file.close()

    def _rows(self, places: Ints) -> Blobs:
        sizes, spots = (self._words[places] & ~_UNSAVED) >> _ROW_SHIFT, self._words[places + 1]
        edges, filled = np.append(0, sizes.cumsum()), np.flatnonzero(sizes)
        order, data = filled[(spots[filled] & _OFFSET).argsort()], np.empty(edges[-1], np.uint8)
        window = np.empty(sizes.max(initial=_WINDOW_BYTES), np.uint8)
        if not _read(self._file.fileno(), spots, edges, order, data, window):
            raise OSError(errno.EIO, "the disk under --data did not give back what was written")
        return Blobs(data, edges)

    def _arrays(self) -> tuple[Ints, Bytes, Ints, np.uint64]:
        return self._words, self._words.view(np.uint8), self._slots, SEED


@inline
def _checksum(data: Bytes, low: int, high: int) -> int:
    total = np.uint32(0)
    for step in range(high - low):
        total = np.uint32(total + data[np.uint64(low + step)] * np.uint32(2 * step + 1))
    return int(np.int64(total) & 2**24 - 1)


@kernel
def _locate(
    words: Ints, arena: Bytes, slots: Ints, seed: np.uint64, data: Bytes, edges: Ints
) -> tuple[Ints, Ints]:
    """Return each key's tag, and its slot or the empty one that it would take."""
    tags, found = np.empty(len(edges) - 1, np.int64), np.empty(len(edges) - 1, np.int64)
    for key in range(len(tags)):
        tags[key] = hash_of(seed, data, edges[key], edges[key + 1]) & ~_PLACE
    # Short loops let the processor wait for many cache misses at once.
    last = len(tags) - 1
    for key, tag in enumerate(tags):
        prefetch(slots, tags[min(key + AHEAD, last)] >> 32 & len(slots) - 1)
        slot = tag >> 32 & len(slots) - 1
        while slots[slot] and slots[slot] & ~_PLACE != tag:
            slot = slot + 1 & len(slots) - 1
        found[key] = slot
    for key in range(len(tags)):
        prefetch(words, slots[found[min(key + AHEAD, last)]] & _PLACE)
        low, high = edges[key], edges[key + 1]
        found[key] = _probe(words, arena, slots, found[key], tags[key], data, low, high)
    return tags, found


@inline
def _probe(
    words: Ints, arena: Bytes, slots: Ints, slot: int, tag: int, data: Bytes, low: int, high: int
) -> int:
    """Return the key's slot, or the empty one that it would take, looking on from `slot`."""
    while slots[slot]:
        place = slots[slot] & _PLACE
        if slots[slot] - place == tag and words[place] & _KEY_SIZE == high - low:  # noqa: SIM102
            if same(arena, 8 * place + 16, data, low, high):
                break
        slot = slot + 1 & len(slots) - 1
    return slot


@bare
def _read(file: int, spots: Ints, edges: Ints, order: Ints, rows: Bytes, window: Bytes) -> bool:
    """Read the rows in the file's `order`. Return whether all are as they were written."""
    low, high, is_whole = 0, 0, True
    for rank, key in enumerate(order):
        at, size = spots[key] & _OFFSET, edges[key + 1] - edges[key]
        if at + size > high:
            low, high = at, at + size
            for later in order[rank + 1 :]:
                start = spots[later] & _OFFSET
                end = start + edges[later + 1] - edges[later]
                if start > high + _GAP_BYTES or end > low + len(window):
                    break
                high = end
            is_whole &= read_at(file, window.ctypes.data, high - low, low) == high - low
        copy(rows, edges[key], window, at - low, at - low + size)
        is_whole &= _checksum(rows, edges[key], edges[key + 1]) == spots[key] >> _CHECK_SHIFT
    return is_whole


@kernel
def _put(
    words: Ints,
    arena: Bytes,
    slots: Ints,
    seed: np.uint64,
    end: int,
    offset: int,
    data: Bytes,
    edges: Ints,
    rows: Bytes,
    row_edges: Ints,
) -> tuple[int, int, Ints]:
    """Return the new end, how many keys are new, and the entries that have become unsaved."""
    tags, found = _locate(words, arena, slots, seed, data, edges)
    unsaved, count, new = np.empty(len(tags), np.int64), 0, 0
    for key, tag in enumerate(tags):
        low, high = edges[key], edges[key + 1]
        slot = _probe(words, arena, slots, found[key], tag, data, low, high)
        if not slots[slot]:
            slots[slot], words[end], new = tag | end, 0, new + 1
            end = (copy(arena, 8 * end + 16, data, low, high) + 7) // 8
        place, first, last = slots[slot] & _PLACE, row_edges[key], row_edges[key + 1]
        unsaved[count] = place
        count += not words[place] & _UNSAVED
        words[place] = _UNSAVED | last - first << _ROW_SHIFT | high - low
        words[place + 1] = _checksum(rows, first, last) << _CHECK_SHIFT | offset + first
    return end, new, unsaved[:count].copy()


@kernel
def _resized(slots: Ints, least: int) -> Ints:
    count = len(slots)
    while count <= least:
        count *= 2
    larger = np.zeros(count, np.int64)
    for value in slots:
        if value:
            slot = value >> 32 & count - 1
            while larger[slot]:
                slot = slot + 1 & count - 1
            larger[slot] = value
    return larger


@kernel
def _keys(words: Ints, arena: Bytes, places: Ints) -> tuple[Bytes, Ints]:
    edges = np.zeros(len(places) + 1, np.int64)
    for key, place in enumerate(places):
        edges[key + 1] = edges[key] + (words[place] & _KEY_SIZE)
    data = np.empty(edges[-1], np.uint8)
    for key, place in enumerate(places):
        copy(data, edges[key], arena, 8 * place + 16, 8 * place + 16 + edges[key + 1] - edges[key])
    return data, edges
