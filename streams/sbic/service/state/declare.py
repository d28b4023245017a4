"""Events that concern every task become records of the log that every instance reads."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from sbic.engine.rows import FORMAT, check_format
from sbic.engine.tasks import worker_keys
from sbic.errors import BadInput
from sbic.service.messages import POLICY_FIELDS, Event
from sbic.service.settings import MAX_CONTROL_EVENT_BYTES
from sbic.service.state.catalog import Catalog, LogRecord
from sbic.service.state.facts import Erasure, Fact
from sbic.service.state.metadata import Declaration, MetadataLog
from sbic.service.state.order import Stamp


def log_record(event: Event, stamp: Stamp, catalog: Catalog, draft: MetadataLog) -> LogRecord:
    """Return the event's record and apply it to `draft`, or raise `BadInput`."""
    record = _record(event, stamp, catalog)
    if len(msgspec.json.encode(record)) > MAX_CONTROL_EVENT_BYTES:
        limit_mib = MAX_CONTROL_EVENT_BYTES >> 20
        raise BadInput(f"a {event.type} event holds at most {limit_mib} MiB. Shorten it.")
    names = record.names if isinstance(record, Fact) else []
    for name, key in zip(names, worker_keys(names).tolist(), strict=True):
        if key in catalog.facts.forgotten:
            raise BadInput(f"the worker {name!r} was forgotten, which is for good. Leave them out.")
    if isinstance(record, Declaration):
        definition = draft.resolve_declaration(record)
        catalog.check_options(record.question, definition)
        draft.set_definition(record.question, definition)
    return record


def _record(event: Event, stamp: Stamp, catalog: Catalog) -> Declaration | Fact:
    question = str(event.question)
    if event.type == "question":
        return _declaration(event, stamp, catalog)
    if event.type == "retire":
        classes = catalog.classes.names
        return catalog.declaration(question, classes=classes, inherited=True, retired=True)
    if event.type == "forgotten":
        return Fact(FORMAT, "forget", "", _check_worker_hash(event, catalog), stamp, True)
    if event.type == "history":
        return Fact(FORMAT, "history", question, str(event.worker), stamp, event.confusion)
    if event.type == "group":
        catalog.method.check_groups()
        return Fact(FORMAT, "group", question, str(event.group), stamp, event.workers)
    return Fact(FORMAT, "withdraw", question, str(event.worker), stamp, event.type == "withdraw")


def _check_worker_hash(event: Event, catalog: Catalog) -> str:
    """Return the hash in a `forgotten` event. Erasing a known worker's data needs their name."""
    if not re.fullmatch("[0-9a-f]{16}", text := str(event.worker)):
        raise BadInput(
            f"the worker {text!r} of a forgotten event is not a hash of 16 hexadecimal digits, as"
            " a backup has. To erase a worker by name, send a forget event."
        )
    for question in catalog.questions.values():
        if name := question.shares.names.get(int(text, 16)):
            raise BadInput(
                f"the hash {text} is that of the worker {name!r}, who is known here. Erase them"
                " with `sbic forget` first."
            )
    return text


def encoded(record: LogRecord, new_key: bytes) -> tuple[bytes, bytes | None]:
    """Return a record's key and value in the log. No two records share a key, so all are kept."""
    if isinstance(record, Erasure):
        return record.key, None
    return new_key, msgspec.json.encode(record)


def fold(catalog: Catalog, records: Iterable[tuple[bytes, bytes | None]]) -> None:
    """Take the log's next keys and values into the catalog."""
    for key, value in records:
        if value is None:
            catalog.erase(key)
            continue
        fields = msgspec.json.decode(value)
        check_format(fields["format"])
        if "subject" in fields:
            catalog.learn(key, msgspec.convert(fields, Fact))
        else:
            catalog.apply(msgspec.convert(fields, Declaration))
    catalog.enrol()


def _declaration(event: Event, stamp: Stamp, catalog: Catalog) -> Declaration:
    name, classes = str(event.question), tuple(map(str, event.classes or ()))
    given: dict[str, Any] = {field: getattr(event, field) for field in POLICY_FIELDS}
    policy = {field: value for field, value in given.items() if value is not None}
    return catalog.declaration(
        name,
        classes=classes or catalog.classes.names,
        inherited=not classes,
        policy=policy,
        stamp=stamp,
    )
