"""The rules for ids and for true answers."""

import polars as pl

from sbic.engine.classes import fold
from sbic.files.limits import MAX_ID_BYTES
from sbic.files.look_alikes import SPREADSHEET_ERROR
from sbic.files.origin import Origin, listed, shown

_SPOILT = rf"^(?:\d[.,]\d{{1,5}}E\+[12]\d|{SPREADSHEET_ERROR})$"
_FLAGS = {"true", "false", "yes", "no", "y", "n", "x", "0", "1"}


def check_ids(rows: pl.DataFrame, roles: list[str], origin: Origin) -> None:
    """Refuse the first row whose id for one of `roles` is missing, too long or damaged."""
    for role in roles:
        if rows[role].has_nulls():
            row = rows.filter(pl.col(role).is_null()).row(0, named=True)
            raise origin.error(
                f"label {shown(row['label'] or '')} has no {role}, and every label needs one."
                " Fill it in (merged cells too), or delete the row.",
                row["line"],
            )
        too_long = rows[role].str.len_bytes() > MAX_ID_BYTES
        if too_long.any():
            row = rows.filter(too_long).row(0, named=True)
            raise origin.error(
                f"{role} {shown(row[role])} is longer than the limit of {MAX_ID_BYTES} bytes."
                f" Name a column of shorter ids with --{role}.",
                row["line"],
            )
        spoilt = pl.col(role).str.contains(_SPOILT)
        if origin.unit == "line" and rows.lazy().select(spoilt.any()).collect().item():
            row = rows.filter(spoilt).row(0, named=True)
            what = "an error" if "#" in row[role] else "a long id, rounded,"
            raise origin.error(
                f"{role} {shown(row[role])} is {what} that a spreadsheet left, so different ids"
                " now look the same. Use the file as it was before it was saved.",
                row["line"],
            )


def one_answer_each(rows: pl.DataFrame, origin: Origin, check_tasks: bool = True) -> pl.DataFrame:
    """Return each task's one answer as `question, task, label`, and refuse two."""
    check_ids(rows, ["task"] if check_tasks else [], origin)
    answers = rows.unique(["question", "task", "label"], keep="first", maintain_order=True)
    clashes = answers.filter(pl.len().over("question", "task") > 1)
    if clashes.height:
        first = clashes.row(0, named=True)
        second = clashes.filter(question=first["question"], task=first["task"]).row(1, named=True)
        where = f" on {origin.unit} {first['line']}" if first["line"] is not None else " too"
        raise origin.error(
            f"task {shown(first['task'])} has the answer {shown(second['label'])}, but"
            f" {shown(first['label'])}{where}. A task has one true"
            " answer: correct one of them, or leave a column that is not gold out with --ignore.",
            second["line"],
        )
    return answers.select("question", "task", "label")


def check_gold_is_not_a_flag(gold: pl.DataFrame, votes: pl.DataFrame, origin: Origin) -> None:
    """Refuse a gold column that says which tasks are gold, and not what their answers are."""
    marks = set(map(fold, gold["label"].unique()))
    if not marks or not marks <= _FLAGS:
        return
    classes = set(map(fold, votes["label"].drop_nulls().unique()))
    if (
        len(classes) > 1
        and marks.isdisjoint(classes)
        and not all(map(str.isdigit, classes | marks))
    ):
        raise origin.error(
            f"the gold column holds {listed(sorted(marks))}, which no worker chose, so it seems to"
            " mark tasks and not to answer them. Leave it out with --ignore."
        )
