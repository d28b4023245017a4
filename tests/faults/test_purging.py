"""Deleted data leaves the brokers' disks and `--data` while a deployment receives nothing."""

import sys
import tarfile
from pathlib import Path

import pytest

from sbic.service.kafka.topics import CONFIGS
from tests.api import served
from tests.api.served import Api
from tests.broker import wait_for

pytestmark = pytest.mark.faults

# Neither repeats a substring, so a compressed block holds its first occurrence verbatim.
WORKER, TASK, KEPT_TASK = "Qz7Xw9Kv2Jp4Ym8R", "Hb3Nc6Fd1Gs5Lt0W", "Ue4Ai8Oo2Py6Tr1E"
SHORT_INTERVALS = """
from sbic.cli import main
from sbic.service.embedded import retention
from sbic.service.flow import maintenance
from sbic.service.kafka import cleanup
from sbic.service.kafka.hooks import app
from sbic.service.state import store
maintenance.INTERVAL_SECONDS = maintenance.INITIAL_DELAY_SECONDS = app.CLEAR_SECONDS = 2
retention.RETENTION_SECONDS = store.COMPACTION_SECONDS = cleanup.UNOWNED_STORE_SECONDS = 3
main()
"""
COMMAND = [sys.executable, "-c", SHORT_INTERVALS]


def find_files(directories, *texts):
    """Return the files that contain any of `texts`."""
    while True:
        try:
            files = [file for one in directories for file in one.rglob("*") if file.is_file()]
            return [one for one in files if any(x.encode() in one.read_bytes() for x in texts)]
        except FileNotFoundError:  # A compaction replaced it, so the list is out of date.
            continue


def wait_until_purged(directories):
    def find_remaining():
        return find_files(directories, WORKER, TASK)

    wait_for(lambda: not find_remaining(), 60, lambda: str(find_remaining()))
    assert find_files(directories, KEPT_TASK)


def send_events(api):
    api.send([{"task": task, "worker": WORKER, "label": "yes"} for task in (TASK, KEPT_TASK)])
    api.send({"task": "skipped", "worker": WORKER, "label": None})
    api.send({"type": "history", "worker": WORKER, "confusion": {"no": {"no": 5}}})
    api.send({"type": "open", "task": "announced"})
    api.task(TASK, votes=1)
    assert TASK in api.next("other", count=100, lease_seconds=1e6)
    wait_for(lambda: WORKER in str(api.stream("workers")[0]))


def send_deletions(api):
    api.send([{"type": "delete", "task": TASK}, {"type": "forget", "worker": WORKER}])


def test_deleted_data_leaves_an_idle_kafka_deployment(own_broker, own_rig, tmp_path):
    rig = own_rig
    rig.create(2)
    compacted = [name for name, one in CONFIGS.items() if one.get("cleanup.policy") == "compact"]
    for suffix in compacted:
        delays = {"delete.retention.ms": 1_000, "file.delete.delay.ms": 0}
        rig.configure(suffix, delays | {"compression.type": "uncompressed"})
    api = Api(instance := rig.start(data="data", command=COMMAND))
    rig.wait(lambda: instance.metric("sbic_ready"))
    unowned = tmp_path / "data" / rig.cluster.name / "tasks-7"
    unowned.mkdir()
    (unowned / "000009.sst").write_text(TASK)
    send_events(api)
    logs = {
        suffix: list((own_broker.folder / "data").glob(f"{rig.cluster.topic(suffix)}-*"))
        for suffix in compacted
    }
    assert all(find_files(directories, WORKER, TASK) for directories in logs.values())

    send_deletions(api)
    api.wait_idle()
    for suffix in compacted:
        rig.configure(suffix, {"max.compaction.lag.ms": 3_000})

    wait_until_purged([tmp_path / "data", *(one for each in logs.values() for one in each)])
    assert all(one.key() for suffix in ("consensus", "workers") for one in rig.records(suffix))
    assert "Could not roll" not in instance.log
    instance.stop()
    Api(rig.start(data="restored")).task(KEPT_TASK, votes=0)


def test_deleted_data_and_old_signals_leave_an_idle_embedded_service(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "stored/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    instance = served.embedded(tmp_path)
    try:
        send_events(api := Api(instance))
        assert api.stream("signals")[0]
        instance.stop()
        assert find_files([tmp_path / "data"], WORKER)
        monkeypatch.setattr(served, "SBIC", COMMAND)
        send_deletions(api := Api(instance := served.embedded(tmp_path)))
        api.wait_idle()
        _, cursor = api.stream("signals", "end")

        wait_until_purged([tmp_path / "data"])
        wait_for(lambda: not api.stream("signals")[0])
        assert api.stream("signals", cursor)[0] == []
        assert "retention has passed it" in api.get("/signals?cursor=0", status=400)["error"]
        assert KEPT_TASK in str(api.stream("consensus")[0])
    finally:
        instance.kill()
