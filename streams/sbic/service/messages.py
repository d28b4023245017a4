"""The JSON messages that the service reads and writes."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from msgspec import UNSET, DecodeError, Meta, Struct, UnsetType, json

from sbic.engine.worker import Count, Share
from sbic.engine.worker import Worker as Worker
from sbic.errors import BadInput

MAX_TEXT = 512
MAX_EVENTS_PER_RECORD = 100_000

Name = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Votes = Annotated[int, Meta(ge=1, lt=2**31)]
EventType = Literal[
    "label",
    "retract",
    "gold",
    "open",
    "delete",
    "question",
    "withdraw",
    "reinstate",
    "group",
    "history",
    "forget",
    "forgotten",
    "retire",
]
State = Literal["open", "settled", "escalated"]
RejectionReason = Literal["malformed", "invalid", "unknown_class", "over_limit"]

# The fields that each type of event needs. A null label is a skip, or withdraws gold.
REQUIRED: dict[EventType, tuple[str, ...]] = {
    "label": ("task", "worker", "label"),
    "retract": ("task", "worker"),
    "gold": ("task", "label"),
    "open": ("task",),
    "delete": ("task",),
    "question": ("question",),
    "withdraw": ("worker",),
    "reinstate": ("worker",),
    "forget": ("worker",),
    "group": ("group", "workers"),
    "history": ("worker", "confusion"),
    "forgotten": ("worker",),
    "retire": ("question",),
}
TASK_EVENTS = frozenset(kind for kind, fields in REQUIRED.items() if "task" in fields)
WORKER_EVENTS = frozenset(["withdraw", "reinstate", "forget"])
POLICY_FIELDS = ("target", "min_votes", "max_votes", "class_targets")
# All the fields of each control event. Events of the other types may have any further field.
CONTROL_FIELDS: dict[str, tuple[str, ...]] = {
    kind: (*dict.fromkeys(["type", *fields, "question", "time", "id"]),)
    + (("classes", *POLICY_FIELDS) if kind == "question" else ())
    for kind, fields in REQUIRED.items()
    if kind not in ("label", "retract", "gold", "open")
}


class Event(Struct, omit_defaults=True, gc=False):
    """Something that happened to a task, or something said of a question or of workers."""

    task: Name | int | UnsetType = UNSET
    worker: Name | int | UnsetType = UNSET
    label: Text | int | float | bool | UnsetType | None = UNSET
    question: Text | None = ""
    type: EventType = "label"
    time: Text | float | None = None
    id: Text | int | None = None
    classes: list[Name | int] | None = None
    target: Annotated[float, Meta(gt=0, lt=1)] | None = None
    min_votes: Votes | None = None
    max_votes: Votes | None = None
    class_targets: dict[Name, Annotated[float, Meta(gt=0, lt=1)]] | None = None
    group: Name | UnsetType = UNSET
    workers: list[Name] | UnsetType = UNSET
    confusion: dict[Name, dict[Name, Count]] | UnsetType = UNSET


SCALAR_FIELDS = Event.__struct_fields__.index("classes")


def check_control_fields(event_type: str, fields: Mapping[str, object]) -> None:
    """Raise `BadInput` if a control event has a field that it would ignore.

    Null in a field of another type of event counts as absent, as typed producers write it.
    """
    if not (allowed := CONTROL_FIELDS.get(event_type)):
        return
    if event_type in ("forget", "forgotten") and fields.get("question"):
        raise BadInput(
            f"a {event_type} event erases the worker from every question, so it takes no question."
            " Remove that field, or send a withdraw event for one question."
        )
    for name, value in fields.items():
        if name in allowed or (value is None and name in Event.__struct_fields__):
            continue
        (nearest,) = get_close_matches(name[:64].lower(), allowed, n=1, cutoff=0)
        others = ", ".join(allowed)
        raise BadInput(
            f"a {event_type} event has no field {name[:64]!r}. The nearest is {nearest!r}, among:"
            f" {others}. Correct the field or remove it."
        )


def describe_unknown_workers(names: Sequence[str]) -> str:
    """Return the warning for `WORKER_EVENTS` that name workers who have no votes."""
    more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
    return (
        f"Unknown worker {', '.join(map(repr, names[:10]))}{more}: no votes of theirs are stored,"
        " so only their later labels are affected. Ids must match exactly: check the spelling."
    )


class Consensus(Struct, omit_defaults=True, gc=False):
    """The current answer to a task. `version` rises with each one for that task."""

    task: str
    label: str | None
    confidence: Share
    probabilities: dict[str, Share]
    votes: int
    state: State
    tied: bool
    version: int
    effective_votes: float
    basis: Literal["gold", "calibrated", "default", "posterior"]
    audit: Literal["right", "wrong"] | None = None
    question: str = ""


class Signal(Struct, omit_defaults=True, gc=False):
    """A task's change of state, or of its settled answer, with its consensus at that moment."""

    id: str
    task: str
    signal: Literal["stop", "escalate", "reopen"]
    reason: Literal[
        "confident", "gold", "max_votes", "tie", "too_few_votes", "below_target", "changed"
    ]
    consensus: Consensus
    question: str = ""


class Removal(Struct, omit_defaults=True):
    """Stands for a null value to a stream's followers: a task's or a worker's record is gone."""

    deleted: Literal[True]
    task: str = ""
    worker: str = ""
    question: str = ""


def removal(stream: str, key: bytes) -> bytes:
    """Return the `Removal` of this key of the consensus, or of the workers."""
    try:
        name, question = json.decode(key, type=tuple[str, str])
    except DecodeError:
        name, question = key.decode(), ""
    about = {"worker" if stream == "workers" else "task": name}
    return json.encode(Removal(True, **about, question=question))


def is_removal(message: bytes) -> bool:
    return message.startswith(b'{"deleted"')


class Rejection(Struct, omit_defaults=True):
    """What could not be used, and why. `place` is the event's index in a record that lists several.

    `record` is the text received or, if that was not UTF-8, its Base64.
    """

    reason: RejectionReason
    message: str
    partition: int
    offset: int
    record: str
    place: int = 0
    base64: bool = False
    truncated: bool = False


def unchecked(kind: type[Struct]) -> Any:
    """Return `kind` for building from columns, whose element types a checker cannot follow."""
    return kind
