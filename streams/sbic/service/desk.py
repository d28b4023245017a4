"""The requests that only a partition's owner can answer, and its answers."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sbic.service.details import details, explained
from sbic.service.dispatch.assign import assign
from sbic.service.flow.owner import Owner
from sbic.service.flow.partition import Partition
from sbic.service.messages import Event
from sbic.service.state import keys
from sbic.service.state.dump import dump_tasks
from sbic.service.state.pages import Group, grouped, read_page
from sbic.service.views import Assignment, ExplainedTask, TaskDetail, Wish


class Look(Struct, tag=True):
    """One task, under each of its questions."""

    task: str


class Browse(Struct, tag=True):
    """A page of one partition's tasks."""

    cursor: bytes


class Dump(Struct, tag=True):
    """The events that recreate a page of one partition's tasks."""

    cursor: bytes


class Assign(Struct, tag=True):
    """Tasks from any of the owner's partitions."""

    wish: Wish


class Count(Struct, tag=True):
    """The census of each of the owner's partitions, and some of their escalated tasks."""


Request = Look | Browse | Dump | Assign | Count


class Reply(Struct, omit_defaults=True):
    """`partitions` are all those of the instance that answered."""

    partitions: list[int]
    explained: list[ExplainedTask] = []
    tasks: list[TaskDetail] = []
    events: list[Event] = []
    cursor: bytes = b""
    assignments: list[Assignment] = []
    censuses: dict[int, list[int]] = {}


def answer(
    request: Request, number: int, owners: Mapping[int, Owner], lease_seconds: float
) -> Reply | None:
    """Answer for partition `number`, or return None if that must be asked again shortly."""
    partition, reply = owners[number].partition, Reply(list(owners))
    match request:
        case Look(task):
            own = [keys.task_prefix(name) + task.encode() for name in partition.catalog.questions]
            reply.explained = list(map(explained, _stored(partition, own)))
        case Browse(cursor):
            groups, reply.cursor = read_page(partition.tasks, partition.catalog, cursor)
            reply.tasks = [task for group in groups for task in details(group)]
        case Dump(cursor):
            groups, reply.cursor = read_page(partition.tasks, partition.catalog, cursor)
            reply.events = [event for group in groups for event in dump_tasks(group)]
        case Assign(wish):
            dispatchers = [owner.dispatch() for owner in owners.values()]
            if not all(one.is_built for one in dispatchers):
                return None
            reply.assignments = assign(wish, dispatchers, partition.catalog, lease_seconds)
        case Count():
            reply.censuses = {number: owner.census for number, owner in owners.items()}
            reply.tasks = [task for owner in owners.values() for task in _escalated(owner)]
    return reply


def _stored(partition: Partition, row_keys: list[bytes]) -> list[Group]:
    rows: Any = zip(row_keys, partition.tasks.get(row_keys), strict=True)
    return grouped([(key, row) for key, row in rows if row], partition.catalog)


def _escalated(owner: Owner) -> list[TaskDetail]:
    groups = _stored(owner.partition, sorted(owner.partition.escalated))
    tasks = (task for group in groups for task in details(group))
    return [replace(task, answers=[]) for task in tasks if task.state == "escalated"]
