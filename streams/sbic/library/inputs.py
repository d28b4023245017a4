"""A caller's votes and gold, as the tables that `files.aggregate` takes."""

import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sbic.engine.arrays import Ints, Mask
from sbic.engine.classes import MAX_CLASSES, fold
from sbic.engine.threads import side_by_side
from sbic.errors import BadInput
from sbic.files.aggregate import Ballots
from sbic.files.checks import one_answer_each
from sbic.files.coded import GAP, Coded, coded, in_order, only
from sbic.files.origin import Origin, listed, shown
from sbic.files.spellings import display_names
from sbic.files.text import as_text
from sbic.library.columns import Column, Dialect
from sbic.library.polars_frames import Polars


class Votes(NamedTuple):
    """The caller's columns, and `ballots`: the rows that have a label."""

    dialect: Dialect
    task: Column
    worker: Column
    label: Column
    ballots: Ballots
    # Where each of `task.values` stands among the ballots' tasks, or `GAP`.
    task_places: Ints
    # For each class, folded: the place in `label.values` of its commonest spelling.
    spelling: dict[str, int]
    # The spellings that were taken for one class.
    merged: list[str]


def read_votes(data: Any) -> Votes:
    """Return the votes in the columns `task, worker, label` of a pandas or polars frame."""
    dialect, series = _series(data, "the data", ["task", "worker", "label"])

    def read(name: str) -> tuple[Column, Coded, Ints]:
        column = dialect.column(series[name], name)
        return column, *(
            in_order(column.coded) if name != "label" else (column.coded, column.codes)
        )

    found = side_by_side(read, series, len(series["task"]))
    (task, tasks, task_places), (worker, workers, _), (label, _, _) = found
    if len(label.texts) > 10 * MAX_CLASSES:
        raise BadInput(
            f"labels such as {shown(label.texts[0])} make more than {MAX_CLASSES:,} classes, the"
            " limit for a question. Put the column that holds classes under `label`."
        )
    tally = np.bincount(label.codes + 1, minlength=len(label.texts) + 1)[1:].tolist()
    counts: Counter[str] = Counter()
    for text, count in zip(label.texts, tally, strict=True):
        if text and text.strip():
            counts[text] += count
    names, place = display_names(counts), {text: at for at, text in enumerate(label.texts)}
    spelling = {fold(text): place[text] for text in sorted(counts, key=lambda t: (counts[t], t))}
    classes, numbers = coded(pl.Series([*map(names.get, label.texts), None], dtype=pl.String))
    labels = Coded(classes, numbers[label.codes])
    used = labels.codes != GAP
    for role, column in ("task", task), ("worker", worker):
        _check_ids(role, column, label, used)
    if not used.all():
        (tasks, kept), (workers, _) = only(tasks, used), only(workers, used)
        task_places, labels = kept[task_places], Coded(classes, labels.codes[used])
    ballots = Ballots(tasks, workers, labels)
    spellings = Counter(names.values())
    merged = sorted(text for text, name in names.items() if spellings[name] > 1)
    return Votes(dialect, task, worker, label, ballots, task_places, spelling, merged)


def read_gold(gold: Any, votes: Votes) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Return true answers as `question, task, label`, and the value given for each label's text."""
    if gold is None:
        return pl.DataFrame(schema=dict.fromkeys(["question", "task", "label"], pl.String)), {}
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(gold, pandas.Series):
        gold = pandas.DataFrame({"task": gold.index.to_flat_index(), "label": gold.array})
    if isinstance(gold, Mapping):
        answers, dialect = gold, votes.dialect
        task = dialect.column(dialect.values(list(answers), votes.task.values), "task")
        label = dialect.column(dialect.values(list(answers.values()), votes.label.values), "label")
    elif isinstance(gold, list | tuple | np.ndarray | pl.Series):
        raise BadInput(
            f"true_labels is a {type(gold).__name__}, which does not say which task each answer is"
            " for. Give a mapping from task to label, a Series indexed by task, or a frame."
        )
    else:
        dialect, series = _series(gold, "true_labels", ["task", "label"])
        task, label = map(dialect.column, series.values(), series)
    table = pl.DataFrame({"task": task.coded.rows(), "label": label.coded.rows()})
    rows = table.with_columns(as_text(table["label"]), question=pl.lit("")).with_row_index("line")
    values = dict(zip(label.texts, label.values.to_list(), strict=True))
    return one_answer_each(rows.drop_nulls("label"), Origin("true_labels", "row")), values


def _series(frame: Any, what: str, names: list[str]) -> tuple[Dialect, dict[str, Any]]:
    pandas = sys.modules.get("pandas")
    dialect: Dialect = Polars()
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if pandas and isinstance(frame, pandas.DataFrame):
        from sbic.library.pandas_frames import Pandas  # pandas is not a dependency.

        dialect = Pandas()
    elif not isinstance(frame, pl.DataFrame):
        raise BadInput(
            f"{what} is a {type(frame).__name__}, and must be a pandas or polars DataFrame. Make"
            f" one with the columns {', '.join(names)}."
        )
    present = list(frame.columns)
    if wrong := [name for name in names if present.count(name) != 1]:
        raise BadInput(
            f"{what} has the columns {listed(map(str, present))}, and needs exactly one called"
            f" {wrong[0]!r}. Rename them to {', '.join(names)}."
        )
    return dialect, {name: frame[name] for name in names}


def _check_ids(role: str, column: Column, label: Column, used: Mask) -> None:
    nameless = column.codes == GAP
    if (blank := column.texts.index_of("")) is not None:
        nameless |= column.codes == blank
    for row in np.flatnonzero(nameless & used)[:1].tolist():
        raise BadInput(
            f"row {row}, counting from 0, has the label {shown(label.coded.rows()[row])} and no"
            f" {role}, and every label needs one. Fill it in, or drop the row."
        )
    # Only a column of Python objects can hold different values that are written alike.
    if not column.is_text and str(column.values.dtype) in ("object", "category"):
        codes = coded(column.texts).codes
        for text in column.texts.filter(codes != np.arange(len(codes))).head(1):
            raise BadInput(
                f"the {role} {shown(text)} is there as values of different types, which may or may"
                f" not be one {role}. Give the column one type, as with .astype(str)."
            )
