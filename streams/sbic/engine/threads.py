"""Spreads the work on a large batch over threads.

How it is divided does not depend on the number of cores, so neither does the result.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from sbic.engine.arrays import Ints

THREADS, LEAST_VOTES = 4, 200_000
# The processor's cache holds this many rows.
_SLICE = 2**16
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(
    run: Callable[[_Item], _Result], items: Iterable[_Item], votes: int
) -> list[_Result]:
    """Return what `run` gives for each item, from threads if there are enough votes."""
    if votes < LEAST_VOTES:
        return list(map(run, items))
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, items))


def slices(rows: int) -> list[slice]:
    """Divide rows so that the working on each part stays in the cache, and reuses its memory."""
    return [slice(low, min(low + _SLICE, rows)) for low in range(0, rows, _SLICE)]


def in_parts(start: Ints, run: Callable[[slice], _Result]) -> list[_Result]:
    """Return what `run` gives for each block of the tasks whose votes begin at `start`."""
    votes = int(start[-1] - start[0])
    return side_by_side(run, divided(start, THREADS if votes >= LEAST_VOTES else 1), votes)


def divided(start: Ints, count: int) -> list[slice]:
    """Return `count` runs of the tasks whose votes begin at `start`, about equal in votes."""
    if count == 1:
        return [slice(0, len(start) - 1)]
    firsts = np.searchsorted(start, start[0] + np.arange(count) * (start[-1] - start[0]) // count)
    return [slice(*span) for span in pairwise([*firsts.tolist(), len(start) - 1])]
