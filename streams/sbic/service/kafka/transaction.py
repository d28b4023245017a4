"""One fenced Kafka transaction per batch of a partition. Every call here blocks.

The input offset is committed as the checkpoint row. The group is told of it afterwards, because
librdkafka's `send_offsets_to_transaction` can hang for good once a broker has been lost.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException, Producer

from sbic.errors import Unavailable
from sbic.service.fatal import unwrapped
from sbic.service.flow.arrivals import ORIGIN_HEADER
from sbic.service.flow.changes import Changes, Pairs
from sbic.service.kafka import topics as names
from sbic.service.kafka.hooks import bulk
from sbic.service.kafka.topics import Topic
from sbic.service.settings import Cluster
from sbic.service.stalls import watched
from sbic.service.state.store import Store

log = logging.getLogger(__name__)

_ATTEMPT_SECONDS = 30
# The longest outage that a transaction outlives. A dead owner's is aborted sooner, by the next.
_OUTAGE_MS = 600_000
_PURGED = KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT
# The brokers drop an idle producer's state after transactional.id.expiration.ms and
# producer.id.expiration.ms.
_EXPIRED = KafkaError.INVALID_PRODUCER_ID_MAPPING, KafkaError.UNKNOWN_PRODUCER_ID


class Transactions:
    """The only writer of one partition. Making one fences whoever wrote it before.

    `is_owner` asks the group's coordinator whether the partition has stayed with this instance.
    """

    def __init__(
        self,
        cluster: Cluster,
        topics: dict[str, Topic],
        partition: int,
        is_owner: Callable[[], bool],
    ) -> None:
        self._topics, self._partition, self._is_owner = topics, partition, is_owner
        # The next input offset, as last committed.
        self.offset: int | None = None
        # By topic: the offset of the last record that was reported on, and why one was refused.
        self._last: dict[str, int] = {}
        self._refused: dict[str, str] = {}
        # The changes that the producer may be reading. After a failure they must outlive it.
        self._lent: list[Changes] = []
        self._config = cluster.producer_config() | {
            "transactional.id": f"{cluster.name}-{partition}",
            "transaction.timeout.ms": _OUTAGE_MS,
            "queue.buffering.max.kbytes": 2**31 - 1,
            "linger.ms": 50,  # A commit sends at once whatever waits.
            "retry.backoff.ms": 10,
            "logger": log,
        }
        self._start_producer()

    def commit(self, changes: Changes, tasks: Store, workers: Store) -> None:
        """Commit the changes, and only then write their rows to the stores."""
        began = time.time()
        try:
            self._transact_with_renewal(changes)
        except (KafkaException, SystemError) as error:
            raise self._explained(unwrapped(error)) from None
        self.offset = changes.offset or self.offset
        for suffix, rows, store in (
            (names.TASK_ROWS, changes.task_rows, tasks),
            (names.WORKER_ROWS, changes.worker_rows, workers),
        ):
            if rows:
                store.write(rows, self._last[self._topics[suffix].name] + 1)
            store.mark_current(began)

    def close(self) -> None:
        self._producer.close()

    def _start_producer(self) -> None:
        """Create the producer, and fence any other that has its transactional id."""
        self._producer = Producer(self._config)
        with suppress(KafkaException):
            # Otherwise the first batch waits a second for metadata.
            for topic in self._topics.values():
                self._producer.list_topics(topic.name, _ATTEMPT_SECONDS)
        _persist(self._producer.init_transactions)

    def _transact_with_renewal(self, changes: Changes) -> None:
        """Run the transaction, and run it again if the producer id had expired."""
        offsets_before = self._last.copy()
        try:
            self._transact(changes)
        except KafkaException as error:
            cause = error.args[0]
            if cause.code() not in _EXPIRED or not cause.txn_requires_abort():
                raise
            self._producer.flush(1)  # For the delivery reports.
            if self._last != offsets_before:
                # An earlier attempt to commit may have succeeded, so a repeat could count twice.
                raise Unavailable(
                    f"the producer id of partition {self._partition} expired during a transaction,"
                    " so its outcome is unknown. Nothing is lost: start this instance again."
                ) from error
            self._renew_producer_id()
            self._transact(changes)

    def _renew_producer_id(self) -> None:
        """Abort the transaction, which makes librdkafka request a new id in place of its old one.

        The brokers refuse that request while another producer holds the transactional id, but grant
        it once that producer has expired too. So only the group can tell who the owner is.
        """
        self._check_ownership()
        try:
            _persist(self._producer.abort_transaction)
        except (KafkaException, SystemError) as error:
            if not _is_fenced(unwrapped(error)):
                raise
            # If this instance is still the owner, the id was taken by a former owner that was
            # paused after its first check. Its last check has kept it from writing.
            self._check_ownership()
            with suppress(KafkaException, SystemError):
                self._producer.close()
            self._start_producer()
        self._check_ownership()
        self._refused.clear()
        log.info("Renewed the expired producer id of partition %d", self._partition)

    def _check_ownership(self) -> None:
        if not self._is_owner():
            raise KafkaException(KafkaError(KafkaError._FENCED))

    def _transact(self, changes: Changes) -> None:
        producer = self._producer
        producer.begin_transaction()
        self._lent.append(changes)
        try:
            self._produce_changes(changes)
        except KafkaException as error:
            if error.args[0].code() == KafkaError._STATE:
                # The transaction has already failed. Only a transactional call raises the cause.
                producer.begin_transaction()
            raise
        _persist(producer.commit_transaction)
        self._lent.clear()

    def _produce_changes(self, changes: Changes) -> None:
        producer = self._producer
        self._send(names.TASK_ROWS, changes.task_rows)
        self._send(names.WORKER_ROWS, changes.worker_rows)
        self._send(names.CONSENSUS, changes.consensus)
        self._send(names.SIGNALS, changes.signals)
        for key, value in changes.workers:
            producer.produce(self._topics[names.WORKERS].name, value, key, on_delivery=self._note)
        for rejection in changes.rejections:
            value = msgspec.json.encode(rejection)
            producer.produce(self._topics[names.REJECTED].name, value, on_delivery=self._note)
        labels = self._topics[names.LABELS].name
        for home, parcel, stamps in changes.forwards:
            origin: Any = [(ORIGIN_HEADER, stamps)]
            producer.produce(labels, parcel, partition=home, headers=origin, on_delivery=self._note)

    def _send(self, suffix: str, pairs: Pairs) -> None:
        if not pairs:
            return
        topic, (last_keys, last_values) = self._topics[suffix], pairs.parts[-1]
        partition = self._partition % topic.partitions
        for number, (keys, values) in enumerate(pairs.parts, 1):
            if count := len(keys) - (number == len(pairs.parts)):
                bulk.produce(self._producer, topic.name, partition, keys, values, count)
        last = len(last_keys) - 1  # Its delivery report gives the offset.
        record = last_values[last] or None, last_keys[last]
        self._producer.produce(topic.name, *record, partition, on_delivery=self._note)

    def _note(self, error: KafkaError | None, record: Any) -> None:
        if error is None:
            self._last[record.topic()] = record.offset()
        elif error.code() not in _PURGED:
            self._refused.setdefault(record.topic(), error.str())

    def _explained(self, error: BaseException) -> BaseException:
        """Return why a transaction failed, naming any topics that refused it."""
        try:
            self._producer.flush(1)  # For the delivery reports, and any fatal error behind this.
        except (KafkaException, SystemError) as fatal:
            error = unwrapped(fatal)
        if not isinstance(error, KafkaException) or _is_fenced(error):
            return error
        causes = "; ".join(map(": ".join, self._refused.items())) or error.args[0].str()
        return Unavailable(
            f"a batch could not be written ({causes}). Nothing is lost: check the brokers, and the"
            " topics' settings and ACLs, and start again."
        )


def _is_fenced(error: BaseException) -> bool:
    return isinstance(error, KafkaException) and error.args[0].code() == KafkaError._FENCED


def _persist(call: Callable[[float], None]) -> None:
    """Repeat a call until its outcome is known. After any other failure the instance must stop."""
    while True:
        try:
            with watched("the Kafka client"):
                return call(_ATTEMPT_SECONDS)
        except KafkaException as error:
            if not error.args[0].retriable():
                raise
            log.warning("Waiting for the brokers: %s", error.args[0].str())
