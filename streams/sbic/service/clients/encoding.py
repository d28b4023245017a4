"""Encodes events for sending, within the size limits of docs/messages.md."""

import msgspec

from sbic.errors import BadInput
from sbic.service.messages import Event
from sbic.service.settings import MAX_CONTROL_EVENT_BYTES, MAX_RECORD_BYTES

_CONTROL_EVENT_TYPES = frozenset({"question", "group", "history"})
_encode = msgspec.json.Encoder().encode


def encode_event(event: Event) -> bytes:
    """Return the event as JSON, or raise `BadInput` if it is over the limit for its type."""
    value = _encode(event)
    limit = MAX_CONTROL_EVENT_BYTES if event.type in _CONTROL_EVENT_TYPES else MAX_RECORD_BYTES
    if len(value) > limit:
        raise BadInput(
            f"a {event.type} event is {len(value):,} bytes of JSON, and the limit is {limit:,}"
            f" ({limit >> 20} MiB). Shorten it. It begins: {value[:80].decode(errors='ignore')}"
        )
    return value
