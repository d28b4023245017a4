"""Reads a deployment's state from its topics, beside the instances and without disturbing them."""

import asyncio
import logging
import math
from collections.abc import Iterator
from contextlib import closing

from sbic.errors import Unavailable
from sbic.service.details import details, explained
from sbic.service.kafka.feed import Feed
from sbic.service.kafka.lag import wait_for_input
from sbic.service.kafka.tail import Tail
from sbic.service.kafka.topics import LABELS, QUESTIONS, TASK_ROWS, partition_count
from sbic.service.messages import Event
from sbic.service.routing import partitions_of
from sbic.service.settings import Cluster
from sbic.service.state import dump, keys
from sbic.service.state.catalog import Catalog
from sbic.service.state.declare import fold
from sbic.service.state.offline_catalog import OfflineCatalog
from sbic.service.state.pages import PAGE_ROWS, Group, grouped
from sbic.service.views import ExplainedTask, Metadata, TaskDetail

log = logging.getLogger(__name__)


def tasks(cluster: Cluster) -> Iterator[TaskDetail]:
    return (task for group in _read_groups(cluster) for task in details(group))


def dump_tasks(cluster: Cluster) -> Iterator[Event]:
    """Yield the events of every task, after waiting for the instances to apply their input."""
    partition_count(cluster, cluster.topic(TASK_ROWS))  # It names a deployment that is missing.
    try:
        partitions = partition_count(cluster, cluster.topic(LABELS))
        if lag := wait_for_input(cluster, partitions, math.inf):
            log.warning(
                "No instance is reading %s, so its last %s records are left out.",
                cluster.topic(LABELS),
                f"{lag:,}",
            )
    except Unavailable as error:
        log.warning("Labels that the instances have not read yet are left out: %s", error)
    return (event for group in _read_groups(cluster) for event in dump.dump_tasks(group))


def get_metadata(cluster: Cluster) -> Metadata:
    partition_count(cluster, cluster.topic(QUESTIONS))  # It names a topic that is missing.
    fold(catalog := OfflineCatalog(), _read(cluster, QUESTIONS, 0))
    if not catalog.questions:
        raise Unavailable(
            f"no instance of {cluster.name} has started yet, so it has no classes. Run `sbic serve`"
            " first, or check --name."
        )
    return dump.dump_metadata(catalog)


def explain(cluster: Cluster, task: str) -> list[ExplainedTask]:
    partitions, name = partition_count(cluster, cluster.topic(TASK_ROWS)), task.encode()
    rows = _task_rows(cluster, int(partitions_of([name], partitions)[0]), name)
    return list(map(explained, grouped(rows, _catalog(cluster, partitions)))) if rows else []


def _read_groups(cluster: Cluster) -> Iterator[Group]:
    """Yield every stored task, holding one partition's rows at a time."""
    partitions = partition_count(cluster, cluster.topic(TASK_ROWS))
    for partition in range(partitions):
        if not (rows := _task_rows(cluster, partition, b"")):
            continue
        catalog = _catalog(cluster, partitions)
        for start in range(0, len(rows), PAGE_ROWS):
            yield from grouped(rows[start : start + PAGE_ROWS], catalog)


def _task_rows(cluster: Cluster, partition: int, task: bytes) -> list[tuple[bytes, bytes]]:
    rows = {
        key: row
        for key, row in _read(cluster, TASK_ROWS, partition)
        if key.startswith(keys.TASKS) and (not task or keys.split(key)[1] == task)
    }
    return sorted((key, row) for key, row in rows.items() if row)


def _catalog(cluster: Cluster, partitions: int) -> Catalog:
    """Return the classes, names and sums. Read after rows, it knows all that those refer to."""
    catalog = OfflineCatalog()
    with closing(Feed(cluster, partitions, catalog)) as feed:
        asyncio.run(feed.catch_up())
    return catalog


def _read(cluster: Cluster, suffix: str, partition: int) -> Iterator[tuple[bytes, bytes]]:
    """Yield the keys and values of a partition, up to its present end."""
    with closing(Tail(cluster, cluster.topic(suffix), 1, only=partition)) as tail:
        ends = tail.ends()
        while not tail.has_reached(ends):
            yield from ((record.key(), record.value()) for record in tail.read(0.2))
