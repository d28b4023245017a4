"""What a question asks of its model."""

from typing import NamedTuple, Protocol

from sbic.engine.arrays import Floats, Ints, Mask
from sbic.engine.merge import Merged
from sbic.engine.sums import Sums
from sbic.engine.tasks import Tasks

# A sweep leaves a task's contribution alone unless it is off by this much, so sweeps come to rest.
MATERIAL_BELIEF = 0.01


class Scores(NamedTuple):
    """Per task: what its votes say, whether its contribution moved, and its effective votes."""

    probabilities: Floats
    moved: Mask
    effective: Floats


class Model(Protocol):
    """Turns votes and the shared sums into probabilities."""

    def absorb(self, merged: Merged, cells: Ints, sums: Sums) -> None:
        """Set the contribution of each merged task. The sums still hold the tasks as they were."""

    def score(self, tasks: Tasks, cells: Ints, sums: Sums, tolerance: float) -> Scores:
        """Score tasks that the sums hold, updating contributions that are off by `tolerance`."""

    def settle(self, tasks: Tasks, cells: Ints, sums: Sums) -> Scores:
        """Score all the tasks that the sums hold, and sweep them until they rest."""

    def ceiling(self, sums: Sums, votes: int) -> float:
        """Return the confidence that this many agreeing votes give at best, by today's sums."""

    def evidence(self, task: Tasks, cells: Ints, sums: Sums) -> tuple[Floats, Floats, float]:
        """Return a task's log prior, what each vote adds to each class, and its effective votes."""
