"""A client of the HTTP API."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from sbic.errors import BadInput, Unavailable
from sbic.service.messages import Event
from sbic.service.settings import TOKEN_VARIABLE
from sbic.service.views import (
    EventPage,
    ExplainedTask,
    Metadata,
    Problem,
    Receipt,
    Stream,
    TaskDetail,
    TaskPage,
    stream_page,
)

_POST_BYTES, _POST_EVENTS, _TIMEOUT_SECONDS = 2**21, 20_000, 60


class HttpAccess:
    """It uses no proxy and follows no redirect, so the token goes only where it was told to."""

    def __init__(self, url: str, token: str | None = None) -> None:
        try:
            parts = urlsplit(url if "//" in url else f"http://{url}")
            self._kind = {"http": HTTPConnection, "https": HTTPSConnection}[parts.scheme]
            self._address, self._prefix = (parts.hostname or "", parts.port), parts.path.rstrip("/")
            self._kind(*self._address)
        except (ValueError, KeyError, HTTPException):
            raise BadInput("--url is not an address such as http://localhost:8000.") from None
        if parts.username or parts.password:
            raise BadInput(f"--url must hold no password. Put the token in {TOKEN_VARIABLE}.")
        self.where, self._headers = url, {"Content-Type": "application/json"}
        self._unknown_workers: set[str] = set()
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def send(self, events: Iterable[Event]) -> int:
        count = 0
        self._unknown_workers.clear()
        for part in _parts(map(msgspec.json.encode, events)):
            try:
                receipt: Receipt = self._request("/events", Receipt, b"[%b]" % b",".join(part))
            except BadInput as error:
                if not count:
                    raise
                raise BadInput(
                    f"after {count:,} events were taken, the next were refused. {error} Then send"
                    " them all again: a repeated label counts once."
                ) from error
            count += len(part)
            self._unknown_workers.update(receipt.unknown_workers)
        return count

    def find_unknown_workers(self, names: Collection[str]) -> list[str]:
        return sorted(self._unknown_workers.intersection(names))

    def follow(self, stream: Stream, history: bool, wait: float) -> Iterator[list[bytes]]:
        cursor, kind = "start" if history else "end", stream_page(stream, msgspec.Raw)
        while True:
            page = self._request(f"/{stream}?{urlencode({'cursor': cursor, 'wait': wait})}", kind)
            cursor = page.cursor
            yield list(map(bytes, getattr(page, stream)))

    def tasks(self) -> Iterator[TaskDetail]:
        return (task for page in self._read_pages("/tasks", TaskPage) for task in page.tasks)

    def dump_tasks(self) -> Iterator[Event]:
        return (event for page in self._read_pages("/backup", EventPage) for event in page.events)

    def get_metadata(self) -> Metadata:
        metadata: Metadata = self._request("/metadata", Metadata)
        return metadata

    def explain(self, task: str) -> list[ExplainedTask]:
        path = f"/tasks/{quote(task, safe='')}?question="
        # No question has a blank name, and the refusal lists those that the task has.
        status, body = self._exchange(path + "%00", None)
        names = self._read(200 if status == 404 else status, body, Problem).questions
        return [self._request(path + quote(name, safe=""), ExplainedTask) for name in names]

    def _read_pages(self, path: str, kind: Any) -> Iterator[Any]:
        yield (page := self._request(path, kind))
        while page.cursor:
            yield (page := self._request(f"{path}?cursor={page.cursor}", kind))

    def _request(self, path: str, kind: Any, body: bytes | None = None) -> Any:
        return self._read(*self._exchange(path, body), kind)

    def _exchange(self, path: str, body: bytes | None) -> tuple[int, bytes]:
        try:
            with closing(self._kind(*self._address, timeout=_TIMEOUT_SECONDS)) as connection:
                method = "POST" if body else "GET"
                connection.request(method, self._prefix + path, body, self._headers)
                response = connection.getresponse()
                return response.status, response.read()
        except (OSError, HTTPException) as error:
            raise Unavailable(
                f"no service answered at {self.where} ({error}). Start `sbic serve`, or give its"
                " --url, or --brokers for Kafka."
            ) from error

    def _read(self, status: int, body: bytes, kind: Any) -> Any:
        try:
            found = msgspec.json.decode(body, type=kind if status == 200 else Problem)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Unavailable(
                f"{self.where} did not answer as sbic does (status {status}). Check --url."
            ) from error
        if status == 200:
            return found
        if status == 401:
            raise BadInput(f"{self.where} needs the service's token. Put it in {TOKEN_VARIABLE}.")
        raise (BadInput if status < 500 else Unavailable)(found.error)


def _parts(values: Iterable[bytes]) -> Iterator[list[bytes]]:
    part, size = list[bytes](), 0
    for value in values:
        if part and (size + len(value) > _POST_BYTES or len(part) == _POST_EVENTS):
            yield part
            part, size = [], 0
        part.append(value)
        size += len(value)
    if part:
        yield part
