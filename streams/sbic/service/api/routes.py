"""Each operation of the API: what serves it, and what describes it."""

import random
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec
from aiohttp import web

from sbic.engine.quality import records
from sbic.engine.tasks import worker_keys
from sbic.errors import BadInput
from sbic.service import desk
from sbic.service.api.accept import accept
from sbic.service.api.refused import Refused
from sbic.service.messages import Consensus, Event, Rejection, Signal, Worker
from sbic.service.routing import partitions_of
from sbic.service.runtime import Runtime
from sbic.service.state.dump import dump_metadata
from sbic.service.views import (
    Assignment,
    Assignments,
    EventPage,
    ExplainedTask,
    Metadata,
    Problem,
    Receipt,
    Stream,
    TaskPage,
    Wish,
    stream_page,
)

MAX_WAIT = 30
_QUESTION = {"question": "Needed only if there are several."}
_PAGING = {"cursor": "The cursor of the last reply."}
_FOLLOWING = {
    "cursor": "The cursor of the last reply, or `start` (the default) or `end`.",
    "wait": f"Seconds to wait if there is nothing new, from 0 (the default) to {MAX_WAIT}.",
}


class Route(NamedTuple):
    method: str
    path: str
    summary: str
    handle: Callable[[Runtime, web.Request], Awaitable[Any]]
    gives: Any
    takes: Any = None
    query: dict[str, str] = {}  # noqa: RUF012

    def check_query(self, request: web.Request) -> None:
        for name in request.query.keys() - self.query.keys():
            known = ", ".join(self.query) or "none"
            raise BadInput(f"{self.path} has no parameter {name!r}; it takes {known}. Remove it.")


async def _events(runtime: Runtime, request: web.Request) -> Receipt:
    return await accept(runtime, await request.read())


async def _task(runtime: Runtime, request: web.Request) -> ExplainedTask:
    task = request.match_info["id"]
    home = int(partitions_of([task.encode(errors="replace")], runtime.partitions)[0])
    found = {one.question: one for one in (await runtime.ask(home, desk.Look(task))).explained}
    return found[_question(request, "task", list(found))]


async def _tasks(runtime: Runtime, request: web.Request) -> TaskPage:
    reply, cursor = await _read_page(runtime, request, desk.Browse)
    return TaskPage(reply.tasks, cursor)


async def _dump_tasks(runtime: Runtime, request: web.Request) -> EventPage:
    if "cursor" not in request.query:
        await runtime.wait_until_applied()
    reply, cursor = await _read_page(runtime, request, desk.Dump)
    return EventPage(reply.events, cursor)


async def _get_metadata(runtime: Runtime, request: web.Request) -> Metadata:
    await runtime.declare([])
    return dump_metadata(runtime.catalog)


async def _read_page(
    runtime: Runtime, request: web.Request, request_type: type[desk.Browse | desk.Dump]
) -> tuple[desk.Reply, str | None]:
    """Return the page at the request's cursor, and the next cursor unless it is the last."""
    cursor = request.query.get("cursor", "0_")
    parts = re.fullmatch(r"([0-9]{1,5})_((?:[0-9a-f]{2})*)", cursor)
    if not parts or (partition := int(parts[1])) >= runtime.partitions:
        raise BadInput(f"the cursor {cursor!r} is not one that was given. Use that, or none.")
    reply = await runtime.ask(partition, request_type(bytes.fromhex(parts[2])))
    partition += not reply.cursor
    more = partition < runtime.partitions
    return reply, f"{partition}_{reply.cursor.hex()}" if more else None


async def _worker(runtime: Runtime, request: web.Request) -> Worker:
    key, questions = worker_keys([request.match_info["id"]]), runtime.catalog.questions
    known = [name for name, one in questions.items() if int(key[0]) in one.shares.names]
    question = questions[_question(request, "worker", known)]
    number = question.engine.sums.number_workers(key)
    return records(question.engine, number, question.shares.names, question.name)[0]


async def _next(runtime: Runtime, request: web.Request) -> Assignments:
    try:
        wish = msgspec.json.decode(await request.read(), type=Wish)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadInput(f'{error}. Send JSON such as {{"worker": "w1", "count": 1}}.') from error
    given, unasked = list[Assignment](), set(range(runtime.partitions))
    # Tasks fall to partitions at random, so each instance has its share of the doubtful ones.
    while unasked and len(given) < wish.count:
        rest = msgspec.structs.replace(wish, count=wish.count - len(given))
        reply = await runtime.ask(random.choice(list(unasked)), desk.Assign(rest))
        given += reply.assignments
        unasked.difference_update(reply.partitions)
    return Assignments(given)


async def _follow(stream: Stream, runtime: Runtime, request: web.Request) -> dict[str, Any]:
    wait = request.query.get("wait", "0")
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", wait) or float(wait) > MAX_WAIT:
        raise BadInput(f"wait={wait!r} is not a number of seconds from 0 to {MAX_WAIT}. Try 10.")
    cursor = request.query.get("cursor") or "start"
    values, cursor = await runtime.read_redacted(stream, cursor, float(wait))
    return {stream: list(map(msgspec.Raw, values)), "cursor": cursor}


def _question(request: web.Request, kind: str, known: list[str]) -> str:
    """Return the question asked for, else the unnamed one, else the only one."""
    name, asked = request.match_info["id"], request.query.get("question")
    if asked is None and len(known) > 1 and "" not in known:
        why = f"the {kind} {name!r} is under several questions. Name one with ?question=."
        raise Refused(400, Problem(why, questions=sorted(known)))
    question = min(known, default="") if asked is None else asked
    if question not in known:
        under = f" under the question {asked!r}" if asked else ""
        why = f"there is no {kind} {name!r}{under}. Check its spelling, or send it first."
        raise Refused(404, Problem(why, questions=sorted(known)))
    return question


def _stream(stream: Stream, kind: type, summary: str) -> Route:
    page = stream_page(stream, kind)
    return Route("GET", f"/{stream}", summary, partial(_follow, stream), page, None, _FOLLOWING)


ROUTES = [
    Route(
        "POST",
        "/events",
        "Take one event or a list, and answer once all are durable. If one is bad, take none.",
        _events,
        Receipt,
        Event | list[Event],
    ),
    Route("POST", "/next", "Lease the tasks that need a vote most.", _next, Assignments, Wish),
    Route(
        "GET",
        "/tasks/{id}",
        "A task's consensus, with its votes and their weights.",
        _task,
        ExplainedTask,
        query=_QUESTION,
    ),
    Route(
        "GET",
        "/tasks",
        "All tasks with their votes, a page at a time.",
        _tasks,
        TaskPage,
        query=_PAGING,
    ),
    Route(
        "GET",
        "/backup",
        "The events that recreate all tasks, a page at a time.",
        _dump_tasks,
        EventPage,
        query=_PAGING,
    ),
    Route(
        "GET",
        "/metadata",
        "The options, questions, groups, withdrawals and track records.",
        _get_metadata,
        Metadata,
    ),
    Route("GET", "/workers/{id}", "A worker's quality.", _worker, Worker, query=_QUESTION),
    _stream("signals", Signal, "Follow the stop, escalate and reopen signals."),
    _stream("consensus", Consensus, "Follow the answers. A task's last one is current."),
    _stream("workers", Worker, "Follow the workers' quality. A worker's last record is current."),
    _stream("rejected", Rejection, "Follow what could not be used."),
]
