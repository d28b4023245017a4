"""Removes forgotten workers from output messages. Only the hashes of their names are known."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from sbic.engine.tasks import worker_keys
from sbic.service.messages import Rejection, Worker, is_removal
from sbic.service.views import Stream

_REDACTED_MESSAGE = "the record names a forgotten worker, so its text was removed."
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
# A record that is not JSON has unknown delimiters, and a name may contain spaces or punctuation.
_FIELD_PATTERNS = re.compile(r'[^,;\t\r\n"]+'), re.compile(r"""[^\s,;:=&|{}\[\]<>"'\\]+""")
# A number in one of these fields is not a worker's id, even if a worker has the same number.
_NUMERIC_FIELD = re.compile(r'"(?:task|label|question|time|id)"\s*:\s*(?:"\d+"|[\d.]+)')
_decode_worker = msgspec.json.Decoder(Worker).decode
_decode_rejection = msgspec.json.Decoder(Rejection).decode


def redact_messages(stream: Stream, messages: list[bytes], forgotten: set[int]) -> list[bytes]:
    """Return the `messages` of `stream` without the workers whose keys are in `forgotten`."""
    if stream == "workers":
        # Only a forgotten worker has a `Removal`, which may arrive before `forgotten` is updated.
        records = [message for message in messages if not is_removal(message)]
        return _redact_workers(records, forgotten) if forgotten else records
    if stream == "rejected" and forgotten:
        rejections = redact_rejections(list(map(_decode_rejection, messages)), forgotten)
        return list(map(msgspec.json.encode, rejections))
    return messages


def redact_rejections(rejections: list[Rejection], forgotten: set[int]) -> list[Rejection]:
    """Remove the text of each rejection that names a worker whose key is in `forgotten`."""
    return [
        replace(one, message=_REDACTED_MESSAGE, record="", base64=False, truncated=True)
        if forgotten and _contains_forgotten(_extract_names(one), forgotten)
        else one
        for one in rejections
    ]


def _redact_workers(messages: list[bytes], forgotten: set[int]) -> list[bytes]:
    redacted = []
    for message in messages:
        record = _decode_worker(message)
        if _contains_forgotten([record.worker], forgotten):
            continue
        if record.group and _contains_forgotten([record.group], forgotten):
            redacted.append(msgspec.json.encode(replace(record, group="")))
        else:
            redacted.append(message)
    return redacted


def _extract_names(rejection: Rejection) -> set[str]:
    """Return every substring of the rejection that could be a worker's name."""
    text = rejection.record
    if rejection.base64:
        text = base64.b64decode(text).decode(errors="replace")
    text = _NUMERIC_FIELD.sub("", text)
    names = {field.strip() for pattern in _FIELD_PATTERNS for field in pattern.findall(text)}
    names.update(_SINGLE_QUOTED.findall(text))
    if rejection.truncated:  # The message may quote a part of the record that was cut off.
        names.update(_SINGLE_QUOTED.findall(rejection.message))
    for literal in set(_JSON_STRING.findall(text)):
        with suppress(msgspec.DecodeError):
            names.add(msgspec.json.decode(literal))
    return names


def _contains_forgotten(names: Iterable[str], forgotten: set[int]) -> bool:
    return not forgotten.isdisjoint(worker_keys(list(names)).tolist())
