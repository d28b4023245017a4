"""The order key of a metadata record, and the correction of one that was stored too far ahead."""

from collections.abc import Hashable, Iterable

# The event's time in microseconds, its position in the input, and its index in the record.
Stamp = tuple[int, int, int]


def correct_future_stamps(entries: Iterable[tuple[Hashable, Stamp]], now: int) -> list[Stamp]:
    """Return the stamps of `entries`, which are subjects and stamps in log order.

    A stamp whose time is after `now` is replaced by one just after the earlier entries of its
    subject, so it overrules those and any later event overrules it.

    >>> correct_future_stamps([("a", (5, 1, 0)), ("a", (900, 2, 0)), ("a", (7, 3, 0))], now=10)
    [(5, 1, 0), (6, 0, 0), (7, 3, 0)]
    """
    stamps, latest_times = list[Stamp](), dict[Hashable, int]()
    for subject, stamp in entries:
        latest_time = latest_times.get(subject, 0)
        stamps.append(stamp if stamp[0] <= now else (latest_time + 1, 0, 0))
        latest_times[subject] = max(latest_time, stamps[-1][0])
    return stamps
