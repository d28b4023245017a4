"""What the HTTP API takes and gives, beyond the messages that the topics carry."""

from functools import cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct

from sbic.engine.options import ModelName
from sbic.engine.worker import Share
from sbic.service.messages import Event, Name, RejectionReason, State, Text

Stream = Literal["signals", "consensus", "workers", "rejected"]
MAX_NEXT, PAGE_MESSAGES = 100, 5_000


class Answer(Struct, omit_defaults=True, gc=False):
    """A worker's latest word on a task. `weight` is the log-odds that it adds for the answer."""

    worker: str
    label: str | None
    status: Literal["counted", "skipped", "retracted", "withdrawn"]
    time: str
    weight: float | None = None
    group: str = ""


class TaskDetail(Struct, omit_defaults=True, kw_only=True):
    """A task's consensus as last published, with its gold and its answers."""

    task: str
    label: str | None
    confidence: Share
    votes: int
    state: State
    tied: bool
    version: int
    gold: str | None
    answers: list[Answer]
    question: str = ""


class ExplainedTask(TaskDetail, kw_only=True):
    """A task with its answers weighed. `prior` and the weights add up to `log_odds`.

    That is the lead of `crowd_label` over `runner_up`, before tempering and gold.
    """

    probabilities: dict[str, Share]
    basis: str
    effective_votes: float
    crowd_label: str
    runner_up: str
    prior: float
    log_odds: float


class TaskPage(Struct):
    """Some of the tasks. `cursor` asks for the next ones, and is null after the last."""

    tasks: list[TaskDetail]
    cursor: str | None


@cache
def stream_page(stream: Stream, kind: Any) -> Any:
    """Return the type of a reply that lists messages under their stream's name."""
    about = {"__doc__": "Messages in order. `cursor` resumes after them, on any instance."}
    fields = [(stream, list[kind]), ("cursor", str)]
    return defstruct(f"{stream.title()}Page", fields, namespace=about)


class Wish(Struct, forbid_unknown_fields=True):
    """A worker's request for tasks, of one question or of any."""

    worker: Name | int
    count: Annotated[int, Meta(ge=1, le=MAX_NEXT)] = 1
    question: Text | None = None
    lease_seconds: Annotated[float, Meta(gt=0, le=1e7)] | None = None


class Assignment(Struct, omit_defaults=True):
    """A task to label, and the question to answer if it has a name."""

    task: str
    question: str = ""


class Assignments(Struct):
    """Tasks leased to the worker. There are none when no open task can use their vote now."""

    tasks: list[Assignment]


class Receipt(Struct, omit_defaults=True):
    """How many events are now durable.

    `unknown_workers` were withdrawn, reinstated or forgotten but have no votes, as `warning` says.
    """

    accepted: int
    unknown_workers: list[str] = []
    warning: str = ""


class ServiceOptions(Struct):
    """The priors and the default policy that an instance was started with."""

    prior: tuple[float, float]
    class_prior: tuple[tuple[str, float], ...]
    target: float
    min_votes: int
    max_votes: int
    class_targets: tuple[tuple[str, float], ...]


class Metadata(Struct):
    """A deployment's model, classes and options, and the events that declare all else but tasks.

    `inherited` questions take the service's classes, and `retired` ones hold no slot.
    """

    model: ModelName
    classes: list[str]
    options: ServiceOptions | None
    inherited: list[str]
    retired: list[str]
    events: list[Event]


class EventPage(Struct):
    """Events that recreate some tasks. `cursor` asks for the next, and is null after the last."""

    events: list[Event]
    cursor: str | None


class Refusal(Struct):
    """Why the event at this place in the list cannot be used."""

    place: int
    reason: RejectionReason
    message: str


class Problem(Struct, omit_defaults=True):
    """What is wrong and how to mend it. `questions` are those that an ambiguous task has."""

    error: str
    rejected: list[Refusal] = []
    questions: list[str] = []
