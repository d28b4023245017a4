"""Follows every partition of a topic, reading committed records only."""

import logging
import time
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, TypeVar

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec

from sbic.service.fatal import denial
from sbic.service.kafka.topics import OUTAGES
from sbic.service.settings import Cluster

log = logging.getLogger(__name__)

_RECORDS_AT_ONCE = 200
_OFFSETS_TIMEOUT_SECONDS = 5
_Answer = TypeVar("_Answer")


class Tail:
    """A reader outside any group. `behind` holds the partitions whose end it has not just seen."""

    def __init__(
        self,
        cluster: Cluster,
        topic: str,
        partitions: int,
        start: int | list[int] = OFFSET_BEGINNING,
        only: int | None = None,
    ) -> None:
        """With an offset for each partition as `start`, one that the topic lacks is an error."""
        exact = {"auto.offset.reset": "error"} if isinstance(start, list) else {}
        self.consumer = Consumer(cluster.reader_config() | exact | {"logger": log})
        self._cluster = cluster
        self._topic, numbers = topic, range(partitions) if only is None else [only]
        self.positions = (
            dict(enumerate(start)) if isinstance(start, list) else dict.fromkeys(numbers, start)
        )
        self.behind = set(self.positions)
        self.consumer.assign([TopicPartition(topic, *at) for at in self.positions.items()])

    def read(self, seconds: float = 0) -> list[Any]:
        """Return the records that have come, waiting this long for the first."""
        records = []
        first = self.consumer.poll(seconds)
        for record in [] if first is None else [first, *self.consumer.consume(_RECORDS_AT_ONCE, 0)]:
            error, partition, offset = record.error(), record.partition() or 0, record.offset() or 0
            if error is None:
                records.append(record)
                self.positions[partition] = offset + 1
                self.behind.add(partition)
            elif error.code() == KafkaError._PARTITION_EOF:
                self.positions[partition] = offset
                self.behind.discard(partition)
            elif error.retriable() or error.code() in OUTAGES:
                log.warning("Reading %s: %s", self._topic, error.str())
            elif error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:  # It needs no group.
                failure = KafkaException(error)
                raise denial(failure, self._topic) or failure
        return records

    def starts(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        """Return each partition's first offset. It blocks until the brokers answer."""
        return self._offsets(topic, partitions, OffsetSpec.earliest())

    def group_offsets(self, topic: str, partitions: Collection[int]) -> dict[int, int]:
        """Return the offsets that the deployment last committed, or negative numbers."""
        wanted = [TopicPartition(topic, number) for number in partitions]
        found = _patiently(topic, self.consumer.committed, wanted) if wanted else []
        return {one.partition: one.offset for one in found}

    def ends(self) -> dict[int, int]:
        """Return the committed end of every partition. It blocks until the brokers answer."""
        return self._offsets(self._topic, self.positions, OffsetSpec.latest())

    def has_reached(self, ends: dict[int, int]) -> bool:
        return all(max(self.positions[number], 0) >= end for number, end in ends.items())

    def close(self) -> None:
        self.consumer.close()

    @cached_property
    def _admin(self) -> AdminClient:
        """The consumer would ask for one offset at a time, each behind the fetch under way."""
        return AdminClient(self._cluster.client_config(), logger=log)

    def _offsets(self, topic: str, partitions: Collection[int], which: Any) -> dict[int, int]:
        def ask(wanted: dict[TopicPartition, Any], seconds: float) -> dict[int, int]:
            (admin := self._admin).poll(0)
            try:
                found = admin.list_offsets(
                    wanted, isolation_level=IsolationLevel.READ_COMMITTED, request_timeout=seconds
                )
                offsets = {at.partition: answer.result().offset for at, answer in found.items()}
                if min(offsets.values()) < 0:  # A timeout can give OFFSET_INVALID and no error.
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
                return offsets
            except KafkaException:
                # After a broker restarts, this client may go on asking with a leader's old epoch.
                vars(self).pop("_admin", None)
                raise

        wanted = {TopicPartition(topic, number): which for number in partitions}
        return _patiently(topic, ask, wanted) if wanted else {}


def _patiently(topic: str, ask: Callable[[Any, float], _Answer], about: object) -> _Answer:
    while True:
        try:
            return ask(about, _OFFSETS_TIMEOUT_SECONDS)
        except KafkaException as error:
            if denied := denial(error, topic):
                raise denied from error
            log.warning("Waiting for the offsets of %s: %s", topic, error.args[0].str())
            time.sleep(0.2)
