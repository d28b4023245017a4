"""What a client can do with a running service, through Kafka or over HTTP."""

from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from typing import Protocol, TypeVar

import msgspec

from sbic.service.messages import Consensus, Event, Removal, Worker, is_removal
from sbic.service.views import ExplainedTask, Metadata, Stream, TaskDetail

_Keyed = TypeVar("_Keyed", Consensus, Worker)
_WAIT_SECONDS = 20


class StateReader(Protocol):
    """Reads all that a service stores."""

    def tasks(self) -> Iterator[TaskDetail]:
        """Yield every stored task, once for each of its questions."""

    def dump_tasks(self) -> Iterator[Event]:
        """Yield the events that recreate every task. One task's events are consecutive."""

    def get_metadata(self) -> Metadata:
        """Return the model, the questions, and the facts about workers."""


class Access(StateReader, Protocol):
    @property
    def where(self) -> str:
        """The place that events go to, for a message."""

    def send(self, events: Iterable[Event]) -> int:
        """Return how many events there were once they are durable, and perhaps not yet applied."""

    def follow(self, stream: Stream, history: bool, wait: float) -> Iterator[list[bytes]]:
        """Yield committed messages for ever, a few at a time, from the start or from now on.

        The list is empty whenever it has caught up, and `wait` seconds passed with nothing new.
        """

    def find_unknown_workers(self, names: Collection[str]) -> list[str]:
        """Return those of `names` who have no votes, after `send` withdrew or forgot them."""

    def explain(self, task: str) -> list[ExplainedTask]:
        """Return a task under each of its questions."""


def messages(access: Access, stream: Stream, history: bool, forever: bool) -> Iterator[list[bytes]]:
    """Follow a stream for ever, or until it has caught up."""
    if forever:
        return filter(None, access.follow(stream, history, _WAIT_SECONDS))
    return takewhile(bool, access.follow(stream, history, 0))


def latest(access: Access, stream: Stream, kind: type[_Keyed]) -> list[_Keyed]:
    """Return the current message for each task, or each worker."""
    decode, found = msgspec.json.Decoder(kind).decode, dict[tuple[str, str], _Keyed]()
    for values in messages(access, stream, True, False):
        for value in values:
            if is_removal(value):
                gone = msgspec.json.decode(value, type=Removal)
                found.pop((gone.task or gone.worker, gone.question), None)
            else:
                one = decode(value)
                found[one.worker if isinstance(one, Worker) else one.task, one.question] = one
    return list(found.values())
