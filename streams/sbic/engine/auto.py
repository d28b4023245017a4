"""The default model: each task is scored per class, by what the other tasks say of its workers.

It is leave-one-out Dawid-Skene, with each worker's classes shrunk toward the worker and the worker
toward the crowd. As far as votes are correlated beyond what that explains, it leans on counting.
"""

import numpy as np

from sbic.engine import scoring
from sbic.engine.arrays import Floats, Ints
from sbic.engine.best_case import unanimous_tasks
from sbic.engine.blocks import in_blocks, rounds
from sbic.engine.confidence import dependence, temper
from sbic.engine.merge import Merged
from sbic.engine.model import MATERIAL_BELIEF, Scores
from sbic.engine.outlook import Outlook, survey
from sbic.engine.panel import Panel, Powers, independent
from sbic.engine.sums import Sums, Tables
from sbic.engine.tasks import Tasks
from sbic.engine.threads import in_parts

# The outlook is always fresh below this many sums. Above, its cost is spread over the votes.
_SMALL_SURVEY = 20_000
# A file is solved once a sweep moves no more than this share of its tasks.
_RESTLESS, _MOST_SWEEPS = 0.02, 100


class Auto:
    def __init__(self, prior: tuple[float, float], panel: Panel) -> None:
        self._prior, self._panel = prior, panel
        self._outlook: Outlook | None = None
        self._surveyed_at = 0

    def absorb(self, merged: Merged, cells: Ints, sums: Sums) -> None:
        scoring.start_from_shares(merged.tasks, merged.voted)

    def score(self, tasks: Tasks, cells: Ints, sums: Sums, tolerance: float) -> Scores:
        return self._score(tasks, cells, sums, self._panel.powers(tasks, cells), tolerance)

    def settle(self, tasks: Tasks, cells: Ints, sums: Sums) -> Scores:
        return self._score(tasks, cells, sums, self._panel.powers(tasks, cells), -1.0, _MOST_SWEEPS)

    def evidence(self, task: Tasks, cells: Ints, sums: Sums) -> tuple[Floats, Floats, float]:
        outlook, powers = self._survey(sums), self._panel.powers(task, cells)
        evidence = scoring.evidence(sums.tables, outlook, task, cells, powers.vote)
        return outlook.log_shares, evidence, float(powers.effective[0])

    def ceiling(self, sums: Sums, votes: int) -> float:
        tasks, cells = unanimous_tasks(sums, votes)
        powers = independent(tasks, cells)
        return (
            float(self._score(tasks, cells, sums, powers, np.inf).probabilities.max())
            if len(cells)
            else 1.0
        )

    def _score(
        self,
        tasks: Tasks,
        cells: Ints,
        sums: Sums,
        powers: Powers,
        tolerance: float,
        sweeps: int = 0,
    ) -> Scores:
        """Score the tasks, and then up to `sweeps` more times until they rest."""
        scores, moved = np.empty_like(tasks.belief), np.empty(len(tasks.head), np.bool_)

        def run(tables: Tables, block: Tasks, part: slice) -> None:
            out = Scores(scores[part], moved[part], powers.effective[part])
            scoring.score(tables, outlook, block, cells, powers, tolerance, out)

        for sweep in range(sweeps + 1):
            for part in rounds(sums.tables, tasks):
                outlook = self._survey(sums)
                shared = dependence(outlook.correlation, sums.tables.crowd)
                in_blocks(sums.tables, tasks, part, run)
                sums.work += int(tasks.start[part.stop] - tasks.start[part.start])
            if sweep == sweeps or np.count_nonzero(moved) <= _RESTLESS * len(moved):
                break
            tolerance = MATERIAL_BELIEF
        in_parts(tasks.start, lambda part: temper(scores[part], powers.effective[part], shared))
        return Scores(scores, moved, powers.effective)

    def _survey(self, sums: Sums) -> Outlook:
        small = len(sums.cells) * sums.classes < _SMALL_SURVEY
        if not self._outlook or small or sums.work - self._surveyed_at > len(sums.cells):
            self._outlook, self._surveyed_at = survey(sums, self._prior), sums.work
        return self._outlook
