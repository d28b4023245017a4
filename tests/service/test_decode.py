import base64
import json
import time

import msgspec
import numpy as np
import pytest
from aiokafka.partitioner import murmur2
from hypothesis import given
from hypothesis import strategies as st

from sbic.engine.blobs import Blobs
from sbic.service.flow.batch import Batch
from sbic.service.flow.decode import decode
from sbic.service.flow.event_time import format_times, parse_time
from sbic.service.messages import TASK_EVENTS
from sbic.service.routing import partitions_of

RECORD_TIME_MS = 1_700_000_000_000
GOOD = {"task": "t", "worker": "w", "label": "yes"}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
FIELDS = st.sampled_from(["task", "worker", "label", "question", "type", "time", "id", "classes"])
NEARLY_GOOD = st.dictionaries(
    FIELDS, JSON | st.sampled_from(["gold", "open", "question"]), max_size=3
)


def decoded(*values):
    encoded = [
        value if isinstance(value, bytes) else json.dumps(value).encode() for value in values
    ]
    return decode(Batch.posted(0, RECORD_TIME_MS, encoded), 3)


@given(
    st.lists(
        st.binary(max_size=20).filter(lambda raw: b"[" not in raw) | NEARLY_GOOD.map(GOOD.__or__)
    )
)
def test_every_record_is_used_or_rejected(values):
    arrivals, rejections = decoded(*values)
    used = (arrivals.stamps["position"] - (3 << 48)).tolist()
    assert sorted(used + [one.offset for one in rejections]) == list(range(len(values)))
    assert all(msgspec.json.encode(one) for one in rejections)
    assert all(
        isinstance(event.task, str) for event in arrivals.events if event.type in TASK_EVENTS
    )


def test_numbers_and_booleans_are_text():
    arrivals, _ = decoded(
        {"task": 7, "worker": 8, "label": True}, GOOD | {"label": 1.0, "extra": {}}
    )
    assert [(one.task, one.worker, one.label) for one in arrivals.events] == [
        ("7", "8", "true"),
        ("t", "w", "1.0"),
    ]


@pytest.mark.parametrize(
    "spelling",
    ["2023-01-01T00:00:00Z", "2023-01-01 01:00+01:00", "2023-01-01", 1672531200, 1672531200000],
)
def test_spellings_of_a_time_agree(spelling):
    arrivals, _ = decoded(GOOD | {"time": spelling}, GOOD)
    assert arrivals.stamps["time"].tolist() == [1672531200 * 10**6, 1_000 * RECORD_TIME_MS]


@given(st.integers(-(10**17), 10**18))
def test_every_time_that_is_shown_can_be_sent_back(microseconds):
    assert parse_time(format_times(np.array([microseconds]))[0]) == microseconds


def test_a_future_record_timestamp_is_overruled_by_the_next_record():
    batch = Batch.posted(0, RECORD_TIME_MS, [json.dumps(GOOD).encode()] * 2)
    batch.times[0] = 10**14
    first, second = decode(batch, 0)[0].stamps.tolist()
    assert first < second


@pytest.mark.parametrize("skew_ms", [5_000, 10**9])
def test_a_backfilled_record_does_not_age_another_tasks_correction(skew_ms):
    now = time.time_ns() // 10**6
    batch = Batch.posted(0, now, [json.dumps(GOOD).encode()] * 2)._replace(
        keys=Blobs.of([b"t", b"u"])
    )
    batch.times[:] = now + skew_ms, now - 86_400_000
    assert decode(batch, 0)[0].stamps["time"][0] >= 1_000 * now


@pytest.mark.parametrize(("question", "rejection_count"), [("q", 1), ("", 0), (None, 0)])
def test_a_worker_cannot_be_forgotten_under_one_question(question, rejection_count):
    _, rejections = decoded({"type": "forget", "worker": "w", "question": question})
    assert len(rejections) == rejection_count


@pytest.mark.parametrize("framing", [b"", b"\0\0\0\0\x2a"])
def test_only_control_events_reject_unused_fields(framing):
    typo = {"type": "question", "question": "q", "taget": 0.99}
    typed = {"type": "withdraw", "worker": "w", "target": None, "id": 1}
    events = [GOOD | {"taget": 1}, typo, typed, {"type": "open", "task": "t", "text": "hello"}]
    arrivals, rejections = decoded(GOOD, [], framing + json.dumps(events).encode(), typo)

    assert [one.type for one in arrivals.events] == ["label", "label", "withdraw", "open"]
    assert [(one.offset, one.place) for one in rejections] == [(2, 1), (3, 0)]
    assert all(json.loads(one.record) == typo and "'target'" in one.message for one in rejections)


def test_confluent_framing_is_read():
    arrivals, _ = decoded(b"\0\0\0\0\x2a" + json.dumps([GOOD, GOOD]).encode())
    assert arrivals.stamps["place"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (GOOD | {"time": "yesterday"}, "the time 'yesterday' is neither"),
        (GOOD | {"type": "vote"}, "'vote'"),
        (GOOD | {"task": "x" * 513}, "length <= 512"),
        ({"task": "t", "label": "yes"}, "Add the missing worker"),
        (b'{"x":' + b"[" * 100_000, "recursion"),
        ([{}] * 100_001, "100,000 events"),
    ],
    ids=["time", "type", "long id", "no worker", "deep", "long list"],
)
def test_a_rejection_says_why(value, words):
    arrivals, [rejection] = decoded(value, GOOD)
    assert words in rejection.message
    assert len(arrivals.events) == 1


def test_bytes_that_are_not_text_are_kept():
    _, [rejection] = decoded(b"\xff\x00")
    assert rejection.base64
    assert base64.b64decode(rejection.record) == b"\xff\x00"


@given(st.lists(st.binary(max_size=23)), st.integers(1, 64))
def test_tasks_go_where_kafkas_own_hash_sends_them(keys, count):
    assert partitions_of(keys, count).tolist() == [
        (murmur2(key) & 0x7FFFFFFF) % count for key in keys
    ]
