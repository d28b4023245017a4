"""Tables with a row per vote."""

import polars as pl

from sbic.files.cells import ANNOUNCED, GOLD, SKIPPED, rows_of, stack
from sbic.files.layouts.columns import task_and_question, time_columns
from sbic.files.options import ReadOptions
from sbic.files.origin import listed, shown
from sbic.files.roles import describes_task, holds_remarks, role_of
from sbic.files.table import Table
from sbic.files.times import read_times

_STATUSES = {name: name for name in (SKIPPED, "rejected", "withdrawn", "draft")}
_EVENT_TYPES = {"label": None, "gold": GOLD, "retract": SKIPPED, "open": ANNOUNCED}


def read(table: Table, options: ReadOptions) -> pl.DataFrame:
    """Return the cells of a table that has a task, a worker and one or more labels per row."""
    workers, labels = table.named(options.worker), table.named(options.label)
    tasks, question = task_and_question(table, options, [*workers, *labels])
    taken = [*tasks, question, *workers, *labels]
    time, gold = time_columns(table, options), table.recognise("gold", taken)
    tasks = tasks or [_required(table, "task", taken)]
    workers = workers or [_required(table, "worker", taken)]
    spare = [name for name in table.columns if name not in {*taken, *workers, *time, gold}]
    if not labels:
        only = len(spare) == 1 and _could_be_labels(spare[0])
        labels = spare if only else [_required(table, "label", taken)]
    if len(labels) > 1 and (question or gold):
        raise table.origin.error(
            f"--label names several questions, so column {shown(question or gold or '')} fits"
            " none of them. Name one label column, or leave that one out with --ignore."
        )
    others = [name for name in spare if name not in labels]
    if others or not (options.label or role_of(labels[0])):
        table.origin.notes.append(
            f"The task is {listed(tasks)}, the worker {listed(workers)} and the label"
            f" {listed(labels)}." + (f" Other columns: {listed(others)}." if others else "")
        )
    rows = rows_of(
        table,
        task=table.joined(tasks),
        worker=table.joined(workers),
        time=read_times(table, time, options.date_order),
        reason=_reasons(table, others),
        gold=table.text(gold),
    )
    cells = stack(rows, {name if len(labels) > 1 else "": table.text(name) for name in labels})
    return cells.with_columns(question=table.text(question).fill_null("")) if question else cells


def _could_be_labels(column: str) -> bool:
    return not (role_of(column) or holds_remarks(column) or describes_task(column))


def _required(table: Table, role: str, taken: list[str | None]) -> str:
    column = table.recognise(role, taken)
    if column is None:
        raise table.origin.error(
            f"none of the columns ({listed(table.columns)}) is known to hold the {role}. Name it"
            f" with --{role}, or start the file with a header such as task,worker,label. For a"
            " column per worker, use --format wide."
        )
    return column


def _reasons(table: Table, others: list[str]) -> pl.Series:
    """Return why rows are not votes, from a "status" column or the "type" of sbic's events."""

    def meaning(values: pl.Series, meanings: dict[str, str] | dict[str, str | None]) -> pl.Series:
        return values.replace_strict(meanings, default=None, return_dtype=pl.String)

    reasons = table.text(None)
    if (status := table.find("status")) in others:
        reasons = meaning(table.text(status).str.to_lowercase(), _STATUSES)
    if (kind := table.find("type")) in others and table.text(kind).is_in(list(_EVENT_TYPES)).all():
        reasons = reasons.fill_null(meaning(table.text(kind), _EVENT_TYPES))
    return reasons
