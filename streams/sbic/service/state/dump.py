"""Stored state as the events that recreate it, each with its original time."""

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from sbic.engine.arrays import Ints
from sbic.engine.explain import worker_name
from sbic.engine.tasks import GOLD_WORKER, RETRACTED, WITHDRAWN
from sbic.service.flow.event_time import format_times
from sbic.service.messages import Event
from sbic.service.state.catalog import Catalog
from sbic.service.state.facts import Fact
from sbic.service.state.metadata import QuestionDefinition
from sbic.service.state.order import Stamp
from sbic.service.state.pages import Group
from sbic.service.views import Metadata


def dump_tasks(group: Group) -> Iterator[Event]:
    """Yield the votes, skips, retractions and gold of each task, or `open` if it has none.

    Withdrawn workers' votes are included. Forgotten workers' votes that await the sweep are not.
    """
    question, engine, names = (
        group.question.name,
        group.question.engine,
        group.question.shares.names,
    )
    is_kept = ~np.isin(group.tasks.votes["worker"], engine.forgotten)
    votes, edges = group.tasks.votes[is_kept], np.append(0, is_kept.cumsum())[group.tasks.start]
    labels = votes["label"] - WITHDRAWN * (votes["label"] < WITHDRAWN // 2)
    rows = list(
        zip(
            votes["worker"].tolist(),
            labels.tolist(),
            _format_past_times(votes["time"]),
            strict=True,
        )
    )
    classes, gold_worker = engine.classes.names, int(GOLD_WORKER)
    for task, (start, end) in zip(
        map(bytes.decode, group.ids), pairwise(edges.tolist()), strict=True
    ):
        if start == end:
            yield Event(task, question=question, type="open")
        for key, class_index, at in rows[start:end]:
            label = classes[class_index] if class_index >= 0 else None
            if key == gold_worker:
                yield Event(task, label=label, question=question, type="gold", time=at)
            elif class_index == RETRACTED:
                worker = worker_name(key, names)
                yield Event(task, worker, question=question, type="retract", time=at)
            else:
                yield Event(task, worker_name(key, names), label, question, time=at)


def dump_metadata(catalog: Catalog) -> Metadata:
    """Return the questions and their settings, and all current facts about workers."""
    named = {name: one for name, one in catalog.log.definitions.items() if name}
    events = [event for name, one in named.items() for event in _dump_question(name, one)]
    events += (
        Event(worker=f"{key:016x}", type="forgotten") for key in sorted(catalog.facts.forgotten)
    )
    # Facts under different questions can share a time, and their order then decides.
    facts = sorted(catalog.facts.logged.values(), key=lambda fact: fact.stamp)
    latest = {(fact.kind, fact.subject, fact.question): fact for fact in facts}
    events += map(_dump_fact, sorted(latest.values(), key=lambda fact: fact.stamp))
    return Metadata(
        catalog.method.model,
        list(catalog.log.definitions[""].classes.names),
        catalog.log.options,
        inherited=[name for name, one in named.items() if one.inherited],
        retired=[name for name, one in named.items() if one.retired],
        events=events,
    )


def _dump_question(name: str, definition: QuestionDefinition) -> Iterator[Event]:
    """Yield one event with the classes, and one for each time at which settings were given."""
    classes: list[Any] = list(definition.classes.names)
    yield Event(question=name, type="question", classes=classes)
    values = defaultdict[Stamp, dict[str, Any]](dict)
    for field, setting in definition.settings.items():
        values[setting.stamp][field] = setting.value
    for stamp in sorted(values):
        at = _format_stamp(stamp)
        yield Event(question=name, type="question", classes=classes, time=at, **values[stamp])


def _dump_fact(fact: Fact) -> Event:
    common: dict[str, Any] = {"question": fact.question, "time": _format_stamp(fact.stamp)}
    if fact.kind == "group":
        return Event(type="group", group=fact.subject, workers=fact.value, **common)
    if fact.kind == "history":
        return Event(type="history", worker=fact.subject, confusion=fact.value, **common)
    return Event(type="withdraw" if fact.value else "reinstate", worker=fact.subject, **common)


def _format_stamp(stamp: Stamp) -> str:
    return _format_past_times(np.array([stamp[0]]))[0]


def _format_past_times(microseconds: Ints) -> list[str]:
    """A future time becomes the present, or each restore would overrule the corrections since."""
    return format_times(np.minimum(microseconds, time.time_ns() // 1_000))
