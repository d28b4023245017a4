"""A service's tasks as tables to export."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import msgspec
import polars as pl

from sbic.files.vote_export import COLUMNS
from sbic.service.clients.access import StateReader
from sbic.service.messages import Event
from sbic.service.views import Metadata, TaskDetail

_RESULTS = {
    "task": pl.String,
    "question": pl.String,
    "label": pl.String,
    "confidence": pl.Float64,
    "votes": pl.Int64,
    "state": pl.String,
    "tied": pl.Boolean,
}
_VOTES = dict.fromkeys(COLUMNS[:-1], pl.String)
_ROWS_AT_ONCE = 100_000


def results_table(tasks: Iterable[TaskDetail]) -> pl.DataFrame:
    return _table((tuple(getattr(task, name) for name in _RESULTS) for task in tasks), _RESULTS)


def votes_table(source: StateReader) -> pl.DataFrame:
    """Return a row per vote, skip, gold answer and task that has none of those.

    The first row of each named question lists its classes, in JSON.
    """
    tasks = groupby(source.dump_tasks(), key=lambda event: (event.task, event.question))
    table = _table((row for _, events in tasks for row in _build_rows(list(events))), _VOTES)
    metadata = source.get_metadata()
    is_withdrawn = _find_withdrawn_rows(table, metadata)
    status = pl.when(is_withdrawn).then(pl.lit("withdrawn")).otherwise("status")
    table = table.with_columns(status=status)
    if "question" not in table:
        return table
    classes = {
        event.question: msgspec.json.encode(event.classes).decode()
        for event in metadata.events
        if event.type == "question"
    }
    question = pl.col("question")
    listed = question.replace_strict(classes, default=None, return_dtype=pl.String)
    return table.with_columns(classes=pl.when(question.is_first_distinct()).then(listed))


def _build_rows(events: list[Event]) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of one task's `events`."""
    about = events[0].task, events[0].question
    votes = [event for event in events if event.type == "label"]
    for vote in votes:
        yield *about, vote.worker, vote.label, vote.time, "label", None if vote.label else "skipped"
    if gold := next((event.label for event in events if event.type == "gold"), None):
        yield *about, None, gold, None, "gold", None
    elif not any(vote.label for vote in votes):
        yield *about, None, None, None, "open", None


def _find_withdrawn_rows(table: pl.DataFrame, metadata: Metadata) -> pl.Series:
    """Return whether each row's worker is withdrawn under its question."""
    events = [event for event in metadata.events if event.type in ("withdraw", "reinstate")]
    latest = {(one.question, one.worker): (index, one.type) for index, one in enumerate(events)}

    def is_withdrawn(question: str, worker: str) -> bool:
        # An event with no question holds for all of them, and the later event counts.
        found = (latest.get((scope, worker), (-1, "")) for scope in ("", question))
        return max(found)[1] == "withdraw"

    question = pl.col("question") if "question" in table else pl.lit("")
    pairs = table.select(question=question, worker=pl.col("worker"))
    candidates = pairs.filter(pl.col("worker").is_in([one.worker for one in events])).unique()
    flags = pl.Series([is_withdrawn(*pair) for pair in candidates.iter_rows()], dtype=pl.Boolean)
    flagged = candidates.with_columns(is_withdrawn=flags)
    return pairs.join(flagged, pairs.columns, "left", maintain_order="left")["is_withdrawn"]


def _table(rows: Iterator[tuple[Any, ...]], schema: dict[str, Any]) -> pl.DataFrame:
    parts = iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])
    frames = [pl.DataFrame(part, schema, orient="row") for part in parts]
    table = pl.concat([pl.DataFrame(schema=schema), *frames])
    table = table.sort("question", "task", maintain_order=True)
    return table if table["question"].ne("").any() else table.drop("question")
