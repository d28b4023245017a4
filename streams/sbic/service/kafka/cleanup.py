"""Makes deleted data leave the brokers and the data directory of an idle deployment.

A broker never compacts a partition's active segment, and rolls that segment only on an append. It
removes a tombstone, whose key is a task's id or a worker's name, only in a later compaction.
"""

import logging
import re
import shutil
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from confluent_kafka import KafkaException, Producer

from sbic.service.kafka.topics import Topic
from sbic.service.settings import Cluster

log = logging.getLogger(__name__)

# The time after which the store of a partition that another instance owns is deleted.
UNOWNED_STORE_SECONDS = 86_400
_TIMEOUT_SECONDS = 10
_STORE_NAME = re.compile(r"(?:tasks|workers)-([0-9]+)(?:\.queue)?")


def roll_segments(cluster: Cluster, topics: Iterable[Topic]) -> None:
    """Append an aborted record, which no committed reader sees, to each partition of `topics`."""
    settings = {
        "transactional.id": f"{cluster.name}-cleanup",
        "transaction.timeout.ms": 1_000 * _TIMEOUT_SECONDS,
        "message.timeout.ms": 1_000 * _TIMEOUT_SECONDS,
        "socket.timeout.ms": 500 * _TIMEOUT_SECONDS,
        "logger": log,
    }
    producer = Producer(cluster.producer_config() | settings)
    try:
        producer.init_transactions(_TIMEOUT_SECONDS)
        producer.begin_transaction()
        for topic in topics:
            for partition in range(topic.partitions):
                producer.produce(topic.name, None, b"", partition)  # No id is empty.
        producer.flush(_TIMEOUT_SECONDS)  # An abort discards the records that are still queued.
        producer.abort_transaction(_TIMEOUT_SECONDS)
    except (KafkaException, SystemError) as error:
        log.warning("Could not roll the output topics' segments, and will retry later: %s", error)


def delete_unowned_stores(data_directory: Path, owned_partitions: Collection[int]) -> None:
    """Delete other partitions' stores that were last modified `UNOWNED_STORE_SECONDS` ago."""
    for path in data_directory.iterdir():
        match = _STORE_NAME.fullmatch(path.name)
        if not match or int(match[1]) in owned_partitions:
            continue
        if path.stat().st_mtime > time.time() - UNOWNED_STORE_SECONDS:
            continue
        # A partly deleted store must not be opened, so it first gets a name that no partition has.
        if path.is_dir():
            shutil.rmtree(data_directory / "deleted", ignore_errors=True)
            path.rename(data_directory / "deleted")
        else:
            path.unlink()
    shutil.rmtree(data_directory / "deleted", ignore_errors=True)
