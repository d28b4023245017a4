"""The one way in for every file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import polars as pl

from sbic.files.containers import open_table
from sbic.files.labels import Labels
from sbic.files.options import DEFAULTS, ReadOptions
from sbic.files.origin import Origin
from sbic.files.recognise import answers_in, labels_in
from sbic.files.table import Table
from sbic.files.task_list import tasks_in
from sbic.files.vote_export import read_vote_export

_Found = TypeVar("_Found")


def read_labels(path: Path, options: ReadOptions = DEFAULTS, needs_votes: bool = True) -> Labels:
    """Return the votes in a file of any supported format. "-" is standard input.

    Without `needs_votes`, a service's export may hold nothing but open tasks and skips.
    """

    def find_labels(table: Table, options: ReadOptions) -> Labels:
        labels = read_vote_export(table, options)
        if labels and (labels.rows_used or labels.gold.height or not needs_votes):
            return labels
        return labels_in(table, options)

    return _read(path, options, find_labels)


def read_answers(path: Path, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """Return the true answers in a gold or truth file as `question, task, label`.

    The question is "" where the file names none; `Labels.align` fits the names to the votes'.
    The options may be those for the file of votes, whose `format` and `sheet` are not applied.
    """
    return _read(path, replace(options, format=None, sheet=None), answers_in)


def read_tasks(path: Path, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """Return `question, task` from a table with a row per task."""
    return _read(path, options, tasks_in)


def _read(path: Path, options: ReadOptions, find: Callable[[Table, ReadOptions], _Found]) -> _Found:
    origin = Origin("standard input" if str(path) == "-" else str(path))
    try:
        return find(open_table(path, options, origin), options)
    except RecursionError as error:
        raise origin.error(
            "its JSON is nested too deeply: only 200 levels are sure to be read. Flatten it."
        ) from error
    except MemoryError as error:
        raise origin.error("it does not fit in memory. Split it, or save it as Parquet.") from error
