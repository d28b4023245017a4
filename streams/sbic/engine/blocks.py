"""Runs a kernel that moves the sums over a large batch, in several threads."""

from collections.abc import Callable

from sbic.engine import threads
from sbic.engine.sums import Tables
from sbic.engine.tasks import Tasks

# A round has at least this many votes for each row of the sums, which it must copy and survey.
_VOTES_PER_ROW, _MOST_ROUNDS = 20, 8


def _block(tasks: Tasks, part: slice) -> Tasks:
    """Return a view of some tasks. Its `start` still indexes all the votes."""
    start = tasks.start[part.start : part.stop + 1]
    return Tasks(tasks.head[part], tasks.belief[part], start, tasks.votes)


def rounds(tables: Tables, tasks: Tasks) -> list[slice]:
    """Divide a large batch, so that later tasks gain from all the moves of earlier ones."""
    rows = len(tables.cells) + len(tables.workers)
    least = max(threads.LEAST_VOTES * 11 // 10, _VOTES_PER_ROW * rows)
    return threads.divided(tasks.start, max(1, min(len(tasks.votes) // least, _MOST_ROUNDS)))


def in_blocks(
    tables: Tables, tasks: Tasks, among: slice, run: Callable[[Tables, Tasks, slice], None]
) -> None:
    """Run each block on its own copy of the sums. They are integers, so the moves add exactly."""
    chosen, sums = _block(tasks, among), (tables.cells, tables.workers, tables.crowd)
    votes = chosen.start[-1] - chosen.start[0]
    if votes < threads.LEAST_VOTES or sum(map(len, sums)) * threads.THREADS > votes:
        run(tables, chosen, among)
        return

    def one(part: slice) -> Tables:
        cells, workers, crowd = (array.copy() for array in sums)
        own = tables._replace(cells=cells, workers=workers, crowd=crowd)
        run(own, _block(chosen, part), slice(among.start + part.start, among.start + part.stop))
        return own

    copies = threads.in_parts(chosen.start, one)
    for array, name in zip(sums, ("cells", "workers", "crowd"), strict=True):
        array += sum(getattr(own, name) - array for own in copies)
