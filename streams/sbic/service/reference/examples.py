"""Examples made from schemas, so that a new field or type of event needs none written."""

from typing import Any

Schema = dict[str, Any]

# Likely values, by field or by message and field. Any other field gets a value of its type.
_SAMPLES: dict[str, Any] = {
    "task": "t1",
    "worker": "w1",
    "label": "yes",
    "question": "spam",
    "confidence": 0.96,
    "probabilities": {"no": 0.04, "yes": 0.96},
    "votes": 3,
    "state": "settled",
    "version": 3,
    "effective_votes": 3.0,
    "basis": "default",
    "group": "one-vendor",
    "workers": ["w1", "w2"],
    "confusion": {"no": {"no": 41.5, "yes": 6.5}, "yes": {"no": 3.5, "yes": 48.5}},
    "forgotten.worker": "3f2a9c0d5e7b1846",
    "Signal.id": "5f0c1d7be2a94c3f8e6b0a41d97c2e58",
    "Signal.signal": "stop",
    "Signal.reason": "confident",
    "Worker.accuracy": 0.87,
    "Worker.low": 0.8,
    "Worker.high": 0.92,
    "Worker.votes": 100,
    "Worker.labels": {"no": 45, "yes": 55},
    "Worker.evidence": 80.0,
    "Worker.rating": "rated",
    "Rejection.reason": "unknown_class",
    "Rejection.message": "the label 'maybe' is not one of: no, yes. Add it with --classes.",
    "Rejection.record": '{"task":"t1","worker":"w1","label":"maybe"}',
}


def example(schema: Schema) -> Any:
    """Return a small value that fits, with only the fields that are required.

    >>> example({"type": "array", "items": {"anyOf": [{"type": "null"}, {"enum": ["a", "b"]}]}})
    ['a']
    """
    if options := schema.get("anyOf"):
        return example(next(one for one in options if one.get("type") != "null"))
    if options := schema.get("enum"):
        return options[0]
    match schema.get("type"):
        case "object":
            return {name: _field(schema, name) for name in schema.get("required", ())}
        case "array":
            items = schema.get("items", {})
            return list(map(example, items if isinstance(items, list) else [items]))
        case "integer":
            return schema.get("minimum", 1)
        case "number":
            return schema.get("minimum", 0.5)
        case "boolean":
            return False
        case _:
            return "text"


def _field(schema: Schema, name: str) -> Any:
    sample = _SAMPLES.get(f"{schema.get('title')}.{name}", _SAMPLES.get(name))
    return example(schema["properties"][name]) if sample is None else sample
