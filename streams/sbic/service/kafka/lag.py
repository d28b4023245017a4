"""Waits for a deployment to apply what its input topic holds, so that an export lacks nothing."""

import time
from contextlib import closing

from confluent_kafka import OFFSET_END

from sbic.service.kafka.tail import Tail
from sbic.service.kafka.topics import LABELS
from sbic.service.settings import Cluster

_POLL_SECONDS, _PROGRESS_TIMEOUT_SECONDS = 0.1, 10


def wait_for_input(cluster: Cluster, partition_count: int, timeout_seconds: float) -> int:
    """Return the number of input records that are still unread, which is 0 after a full wait.

    The wait also ends after `timeout_seconds`, or when no instance is making progress.
    """
    topic, partitions = cluster.topic(LABELS), range(partition_count)
    deadline = time.monotonic() + timeout_seconds
    with closing(Tail(cluster, topic, partition_count, OFFSET_END)) as tail:
        starts = tail.starts(topic, partitions)
        for _ in range(2):  # The second pass covers the events that the first one forwarded.
            ends, previous_lag, progressed_at = tail.ends(), None, time.monotonic()
            while True:
                offsets = tail.group_offsets(topic, partitions)
                lag = sum(max(ends[n] - max(offsets[n], starts[n]), 0) for n in partitions)
                if not lag:
                    break
                if lag != previous_lag:
                    previous_lag, progressed_at = lag, time.monotonic()
                if time.monotonic() > min(deadline, progressed_at + _PROGRESS_TIMEOUT_SECONDS):
                    return lag
                time.sleep(_POLL_SECONDS)
    return 0
