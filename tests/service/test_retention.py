"""The embedded journal expires old messages, and refuses a cursor that has missed some."""

import json
import time
from types import SimpleNamespace

import pytest

from sbic.errors import BadInput
from sbic.service.embedded import journal, retention
from sbic.service.flow.changes import Changes, Pairs
from sbic.service.messages import Rejection
from sbic.service.state.store import Store

DAY = 86_400


class Fixture:
    def __init__(self, path):
        self.store, self.now = Store.durable(path), time.time()
        self.journal = journal.Journal(self.store)

    def commit(self, **fields):
        self.journal.commit(changes := Changes(**fields), self.store, self.store)
        return changes

    def publish(self, *tasks, is_deleted=False):
        task_keys = [task.encode() for task in tasks]
        messages = [json.dumps({"task": task}).encode() for task in tasks]
        self.commit(
            consensus=Pairs(task_keys, [None] * len(tasks) if is_deleted else messages),
            signals=Pairs(task_keys, messages),
            rejections=[Rejection("invalid", "", 0, 0, task) for task in tasks],
        )

    def advance_days(self, days):
        for seconds in 0, days * DAY:
            self.now += seconds
            while self.commit(is_maintenance=True).has_expiry_backlog:
                pass

    def read_all(self, stream, cursor="start"):
        messages = []
        while (page := self.journal.read(stream, cursor))[0]:
            messages, cursor = messages + list(map(json.loads, page[0])), page[1]
        return messages, page[1]


@pytest.fixture
def fixture(tmp_path, monkeypatch):
    created = Fixture(tmp_path)
    monkeypatch.setattr(retention, "time", SimpleNamespace(time=lambda: created.now))
    monkeypatch.setattr(retention, "_BATCH_MESSAGES", 2)
    monkeypatch.setattr(journal, "PAGE_MESSAGES", 2)
    yield created
    created.store.close()


@pytest.mark.parametrize("stream", ["signals", "rejected", "consensus"])
def test_only_a_cursor_before_an_expired_message_is_refused(fixture, stream):
    fixture.publish(*"abcde")
    _, stale_cursor = fixture.read_all(stream)
    fixture.publish("removed", is_deleted=True)
    _, current_cursor = fixture.read_all(stream)
    fixture.advance_days(6.9)
    assert len(fixture.read_all(stream, stale_cursor)[0]) == 1
    fixture.publish("new")
    fixture.advance_days(0.2)

    fixture.journal = journal.Journal(fixture.store)
    with pytest.raises(BadInput, match=r"retention has passed it\. Begin again from start"):
        fixture.read_all(stream, stale_cursor)
    assert len(fixture.read_all(stream, current_cursor)[0]) == 1
    assert len(fixture.read_all(stream)[0]) == (6 if stream == "consensus" else 1)
    assert not [row for row in fixture.store.scan(b"") if b"removed" in b"".join(row)]


def test_a_cursor_of_an_idle_stream_outlives_other_streams_messages(fixture):
    fixture.publish("a")
    cursors = {stream: fixture.read_all(stream)[1] for stream in ("rejected", "consensus")}
    fixture.commit(signals=Pairs([b"a"], [b"{}"]))
    fixture.advance_days(30)
    assert [fixture.read_all(*pair)[0] for pair in cursors.items()] == [[], []]


def test_paging_from_start_is_refused_only_if_a_later_deletion_expires(fixture):
    fixture.publish(*"abcde")
    fixture.publish("e", is_deleted=True)
    _, cursor = fixture.journal.read("consensus", "start")
    fixture.advance_days(8)
    assert fixture.read_all("consensus", cursor)[0] == [{"task": "c"}, {"task": "d"}]
    fixture.publish("a", is_deleted=True)
    fixture.advance_days(8)
    with pytest.raises(BadInput, match="retention"):
        fixture.read_all("consensus", cursor)


def test_a_task_that_is_recreated_as_its_deletion_expires_has_one_record(fixture):
    fixture.publish("a", is_deleted=True)
    fixture.advance_days(0)
    fixture.now += 8 * DAY
    fixture.commit(consensus=Pairs([b"a"], [b"1"]), is_maintenance=True)
    fixture.commit(consensus=Pairs([b"a"], [b"2"]))
    assert fixture.read_all("consensus")[0] == [2]
