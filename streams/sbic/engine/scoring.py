"""The kernels of `auto`: one task at a time, judged without its own share of the sums."""

import math

import numpy as np

from sbic.engine.arrays import Floats, Ints, Mask, bare, inline, kernel, normalise, place
from sbic.engine.model import Scores
from sbic.engine.outlook import Outlook
from sbic.engine.panel import Powers
from sbic.engine.sums import (
    BELIEF,
    CLASS_MISTAKEN,
    CLASS_RIGHT,
    CLASS_SEEN,
    NO_CELL,
    PER_CLASS,
    RIGHT,
    SEEN,
    UNIT,
    Tables,
    add_to_move,
    believe_gold,
    fixed,
    make_move,
    pair_weight,
)
from sbic.engine.tasks import GOLD_WORKER, Tasks

# Mistakes that pull a worker's wrong answers on a class toward their favourite wrong answers, and
# mistakes per class that pull those toward the crowd's.
WRONG_PULL, FAVOURITE_PULL = 40.0, 2.0
# Small errors in the excess all lean one way after a cold start, so it is kept closer than beliefs.
_EXCESS_CARE = 4.0
# The rows of one task's working, each with a column per class.
_OWN, _PRODUCT, _LOG, _TALLY, _RESIDUAL, _SQUARES, _VARIANCE, _POSTERIOR, _ROWS = range(9)


@bare
def start_from_shares(tasks: Tasks, voted: Mask) -> None:
    for t in range(len(voted)):
        if not voted[t]:
            continue
        head = tasks.head[t]
        for k in range(tasks.belief.shape[1]):
            tasks.belief[t, k] = 0
        for v in range(tasks.start[t], tasks.start[t + 1]):
            vote = tasks.votes[v]
            if vote["label"] >= 0 and vote["worker"] != GOLD_WORKER:
                tasks.belief[t, vote["label"]] += 1 / head["votes"]
        head["influence"] = 1 - 1 / max(head["votes"], 1)  # A lone vote says nothing of its worker.
        head["excess"] = head["spread"] = head["scatter"] = 0
        if head["gold"] >= 0:
            head["influence"] = 1
            believe_gold(tasks.belief[t], head["gold"])


@kernel
def score(
    tables: Tables,
    outlook: Outlook,
    tasks: Tasks,
    cells: Ints,
    powers: Powers,
    tolerance: float,
    out: Scores,
) -> None:
    """Fill in the tasks' log-posteriors, and which ones' contributions were off and are updated."""
    given, classes = (tables, outlook, tasks, cells, powers, tolerance, out), tasks.belief.shape[1]
    if classes == 2:  # Given a constant, the compiler unrolls the loops over classes.
        _score(*given, np.empty((_ROWS, 2)), np.zeros((2, 2), np.int64))
    else:
        _score(*given, np.empty((_ROWS, classes)), np.zeros((2, classes), np.int64))


@inline
def _score(
    tables: Tables,
    outlook: Outlook,
    tasks: Tasks,
    cells: Ints,
    powers: Powers,
    tolerance: float,
    out: Scores,
    work: Floats,
    move: Ints,
) -> None:
    scores, moved, classes = out.probabilities, out.moved, work.shape[1]
    for t in range(len(tasks.head)):
        head, own, voices = tasks.head[t], _begin(tasks, t, work), 0
        first, end = place(tasks.start[t]), place(tasks.start[t + 1])
        for v in range(first, end):
            if cells[v] > NO_CELL:
                _hear(tables, outlook, cells[v], own, powers.vote[v], powers.leads[v], work)
                voices += powers.leads[v]
        for k in range(classes):
            scores[t, k] = work[_POSTERIOR, k] = outlook.log_shares[k] + _weigh(outlook, work, k)
        influence, excess, spread, drift = _conclude(tasks, t, voices, work)
        moved[t] = drift > tolerance
        if moved[t]:
            add_to_move(tables.crowd, tasks, t, -1, move)
            scatter = 0.0
            for k in range(classes):
                tasks.belief[t, k] = work[_POSTERIOR, k]
            for v in range(first, end):
                if cells[v] > NO_CELL:
                    miss = work[_POSTERIOR, place(tables.cell_label[cells[v]])] - outlook.accuracy
                    scatter += (influence * miss) ** 2
            head["influence"], head["scatter"] = influence, scatter
            head["excess"], head["spread"] = excess, spread
            add_to_move(tables.crowd, tasks, t, 1, move)
            make_move(tables, cells[first:end], 0, move)


@kernel
def evidence(tables: Tables, outlook: Outlook, task: Tasks, cells: Ints, power: Floats) -> Floats:
    """Return what each vote on one task adds to the score of each class."""
    classes = task.belief.shape[1]
    added, work = np.zeros((len(cells), classes)), np.empty((_ROWS, classes))
    for v in range(len(cells)):
        if cells[v] == NO_CELL:
            continue
        _hear(tables, outlook, cells[v], _begin(task, 0, work), power[v], True, work)
        for k in range(added.shape[1]):
            added[v, k] = _weigh(outlook, work, k)
    return added


