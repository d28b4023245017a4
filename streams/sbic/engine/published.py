"""Majority vote, and Fast and Sorted SBIC (Manino, Tran-Thanh and Jennings, NeurIPS 2019).

In all three a vote adds log(K - 1) and its weight, log(p / (1 - p)), to the log-probability of its
class. They differ in the accuracy p that they credit the worker with.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from sbic.engine.arrays import Floats, Ints, Records, bare, inline, kernel, normalise, place
from sbic.engine.merge import GOLD, SET_ASIDE, Merged
from sbic.engine.model import Scores
from sbic.engine.numba_hooks import AHEAD, prefetch
from sbic.engine.sums import FINE, GOLD_ROW, NO_CELL, RIGHT, UNIT, VOTES, Sums, believe_gold
from sbic.engine.tasks import GOLD_WORKER, Tasks
from sbic.engine.threads import in_parts, side_by_side, slices
from sbic.errors import BadInput

SORTED_WORK_LIMIT = 10**10
# What a replay needs of a vote. Held together, a task's votes take one trip to memory.
_REPLAYED = np.dtype([("worker", "i4"), ("label", "i4"), ("weight", "f8")])


class Priors(NamedTuple):
    """The Beta prior on a worker's accuracy, and the log of each class's share."""

    right: float
    wrong: float
    log_shares: Floats


class _Stream(NamedTuple):
    """The changes to replay, in arrival order, and the votes that they change."""

    task: Ints
    slot: Ints
    label: Ints
    start: Ints
    votes: Records


class Majority:
    """Every worker has the prior's mean accuracy, so confidence follows the lead in votes."""

    def __init__(self, priors: Priors) -> None:
        self._priors = priors

    def absorb(self, merged: Merged, cells: Ints, sums: Sums) -> None:
        self._weigh(merged, cells, sums)
        head = merged.tasks.head
        head["influence"] = head["votes"] > 0
        self._posteriors(merged.tasks, merged.tasks.belief, with_gold=True)

    def score(self, tasks: Tasks, cells: Ints, sums: Sums, tolerance: float) -> Scores:
        probabilities = np.empty_like(tasks.belief)
        self._posteriors(tasks, probabilities, with_gold=False)
        return Scores(
            probabilities, np.zeros(len(tasks.head), np.bool_), tasks.head["votes"].astype(float)
        )

    def settle(self, tasks: Tasks, cells: Ints, sums: Sums) -> Scores:
        return self.score(tasks, cells, sums, -1.0)

    def evidence(self, task: Tasks, cells: Ints, sums: Sums) -> tuple[Floats, Floats, float]:
        evidence, counted = np.zeros((len(cells), sums.classes)), np.flatnonzero(cells != NO_CELL)
        votes = task.votes[counted]
        evidence[counted, votes["label"]] = votes["weight"] + math.log(sums.classes - 1)
        return self._priors.log_shares, evidence, len(counted)

    def ceiling(self, sums: Sums, votes: int) -> float:
        scores = self._priors.log_shares.copy()
        scores[scores.argmax()] += votes * (self._best_weight(sums) + math.log(sums.classes - 1))
        return float(np.exp(scores.max() - np.logaddexp.reduce(scores)))

    def _best_weight(self, sums: Sums) -> float:
        return math.log(self._priors.right / self._priors.wrong)

    def _posteriors(self, tasks: Tasks, out: Floats, with_gold: bool) -> None:
        given = tasks, self._priors.log_shares, out, with_gold
        in_parts(tasks.start, lambda part: _posteriors(*given, part.start, part.stop))

    def _weigh(self, merged: Merged, cells: Ints, sums: Sums) -> None:
        merged.tasks.votes["weight"] = self._best_weight(sums)


class Fast(Majority):
    """A worker has their mean accuracy at the moment of the vote, by current beliefs."""

    def _best_weight(self, sums: Sums) -> float:
        return max(super()._best_weight(sums), _strongest(self._priors, sums.tables.workers))

    def _weigh(self, merged: Merged, cells: Ints, sums: Sums) -> None:
        stream, tasks = _stream(merged, cells, sums), merged.tasks
        _replay(stream, self._priors, sums.tables.workers, tasks.belief, stream.votes, -1)
        tasks.votes["weight"] = stream.votes["weight"]


class Sorted(Fast):
    """A worker has their mean accuracy after Fast SBIC has run on all the other tasks."""

    def _weigh(self, merged: Merged, cells: Ints, sums: Sums) -> None:
        if sums.tables.cells.any():
            raise BadInput(
                "the model sorted needs all labels at once, so it cannot follow a stream."
                " Use it on a file, or choose auto."
            )
        stream, tasks = _stream(merged, cells, sums), merged.tasks
        if len(tasks.head) * len(stream.task) > SORTED_WORK_LIMIT:
            raise BadInput(
                f"the model sorted replays all {len(stream.task):,} labels for each of"
                f" {len(tasks.head):,} tasks, and takes at most {SORTED_WORK_LIMIT:,} such steps."
                " Choose auto, which also leaves each task out of its workers' records."
            )
        weights = np.zeros(len(tasks.votes))
        shared = stream, self._priors, sums.tables.workers, tasks.belief, weights
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            parts = np.array_split(np.arange(len(tasks.head)), 64)
            list(pool.map(lambda part: _hold_out(*shared, part), parts))
        tasks.votes["weight"] = weights


