"""One partition's tasks: events or a sweep in, the changes to commit out. It does no writing."""

import time
from collections import Counter
from typing import Any

import msgspec
import numpy as np

from sbic.engine.arrays import Ints
from sbic.engine.blobs import Blobs, joined
from sbic.engine.merge import OUTCOMES, OVER_LIMIT
from sbic.engine.question import Step
from sbic.engine.rows import FORMAT, check_format, pack, unpack
from sbic.engine.tasks import ESCALATED, GOLD_WORKER, VOTE, Events, Tasks, new_tasks
from sbic.service.dispatch.dispatcher import Dispatcher
from sbic.service.flow.arrivals import STAMP, Arrivals
from sbic.service.flow.changes import Changes
from sbic.service.flow.intake import DELETE, NO_VOTE
from sbic.service.flow.outputs import add_results, message_keys
from sbic.service.flow.sampler import Sampler
from sbic.service.flow.workforce import Workforce
from sbic.service.hashing import distinct
from sbic.service.state import keys
from sbic.service.state.catalog import Catalog, Declared
from sbic.service.state.census import FIELDS, census
from sbic.service.state.pages import read_page
from sbic.service.state.store import Store

MAX_VOTERS = 100_000
_ESCALATIONS = 50


class Checkpoint(msgspec.Struct):
    """The row that says how far a partition has come. `source` is the input topic's id."""

    format: int
    source: str
    offset: int | None = None
    cursor: bytes = b""
    census: list[int] = msgspec.field(default_factory=lambda: [0] * FIELDS)
    dispatching: bool = False
    # The number of partitions among which tasks were divided, once that is recorded.
    partitions: int | None = None
    # How many batches have deleted tasks.
    era: int = 0


