"""Every client replaces a silently dropped connection within a minute."""

import signal
from concurrent.futures import Future
from threading import Thread

import pytest

import sbic
from sbic.service.kafka.tail import Tail
from sbic.service.settings import Cluster
from tests.api.served import Api
from tests.broker import wait_for
from tests.broker.proxy import END_TXN_API_KEY, JOIN_GROUP_API_KEY, run_proxied_broker
from tests.faults.load import Load
from tests.faults.rig import Rig, accepted

pytestmark = pytest.mark.faults
RECOVERY_TIMEOUT_SECONDS = 60


@pytest.fixture(scope="module")
def proxied_broker():
    with run_proxied_broker() as (broker, proxy):
        yield broker, proxy


@pytest.fixture
def proxy(proxied_broker):
    return proxied_broker[1]


@pytest.fixture
def rig(proxied_broker, proxy, tmp_path):
    """Its instances connect through the proxy, and the test's own clients connect directly."""
    with Rig(proxied_broker[0].address, tmp_path) as rig:
        rig.options[1] = proxy.address
        rig.create(1)
        yield rig


def run_in_thread(function):
    """A daemon thread, so that a call that never returns does not block the test's exit."""
    future = Future()

    def run_function():
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run_function, daemon=True).start()
    return future


def test_an_instance_recovers_when_all_its_connections_are_dropped(rig, proxy):
    def build_events(name):
        question = {"type": "question", "question": name, "classes": ["a", "b"]}
        return [question, {"task": "t", "worker": "w", "label": "a", "question": name}]

    api = Api(instance := rig.start())
    rig.wait_idle()
    api.send(build_events("before"))
    rig.wait(lambda: len(rig.latest("consensus")) == 1)
    rig.wait_idle()

    proxy.drop_connections()
    # This needs the API's producer, the group's consumer, the producer and the reader of
    # declarations, an admin client and the transactional producer.
    request = run_in_thread(lambda: api.exchange("POST", "/events", build_events("after")))

    wait_for(lambda: len(rig.latest("consensus")) == 2, RECOVERY_TIMEOUT_SECONDS, rig.logs)
    assert request.result(5)[0].status in (200, 503)  # The request has its own timeout.
    assert instance.status("/readyz") == 200


def test_a_commit_whose_response_is_dropped_counts_once(rig, proxy):
    with Load(rig) as load:
        rig.wait_working(instance := rig.start())
        proxy.drop_after_api_key = END_TXN_API_KEY
        rig.wait(lambda: proxy.drop_after_api_key is None)
        expected_count = accepted(instance) + 2_000
        wait_for(lambda: accepted(instance) > expected_count, RECOVERY_TIMEOUT_SECONDS, rig.logs)

    rig.assert_ends_exact(load)


def test_an_instance_joins_when_the_response_to_its_join_is_dropped(rig, proxy):
    proxy.drop_after_api_key = JOIN_GROUP_API_KEY
    instance = rig.start("--instance-id", "pod")
    rig.wait(lambda: proxy.drop_after_api_key is None)

    wait_for(lambda: instance.status("/readyz") == 200, RECOVERY_TIMEOUT_SECONDS, rig.logs)
    assert instance.partitions == {0}


def test_clients_recover_when_their_connections_are_dropped(rig, proxy):
    cluster = Cluster(proxy.address, rig.cluster.name)
    client, tail = (
        sbic.Client(proxy.address, cluster.name),
        Tail(cluster, cluster.topic("labels"), 1),
    )
    client.send(sbic.Event("before", "w", "yes"))
    wait_for(tail.read)
    assert tail.ends() == {0: 1}

    proxy.drop_connections()
    sending = run_in_thread(lambda: client.send(sbic.Event("after", "w", "yes")))
    listing = run_in_thread(tail.ends)

    records = wait_for(tail.read, RECOVERY_TIMEOUT_SECONDS)
    assert [record.key() for record in records] == [b"after"]
    assert sending.result(5) == 1
    assert listing.result(5) in ({0: 1}, {0: 2})
    tail.close()


def test_an_instance_outlives_an_outage_longer_than_its_socket_timeouts(proxied_broker, rig):
    broker = proxied_broker[0]
    with Load(rig) as load:
        rig.wait_working(instance := rig.start())
        rig.strike(instance, "pause before the commit")
        broker.process.send_signal(signal.SIGSTOP)
        try:
            instance.process.send_signal(signal.SIGCONT)
            instance.assert_live_for(35)
        finally:
            broker.process.send_signal(signal.SIGCONT)
        rig.wait_working(instance)

    rig.assert_ends_exact(load)