def _stream(merged: Merged, cells: Ints, sums: Sums) -> _Stream:
    votes, events, held = np.empty(len(cells), _REPLAYED), merged.events, merged.tasks.votes

    def fill(rows: slice) -> None:
        own = votes[rows]
        own["worker"], own["label"] = sums.tables.cell_worker[cells[rows]], merged.before[rows]
        own["weight"] = held["weight"][rows]

    side_by_side(fill, slices(len(votes)), len(votes))
    markers = np.flatnonzero(cells == NO_CELL)
    votes["worker"][markers] = sums.number_workers(held["worker"][markers])
    changes = (merged.outcome <= GOLD) | (merged.outcome == SET_ASIDE)
    chosen = slice(None) if changes.all() else changes
    labels = events.votes["label"][chosen].astype(np.int64)
    return _Stream(events.task[chosen], merged.slot[chosen], labels, merged.tasks.start, votes)


@inline
def _weight(priors: Priors, totals: Ints, moved: Floats, worker: int) -> float:
    right = (totals[worker, RIGHT] + totals[worker, FINE] / UNIT) / UNIT + moved[worker, 0]
    wrong = max(totals[worker, VOTES] + moved[worker, 1] - right, 0.0)
    return math.log((right + priors.right) / (wrong + priors.wrong))


@kernel
def _strongest(priors: Priors, totals: Ints) -> float:
    best, unmoved = 0.0, np.zeros((len(totals), 2))
    for worker in range(GOLD_ROW + 1, len(totals)):
        best = max(best, abs(_weight(priors, totals, unmoved, worker)))
    return best


@kernel
def _replay(
    stream: _Stream, priors: Priors, totals: Ints, belief: Floats, votes: Records, held_out: int
) -> Floats:
    """Run Fast SBIC. Return how far each worker's sum of beliefs, and their count, moved."""
    moved = np.zeros((len(totals), 2))
    given = stream, priors, totals, belief, votes, held_out, moved
    if belief.shape[1] == 2:  # Given a constant, the compiler unrolls the loops over classes.
        _run(*given, np.empty(3))
    else:
        _run(*given, np.empty(belief.shape[1] + 1))
    return moved


@inline
def _run(
    stream: _Stream,
    priors: Priors,
    totals: Ints,
    belief: Floats,
    votes: Records,
    held_out: int,
    moved: Floats,
    work: Floats,
) -> None:
    """`work` has a place for each class, after one for the votes that are yet to come.

    To pass over those would be a branch at random.
    """
    fresh = work[1:]
    spread = math.log(len(fresh) - 1)
    for change in range(len(stream.task)):
        _look_ahead(stream, belief, votes, change)
        t, vote = place(stream.task[change]), votes[place(stream.slot[change])]
        if t == held_out:
            continue
        own = votes[stream.start[t] : stream.start[t + 1]]
        _credit(moved, vote, belief[t], -1)
        vote["label"] = stream.label[change]
        vote["weight"] = _weight(priors, totals, moved, place(vote["worker"]))
        _credit(moved, vote, belief[t], 1)
        for k in range(len(fresh)):
            fresh[k] = priors.log_shares[k]
        for one in own:
            work[place(max(one["label"], -1) + 1)] += one["weight"] + spread
        normalise(fresh)
        if own[0]["worker"] == GOLD_ROW and own[0]["label"] >= 0:
            believe_gold(fresh, own[0]["label"])
        work[0] = 0
        for k in range(len(fresh)):
            belief[t, k], fresh[k] = fresh[k], fresh[k] - belief[t, k]
        for one in own:
            moved[place(one["worker"]), 0] += work[place(max(one["label"], -1) + 1)]


@inline
def _credit(moved: Floats, vote: Any, belief: Floats, sign: int) -> None:
    if vote["label"] >= 0:
        moved[place(vote["worker"]), 0] += sign * belief[vote["label"]]
        moved[place(vote["worker"]), 1] += sign


@inline
def _look_ahead(stream: _Stream, belief: Floats, votes: Records, change: int) -> None:
    if change + 2 * AHEAD < len(stream.task):
        prefetch(stream.start, stream.task[change + 2 * AHEAD])
        t = place(stream.task[change + AHEAD])
        prefetch(belief, t)
        prefetch(votes, stream.start[t])
        prefetch(votes, stream.slot[change + AHEAD])
        prefetch(votes, stream.start[t + 1] - 1)


@kernel
def _hold_out(
    stream: _Stream, priors: Priors, totals: Ints, belief: Floats, weights: Floats, part: Ints
) -> None:
    for t in part:
        moved = _replay(stream, priors, totals, belief.copy(), stream.votes.copy(), t)
        for v in range(stream.start[t], stream.start[t + 1]):
            weights[v] = _weight(priors, totals, moved, place(stream.votes[v]["worker"]))


@bare
def _posteriors(
    tasks: Tasks, log_shares: Floats, out: Floats, with_gold: bool, low: int, high: int
) -> None:
    spread = math.log(len(log_shares) - 1)
    for t in range(low, high):
        for k in range(len(log_shares)):
            out[t, k] = log_shares[k]
        for v in range(tasks.start[t], tasks.start[t + 1]):
            vote = tasks.votes[v]
            if vote["label"] >= 0 and vote["worker"] != GOLD_WORKER:
                out[t, vote["label"]] += vote["weight"] + spread
        normalise(out[t])
        if with_gold and tasks.head[t]["gold"] >= 0:
            believe_gold(out[t], tasks.head[t]["gold"])
