"""Output messages lose the names of forgotten workers, and nothing else."""

import msgspec
import pytest

from sbic.engine.tasks import worker_keys
from sbic.service.flow.arrivals import rejection
from sbic.service.flow.redaction import redact_messages

FORGOTTEN = set(worker_keys(["Zoë O'Neil", "ann@example.org", "17"]).tolist())


def redact_record(record):
    message = msgspec.json.encode(rejection("invalid", "a reason", 5, 0, record))
    return msgspec.json.decode(redact_messages("rejected", [message], FORGOTTEN)[0])


@pytest.mark.parametrize(
    "record",
    [
        b"""{"task": "t", "worker": "Zo\\u00eb O'Neil"}""",
        b'{"task": "t", "annotator": {"email": "ann@example.org"}}',
        b'{"type": "group", "workers": ["bob", "ann@example.org"',
        b'{"task": "t", "worker": 17}',
        b"{'worker': 'ann@example.org'}",
        "t, Zoë O'Neil, yes".encode(),
        b"\xff worker=ann@example.org",
    ],
)
def test_a_rejection_that_names_a_forgotten_worker_keeps_only_its_position(record):
    redacted = redact_record(record)
    assert (redacted["record"], redacted["offset"], redacted["reason"]) == ("", 5, "invalid")
    assert "forgotten" in redacted["message"]


@pytest.mark.parametrize(
    "record", ['{"task": 17, "worker": "170", "label": "17"}', '{"worker": "joann@example.org"}']
)
def test_other_rejections_are_unchanged(record):
    assert redact_record(record.encode())["record"] == record
