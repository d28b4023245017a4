"""An event's `time`, as microseconds since 1970 and as text."""

import logging
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from sbic.engine.arrays import Ints
from sbic.errors import BadInput

log = logging.getLogger(__name__)

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)
# As seconds this is in the year 5138, and as milliseconds in 1973.
_MILLISECONDS_FROM = 1e11
# A numeric time can lie outside the years 1 to 9999, which `datetime` cannot hold.
_EXPANDED_YEAR = re.compile(r"([+-]?\d{3,5}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?)Z", re.ASCII)
_TOLERATED_SKEW_MICROSECONDS, _WARNING_INTERVAL_SECONDS = 60 * 10**6, 60
_next_warning_at = 0.0


def parse_time(value: str | float) -> int:
    """Return `value` in microseconds, or raise `BadInput`.

    >>> parse_time("1970-01-01T00:00:01Z"), parse_time(2), parse_time("0000-12-31T00:00:00Z")
    (1000000, 2000000, -62135683200000000)
    """
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
            return (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) // _MICROSECOND
        except (ValueError, OverflowError):
            if match := _EXPANDED_YEAR.fullmatch(value):
                with suppress(ValueError):
                    return int(np.datetime64(match[1], "us").astype(np.int64))
    elif abs(value) < 1_000 * _MILLISECONDS_FROM:
        return round(value * (1e6 if abs(value) < _MILLISECONDS_FROM else 1e3))
    raise BadInput(
        f"the time {value!r} is neither ISO 8601 text nor a number of seconds or milliseconds since"
        ' 1970. Write it as "2027-01-01T12:00:00Z", or leave it out.'
    )


def format_times(microseconds: Ints) -> list[str]:
    """Return each time as text that `parse_time` reads back exactly."""
    texts = np.datetime_as_string(microseconds.astype("datetime64[us]"), timezone="UTC")
    return list(texts.tolist())


def limit_record_times(milliseconds: Ints, keys: Iterable[bytes], now: int) -> Ints:
    """Return records' timestamps, with one that is missing or after `now` replaced by `now`.

    One that is far ahead is also limited to those of the later records with its key, which may be
    corrections that were sent before `now`.

    >>> times = np.array([5, 10**9, 3, 7, 11, -1])
    >>> limit_record_times(times, [b"a", b"a", b"b", b"a", b"a", b"a"], now=10).tolist()
    [5, 7, 3, 7, 10, 10]
    """
    limited = np.where((milliseconds < 0) | (milliseconds > now), now, milliseconds)
    is_far_ahead = milliseconds > now + _TOLERATED_SKEW_MICROSECONDS // 1_000
    if is_far_ahead.any():
        limits: dict[bytes, int] = {}
        for index, key in reversed(list(enumerate(keys))):
            limit = limits[key] = min(limits.get(key, now), int(limited[index]))
            if is_far_ahead[index]:
                limited[index] = limit
    return limited


def limit_event_times(event_times: Ints, record_times: Ints) -> Ints:
    """Return `event_times`, none later than its record's: a future event could not be corrected."""
    global _next_warning_at
    index = int(np.argmax(event_times - record_times))
    is_far_ahead = event_times[index] - record_times[index] > _TOLERATED_SKEW_MICROSECONDS
    if is_far_ahead and time.monotonic() >= _next_warning_at:
        _next_warning_at = time.monotonic() + _WARNING_INTERVAL_SECONDS
        log.warning(
            "An event has the time %s but was sent at %s, so it is ordered by the latter. Check"
            " the producer's clock, time zone and unit.",
            *format_times(np.array([event_times[index], record_times[index]])),
        )
    return np.minimum(event_times, record_times)
