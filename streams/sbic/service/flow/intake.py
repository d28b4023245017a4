"""Sorts a batch's events: declarations, those for other partitions, and each question's own."""

from typing import NamedTuple

import numpy as np

from sbic.engine.arrays import Ints
from sbic.engine.classes import Classes
from sbic.engine.tasks import RETRACTED, SKIPPED
from sbic.errors import BadInput
from sbic.service.flow.arrivals import Arrivals
from sbic.service.flow.changes import Changes
from sbic.service.flow.forgetting import forget
from sbic.service.flow.unknown_workers import log_unknown_workers
from sbic.service.hashing import distinct
from sbic.service.messages import TASK_EVENTS, Event, Rejection
from sbic.service.routing import partitions_of
from sbic.service.state.catalog import Catalog, LogRecord
from sbic.service.state.declare import log_record
from sbic.service.state.metadata import Declaration, MetadataLog

# What stands for an event's label where it has none to give.
NO_VOTE, UNKNOWN, DELETE = -8, -9, -10
_MARKERS = {"open": NO_VOTE, "retract": RETRACTED, "delete": DELETE}


class Intake(NamedTuple):
    """A partition's own events by question, and what must be in the log before they are applied."""

    questions: dict[str, Arrivals]
    declarations: list[LogRecord]


def take_in(
    arrivals: Arrivals,
    catalog: Catalog,
    partition: int,
    partitions: int,
    changes: Changes,
    held: bool,
) -> Intake:
    """Return what this partition must apply, adding forwards and rejections to `changes`.

    An undeclared question inherits the service's classes with its first label that is one of them,
    or with any other usable event once that has been `held` in vain for a declaration.
    """
    log_unknown_workers(arrivals, catalog)
    draft = catalog.log.create_draft()
    arrivals, forgets, declarations, rejections = declarations_in(arrivals, catalog, draft)
    changes.rejections += rejections
    changes.outcomes["declared"] += len(declarations)
    declarations += forget(forgets, catalog, partition, partitions, changes)
    questions = by_question(changes.forward(arrivals, homes(arrivals, partitions), partition))
    declared = {
        one.question
        for one in declarations
        if isinstance(one, Declaration) and draft.is_active(one.question)
    }
    for name, own in questions.items():
        inheritance = None if name in declared else catalog.inheritance(name)
        if not inheritance or not draft.has_slot_for(name):
            continue
        retired = draft.definitions.get(name) if not draft.is_active(name) else None
        labels = label_numbers(own, retired.classes if retired else catalog.classes)
        if (labels > UNKNOWN if held else labels >= 0).any():
            declarations.append(inheritance)
    return Intake(questions, declarations)


def declarations_in(
    arrivals: Arrivals, catalog: Catalog, draft: MetadataLog
) -> tuple[Arrivals, Arrivals, list[LogRecord], list[Rejection]]:
    """Return the events about tasks, those that forget, the log's records, and what is bad."""
    records, rejections, forgets = list[LogRecord](), [], []
    declaring = np.zeros(len(arrivals.events), np.bool_)
    for place in arrivals.not_labels:
        declaring[place] = arrivals.events[place].type not in TASK_EVENTS
    for place in np.flatnonzero(declaring).tolist():
        event, stamp = arrivals.events[place], arrivals.stamps[place].item()
        try:
            if event.type == "forget":
                arrivals.events[place] = Event(worker=event.worker, type="forget")
                forgets.append(place)
            else:
                records.append(log_record(event, stamp, catalog, draft))
        except BadInput as error:
            rejections.append(arrivals.reject(place, "invalid", str(error)))
    about_tasks = arrivals.take(np.flatnonzero(~declaring))
    return about_tasks, arrivals.take(np.array(forgets, np.int64)), records, rejections


def by_question(arrivals: Arrivals) -> dict[str, Arrivals]:
    names, numbers = distinct(arrivals.columns.questions)
    if len(names) < 2:
        return {name.decode(): arrivals for name in names}
    places = np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])
    return {name.decode(): arrivals.take(own) for name, own in zip(names, places, strict=True)}


def label_numbers(arrivals: Arrivals, classes: Classes) -> Ints:
    """Return each event's class number, or its marker."""
    spellings, places = distinct(labels := arrivals.columns.labels)
    numbers = np.array([_number("label", one.decode(), classes) for one in spellings], np.int64)
    numbers = numbers[places]
    for place in arrivals.not_labels:
        numbers[place] = _number(arrivals.events[place].type, labels[place].decode(), classes)
    return numbers


def _number(kind: str, label: str, classes: Classes) -> int:
    if kind in _MARKERS:
        return _MARKERS[kind]
    if not label or label.isspace():
        return RETRACTED if kind == "gold" else SKIPPED
    number = classes.find(label)
    return UNKNOWN if number is None else number


def homes(arrivals: Arrivals, partitions: int) -> Ints:
    """Return the partition of each event's task, or else of its worker."""
    return partitions_of(arrivals.columns.subjects, partitions)
