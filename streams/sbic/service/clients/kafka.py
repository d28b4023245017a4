"""A client of a deployment, through its topics."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import filterfalse
from typing import Any

import msgspec
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError, KafkaException, Producer

from sbic.errors import BadInput, Unavailable
from sbic.service.clients.access import messages
from sbic.service.clients.encoding import encode_event
from sbic.service.fatal import denial
from sbic.service.kafka.tail import Tail
from sbic.service.kafka.topics import LABELS, partition_count
from sbic.service.messages import TASK_EVENTS, Event, Worker, is_removal, removal
from sbic.service.settings import MAX_RECORD_BYTES, Cluster
from sbic.service.views import ExplainedTask, Metadata, Stream, TaskDetail

_decode_worker = msgspec.json.Decoder(Worker).decode
_LOOK_SECONDS = 0.2
# Events that are about no task share a key, so that they are read in the order sent.
_CONTROL_KEY = "metadata"
_QUEUE_KIB = 64 * 2**10
# Longer than an instance's, so that a large event can cross a slow link.
_SOCKET_TIMEOUT_MS = 30_000


class KafkaAccess:
    """It needs no instance to be running. What cannot be used goes to the topic of rejections."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self.where = cluster, cluster.topic(LABELS)
        self._failures: list[Any] = []

    def send(self, events: Iterable[Event]) -> int:
        try:
            return self._send(events)
        except (KafkaException, SystemError) as error:
            raise denial(error, self.where) or error from None

    def _send(self, events: Iterable[Event]) -> int:
        producer, count = self._producer, 0
        self._failures.clear()
        # A partition that reads a label before its question's classes would give the question the
        # service's classes. So every partition gets a copy of those before the first label.
        declarations: dict[str | None, list[Event]] = {}
        for count, event in enumerate(events, 1):
            is_task_event = event.type in TASK_EVENTS
            if is_task_event and event.question in declarations:
                self._broadcast_classes(declarations.pop(event.question))
            elif event.type == "question" and event.classes:
                declarations.setdefault(event.question, []).append(event)
            self._produce(str(event.task) if is_task_event else _CONTROL_KEY, encode_event(event))
            # Labels that follow a declaration must not reach the brokers before it.
            if event.type == "question" or count % 50_000 == 0:
                producer.flush()
        producer.flush()
        if failures := self._failures:
            remedy = "Send"
            if failures[0].code() == KafkaError.MSG_SIZE_TOO_LARGE:
                remedy = f"Set the topic's max.message.bytes to {MAX_RECORD_BYTES}, and send"
            raise Unavailable(
                f"{len(failures):,} of {count:,} events did not reach {self.where}"
                f" ({failures[0].str()}). {remedy} them all again: a repeated label counts once."
            )
        return count

    def _broadcast_classes(self, declarations: list[Event]) -> None:
        for one in declarations:
            value = encode_event(Event(type="question", question=one.question, classes=one.classes))
            for partition in range(self._partition_count):
                self._produce(_CONTROL_KEY, value, partition)

    def _produce(self, key: str, value: bytes, partition: int = -1) -> None:
        """Queue a record. If the queue is full, wait until it has been delivered."""
        try:
            self._producer.produce(self.where, value, key, partition)
        except BufferError:
            self._producer.flush()
            self._produce(key, value, partition)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.MSG_SIZE_TOO_LARGE:
                raise
            raise BadInput(
                f"an event of {len(value):,} bytes of JSON, with its key, is over the limit of"
                f" {MAX_RECORD_BYTES:,} bytes for a record. Shorten it."
            ) from error

    def follow(self, stream: Stream, history: bool, wait: float) -> Iterator[list[bytes]]:
        topic, start = self._cluster.topic(stream), OFFSET_BEGINNING if history else OFFSET_END
        partitions = partition_count(self._cluster, topic)
        with closing(Tail(self._cluster, topic, partitions, start)) as tail:
            ends, due = tail.ends(), time.monotonic() + wait
            while True:
                caught_up = tail.has_reached(ends)
                records = tail.read(min(wait, _LOOK_SECONDS) if caught_up else _LOOK_SECONDS)
                values = [record.value() or removal(stream, record.key()) for record in records]
                if values or (caught_up and time.monotonic() >= due):
                    yield values
                    due = time.monotonic() + wait

    def tasks(self) -> Iterator[TaskDetail]:
        from sbic.service.clients import snapshot

        return snapshot.tasks(self._cluster)

    def dump_tasks(self) -> Iterator[Event]:
        from sbic.service.clients import snapshot

        return snapshot.dump_tasks(self._cluster)

    def get_metadata(self) -> Metadata:
        from sbic.service.clients import snapshot

        return snapshot.get_metadata(self._cluster)

    def find_unknown_workers(self, names: Collection[str]) -> list[str]:
        unknown = set(names)
        try:
            for values in messages(self, "workers", history=True, forever=False) if unknown else ():
                workers = map(_decode_worker, filterfalse(is_removal, values))
                unknown.difference_update(worker.worker for worker in workers)
                if not unknown:
                    break
        except Unavailable:  # A producer may lack the ACL to read that topic.
            return []
        return sorted(unknown)

    def explain(self, task: str) -> list[ExplainedTask]:
        from sbic.service.clients import snapshot

        return snapshot.explain(self._cluster, task)

    @cached_property
    def _producer(self) -> Producer:
        self._partition_count = partition_count(self._cluster, self.where)
        settings = {
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: self._failures.append(error),
            "linger.ms": 20,
            "queue.buffering.max.kbytes": _QUEUE_KIB,
            "socket.timeout.ms": _SOCKET_TIMEOUT_MS,
        }
        return Producer(self._cluster.producer_config() | settings)
