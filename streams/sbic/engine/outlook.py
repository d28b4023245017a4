"""What `auto` makes of the crowd as a whole, from the shared sums. docs/models.md has the maths.

Each constant is a number of pseudo-observations that pulls an estimate toward the level above it.
"""

from typing import NamedTuple

import numpy as np

from sbic.engine.arrays import Floats, inline, kernel
from sbic.engine.sums import (
    BELIEF,
    CLASS_BELIEF,
    CLASS_RIGHT,
    CLASS_SEEN,
    EXCESS,
    PER_CLASS,
    RIGHT,
    SCATTER,
    SEEN,
    SHARPNESS,
    SPREAD,
    UNIT,
    VOTES,
    Sums,
    Tables,
)

CROWD_PULL, SHARE_PULL, COLD_SPREAD = 100.0, 10.0, 50.0
LEAST_CLASS_PULL, MOST_PULL = 6.0, 100.0
# With fewer tasks, good workers cannot be told from workers who err together.
COLD_TASKS = 20.0
# The most votes that one worker counts for in the typical worker's confusions.
WORKER_CAP = 50.0
# The correlation between votes at which counting and the model weigh the same.
DOUBT = 0.05
# A counted vote is worth this many times the typical worker's log-odds.
COUNT_GAIN = 1.5


class Outlook(NamedTuple):
    """The typical worker, how far workers differ from that, and how far they err together."""

    accuracy: float
    # Per class, the odds of a right answer over the odds on all classes.
    ease: Floats
    # At [label, truth], the probability of that label given a mistake.
    mistakes: Floats
    # At [label, truth], 1 where they are the same. To compare them would be a branch at random.
    same: Floats
    log_shares: Floats
    worker_pull: float
    class_pull: float
    # Per worker, what a vote is worth when counting: 1, or near 0 for one who never varies.
    voice: Floats
    correlation: float
    # The weight of counting against the model, from 0 to 1.
    lean: float
    # The log-odds that a vote is worth when counting.
    vote_odds: float


def survey(sums: Sums, prior: tuple[float, float]) -> Outlook:
    """Return the outlook by today's sums, at a cost that grows with the number of cells."""
    tables, classes = sums.tables, sums.classes
    counts, voice = _tally(tables, len(sums.cells), len(sums.workers), classes)
    mean = (np.trace(counts) + CROWD_PULL * prior[0] / sum(prior)) / (counts.sum() + CROWD_PULL)
    same = np.eye(classes)
    plain = np.where(same, mean, (1 - mean) / (classes - 1))
    typical = (counts + CROWD_PULL * plain) / (counts.sum(axis=0) + CROWD_PULL)
    right = typical.diagonal()
    ease = right / (1 - right) * (1 - mean) / mean
    pulls = _pulls(tables, len(sums.workers), mean, ease, float(sum(prior)))
    log_shares = np.log(tables.crowd[CLASS_BELIEF:] / UNIT + SHARE_PULL)
    correlation = max(tables.crowd[EXCESS], 0) / (tables.crowd[SPREAD] + COLD_SPREAD * UNIT)
    correlation *= min(tables.crowd[CLASS_BELIEF:].sum() / UNIT / COLD_TASKS, 1) ** 2
    vote_odds = COUNT_GAIN * np.log(mean / (1 - mean) * (classes - 1))
    lean = correlation**2 / (correlation**2 + DOUBT**2)
    mistakes = typical / (1 - right)
    return Outlook(
        mean, ease, mistakes, same, log_shares, *pulls, voice, correlation, lean, vote_odds
    )


@inline
def on_class(accuracy: float, ease: float) -> float:
    """Return the accuracy to expect of a worker on a class of this ease."""
    return accuracy * ease / (accuracy * ease + 1 - accuracy)


@kernel
def _tally(tables: Tables, cells: int, workers: int, classes: int) -> tuple[Floats, Floats]:
    counts, used, squares = np.zeros((classes, classes)), np.ones(classes), np.zeros(workers)
    for cell in range(cells):
        worker, label = tables.cell_worker[cell], tables.cell_label[cell]
        weight = WORKER_CAP / (tables.workers[worker, SEEN] + WORKER_CAP * UNIT)
        for k in range(classes):
            counts[label, k] += weight * tables.cells[cell, BELIEF + k]
        used[label] += tables.cells[cell, VOTES]
        squares[worker] += float(tables.cells[cell, VOTES]) ** 2
    variety, total, voice = 1.0, sum(used), np.ones(workers)
    for count in used:
        variety -= (count / total) ** 2
    for worker in range(workers):
        votes = float(tables.workers[worker, VOTES])
        varied = (votes * votes - squares[worker]) / (max(votes - 1, 1.0) * variety)
        voice[worker] = min(1.0, 2 * (varied + 5) / (votes + 5))
    return counts, voice


@kernel
def _pulls(
    tables: Tables, workers: int, mean: float, ease: Floats, least: float
) -> tuple[float, float]:
    """Pull harder where workers, or one worker's classes, differ by no more than chance."""
    rows, votes = tables.workers, UNIT
    for worker in range(workers):
        votes += rows[worker, SEEN]
    scatter, sharpness = tables.crowd[SCATTER] / votes, tables.crowd[SHARPNESS] / votes
    worker_pairs, worker_excess, class_pairs, class_excess = (
        2.0,
        2 / least,
        1.0,
        1 / LEAST_CLASS_PULL,
    )
    for worker in range(workers):
        seen, right = rows[worker, SEEN] / UNIT, rows[worker, RIGHT] / UNIT
        if seen < 0.1:
            continue
        weight = 1 / (seen + least) ** 2
        worker_pairs += weight * seen * max(seen - sharpness, 0.0)
        worker_excess += (
            weight * ((right - mean * seen) ** 2 - scatter * seen) / (mean * (1 - mean))
        )
        pairs = excess = 0.0
        for k in range(len(ease)):
            count = rows[worker, CLASS_SEEN + PER_CLASS * k] / UNIT
            if count > 0:
                expected, rest = on_class((right + 0.5) / (seen + 1), ease[k]), 1 - count / seen
                surprise = rows[worker, CLASS_RIGHT + PER_CLASS * k] / UNIT - count * expected
                pairs += count * rest
                excess += surprise**2 / (count * expected * (1 - expected)) - rest * sharpness
        weight = pairs / (pairs + LEAST_CLASS_PULL * len(ease)) ** 2
        class_pairs += weight * pairs
        class_excess += weight * excess
    return (
        max(least, min(MOST_PULL, worker_pairs / max(worker_excess, 1e-9))),
        max(LEAST_CLASS_PULL, min(MOST_PULL, class_pairs / max(class_excess, 1e-9))),
    )
