"""Has aiokafka hand over a fetch's batches unopened, for `wire` to read.

It still splits the fetch, checks and expands each batch, and drops those of aborted transactions.
"""

from typing import Any, NoReturn

from aiokafka.consumer import fetcher
from aiokafka.record import default_records, memory_records

from sbic.errors import BadInput
from sbic.service.fatal import die
from sbic.service.flow.inbox import BATCH_BYTES, BATCH_RECORDS
from sbic.service.kafka.wire import Packed


class _Whole(default_records._DefaultRecordBatchPy):  # type: ignore[misc]
    """A batch that seems to hold one record: itself. An empty batch holds none."""

    def __iter__(self) -> Any:
        self.offset = self.next_offset - 1
        return iter([self] if self._num_records else [])


class _PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    def _contains_abort_marker(self, batch: _Whole) -> bool:
        """The log cleaner can remove a marker and keep its batch, for the producer's epoch."""
        return bool(batch._num_records and super()._contains_abort_marker(batch))

    def _consumer_record(self, tp: Any, batch: _Whole) -> Packed:
        batch._maybe_uncompress()
        has_times = batch.timestamp_type == batch.CREATE_TIME
        time = batch.first_timestamp if has_times else batch.max_timestamp
        data = batch._buffer[batch._pos :] if batch._pos else batch._buffer
        return Packed(data, batch._num_records, batch.base_offset, time, has_times)


class _FetchResult(fetcher.FetchResult):  # type: ignore[misc]
    def getall(self, max_records: None = None) -> list[Packed]:
        """Return up to about a transaction's worth."""
        batches, records, size = [], 0, 0
        while records < BATCH_RECORDS and size < BATCH_BYTES and (batch := self.getone()):
            batches.append(batch)
            records, size = records + batch.records, size + len(batch.data)
        return batches


def _refuse_old(_: Any, version: int) -> NoReturn:
    die(
        BadInput(
            f"the input has records in format {version}, from before Kafka 0.11, and only format 2"
            " is read. Copy them to a new topic."
        )
    )


def install() -> None:
    fetcher.PartitionRecords, fetcher.FetchResult = _PartitionRecords, _FetchResult
    fetcher.MemoryRecords = memory_records._MemoryRecordsPy
    memory_records.DefaultRecordBatch, memory_records.LegacyRecordBatch = _Whole, _refuse_old