@inline
def _begin(tasks: Tasks, t: int, work: Floats) -> float:
    """Clear the working. Return how much belief each of the task's votes has put in the sums."""
    own = 0.0
    for k in range(work.shape[1]):
        work[_OWN, k], work[_PRODUCT, k] = fixed(tasks.head[t]["influence"] * tasks.belief[t, k]), 1
        own += work[_OWN, k]
        for field in range(_LOG, _POSTERIOR):
            work[field, k] = 0
    return own


@inline
def _hear(
    tables: Tables, outlook: Outlook, cell: int, own: float, power: float, leads: bool, work: Floats
) -> None:
    """Add one vote to the working, judging its worker without the task's `own` contribution."""
    worker, label = place(tables.cell_worker[cell]), place(tables.cell_label[cell])
    classes = work.shape[1]
    row, own_right, pull = tables.workers[worker], work[_OWN, label], outlook.worker_pull * UNIT
    seen, right = row[SEEN] - own, row[RIGHT] - own_right
    # Fractions are kept as their two parts, since divisions would take most of the time.
    hits = right + pull * outlook.accuracy
    misses, pull = seen + pull - hits, outlook.class_pull * UNIT
    tiny = False
    voice = power * (outlook.voice[worker] if worker < len(outlook.voice) else 1.0)
    for k in range(classes):
        said = outlook.same[label, k]
        class_seen = row[CLASS_SEEN + PER_CLASS * k] - work[_OWN, k]
        class_right = row[CLASS_RIGHT + PER_CLASS * k] - own_right * said
        eased = hits * outlook.ease[k]  # `on_class` is eased / (eased + misses).
        hit = (class_right * (eased + misses) + pull * eased) / (
            (class_seen + pull) * (eased + misses)
        )
        likelihood = abs(1 - said - hit)
        if classes > 2:
            pulled = FAVOURITE_PULL * classes * UNIT
            this = row[CLASS_MISTAKEN + PER_CLASS * label] - (own - own_right)
            favourite = this + pulled * outlook.mistakes[label, k]
            possible = seen - right - row[CLASS_MISTAKEN + PER_CLASS * k] + pulled
            these = (tables.cells[cell, BELIEF + k] - work[_OWN, k]) * possible
            share = (these + WRONG_PULL * UNIT * favourite) / (
                (class_seen - class_right + WRONG_PULL * UNIT) * possible
            )
            likelihood *= 1.0 if k == label else share
        work[_TALLY, k] += said * voice
        if leads:  # A group's known agreement is no sign of correlation in the crowd.
            work[_RESIDUAL, k] += said - hit
            work[_SQUARES, k] += (said - hit) ** 2
            work[_VARIANCE, k] += hit * (1 - hit)
        work[_PRODUCT, k] *= likelihood if power == 1 else likelihood**power
        tiny |= work[_PRODUCT, k] < 1e-200
    if tiny:  # A logarithm per vote would take half the time.
        for k in range(classes):
            work[_LOG, k] += math.log(work[_PRODUCT, k])
            work[_PRODUCT, k] = 1


@inline
def _weigh(outlook: Outlook, work: Floats, k: int) -> float:
    """Return a class's log-likelihood, blended with the count."""
    likelihood = work[_LOG, k] + math.log(work[_PRODUCT, k])
    return float(likelihood + outlook.lean * (outlook.vote_odds * work[_TALLY, k] - likelihood))


@inline
def _conclude(tasks: Tasks, t: int, voices: int, work: Floats) -> tuple[float, float, float, float]:
    """Leave the belief in the working. Return influence, excess, spread, and how far they moved."""
    head, classes = tasks.head[t], work.shape[1]
    normalise(work[_POSTERIOR])
    if head["gold"] >= 0:
        believe_gold(work[_POSTERIOR], head["gold"])
        return 1.0, 0.0, 0.0, 0.0
    if voices < 2:
        return 0.0, 0.0, 0.0, head["influence"]
    influence, excess, spread = 1 - 1 / voices, 0.0, 0.0
    drift = abs(influence - head["influence"])
    for k in range(classes):
        posterior = work[_POSTERIOR, k]
        excess += posterior * (work[_RESIDUAL, k] ** 2 - work[_SQUARES, k])
        spread += posterior * work[_VARIANCE, k] * (voices - 1)
        drift = max(drift, influence * abs(posterior - tasks.belief[t, k]))
    weight, pairs = pair_weight(voices), voices * (voices - 1.0)
    drift = max(drift, _EXCESS_CARE * abs(excess - head["excess"] / weight) / pairs)
    return influence, weight * excess, weight * spread, drift
