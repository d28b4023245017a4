"""Asks the group's coordinator whether an assignment of partitions is still the current one."""

import asyncio
import logging
from typing import Any

from aiokafka import errors
from aiokafka.protocol.group import HeartbeatRequest

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.5
# During a rebalance, a generation lasts until its members have released their partitions.
_CURRENT = errors.NoError, errors.RebalanceInProgressError
_COORDINATOR_CHANGED = (
    errors.GroupCoordinatorNotAvailableError,
    errors.GroupLoadInProgressError,
    errors.NotCoordinatorForGroupError,
)


class Membership:
    """The member id and the generation under which partitions were assigned."""

    def __init__(self, consumer_thread: Any, generation: int) -> None:
        self._loop = consumer_thread.thread_loop
        self._coordinator = consumer_thread._consumer._coordinator
        self._generation, self._member_id = generation, self._coordinator.member_id

    def is_current(self) -> bool:
        """Block until the coordinator answers. Call it outside the consumer's thread."""
        return asyncio.run_coroutine_threadsafe(self._send_heartbeat(), self._loop).result()

    async def _send_heartbeat(self) -> bool:
        coordinator = self._coordinator
        request = HeartbeatRequest(coordinator.group_id, self._generation, self._member_id)
        while True:
            await coordinator.ensure_coordinator_known()
            try:
                error_type = errors.for_code((await coordinator._send_req(request)).error_code)
            except errors.KafkaError as error:
                log.warning("Waiting for the group's coordinator: %s", error)
            else:
                if error_type not in _COORDINATOR_CHANGED:
                    return error_type in _CURRENT
                coordinator.coordinator_dead()
            await asyncio.sleep(_RETRY_SECONDS)
