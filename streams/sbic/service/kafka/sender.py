"""A producer for the event loop, outside any transaction."""

import asyncio
import logging
from functools import cached_property
from threading import Thread
from typing import Any

from confluent_kafka import KafkaException, Producer

from sbic.errors import Unavailable
from sbic.service.settings import Cluster

log = logging.getLogger(__name__)

_GIVE_UP_MS = 20_000


class Sender:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._loop = cluster, asyncio.get_running_loop()

    async def deliver(self, topic: str, records: list[tuple[int, bytes, bytes]]) -> None:
        """Return once the brokers hold each partition, key and value."""
        try:
            errors = await asyncio.gather(*[self._send(topic, *record) for record in records])
        except (BufferError, KafkaException) as error:
            errors = [error]
        for failure in filter(None, errors):
            raise Unavailable(
                f"{topic} could not be written ({failure}). Send it all again: a repeated event"
                " counts once."
            )

    def _send(self, topic: str, partition: int, key: bytes, value: bytes) -> "asyncio.Future[Any]":
        outcome = self._loop.create_future()

        def settle(error: Any) -> None:
            if not outcome.done():
                outcome.set_result(error)

        def report(error: Any, _: Any) -> None:
            self._loop.call_soon_threadsafe(settle, error and error.str())

        self._producer.produce(topic, value, key or None, partition, on_delivery=report)
        return outcome

    @cached_property
    def _producer(self) -> Producer:
        settings = {"message.timeout.ms": _GIVE_UP_MS, "linger.ms": 0, "logger": log}
        producer = Producer(self._cluster.producer_config() | settings)

        def poll() -> None:
            while True:
                producer.poll(1)

        Thread(target=poll, name="sender", daemon=True).start()
        return producer
