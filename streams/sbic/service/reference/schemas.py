"""A closed, self-contained JSON Schema for each message.

They are closed because to Confluent's registry a new optional field breaks an open schema.
"""

from typing import Any

import msgspec

from sbic.service.messages import MAX_EVENTS_PER_RECORD, REQUIRED, Event
from sbic.service.reference.examples import Schema, example
from sbic.service.reference.topics import CHANNELS

# The draft that both AsyncAPI 3 and every version of Confluent's registry read.
_DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}
_RECORD_FILE = "event-record.json"


def by_file() -> dict[str, Schema]:
    kinds = [channel.message for channel in CHANNELS.values()]
    schemas = {_file(kind): _schema(kind) for kind in kinds} | {_RECORD_FILE: _record()}
    return {name: _DRAFT | schema for name, schema in schemas.items()}


def value_file(kind: type[msgspec.Struct]) -> str:
    """Return the file that describes a record's value in the topic of these messages."""
    return _RECORD_FILE if kind is Event else _file(kind)


def _file(kind: type[msgspec.Struct]) -> str:
    return f"{kind.__name__.lower()}.json"


def _schema(kind: type[msgspec.Struct]) -> Schema:
    (root,), parts = msgspec.json.schema_components([kind], ref_template="{name}")
    schema: Schema = _inlined(root, parts)
    if kind is not Event:
        return schema | {"examples": [example(schema)]}
    rules, examples = [], []
    for name, needs in REQUIRED.items():
        implied = name == schema["properties"]["type"]["default"]
        typed = {} if implied else {"type": name}
        condition = {"properties": {"type": {"const": name}}, "required": list(typed)}
        rules.append({"if": condition, "then": {"required": list(needs)}})
        examples.append(typed | example(schema | {"required": needs, "title": name}))
    return schema | {"allOf": rules, "examples": examples}


def _record() -> Schema:
    event, one = _schema(Event), {"$ref": "#/definitions/Event"}
    examples = event.pop("examples")
    return {
        "title": "EventRecord",
        "description": "One event, or a list of events.",
        "oneOf": [one, {"type": "array", "items": one, "maxItems": MAX_EVENTS_PER_RECORD}],
        "definitions": {"Event": event},
        "examples": [*examples, examples[:2]],
    }


def _inlined(node: Any, parts: dict[str, Schema]) -> Any:
    if isinstance(node, list):
        return [_inlined(item, parts) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inlined(parts[node["$ref"]], parts) | {"additionalProperties": False}
    # Draft 7 has the older name for the items of a tuple.
    if "prefixItems" in node:
        node = node | {"items": node["prefixItems"]}
    return {key: _inlined(value, parts) for key, value in node.items() if key != "prefixItems"}