class Partition:
    """The stores must hold each set of changes before the next is asked for."""

    def __init__(
        self, number: int, count: int, catalog: Catalog, tasks: Store, workers: Store, source: str
    ) -> None:
        self.number, self.count, self.catalog = number, count, catalog
        self.tasks, self.workers = tasks, workers
        self.checkpoint = Checkpoint(FORMAT, source)
        if stored := tasks.get([keys.CHECKPOINT])[0]:
            fields = msgspec.msgpack.decode(stored)
            check_format(fields["format"])
            self.checkpoint = Checkpoint(**fields)
        # A sweep is whole once the cursor has wrapped round to where it stood at this revision.
        self._revision, self._has_wrapped = -1, False
        self._goal: bytes | None = None
        self.sampler = Sampler(number, count, catalog, workers)
        self.workforce = Workforce(number, count, catalog, workers)
        self.dispatcher: Dispatcher | None = None
        # The keys of the tasks last seen escalated, as examples for the live page.
        self.escalated: list[bytes] = []

    def apply(self, question: Declared, arrivals: Arrivals, labels: Ints, changes: Changes) -> None:
        """Apply one question's events, given the number or marker of each one's label."""
        deleted: set[bytes] = set()
        if labels.min() <= DELETE:
            arrivals, labels, deleted = self._delete(question, arrivals, labels, changes)
        if len(question.engine.forgotten):
            heard = self.workforce.remembered(question, arrivals, changes)
            arrivals, labels = arrivals.take(heard), labels[heard]
        if not len(labels):
            return
        ids, task = distinct(arrivals.columns.subjects)
        voting = np.flatnonzero(labels != NO_VOTE)
        changes.outcomes["opened"] += len(task) - len(voting)
        if len(voting) < len(task):  # Announced tasks are there to be handed out.
            self.dispatch()
        arrivals, labels = arrivals.take(voting), labels[voting]
        self.workforce.keep_names(question, arrivals.take(np.flatnonzero(labels < 0)), changes)
        events = Events(task[voting], _votes(question, arrivals, labels))

        row_keys = joined(keys.task_prefix(question.name), ids)
        rows = self.tasks.rows(row_keys)
        if deleted:  # The store has them until this batch is committed.
            pairs = zip(row_keys, rows, strict=True)
            rows = Blobs.of(None if key in deleted else row for key, row in pairs)
        stored = unpack(rows, len(question.engine.classes))
        before = census(stored.head)
        _expire_future_votes(stored, events, time.time_ns() // 1_000)
        step = question.engine.step(stored, events, MAX_VOTERS)
        self._record(question, ids, row_keys, before, step, changes)
        counts = np.bincount(step.outcome, minlength=len(OUTCOMES)).tolist()
        changes.outcomes.update(Counter(dict(zip(OUTCOMES, counts, strict=False))))
        full = f"a task takes votes from at most {MAX_VOTERS:,} workers. Stop asking for this one."
        for place in np.flatnonzero(step.outcome == OVER_LIMIT).tolist():
            changes.rejections.append(arrivals.reject(place, "over_limit", full))

    @property
    def unswept(self) -> bool:
        """Whether some task may not have been scored since the sums or a policy last changed."""
        if self._revision != self.catalog.revision:
            self._revision = self.catalog.revision
            self._goal, self._has_wrapped = self.checkpoint.cursor, False
        return self._goal is not None

    def sweep(self, changes: Changes, complete: bool = True) -> None:
        """Score the next few stored tasks again. Only `complete` steps make up a whole sweep."""
        goal = self._goal if self.unswept else None
        groups, cursor = read_page(self.tasks, self.catalog, self.checkpoint.cursor, complete)
        self.checkpoint.cursor, changes.swept = cursor, sum(len(group.keys) for group in groups)
        if not complete:
            self._revision = -1
        elif goal is not None:
            at_end = not cursor and (self._has_wrapped or not goal)
            self._goal = None if at_end or (self._has_wrapped and cursor >= goal) else goal
            self._has_wrapped |= not cursor
        for group in groups:
            before = census(group.tasks.head)
            step = group.question.engine.sweep(group.tasks)
            ids, row_keys = Blobs.of(group.ids), Blobs.of(group.keys)
            self._record(group.question, ids, row_keys, before, step, changes)
            self.sampler.offer(group.question.name, group.keys, step.tasks)

    def dispatch(self) -> Dispatcher:
        """Return the queue of tasks for workers, which is kept from now on."""
        if not self.dispatcher:
            path = self.tasks.path.with_suffix(".queue")
            self.dispatcher = Dispatcher(self.catalog, self.tasks, path)
            self.checkpoint.dispatching = True
        return self.dispatcher

    def seal(self, changes: Changes) -> None:
        """End the changes with the checkpoint."""
        if changes.offset is not None:
            self.checkpoint.offset = changes.offset
        changes.task_rows.add(keys.CHECKPOINT, msgspec.msgpack.encode(self.checkpoint))

    def _delete(
        self, question: Declared, arrivals: Arrivals, labels: Ints, changes: Changes
    ) -> tuple[Arrivals, Ints, set[bytes]]:
        """Delete tasks. Return the events that come after, their labels, and the rows' keys."""
        tasks, classes = list(arrivals.columns.subjects), len(question.engine.classes)
        last = {tasks[place]: place for place in np.flatnonzero(labels == DELETE).tolist()}
        row_keys = [keys.task_prefix(question.name) + task for task in last]
        stored = unpack(self.tasks.get(row_keys), classes)
        self.workforce.book(question, question.engine.remove(stored), changes)
        self.checkpoint.census = (self.checkpoint.census - census(stored.head)).tolist()
        self.checkpoint.era += 1
        changes.task_rows.extend(row_keys, [None] * len(last))
        changes.consensus.extend(message_keys(Blobs.of(last), question.name), [None] * len(last))
        self.sampler.offer(question.name, row_keys, new_tasks(len(last), classes))
        if self.dispatcher:
            self.dispatcher.drop(row_keys)
        later = np.flatnonzero([place > last.get(task, -1) for place, task in enumerate(tasks)])
        changes.outcomes["deleted"] += len(tasks) - len(later)
        return arrivals.take(later), labels[later], set(row_keys)

    def _record(
        self,
        question: Declared,
        ids: Blobs,
        row_keys: Blobs,
        census_before: Ints,
        step: Step,
        changes: Changes,
    ) -> None:
        if len(stuck := np.flatnonzero(step.tasks.head["state"] == ESCALATED)[:_ESCALATIONS]):
            recent = dict.fromkeys([*row_keys.take(stuck), *self.escalated])
            self.escalated = list(recent)[:_ESCALATIONS]
        if self.dispatcher and len(news := np.flatnonzero(step.publish)):
            self.dispatcher.file(question, list(row_keys.take(news)), step.tasks, news)
        changed = np.flatnonzero(step.changed)
        if not len(changed):
            return
        changes.task_rows.extend(row_keys.take(changed), pack(step.tasks, changed))
        moves = census(step.tasks.head) - census_before
        self.checkpoint.census = (moves + self.checkpoint.census).tolist()
        self.workforce.book(question, step.cells, changes)
        add_results(changes, question, ids, step, self.checkpoint.era)


def _expire_future_votes(stored: Tasks, events: Events, now: int) -> None:
    """Let `events` replace stored votes and gold whose time is after `now`, in microseconds.

    Votes that no event replaces keep their time, so a slow clock loses nothing.
    """
    if not len(indexes := np.flatnonzero(stored.votes["time"] > now)):
        return
    replaced = set(zip(events.task.tolist(), events.votes["worker"].tolist(), strict=True))
    tasks = stored.start.searchsorted(indexes, side="right") - 1
    pairs = zip(tasks.tolist(), stored.votes["worker"][indexes].tolist(), strict=True)
    stored.votes["time"][indexes[[pair in replaced for pair in pairs]]] = np.iinfo(np.int64).min


def _votes(question: Declared, arrivals: Arrivals, labels: Ints) -> Any:
    workers, places = distinct(arrivals.columns.voters)
    hashed = question.shares.learn(list(map(bytes.decode, workers)))
    votes = np.zeros(len(places), VOTE)
    votes["worker"] = np.where(workers.sizes, hashed, GOLD_WORKER)[places]
    votes["label"] = labels
    for field in STAMP.names or ():
        votes[field] = arrivals.stamps[field]
    return votes
