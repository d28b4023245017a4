"""Kafka records become events. What cannot be used becomes a rejection."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import msgspec
import numpy as np

from sbic.engine.arrays import Ints, Records, bare
from sbic.errors import BadInput
from sbic.service.flow.arrivals import OFFSET_BITS, STAMP, Arrivals, rejection
from sbic.service.flow.batch import Batch
from sbic.service.flow.event_time import limit_event_times, limit_record_times, parse_time
from sbic.service.messages import (
    CONTROL_FIELDS,
    MAX_EVENTS_PER_RECORD,
    MAX_TEXT,
    REQUIRED,
    Event,
    Rejection,
    RejectionReason,
    check_control_fields,
)
from sbic.service.settings import MAX_RECORD_BYTES

_decode_record = msgspec.json.Decoder(Event | list[Event]).decode
_decode_event = msgspec.json.Decoder(Event).decode
_split_list = msgspec.json.Decoder(list[msgspec.Raw]).decode
_decode_fields = msgspec.json.Decoder(dict[str, Any]).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_EXAMPLE = 'Send JSON in UTF-8, such as {"task": "t1", "worker": "w1", "label": "yes"}.'
_SCHEMA_PREFIX_BYTES = 5
# Decoding costs memory per value, so commas are counted first.
_MOST_VALUES = 10 * MAX_EVENTS_PER_RECORD
# Events are read into columns while they are still in the processor's cache.
_CHUNK_BYTES = 2**16


class _Unusable(Event, gc=False):
    """Keeps the place of what could not be decoded: `type` aside, its fields are these."""

    reason: RejectionReason = "invalid"
    message: str = ""
    text: bytes = b""


def decode(batch: Batch, partition: int) -> tuple[Arrivals, list[Rejection]]:
    """Return the usable events of one partition's records, in order, and the rest as rejections."""
    parts, rejections, start = list[Arrivals](), [], 0
    values, edges = iter(batch.values), batch.values.edges
    now = time.time_ns() // 10**6
    batch = batch._replace(times=limit_record_times(batch.times, batch.keys, now))
    while start < len(batch.values) or not parts:
        stop = int(edges[:-1].searchsorted(edges[start] + _CHUNK_BYTES))
        chunk = list(islice(values, stop - start))
        part, refused = _decode_chunk(chunk, partial(_stamps, batch, slice(start, stop), partition))
        parts.append(part)
        rejections += refused
        start = stop
    return Arrivals.of(parts), rejections


def _decode_chunk(
    values: list[bytes], stamp: Callable[[Ints], Records]
) -> tuple[Arrivals, list[Rejection]]:
    try:
        small = max(map(len, values), default=0) < _MOST_VALUES or all(map(_is_modest, values))
        decoded: list[Any] = list(map(_decode_record if small else _salvage, values))
    except _UNREADABLE:
        decoded = list(map(_salvage, values))
    counts = np.ones(len(values), np.int64)
    if list in set(map(type, decoded)):
        lists = [_listed(item, value) for item, value in zip(decoded, values, strict=True)]
        counts, decoded = np.array(list(map(len, lists))), list(chain.from_iterable(lists))
    arrivals = Arrivals(decoded, stamp(counts))

    refused = {place: why for place in _unusual(arrivals) if (why := _complete(arrivals, place))}
    refused = _stamp_own_times(arrivals) | refused | _check_fields(arrivals, values, counts)
    if refused:
        arrivals = arrivals.take(np.delete(np.arange(len(decoded)), list(refused)))
    return arrivals, [refused[place] for place in sorted(refused)]


def _is_modest(value: bytes) -> bool:
    return len(value) <= MAX_RECORD_BYTES and value.count(b",") < _MOST_VALUES


def _salvage(value: bytes) -> Event | list[Event]:
    """Decode one record, keeping the good events of a list that has bad ones."""
    text = value
    if not _is_modest(text):  # The brokers measure only its compressed size.
        return _too_many(text)
    text = _remove_framing(text)
    with suppress(*_UNREADABLE):
        if text.lstrip().startswith(b"["):
            items = _split_list(text)
            return _too_many(text) if len(items) > MAX_EVENTS_PER_RECORD else list(map(_one, items))
    return _one(text, value)


def _remove_framing(value: bytes) -> bytes:
    """Confluent's framing is a zero byte, and then the schema's id."""
    return value[_SCHEMA_PREFIX_BYTES:] if value.startswith(b"\0") else value


