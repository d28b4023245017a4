"""One question's engine: a batch of tasks and events in; changed tasks and decisions out."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from sbic.engine import checks
from sbic.engine.arrays import Floats, Ints, Keys, Mask
from sbic.engine.classes import Classes
from sbic.engine.confidence import ENOUGH_GOLD, UNCALIBRATED, calibrate, calibration
from sbic.engine.history import History
from sbic.engine.merge import merge
from sbic.engine.model import MATERIAL_BELIEF, Scores
from sbic.engine.models import make_model
from sbic.engine.options import Method, Policy
from sbic.engine.panel import Panel
from sbic.engine.policy import class_targets, decide
from sbic.engine.roster import Roster
from sbic.engine.sample import sample_of, scrambled
from sbic.engine.sums import Sums
from sbic.engine.tasks import (
    BY_CALIBRATION,
    BY_VOTES,
    NO_EVENTS,
    Events,
    Tasks,
    new_tasks,
    worker_keys,
)
from sbic.engine.threads import side_by_side
from sbic.engine.withdrawal import misplaced, without

_NO_LIMIT = 2**31 - 1


class Step(NamedTuple):
    """What a batch did. `outcome` has an entry per event, and the rest one per task."""

    tasks: Tasks
    probabilities: Floats
    changed: Mask
    publish: Mask
    reason: Ints
    outcome: Ints
    # The cells whose sums the batch may have moved, with repeats and `NO_CELL`.
    cells: Ints
    # The votes, with each group's counted for what they are worth together.
    effective_votes: Floats


class Question:
    """The classes, model, policy and shared sums of one question. Callers keep the tasks."""

    def __init__(self, classes: Classes, method: Method, policy: Policy) -> None:
        self.method, self.roster = method, Roster()
        self.sums = Sums(len(classes))
        self.panel, self._history = Panel(self.sums), History(self.sums)
        self.withdrawn: Keys = np.zeros(0, np.uint64)
        self.forgotten: Keys = np.zeros(0, np.uint64)
        self.configure(classes, policy)

    def configure(self, classes: Classes, policy: Policy) -> None:
        """Change the policy, or add classes after those that the question has."""
        self._model = make_model(self.method, classes, self.panel)
        self.classes, self.policy, self._targets = classes, policy, class_targets(policy, classes)
        # Ties go to the first class by name.
        self.rank = np.argsort(np.argsort([name.casefold() for name in classes.names]))
        self.sums.widen(len(classes))
        self._history.replace(self.roster.history, classes)

    def enrol(self, roster: Roster) -> None:
        """Replace what is said of the workers. Stored tasks follow when they are next scored."""
        if roster.groups:
            self.method.check_groups()
        self.roster, self.forgotten = roster, np.array(sorted(roster.forgotten), np.uint64)
        self.withdrawn = np.append(worker_keys(sorted(roster.withdrawn)), self.forgotten)
        self.panel.declare(roster.groups)
        self._history.replace(roster.history, self.classes)

    @property
    def basis(self) -> Literal["posterior", "default", "calibrated"]:
        """What the confidence of a task with no gold rests on."""
        if self.method.model != "auto":
            return "posterior"
        return "calibrated" if self.sums.checked >= ENOUGH_GOLD else "default"

    def step(self, tasks: Tasks, events: Events, voter_limit: int = _NO_LIMIT) -> Step:
        """Apply events to their tasks, and decide on each task once."""
        before = self.sums.locate(tasks.votes)
        merged = merge(tasks, events, voter_limit, self.withdrawn)
        cells = self.sums.locate(merged.tasks.votes)
        self._model.absorb(merged, cells, self.sums)
        self.sums.add_tasks(tasks, before, -1)
        self.sums.add_tasks(merged.tasks, cells)
        scores = self._model.score(merged.tasks, cells, self.sums, -1.0)
        scores.moved[:] = True
        touched = np.concatenate([before, cells])
        return self._decide(merged.tasks, scores, merged.voted, merged.outcome, touched)

    def sweep(self, tasks: Tasks) -> Step:
        """Score stored tasks again, by today's sums, roster and policy."""
        if len(misplaced(tasks.votes, self.withdrawn)):
            return self.step(tasks, NO_EVENTS)
        cells = self.sums.locate(tasks.votes)
        scores = self._model.score(tasks, cells, self.sums, MATERIAL_BELIEF)
        moved = cells[np.repeat(scores.moved, np.diff(tasks.start))]
        return self._decide(tasks, scores, np.zeros_like(scores.moved), cells[:0], moved)

    def remove(self, tasks: Tasks) -> Ints:
        """Take stored tasks out of the sums. Return the cells that may have moved."""
        cells = self.sums.locate(tasks.votes)
        self.sums.add_tasks(tasks, cells, -1)
        return cells

    def solve(self, count: int, events: Events) -> Step:
        """Take all the events of `count` new tasks, sweep until they rest, and then decide."""
        merged = merge(new_tasks(count, len(self.classes)), events, _NO_LIMIT, self.withdrawn)
        cells = self.sums.locate(merged.tasks.votes)

        def absorb() -> None:
            self._model.absorb(merged, cells, self.sums)
            self.sums.add_tasks(merged.tasks, cells)

        # A review reads only the votes, and every worker in them has a number by now.
        jobs: list[Callable[[], None]] = [absorb, partial(self.review, merged.tasks)]
        side_by_side(lambda job: job(), jobs, len(cells))
        scores = self._model.settle(merged.tasks, cells, self.sums)
        return self._decide(merged.tasks, scores, merged.voted, merged.outcome, cells)

    def review(self, tasks: Tasks) -> None:
        """Look for workers who err together, given all the tasks."""
        if self.method.model == "auto":
            self.panel.review(sample_of(scrambled(len(tasks.head)), tasks))

    def evidence(self, task: Tasks) -> tuple[Floats, Floats, float]:
        """Return a task's log prior, what each vote adds to each class, and its effective votes."""
        return self._model.evidence(task, self.sums.locate(task.votes), self.sums)

    def probabilities(self, tasks: Tasks) -> Floats:
        """Return what stored tasks' votes say by today's sums, changing nothing."""
        scores = self._model.score(tasks, self.sums.locate(tasks.votes), self.sums, np.inf)
        return self._calibrated(scores.probabilities)

    def ceiling(self, votes: int | None = None) -> float:
        """Return the confidence of `votes`, or the most allowed, all alike from the best worker."""
        best = self._model.ceiling(self.sums, votes or self.policy.max_votes)
        return float(self._calibrated(np.array([[best, 1 - best]]))[0, 0])

    def out_of_reach(self) -> str | None:
        """Return why a target cannot be met by today's sums, if that is so."""
        ceiling, target = self.ceiling(), self._targets.max()
        if ceiling >= target:
            return None
        return (
            f"The target {target:g} cannot be reached with this crowd as it is known now:"
            f" {self.policy.max_votes} agreeing votes from its best worker give {ceiling:.4g}."
            " Raise --max-votes, lower --target, or add gold."
        )

    def _calibrated(self, probabilities: Floats) -> Floats:
        if (
            self.method.model == "auto"
            and (fit := calibration(self.sums.tables.crowd)) != UNCALIBRATED
        ):
            calibrate(probabilities, *fit)
        return probabilities

    def _decide(
        self, tasks: Tasks, scores: Scores, voted: Mask, outcome: Ints, cells: Ints
    ) -> Step:
        head, policy = tasks.head, self.policy
        changed = scores.moved | checks.check(head, scores.probabilities, self.sums)
        probabilities, gold = (
            self._calibrated(scores.probabilities),
            np.flatnonzero(head["gold"] >= 0),
        )
        if len(gold) or head["audit"].any():
            voted[checks.audit(head, probabilities, self._targets, policy.min_votes)] = True
            probabilities[gold] = tasks.belief[gold]
        basis = BY_CALIBRATION if self.basis == "calibrated" else BY_VOTES
        publish, reason = decide(
            head, probabilities, voted, basis, self._targets, policy, self.rank
        )
        if len(self.forgotten):
            tasks, erased = without(tasks, self.forgotten)
            changed |= erased
        return Step(
            tasks,
            probabilities,
            changed | publish,
            publish,
            reason,
            outcome,
            cells,
            scores.effective,
        )
