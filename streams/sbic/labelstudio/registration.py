"""Binds a deployment to one Label Studio server, since task and user ids collide across servers.

A registration is a `reinstate` event under a reserved question that is never declared, so it
affects no vote. The service appends it to the topic of questions, which orders all registrations
and keeps them for good. A connector thus needs no further topic or ACL.
"""

import logging
from collections.abc import Collection
from contextlib import closing
from time import monotonic

import msgspec

from sbic.errors import BadInput
from sbic.service.clients.kafka import KafkaAccess
from sbic.service.kafka.tail import Tail
from sbic.service.kafka.topics import QUESTIONS, partition_count
from sbic.service.messages import Event
from sbic.service.settings import Cluster

log = logging.getLogger(__name__)

RESERVED_QUESTION = "sbic label-studio servers"
# Only the first registration counts, and each later one with this prefix.
_ALIAS_PREFIX = "alias "
_POLL_SECONDS, _WARNING_SECONDS = 0.2, 30.0
_REMEDY = (
    "Two servers' task and user ids collide, so give each server its own --name. If it is the same"
    " server, as after a change of address, run once with --same-server."
)


def register_server(
    cluster: Cluster, server: str, own_task_ids: Collection[int], same_server: bool
) -> None:
    """Return once the deployment accepts `server`, or raise `BadInput` if it has another.

    `own_task_ids` are the tasks in the connector's record. With `same_server`, `server` is
    accepted in addition to the registered one.
    """
    topic, access = cluster.topic(QUESTIONS), KafkaAccess(cluster)
    with closing(Tail(cluster, topic, partition_count(cluster, topic))) as tail:
        registrations = _read_to_end(tail)
        if not (registrations or same_server) and _has_only_foreign_tasks(access, own_task_ids):
            registrations = _read_to_end(tail)  # A connector may have started during that scan.
            if not registrations:
                raise BadInput(
                    f"--name {cluster.name} has no registered server, and holds votes with numeric"
                    f" task and worker ids that --data has no record of. {_REMEDY}"
                )
        if server not in _list_accepted(registrations) and (same_server or not registrations):
            entry = _ALIAS_PREFIX + server if same_server else server
            access.send([Event(worker=entry, question=RESERVED_QUESTION, type="reinstate")])
            registrations += _read_until_entry(tail, entry)
    if server not in (accepted := _list_accepted(registrations)):
        raise BadInput(
            f"--name {cluster.name} holds the tasks of the Label Studio at {accepted[-1]}, and"
            f" --url is {server}. {_REMEDY}"
        )


def _list_accepted(registrations: list[str]) -> list[str]:
    return [
        entry.removeprefix(_ALIAS_PREFIX)
        for index, entry in enumerate(registrations)
        if index == 0 or entry.startswith(_ALIAS_PREFIX)
    ]


def _has_only_foreign_tasks(access: KafkaAccess, own_task_ids: Collection[int]) -> bool:
    """Return whether the deployment has votes like a connector's, and none of `own_task_ids`."""
    own_names, has_numeric_votes = set(map(str, own_task_ids)), False
    for detail in access.tasks():
        if detail.task in own_names:
            return False
        if detail.task.isdecimal():
            has_numeric_votes |= any(answer.worker.isdecimal() for answer in detail.answers)
    return has_numeric_votes


def _read_to_end(tail: Tail) -> list[str]:
    ends, entries = tail.ends(), list[str]()
    while not tail.has_reached(ends):
        entries += _read_entries(tail)
    return entries


def _read_until_entry(tail: Tail, entry: str) -> list[str]:
    log.info("Registering the server with the deployment.")
    entries, warning_time = list[str](), monotonic() + _WARNING_SECONDS
    while entry not in entries:
        entries += _read_entries(tail)
        if monotonic() > warning_time:
            log.warning("The server's registration is waiting for sbic. Is it running?")
            warning_time = monotonic() + _WARNING_SECONDS
    return entries


def _read_entries(tail: Tail) -> list[str]:
    values = (record.value() for record in tail.read(_POLL_SECONDS))
    return [
        fields["subject"]
        for fields in map(msgspec.json.decode, filter(None, values))
        if fields.get("question") == RESERVED_QUESTION and "subject" in fields
    ]
