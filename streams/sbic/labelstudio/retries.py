"""Repeats a request that the server rejected without applying it: status 401 or 429."""

import logging
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count

import httpx

log = logging.getLogger(__name__)

_MAX_BACKOFF_SECONDS, _MAX_RETRY_AFTER_SECONDS = 30, 600


class RetryingAuth(httpx.Auth):
    """Renews the access token once after a 401, and waits after each 429.

    The SDK renews a token when it expires by the local clock, which may be behind the server's.
    `renew_headers` returns the authorization headers for a new access token.
    """

    def __init__(self, renew_headers: Callable[[], dict[str, str]]) -> None:
        self._renew_headers = renew_headers

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        for failure_count in count():
            response = yield request
            # The request that renews the token has no such header.
            if response.status_code == 401 and "Authorization" in request.headers:
                request.headers.update(self._renew_headers())
                response = yield request
            if response.status_code != 429:
                return
            delay = max(get_backoff_seconds(failure_count), _parse_retry_after(response.headers))
            log.warning(f"Label Studio's rate limit gave status 429. Trying again in {delay:g} s.")
            time.sleep(delay)


def get_backoff_seconds(failure_count: int) -> int:
    """Return the delay after a failure that follows `failure_count` earlier ones.

    >>> [get_backoff_seconds(failure_count) for failure_count in range(7)]
    [1, 2, 4, 8, 16, 30, 30]
    """
    return min(1 << failure_count, _MAX_BACKOFF_SECONDS)


def _parse_retry_after(headers: httpx.Headers) -> float:
    """Return the seconds in Retry-After, or 0. A date is compared with the server's own Date."""
    value, seconds = headers.get("Retry-After", ""), 0.0
    with suppress(KeyError, OverflowError, TypeError, ValueError):
        if value.isdecimal():
            seconds = float(value)
        else:
            interval = parsedate_to_datetime(value) - parsedate_to_datetime(headers["Date"])
            seconds = interval.total_seconds()
    return min(seconds, _MAX_RETRY_AFTER_SECONDS)
