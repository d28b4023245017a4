"""The sizes of events that `Client` sends to a real broker."""

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

import sbic
from sbic import Event
from sbic.service.clients.kafka import KafkaAccess
from sbic.service.settings import MAX_RECORD_BYTES

MIB = 2**20


@pytest.fixture
def client(deployment):
    deployment.create(1)
    return sbic.Client(deployment.cluster.brokers, deployment.cluster.name)


def build_group_event(size):
    """Return an event whose JSON is within 1 KiB of `size` bytes."""
    workers = [f"{number:0497}" for number in range(size // 500)]
    return Event(type="group", group="g", workers=workers)


def test_an_event_near_the_documented_limit_is_sent_and_accepted(client, deployment):
    event = build_group_event(4 * MIB - 1024)

    assert client.send(event) == 1

    deployment.start()
    deployment.wait_idle()
    assert deployment.records("rejected") == []
    assert any(event.workers[-1].encode() in one.value() for one in deployment.records("questions"))


def test_nothing_is_sent_if_an_event_is_over_the_limit(client, deployment):
    with pytest.raises(sbic.BadInput, match=r"group event is 4,19\d,\d+ bytes .* \(4 MiB\)"):
        client.send([Event("t", "w", "yes"), build_group_event(4 * MIB + 1024)])
    assert client.send(Event("later", "w", "yes")) == 1
    assert [record.key() for record in deployment.records("labels")] == [b"later"]


def test_a_record_that_its_key_puts_over_the_limit_is_bad_input(client, deployment):
    with pytest.raises(sbic.BadInput, match="with its key, is over the limit"):
        KafkaAccess(deployment.cluster).send([Event("t" * (5 * MIB), "w", "yes")])


def test_a_topic_with_a_lower_limit_is_named_with_the_remedy(client, deployment):
    deployment.configure("labels", {"max.message.bytes": 1_000})

    with pytest.raises(sbic.Unavailable, match=f"max.message.bytes to {MAX_RECORD_BYTES}"):
        client.send(build_group_event(2 * MIB))


@pytest.mark.faults
def test_sending_waits_when_the_queue_is_full(client, deployment):
    """The events add up to more than librdkafka's default queue of 1 GiB."""
    events = [build_group_event(900_000)] * 1_300

    assert KafkaAccess(deployment.cluster).send(events) == len(events)

    topic = TopicPartition(deployment.cluster.topic("labels"), 0)
    assert deployment.admin.list_offsets({topic: OffsetSpec.latest()})[
        topic
    ].result().offset == len(events)
