"""Gives aiokafka's connections a timeout for each type of request.

aiokafka has one timeout for all requests, and Faust requires it to exceed the session timeout. A
fetch or a heartbeat on a silently dropped connection would wait for all of that time.
"""

from collections.abc import Awaitable
from typing import Any

from aiokafka import conn
from aiokafka.protocol.group import JoinGroupRequest, SyncGroupRequest

_REQUEST_TIMEOUT_SECONDS = 15
# The coordinator answers these only when every member has joined, which can take longer than this.
# After a timeout the member joins again under the same id.
_REBALANCE_REQUESTS = JoinGroupRequest, SyncGroupRequest
_REBALANCE_REQUEST_TIMEOUT_SECONDS = 40


class _Connection(conn.AIOKafkaConnection):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._request_timeout = _REQUEST_TIMEOUT_SECONDS

    def send(self, request: Any, expect_response: bool = True) -> Awaitable[Any]:
        if isinstance(request, _REBALANCE_REQUESTS):
            self._request_timeout = _REBALANCE_REQUEST_TIMEOUT_SECONDS
        try:
            return self._close_on_timeout(super().send(request, expect_response))
        finally:
            self._request_timeout = _REQUEST_TIMEOUT_SECONDS

    async def _close_on_timeout(self, response: Awaitable[Any]) -> Any:
        """aiokafka would keep using the connection after a metadata request timed out."""
        try:
            return await response
        except TimeoutError:
            self.close(conn.CloseReason.CONNECTION_TIMEOUT)
            raise


def install() -> None:
    conn.AIOKafkaConnection = _Connection
