"""Consecutive records of one partition, as columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbic.engine.arrays import Ints
from sbic.engine.blobs import Blobs, stacked


class Batch(NamedTuple):
    """Times are in milliseconds. `origins` has the header of each record that was passed on."""

    offsets: Ints
    times: Ints
    values: Blobs
    keys: Blobs
    origins: Blobs

    @classmethod
    def posted(cls, offset: int, time: int, values: Sequence[bytes]) -> "Batch":
        """Return records that came over HTTP."""
        offsets, none = np.arange(offset, offset + len(values)), Blobs.of([None] * len(values))
        return cls(offsets, np.full(len(values), time), Blobs.of(values), none, none)

    @classmethod
    def of(cls, parts: Sequence["Batch"]) -> "Batch":
        """Return the parts one after another."""
        if len(parts) < 2:
            return parts[0] if parts else NO_RECORDS
        offsets, times, *strings = zip(*parts, strict=True)
        return cls(np.concatenate(offsets), np.concatenate(times), *map(stacked, strings))

    def rows(self, low: int, high: int) -> "Batch":
        """Return a copy of some of the records."""
        places, strings = np.arange(low, high), (self.values, self.keys, self.origins)
        return Batch(self.offsets[places], self.times[places], *(s.take(places) for s in strings))


NO_RECORDS = Batch.posted(0, 0, [])
