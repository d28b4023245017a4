"""Stored events whose times are in the future can be corrected and exported."""

import tarfile

import pytest

from tests.api.test_contract import label
from tests.command import sbic
from tests.stored.record_future_times import ARCHIVE


@pytest.fixture(autouse=True)
def _extract_store(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")


def test_they_can_be_corrected(start):
    api, scope = start(), {"question": "q"}
    api.task("t", "q", votes=3)  # The reinstatement that was ignored now counts.
    api.send([label("q", "t", "a"), {"type": "retract", "task": "t", "worker": "b"} | scope])
    api.send({"type": "gold", "task": "g", "label": "yes"} | scope)
    api.send({"type": "reinstate", "worker": "c"} | scope)
    api.send({"type": "question", "max_votes": 3} | scope)
    for _ in range(2):
        api.wait_idle()
        task = api.task("t", "q", votes=3, state="escalated")
        answers = {one["worker"]: one["label"] for one in task["answers"]}
        assert answers == {"a": "yes", "b": None, "c": "no", "d": "no"}
        assert api.task("g", "q")["gold"] == "yes"
        api.instances[0].stop()
        api = start()


@pytest.mark.parametrize("option", [["--votes", "--out"], ["--backup"]])
def test_they_can_be_exported_and_sent(start, tmp_path, option):
    sbic("export", "--data", tmp_path / "data", *option, path := tmp_path / "export.csv")
    api = start(directory=tmp_path / "new")
    send = "send", *(option if option == ["--backup"] else []), path, *api.options
    sbic(*send)
    assert api.task("far")["label"] == "yes"
    assert len(api.task("t", "q")["answers"]) == 4
    api.send(label("", "far", "a", "no"))
    sbic(*send)
    assert api.task("far")["label"] == "no", "sending again does not undo a correction"