def _check_fields(arrivals: Arrivals, values: list[bytes], counts: Ints) -> dict[int, Rejection]:
    """Return the rejections of control events with fields that they would ignore, by index.

    `counts` has the number of events in each of `values`.
    """
    indexes = [at for at in arrivals.not_labels if arrivals.events[at].type in CONTROL_FIELDS]
    if not indexes:
        return {}
    starts, rejections = counts.cumsum() - counts, {}
    rows = (starts.searchsorted(indexes, side="right") - 1).tolist()
    items: dict[int, Any] = {}
    for index, row in zip(indexes, rows, strict=True):
        if row not in items:
            text = _remove_framing(values[row])
            items[row] = _split_list(text) if text.lstrip().startswith(b"[") else [text]
        item = items[row][index - starts[row]]
        _, position, item_index = arrivals.stamps[index].item()
        try:
            check_control_fields(arrivals.events[index].type, _decode_fields(item))
        except (BadInput, *_UNREADABLE) as error:
            rejections[index] = rejection("invalid", str(error), position, item_index, bytes(item))
    return rejections


def _one(text: bytes | msgspec.Raw, whole: bytes | None = None) -> Event:
    try:
        return _decode_event(text)
    except _UNREADABLE as error:
        invalid = isinstance(error, msgspec.ValidationError)
        return _Unusable(
            reason="invalid" if invalid else "malformed",
            message=f"{error}. {_EXAMPLE}",
            text=whole or bytes(text),
        )


def _too_many(text: bytes) -> Event:
    message = (
        f"a record holds at most {MAX_RECORD_BYTES >> 20} MiB, {MAX_EVENTS_PER_RECORD:,} events and"
        f" {_MOST_VALUES:,} commas. Split this one."
    )
    return _Unusable(reason="over_limit", message=message, text=text[:MAX_RECORD_BYTES])


def _listed(item: Event | list[Event], value: bytes) -> list[Event]:
    if not isinstance(item, list):
        return [item]
    return item if len(item) <= MAX_EVENTS_PER_RECORD else [_too_many(value)]


def _stamps(batch: Batch, rows: slice, partition: int, counts: Ints) -> Records:
    """Return the stamps of these records, given how many events each holds."""
    stamps, edges = np.empty(counts.sum(), STAMP), batch.origins.edges[rows.start : rows.stop + 1]
    _fill(stamps, batch.times[rows], batch.offsets[rows] + (partition << OFFSET_BITS), counts)
    if edges[0] < edges[-1]:
        ends = counts.cumsum()
        for row in np.flatnonzero(np.diff(edges) == counts * STAMP.itemsize).tolist():
            origin = np.frombuffer(batch.origins[rows.start + row], STAMP)
            stamps[ends[row] - counts[row] : ends[row]] = origin
    return stamps


@bare
def _fill(stamps: Records, milliseconds: Ints, positions: Ints, counts: Ints) -> None:
    at = 0
    for row, count in enumerate(counts):
        for place in range(count):
            stamp, at = stamps[at], at + 1
            stamp["time"], stamp["position"] = 1_000 * milliseconds[row], positions[row]
            stamp["place"] = place


def _unusual(arrivals: Arrivals) -> list[int]:
    """Return the places of all but labels whose fields are text, which need no further look."""
    with suppress(TypeError):
        if not arrivals.not_labels and arrivals.columns:
            return []
    return [
        place
        for place, one in enumerate(arrivals.events)
        if one.type != "label"
        or not type(one.task) is type(one.worker) is type(one.label) is type(one.question) is str
    ]


def _stamp_own_times(arrivals: Arrivals) -> dict[int, Rejection]:
    """Stamp the events that have times with those. Return the rejections, by place."""
    times = [event.time for event in arrivals.events]
    if times.count(None) == len(times):
        return {}
    refused, stamped = {}, arrivals.stamps["time"].tolist()
    for place, value in enumerate(times):
        try:
            if value is not None:
                stamped[place] = parse_time(value)
        except BadInput as error:
            refused[place] = arrivals.reject(place, "invalid", str(error))
    arrivals.stamps["time"] = limit_event_times(np.array(stamped), arrivals.stamps["time"])
    return refused


def _complete(arrivals: Arrivals, place: int) -> Rejection | None:
    """Make one event's ids text, or else reject it."""
    event = arrivals.events[place]
    if isinstance(event, _Unusable):
        _, position, index = arrivals.stamps[place].item()
        return rejection(event.reason, event.message, position, index, event.text)
    event.question = event.question or ""
    try:
        for name in REQUIRED[event.type]:
            value = getattr(event, name)
            if value is msgspec.UNSET or (name == "question" and not value):
                needs = ", ".join(REQUIRED[event.type])
                raise BadInput(f"a {event.type} event needs {needs}. Add the missing {name}.")
            if isinstance(value, int | float):
                setattr(event, name, text := msgspec.json.encode(value).decode())
                if len(text) > MAX_TEXT:
                    raise BadInput(f"the {name} has over {MAX_TEXT} digits. Shorten it.")
    except BadInput as error:
        return arrivals.reject(place, "invalid", str(error))
    return None
