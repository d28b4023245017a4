"""An owner outlives the expiration of its transactional id, and a former owner stays fenced."""

import signal
from contextlib import closing, nullcontext

import pytest

from sbic.service.kafka.tail import Tail
from tests.broker.proxy import END_TXN_API_KEY, run_proxied_broker
from tests.faults.load import Load
from tests.faults.rig import SHORT_SESSION, Rig

pytestmark = pytest.mark.faults
EXPIRATION_SETTINGS = {
    "transactional.id.expiration.ms": 2_000,
    "transaction.remove.expired.transaction.cleanup.interval.ms": 200,
    "producer.id.expiration.ms": 2_000,
    "producer.id.expiration.check.interval.ms": 200,
}


@pytest.fixture(scope="module")
def proxied_broker():
    with run_proxied_broker(**EXPIRATION_SETTINGS) as (broker, proxy):
        yield broker, proxy


@pytest.fixture
def rig(proxied_broker, tmp_path):
    with Rig(proxied_broker[0].address, tmp_path) as rig:
        yield rig


def list_transactional_ids(rig):
    """Return this deployment's transactional ids that the broker has not expired."""
    reader = Tail(rig.cluster, "__transaction_state", 1)
    with closing(reader):
        ends, states = reader.ends(), {}
        while not reader.has_reached(ends):
            # A key is a version and a length, of two bytes each, and then the id.
            states |= {record.key()[4:].decode(): record.value() for record in reader.read(0.1)}
    return [name for name, state in states.items() if state and name.startswith(rig.cluster.name)]


def wait_until_expired(rig):
    rig.wait(lambda: not list_transactional_ids(rig))


def test_an_idle_owner_commits_after_its_transactional_id_has_expired(rig):
    rig.create(2)
    instance, load = rig.start(), Load(rig)
    for fails_before_commit in False, True, False:
        rig.wait_idle(instance)
        wait_until_expired(rig)
        if fails_before_commit:
            rig.flag(instance, "flush between topics").touch()
        load.send(1_000)
        rig.wait(lambda: not instance.is_running or rig.backlog() == 0)

    assert instance.is_running, instance.log
    assert not rig.flag(instance, "flush between topics").exists()
    rig.assert_ends_exact(load)


def test_a_commit_is_not_repeated_if_the_id_expired_before_its_outcome_was_known(
    proxied_broker, rig
):
    proxy = proxied_broker[1]
    rig.options[1] = proxy.address
    rig.create(1)
    with Load(rig) as load:
        rig.wait_working(instance := rig.start("--instance-id", "pod"))
        proxy.drop_after_api_key = END_TXN_API_KEY
        assert "outcome is unknown" in instance.last_words(1)
        rig.wait_working(rig.start("--instance-id", "pod"))

    rig.assert_ends_exact(load)


@pytest.mark.parametrize("point", ["before the transaction", "before the renewal"])
@pytest.mark.parametrize("has_expired", [True, False], ids=["new owner idle", "new owner active"])
def test_a_former_owner_stays_fenced_after_the_transactional_id_has_expired(
    rig, point, has_expired
):
    rig.create(1)
    former, load = rig.start(*SHORT_SESSION), Load(rig)
    rig.wait_idle(former)
    wait_until_expired(rig)
    (flag := rig.flag(former, f"pause {point}")).touch()
    load.send(1_000)
    rig.wait(lambda: not flag.exists() or not former.is_running)
    assert former.is_running, former.log
    owner = rig.start(*SHORT_SESSION)
    load.send(1_000)
    rig.wait_idle(owner)

    if has_expired:
        wait_until_expired(rig)
    with nullcontext() if has_expired else load:
        if not has_expired:
            rig.wait_working(owner)
        former.process.send_signal(signal.SIGCONT)
        assert "taken over" in former.last_words(1)
    load.send(1_000)

    rig.wait(lambda: not owner.is_running or rig.backlog() == 0)
    assert owner.is_running, owner.log
    rig.assert_ends_exact(load)
