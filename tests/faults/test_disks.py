"""A full disk stops either runtime with the remedy, and loses nothing that was acknowledged."""

from contextlib import ExitStack, suppress
from http.client import HTTPException
from itertools import count

import pytest

from tests.api.served import Api, embedded
from tests.broker import free_port
from tests.command import SBIC, sbic, table
from tests.deployment import Instance
from tests.faults.disks import small_disk, spoil
from tests.faults.load import Load

pytestmark = pytest.mark.faults
FULL = "the disk under --data is full"


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "data") as small:
        yield small


@pytest.fixture
def start(tmp_path):
    def started():
        stack.callback((instance := embedded(tmp_path)).kill)
        return instance

    with ExitStack() as stack:
        yield started


def labels(batch):
    return [{"task": f"t{batch}-{at}", "worker": f"w{at % 9}", "label": "yes"} for at in range(500)]


def test_an_instance_whose_disk_fills_stops_and_another_takes_over(rig, disk):
    rig.create(2)
    with Load(rig) as load:
        rig.wait_working(full := rig.start("--session-seconds", 6, data="data"))
        disk.fill(full)
        other = rig.start()
        assert FULL in full.last_words(1)
        assert rig.backlog() > 0
        rig.wait_working(other)
        disk.make_room()
        rig.wait_working(other, rig.start(data="data"))

    rig.assert_ends_exact(load)


def test_the_embedded_service_acknowledges_nothing_that_a_full_disk_lost(start, disk, tmp_path):
    api = Api(full := start())
    api.send(labels(0))
    disk.fill(full)
    with suppress(OSError, HTTPException):
        for refused in count(1):
            api.send(labels(refused))
    assert FULL in full.last_words(1)
    disk.make_room()

    def stored():
        return set(table(sbic("export", "--data", tmp_path / "data").stdout)["task"])

    api = Api(start())
    assert stored() == {one["task"] for batch in range(refused) for one in labels(batch)}
    api.send(labels(refused))
    assert len(stored()) == 500 * (refused + 1)


def test_the_embedded_service_leaves_its_damaged_store_as_it_is(start, tmp_path):
    api = Api(first := start())
    for batch in range(20):
        api.send(labels(batch))
    first.stop()
    spoil(tmp_path / "data")
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.sst")}
    own = (
        "--classes",
        "no,yes",
        "--data",
        str(tmp_path / "data"),
        "--port",
        str(port := free_port()),
    )

    again = Instance([*SBIC, "serve", *own], tmp_path / "again.log", port)
    try:
        assert "Restore it from a backup" in again.last_words(2)
    finally:
        again.kill()
    assert (
        "Restore it from a backup" in sbic("export", "--data", tmp_path / "data", status=2).stderr
    )
    assert {path: path.read_bytes() for path in files} == files
