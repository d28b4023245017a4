"""Faust's consumer, handing over a whole fetch as one message.

Faust spends about four asyncio tasks on each message, and commits offsets apart from state. Here it
sees one message for the input of all partitions, and one for each changelog partition. The offsets
that count are checkpoints, in the owners' transactions.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import aiokafka
from aiokafka.consumer.fetcher import READ_COMMITTED
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.errors import BrokerResponseError, OffsetOutOfRangeError
from faust.transport.drivers import aiokafka as driver

from sbic.errors import BadInput, Unavailable
from sbic.service.fatal import die
from sbic.service.flow.inbox import Fetched, Inbox
from sbic.service.kafka.hooks import FAUST_LOG, batches, connections
from sbic.service.kafka.wire import unpacked

_FETCH_WAIT_MS = 20
_LOOK_SECONDS = 0.05


class _Thread(driver.AIOKafkaConsumerThread):
    logger = FAUST_LOG
    # The states of input partitions with no backlog, which are not fetched until Faust asks again.
    # Records that were fetched ahead would wait for a whole round, and hold up newer ones.
    _paused: Sequence[Any] = ()

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        # Faust ties these to its own exactly-once mode, which never rolls RocksDB back.
        consumer._isolation_level, consumer._fetch_max_wait_ms = "read_committed", _FETCH_WAIT_MS
        batches.install()
        connections.install()
        # aiokafka would leave the group unattended until asked for the error. Faust never asks.
        GroupCoordinator._push_error_to_user = lambda _, error: die(error)
        return consumer

    async def _fetch_records(
        self, consumer: Any, active_partitions: Any, timeout: Any = None, max_records: Any = None
    ) -> Any:
        fetcher = consumer._fetcher
        if consumer._closed or fetcher._closed:
            raise aiokafka.ConsumerStoppedError
        assert fetcher._isolation_level == READ_COMMITTED
        for state in self._paused:
            state.resume()
        with fetcher._subscriptions.fetch_context(), _fatal_refusals():
            news = fetcher._create_fetch_waiter()
            if not (messages := await self._take_all(fetcher, active_partitions, news)):
                await asyncio.wait([news], timeout=_LOOK_SECONDS)
                messages = await self._take_all(fetcher, active_partitions, news)
            if not news.cancel():
                news.result()  # It carries authorisation errors.
            return messages

    async def _take_all(self, fetcher: Any, active: Any, news: Any) -> dict[Any, list[Any]]:
        app: Any = self.app
        subscriptions, messages = fetcher._subscriptions, {}
        inputs: list[Fetched] = []
        if subscriptions.reassignment_in_progress or not self.consumer.flow_active:
            return {}
        wake = partial(self.thread_loop.call_soon_threadsafe, fetcher._notify, news)
        for tp in tuple(active):
            inbox: Inbox | None = None
            if tp.topic not in app.tables.changelog_topics:
                if (inbox := app.instance.inboxes.get(tp.partition)) is None:
                    continue  # Input waits until the partition is restored.
                inbox.wake_fetcher = wake
            if not (subscriptions.is_assigned(tp) and (fetched := await _take(fetcher, tp, inbox))):
                continue
            # A batch of nothing but transaction markers is passed on too, to move the offset.
            if inbox is None:
                messages[tp] = _message(tp, fetched.end, fetched)
            else:
                if not inputs:
                    messages[tp] = _message(tp, fetched.end, inputs)
                inputs.append(fetched)
        if inputs:
            self._pause(subscriptions.subscription.assignment, app.tables.changelog_topics)
        return messages

    def _pause(self, assignment: Any, changelogs: set[str]) -> None:
        states = (assignment.state_value(tp) for tp in assignment.tps if tp.topic not in changelogs)
        self._paused = [one for one in states if one.has_valid_position and one.position == one.lso]
        for state in self._paused:
            state.pause()


def _message(tp: Any, end: int, value: object) -> list[Any]:
    return [aiokafka.ConsumerRecord(*tp, end - 1, 0, 0, None, value, None, 0, 0, ())]


@contextmanager
def _fatal_refusals() -> Iterator[None]:
    try:
        yield
    except OffsetOutOfRangeError as error:
        place, offset = next(iter(error.args[0].items()))
        die(
            BadInput(
                f"{place.topic} partition {place.partition} no longer has offset {offset}, which"
                " was never read: retention deleted it. Lengthen the retention, start afresh under"
                " another --name, and send the labels again."
            )
        )
    except (BrokerResponseError, Unavailable) as error:
        die(error)


async def _take(fetcher: Any, tp: Any, inbox: Inbox | None) -> Fetched | None:
    if inbox is not None and not inbox.sought:
        fetcher.seek_to(tp, inbox.taken)
        inbox.sought = True
    state = fetcher._subscriptions.subscription.assignment.state_value(tp)
    if not state.has_valid_position:
        return None
    start = state.position
    if inbox is not None:
        inbox.end = state.lso
        if not inbox.has_room(start):
            return None
    packed = (await fetcher.fetched_records({tp})).get(tp, [])
    if state.position == start:
        return None
    return Fetched(unpacked(packed, start), start, state.position, inbox)


class _Consumer(driver.Consumer):
    logger = FAUST_LOG

    def _new_consumer_thread(self) -> Any:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _new_offset(self, tp: Any) -> None:
        self._acked[tp].clear()
        self._acked_index[tp].clear()

    async def _add_gap(self, tp: Any, offset_from: int, offset_to: int) -> None:
        """Batches are always apart by their length."""

    async def perform_seek(self) -> None:
        """Each partition resumes from its own checkpoint."""

    def on_buffer_full(self, tp: Any) -> None:
        """The inboxes hold the fetcher back."""

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust would take the lack of its own commits for a stall."""


class Transport(driver.Transport):
    Consumer = _Consumer
