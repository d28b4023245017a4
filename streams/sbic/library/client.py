"""A client of a running service."""

import logging
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any, TypeVar

import msgspec

from sbic.errors import BadInput
from sbic.library.wording import in_python_terms
from sbic.service.clients.access import Access, messages
from sbic.service.clients.encoding import encode_event
from sbic.service.messages import (
    REQUIRED,
    WORKER_EVENTS,
    Consensus,
    Event,
    Rejection,
    Signal,
    Worker,
    check_control_fields,
    describe_unknown_workers,
    is_removal,
)
from sbic.service.security import Sasl, Tls
from sbic.service.settings import Cluster, read_token
from sbic.service.views import Stream

log = logging.getLogger(__name__)

_Message = TypeVar("_Message")


class Client:
    """Sends events to a service, and reads what it has committed.

    `brokers` are those of the Kafka deployment called `name`. For the HTTP API, give its `url`
    instead, and its `token` unless that is in SBIC_TOKEN. A `sasl` login with PLAIN needs `tls`,
    unless its `allow_plaintext` is true.

    A reader joins no group and keeps no offsets. It starts when it is first iterated: with what
    the topic holds, or without `history` from then on. Unless it is to `follow` the topic, it ends
    once it has caught up.
    """

    @in_python_terms()
    def __init__(
        self,
        brokers: str | None = None,
        name: str = "sbic",
        *,
        tls: Tls | None = None,
        sasl: Sasl | None = None,
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        if brokers and not url:
            from sbic.service.clients.kafka import KafkaAccess

            self._access: Access = KafkaAccess(Cluster(brokers, name, tls, sasl))
        elif url and not brokers:
            from sbic.service.clients.http import HttpAccess

            self._access = HttpAccess(url, token or read_token())
        else:
            raise BadInput("a client reaches a service in one way. Give `brokers` or `url`.")

    @in_python_terms()
    def send(self, events: Event | Iterable[Event]) -> int:
        """Send events to the service, and return how many once they are durable.

        If one is malformed or too large, none is sent. Each call waits, so send many at once.
        """
        many = [events] if isinstance(events, Event | dict) else events
        checked = [_checked(event) for event in many]
        count = self._access.send(checked)
        names = {str(event.worker) for event in checked if event.type in WORKER_EVENTS}
        if names:
            names -= {str(event.worker) for event in checked if event.type == "label"}
        if unknown := self._access.find_unknown_workers(names):
            log.warning("%s", describe_unknown_workers(unknown))
        return count

    def consensus(self, *, history: bool = True, follow: bool = True) -> Iterator[Consensus]:
        """Yield each answer as it is published. A task's last is current, unless it is deleted."""
        return self._read("consensus", Consensus, history, follow)

    def signals(self, *, history: bool = True, follow: bool = True) -> Iterator[Signal]:
        """Yield each `stop`, `escalate` and `reopen`, in order for any one task."""
        return self._read("signals", Signal, history, follow)

    def workers(self, *, history: bool = True, follow: bool = True) -> Iterator[Worker]:
        """Yield workers' records as they are published. A worker's last one is current."""
        return self._read("workers", Worker, history, follow)

    def rejected(self, *, history: bool = True, follow: bool = True) -> Iterator[Rejection]:
        """Yield what the service could not use, such as a label that is not a class."""
        return self._read("rejected", Rejection, history, follow)

    def _read(
        self, stream: Stream, kind: type[_Message], history: bool, follow: bool
    ) -> Iterator[_Message]:
        decode = msgspec.json.Decoder(kind).decode
        with in_python_terms():
            for values in messages(self._access, stream, history, follow):
                yield from map(decode, filterfalse(is_removal, values))


def _checked(event: object) -> Event:
    """Return the event as the service will read it. Making a struct checks none of its fields."""
    try:
        checked = msgspec.convert(fields := msgspec.to_builtins(event, enc_hook=_plain), Event)
    except (msgspec.ValidationError, TypeError) as error:
        raise BadInput(f"{event!r} is not a valid event: {error}. Correct it.") from error
    check_control_fields(checked.type, fields)
    for field in REQUIRED[checked.type]:
        value = getattr(checked, field)
        if value is msgspec.UNSET or (field != "label" and value in (None, "")):
            raise BadInput(
                f"{event!r} has no {field}, and an event of type {checked.type} needs:"
                f" {', '.join(REQUIRED[checked.type])}. Add it."
            )
    encode_event(checked)  # Checks its size.
    return checked


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # A numpy value, as the rows of a data frame give.
        return value.tolist()
    raise TypeError(f"JSON has no {type(value).__name__}")
