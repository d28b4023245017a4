"""Events that name a class or question not yet declared wait a little before they are rejected.

A declaration and the labels that follow it travel on different partitions, so a label can be
read first. The wait is a row in the task table, and so survives a restart.
"""

import time

import msgspec
import numpy as np

from sbic.engine.arrays import Ints
from sbic.engine.classes import Classes
from sbic.engine.tasks import SKIPPED
from sbic.service.flow.arrivals import Arrivals, unwrap
from sbic.service.flow.changes import Changes
from sbic.service.flow.intake import DELETE, UNKNOWN, label_numbers
from sbic.service.flow.partition import Partition
from sbic.service.messages import Rejection
from sbic.service.state import keys
from sbic.service.state.catalog import Catalog
from sbic.service.state.metadata import QUESTION_LIMIT_RULE, MetadataLog

HOLD_SECONDS = 10
# Memory grows with events times classes. Beyond this many, events wait for the next transaction.
_MOST_BELIEFS = 1_000_000


class Holding:
    """Passes a partition the events that it can apply, and keeps or rejects the others."""

    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._oldest, self._serial = self._next_key(b""), 0

    def __bool__(self) -> bool:
        return self._oldest is not None

    def is_due(self, now: float) -> bool:
        return self._oldest is not None and int.from_bytes(self._oldest[1:9]) <= now

    def release(self, changes: Changes) -> Arrivals:
        """Return the events that have waited longest, and delete their row."""
        key = self._oldest or b""
        self._oldest = self._next_key(key + b"\0")
        changes.task_rows.add(key, None)
        return unwrap(*msgspec.msgpack.decode(self._partition.tasks.get([key])[0] or b""))

    def apply(self, name: str, arrivals: Arrivals, changes: Changes, now: float | None) -> None:
        """Apply one question's events. With no `now`, those still unknown have had their wait."""
        catalog = self._partition.catalog
        question = catalog.questions.get(name)
        waits = bool(name) and now is not None
        if question:
            labels = labels_of(arrivals, question.engine.classes, catalog, waits)
            if not catalog.log.is_active(name):  # A retired question only takes deletions.
                labels[labels != DELETE] = UNKNOWN
            known = np.flatnonzero(labels != UNKNOWN)
            most = _MOST_BELIEFS // len(question.engine.classes)
            room = max(most - changes.beliefs // len(question.engine.classes), 0)
            for first in range(room, len(known), most):
                self._hold(arrivals.take(known[first : first + most]), changes, 0)
            if len(known := known[:room]):
                changes.beliefs += len(known) * len(question.engine.classes)
                self._partition.apply(question, arrivals.take(known), labels[known], changes)
        else:  # With no tasks, it has nothing to delete.
            labels = np.where(
                [event.type == "delete" for event in arrivals.events], DELETE, UNKNOWN
            )
            changes.outcomes["deleted"] += int((labels == DELETE).sum())
        unknown = arrivals.take(np.flatnonzero(labels == UNKNOWN))
        if unknown.events and waits:
            self._hold(unknown, changes, int(now or 0) + HOLD_SECONDS)
            return
        classes = question.engine.classes if question else catalog.classes
        changes.rejections += unknown_labels(unknown, name, classes, catalog.log)

    def _hold(self, arrivals: Arrivals, changes: Changes, until: int) -> None:
        for value, stamps in arrivals.parcels():
            self._serial = max(self._serial + 1, time.time_ns())
            key = keys.HELD + until.to_bytes(8) + self._serial.to_bytes(8)
            changes.task_rows.add(key, msgspec.msgpack.encode((value, stamps)))
            self._oldest = min(key, self._oldest or key)

    def _next_key(self, start: bytes) -> bytes | None:
        return next((key for key, _ in self._partition.tasks.scan(keys.HELD, start)), None)


def labels_of(arrivals: Arrivals, classes: Classes, catalog: Catalog, waits: bool) -> Ints:
    """Return each event's class number or marker, with the labels that mean a skip as skips."""
    labels = label_numbers(arrivals, classes)
    for place in np.flatnonzero(labels == UNKNOWN).tolist():
        event = arrivals.events[place]
        if event.type == "label" and catalog.is_skip(str(event.label), waits):
            labels[place] = SKIPPED
    return labels


def unknown_labels(
    arrivals: Arrivals, question: str, classes: Classes, metadata: MetadataLog
) -> list[Rejection]:
    """Reject events whose label is not a class, or whose question is one too many."""
    if not metadata.has_slot_for(question):
        full = f"the question {question!r} would be one too many: {QUESTION_LIMIT_RULE}"
        return [arrivals.reject(place, "over_limit", full) for place in range(len(arrivals.events))]
    remedy = f"a question event for {question!r}" if question else "--classes"
    rule = f"is not one of: {classes}. Add it with {remedy}."
    return [
        arrivals.reject(place, "unknown_class", f"the label {event.label!r} {rule}")
        for place, event in enumerate(arrivals.events)
    ]
