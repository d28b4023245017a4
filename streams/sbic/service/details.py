"""Stored tasks as people read them."""

from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from sbic.engine.explain import explain, status, worker_name
from sbic.engine.quality import DIGITS
from sbic.engine.tasks import GOLD_WORKER, STATES
from sbic.service.flow.event_time import format_times
from sbic.service.messages import unchecked
from sbic.service.state.pages import Group
from sbic.service.views import Answer, ExplainedTask, TaskDetail


def details(group: Group) -> list[TaskDetail]:
    question, tasks = group.question, group.tasks
    classes, names = question.engine.classes.names, question.shares.names
    by_worker = tasks.votes["worker"] != GOLD_WORKER
    votes, edges = tasks.votes[by_worker], np.append(0, by_worker.cumsum())[tasks.start].tolist()
    said = {label: status(label, classes) for label in set(votes["label"].tolist())}
    times = format_times(votes["time"])
    answers = [
        unchecked(Answer)(worker_name(key, names), *said[label], time)
        for (key, label), time in zip(votes[["worker", "label"]].tolist(), times, strict=True)
    ]
    named: list[Any] = [*classes, None]
    heads = tasks.head[["label", "confidence", "votes", "state", "tied", "version", "gold"]]
    return [
        unchecked(TaskDetail)(
            task=task.decode(),
            question=question.name,
            label=named[label],
            confidence=round(confidence, DIGITS),
            votes=count,
            state=STATES[state],
            tied=bool(tied),
            version=version,
            gold=named[gold],
            answers=answers[low:high],
        )
        for task, (label, confidence, count, state, tied, version, gold), (low, high) in zip(
            group.ids, heads.tolist(), pairwise(edges), strict=True
        )
    ]


def explained(group: Group) -> ExplainedTask:
    """Return a group's one task, with its votes weighed by today's sums."""
    engine, (detail,) = group.question.engine, details(group)
    why = explain(engine, group.tasks, group.question.shares.names)
    times = {answer.worker: answer.time for answer in detail.answers}
    detail.answers = [
        unchecked(Answer)(one.worker, one.label, one.status, times[one.worker], *one[3:])
        for one in why.votes
    ]
    shares = engine.probabilities(group.tasks)[0]
    if detail.label is not None:  # Today's sums may have moved a little since it was published.
        leader = group.tasks.head["label"][0]
        shares[leader] = 0
        shares *= (1 - detail.confidence) / max(shares.sum(), 1e-300)
        shares[leader] = detail.confidence
    more = ("basis", "effective_votes", "crowd_label", "runner_up", "prior", "log_odds")
    return ExplainedTask(
        **msgspec.structs.asdict(detail),
        **{name: getattr(why, name) for name in more},
        probabilities=dict(zip(engine.classes.names, shares.round(DIGITS).tolist(), strict=True)),
    )
