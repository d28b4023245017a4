"""Restores and readers pass the empty batches that Kafka's log cleaner leaves."""

from contextlib import suppress

import pytest
from aiokafka.record.memory_records import MemoryRecords

from sbic.service.state import keys
from tests.command import sbic, table
from tests.faults.load import Load

pytestmark = pytest.mark.faults
CHANGELOGS = "changelog.tasks", "changelog.workers"
PROMPT_COMPACTION = {
    "segment.ms": 100,
    "delete.retention.ms": 100,
    "min.cleanable.dirty.ratio": 0.0,
}


def list_empty_batch_types(broker, topic):
    """Return whether each empty batch in the broker's files of a topic is `control` or `data`."""
    types = set()
    for segment in (broker.folder / "data" / f"{topic}-0").glob("*.log"):
        with suppress(FileNotFoundError):  # The cleaner replaces segments.
            records = MemoryRecords(segment.read_bytes())
            while (batch := records.next_batch()) is not None:
                if not list(batch):
                    types.add("control" if batch.is_control_batch else "data")
    return types


def write_aborted_transaction(rig, transactional_id, is_fenced):
    """The cleaner keeps each producer's last batch. Fencing makes that batch the abort marker."""
    producer = rig.producer(**{"transactional.id": transactional_id})
    producer.init_transactions()
    producer.begin_transaction()
    for suffix in CHANGELOGS:
        producer.produce(rig.cluster.topic(suffix), b"aborted", keys.CHECKPOINT, 0)
    assert producer.flush(30) == 0
    if is_fenced:
        rig.producer(**{"transactional.id": transactional_id}).init_transactions()
    else:
        producer.abort_transaction()


def test_a_changelog_with_empty_batches_is_restored_and_exported(own_broker, own_rig):
    rig = own_rig
    rig.create(1)
    for suffix in CHANGELOGS:
        rig.configure(suffix, PROMPT_COMPACTION)
    write_aborted_transaction(rig, "fenced", is_fenced=True)
    write_aborted_transaction(rig, "aborted", is_fenced=False)
    topics = list(map(rig.cluster.topic, CHANGELOGS))

    with Load(rig) as load:
        rig.wait_working(first := rig.start())
        rig.wait(
            lambda: all(
                list_empty_batch_types(own_broker, topic) == {"control", "data"} for topic in topics
            )
        )
    rig.wait_idle()
    first.stop()

    with load:
        rig.wait_working(rig.start())

    rig.assert_ends_exact(load)
    assert len(table(sbic("export", *rig.options).stdout)) == len(rig.latest("consensus"))
