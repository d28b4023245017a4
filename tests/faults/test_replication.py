"""New topics get the replication factor of the whole cluster, whichever brokers are up."""

from contextlib import ExitStack

import pytest

from tests.broker import SMALL, free_port, running_broker, stopped_broker
from tests.command import sbic
from tests.faults.rig import Rig

pytestmark = pytest.mark.faults


def build_joining_broker(first, node_id):
    """Return the context of a stopped broker that uses `first` as its controller."""
    settings = {
        "process.roles": "broker",
        "node.id": node_id,
        "controller.quorum.voters": first.settings["controller.quorum.voters"],
        "listeners": f"PLAINTEXT://127.0.0.1:{(port := free_port())}",
    }
    return stopped_broker(port, jvm=SMALL, cluster=first.cluster_id, **settings)


def list_replica_counts(rig):
    topics = rig.admin.list_topics(timeout=30).topics
    return {
        len(partition.replicas)
        for name, topic in topics.items()
        if name.startswith(rig.cluster.name)
        for partition in topic.partitions.values()
    }


def test_an_instance_waits_for_a_booting_cluster_unless_replicas_is_given(tmp_path):
    with ExitStack() as stack:
        settings = {"transaction.state.log.replication.factor": 3}
        first = stack.enter_context(running_broker(jvm=SMALL, **settings))
        rig, explicit = (stack.enter_context(Rig(first.address, tmp_path)) for _ in range(2))
        instance = rig.start("--partitions", 1)
        others = [stack.enter_context(build_joining_broker(first, node)) for node in (2, 3)]
        rig.wait(lambda: "need 3 replicas" in instance.log or list_replica_counts(rig))
        assert list_replica_counts(rig) == set()
        assert (instance.status("/healthz"), instance.status("/readyz")) == (200, 503)
        sbic("topics", "--replicas", 1, *explicit.options)
        assert list_replica_counts(explicit) == {1}

        for broker in others:
            broker.start()
        rig.wait(lambda: instance.status("/readyz") == 200)

        assert list_replica_counts(rig) == {3}
        assert "fewer than 3 replicas" in sbic("topics", *explicit.options).stderr
        assert not sbic("topics", "--replicas", 1, *explicit.options).stderr


def test_a_registered_broker_that_is_down_gets_a_replica(tmp_path):
    with (
        running_broker(jvm=SMALL) as first,
        build_joining_broker(first, 2) as second,
        Rig(first.address, tmp_path) as rig,
    ):
        second.start()
        rig.wait(lambda: len(rig.admin.list_topics(timeout=30).brokers) == 2)
        second.process.terminate()
        rig.wait(lambda: len(rig.admin.list_topics(timeout=30).brokers) == 1)

        sbic("topics", *rig.options)

        assert list_replica_counts(rig) == {2}


def test_serve_takes_replicas(rig):
    instance = rig.start("--replicas", 2)

    rig.wait(lambda: "need 2 replicas" in instance.log or not instance.is_running)

    assert "give --replicas 1" in instance.log
    assert list_replica_counts(rig) == set()
