"""The Faust application: an agent, two tables, and the rebalance tied to the instance."""

import asyncio
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

import faust
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from mode import Service

from sbic.service.fatal import die
from sbic.service.kafka.hooks import FAUST_LOG
from sbic.service.kafka.hooks.consumer import Transport
from sbic.service.kafka.hooks.credentials import credentials
from sbic.service.kafka.hooks.membership import Membership
from sbic.service.kafka.hooks.table import Table
from sbic.service.kafka.topics import LABELS, TASK_ROWS, WORKER_ROWS
from sbic.service.stalls import watched

if TYPE_CHECKING:
    from sbic.service.kafka.instance import Instance

_RAW: dict[str, Any] = {"key_serializer": "raw", "value_serializer": "raw", "allow_empty": True}
# The memory that each table has for the keys of recent rows, for all its partitions together.
_MEMORY = {TASK_ROWS: 32 * 2**20, WORKER_ROWS: 2 * 2**20}
_REBALANCE_SECONDS, CLEAR_SECONDS = 120, 3_600
_REPORT_SECONDS, _REPORT_PATIENCE_SECONDS = 0.25, 5


class _Boot(faust.App.BootStrategy):  # type: ignore[misc,valid-type]
    enable_web = False  # It would serve the tables to anyone.
    enable_kafka_producer = False


class App(faust.App):
    BootStrategy = _Boot
    logger = FAUST_LOG
    # The group's generation in which this instance last fenced its partitions, until it ends.
    _generation: int | None = None

    def __init__(self, instance: "Instance") -> None:
        settings, cluster, folder = instance.settings, instance.cluster, instance.settings.folder
        super().__init__(
            cluster.name,
            loop=asyncio.get_running_loop(),
            broker=[f"kafka://{address}" for address in cluster.addresses],
            broker_client_id=cluster.name,
            broker_credentials=credentials(cluster),
            broker_session_timeout=settings.session_seconds,
            broker_heartbeat_interval=min(1.0, settings.session_seconds / 3),
            broker_rebalance_timeout=_REBALANCE_SECONDS,
            broker_request_timeout=settings.session_seconds + _REBALANCE_SECONDS,
            # By default it holds the host's name, and a static member that returns under another
            # would refuse its own assignment. Nothing connects to it.
            canonical_url="http://instance",
            consumer_auto_offset_reset="none",  # Input lost to retention must not pass unseen.
            consumer_group_instance_id=settings.instance_id,
            datadir=folder,
            tabledir=folder,
            recovery_consistency_check=False,
            stream_buffer_maxsize=4,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            Table=Table,
        )
        # Any part of Faust would log a traceback, and restart itself or stop the rest gracefully.
        Service.crash = _crash  # type: ignore[method-assign,assignment]
        self.instance = instance
        self.transport = Transport(self.conf.broker_consumer, self, loop=self.loop)
        self._rows = [self._table(suffix, folder) for suffix in (TASK_ROWS, WORKER_ROWS)]
        self.agent(self.topic(instance.topics[LABELS].name, **_RAW), name="labels")(_deliver)

    def _table(self, suffix: str, folder: Path) -> Any:
        changelog = self.instance.topics[suffix]
        return self.Table(
            suffix.rpartition(".")[2],
            changelog_topic=self.topic(changelog.name, acks=False, **_RAW),
            recovery_buffer_size=2,  # At 1, Faust goes on reading the changelog after recovery.
            options={"folder": folder, "changelog": changelog, "memory": _MEMORY[suffix]},
        )

    async def _on_partitions_revoked(self, revoked: Any) -> None:
        await self.instance.release()
        await super()._on_partitions_revoked(revoked)

    async def _on_partitions_assigned(self, assigned: Any, generation_id: int = 0) -> None:
        if self.should_stop:
            return
        labels = self.instance.topics[LABELS].name
        partitions = [tp.partition for tp in assigned if tp.topic == labels]
        membership = Membership(self._consumer_thread, generation_id)
        try:  # Fence first: recovery reads up to the changelog's end as it is then.
            await self.instance.acquire(partitions, membership.is_current)
        except Exception as error:
            die(error)
        self._generation = generation_id
        await super()._on_partitions_assigned(assigned, generation_id)

    def on_rebalance_start(self) -> None:
        self._generation = None
        super().on_rebalance_start()

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        if self._generation == self.tables.recovery._generation_id:  # type: ignore[attr-defined]
            self.tables.recovery.flush_buffers()  # type: ignore[attr-defined]
            self.instance.activate(*(table.data.stores for table in self._rows))

    async def watch_consumer(self) -> None:
        """Fail liveness if the consumer's thread hangs. It answers whether or not brokers do."""
        while True:
            with watched("the consumer's thread"):
                await self._in_thread(asyncio.sleep(1))

    async def clear_buffers(self) -> None:
        """Keep erased rows from staying on disk for as long as a quiet instance runs."""
        while True:
            await asyncio.sleep(CLEAR_SECONDS)
            for store in [one for table in self._rows for one in table.data.stores.values()]:
                await asyncio.to_thread(store.clear)

    async def report_offsets(self) -> None:
        """Keep the group's offsets just behind the checkpoints, for tools that measure lag."""
        reported: dict[int, int] = {}
        while True:
            await asyncio.sleep(_REPORT_SECONDS)
            if (offsets := self.instance.offsets()) != reported and await self._report(offsets):
                reported = offsets

    async def _report(self, offsets: dict[int, int]) -> bool:
        """Return whether the group took them. It may be rebalancing, or out of reach."""
        labels, thread = self.instance.topics[LABELS].name, self._consumer_thread
        if offsets:
            places = {TopicPartition(labels, number): at for number, at in offsets.items()}
            try:
                async with asyncio.timeout(_REPORT_PATIENCE_SECONDS):
                    await self._in_thread(thread._consumer.commit(places))
            except (KafkaError, TimeoutError):
                return False
        return True

    @property
    def _consumer_thread(self) -> Any:
        return self.consumer._thread  # type: ignore[attr-defined]

    async def _in_thread(self, work: Coroutine[Any, Any, None]) -> None:
        loop = self._consumer_thread.thread_loop
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))

    async def leave(self) -> None:
        """Finish the transactions under way, leave the group, and flush the stores."""
        self._generation = None
        self._stopped.set()  # From here on Faust ignores rebalances.
        await self._report(await self.instance.release())
        thread = self._consumer_thread
        self.consumer.stop_flow()
        for table in self._rows:
            await table.data.close(table.data.stores)
        if thread._consumer:
            await thread.call_thread(thread._consumer._coordinator.close)


async def _deliver(fetches: Any) -> None:
    async for inputs in fetches:
        try:  # Faust would acknowledge the fetch, and start the agent again.
            for fetched in inputs:
                fetched.inbox.put(fetched)
        except Exception as error:
            die(error)


async def _crash(_: Service, reason: BaseException) -> None:
    die(reason)
