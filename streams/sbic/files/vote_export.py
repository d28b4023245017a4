"""Reads the table that `sbic export --votes` writes, exactly as it was written.

Its ids and labels come from a service, so none of the rules for other files may trim, merge or
drop them. A table is recognised by its exact columns and by the values that sbic puts in them.
"""

import re
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from sbic.files.checks import one_answer_each
from sbic.files.formulas import unescaped
from sbic.files.labels import Labels
from sbic.files.options import DEFAULTS, ReadOptions
from sbic.files.origin import Origin
from sbic.files.table import Table

# `question` and `classes` are left out if no question has a name.
COLUMNS = ("task", "question", "worker", "label", "time", "type", "status", "classes")
_OPTIONAL_COLUMNS = (), ("classes",), ("question", "classes")
_LAYOUTS = [[name for name in COLUMNS if name not in absent] for absent in _OPTIONAL_COLUMNS]
_DELIMITED_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?task([,\t])(?:question\1)?worker\1label\1time\1type\1status"
)
_JSON_START = re.compile(rb'(\[?)\{"task":".*?,"time":[^,]*,"type":"\w+","status":')
_JSON_SAMPLE_BYTES = 2**15
_Record = dict[str, str | None]
_TIME = r"^-?\d{3,5}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$"
_TYPE, _STATUS = pl.col("type"), pl.col("status")


def parse_exported_text(data: bytes, options: ReadOptions) -> pl.DataFrame | None:
    """Return the cells of an export in CSV, TSV or JSON, or None if `data` is another file."""
    try:
        if header := _DELIMITED_HEADER.match(data):
            frame = pl.read_csv(data, separator=header[1].decode(), infer_schema=False)
            frame = frame.select(unescaped(pl.all()))
        elif start := _JSON_START.match(data[:_JSON_SAMPLE_BYTES]):
            decoder = msgspec.json.Decoder(list[_Record] if start[1] else _Record)
            records: Any = decoder.decode(data) if start[1] else decoder.decode_lines(data)
            frame = pl.DataFrame(records, dict.fromkeys(records[0], pl.String))
        else:
            return None
    except (pl.exceptions.PolarsError, ValueError):
        return None  # The general reader names the cause.
    return None if _select_exported_rows(frame, options) is None else frame


def read_vote_export(table: Table, options: ReadOptions) -> Labels | None:
    """Return the contents of an export, or None if `table` is another file."""
    if (rows := _select_exported_rows(table.frame, options)) is None:
        return None
    try:
        return _build_labels(rows, table.origin)
    except ValueError as error:
        raise table.origin.error(
            f"it has the columns of `sbic export --votes`, but a time or a list of classes is not"
            f" as that writes it ({error}). Export it again."
        ) from error


def _select_exported_rows(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame | None:
    """Return the rows with all `COLUMNS`, unless one is no export's or `options` reinterpret it."""
    if frame.columns not in _LAYOUTS or set(frame.dtypes) - {pl.String, pl.Null}:
        return None
    if replace(options, classes=(), abstain_unknown=False) != DEFAULTS:
        return None
    absent = (pl.lit(None).alias(name) for name in COLUMNS if name not in frame)
    rows = frame.with_columns(absent).cast(pl.String).select(pl.all().replace("", None))
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()))
    has_label, has_time = pl.col("label").is_not_null(), pl.col("time").str.contains(_TIME)
    is_vote = (_TYPE == "label") & pl.col("worker").is_not_null() & has_time
    is_valid = pl.col("task").is_not_null() & (
        (is_vote & _STATUS.is_null() & has_label)
        | (is_vote & _STATUS.is_in(["skipped", "withdrawn", "rejected"]))
        | ((_TYPE == "gold") & has_label & _STATUS.is_null())
        | (_TYPE == "open")
    )
    if options.classes:
        is_valid &= pl.col("label").is_in(options.classes).fill_null(True)
    if not rows.select(is_valid.fill_null(False).all()).item():
        return None
    return rows.with_columns(pl.col("question").fill_null(""))


def _build_labels(frame: pl.DataFrame, origin: Origin) -> Labels:
    declared = frame.drop_nulls("classes").select("question", "classes").iter_rows()
    classes = {name: msgspec.json.decode(text, type=list[str]) for name, text in declared}
    questions = frame["question"].unique().to_list()
    sole_question = questions[0] if len(questions) == 1 else ""
    announced = frame.filter(_TYPE == "open").select("question", "task")
    if sole_question:
        frame = frame.with_columns(question=pl.lit(""))
    rows = frame.filter(_TYPE == "label")
    times = np.array(rows["time"].str.strip_suffix("Z").to_list(), "datetime64[us]")
    rows = rows.with_columns(
        time=pl.Series(times.astype(np.int64)),
        label=pl.when(_STATUS.ne_missing("skipped")).then("label"),
    ).sort("time", maintain_order=True)
    key = "question", "task", "worker"
    votes = rows.filter(_STATUS.is_null() | (_STATUS == "skipped"))
    latest_votes = votes.unique(key, keep="last", maintain_order=True)
    gold = frame.filter(_TYPE == "gold").with_columns(line=None)
    explained = dict(rows["status"].drop_nulls().value_counts().iter_rows()) | {
        "announced": announced.height,
        "gold": gold.height,
        "repeated": votes["label"].count() - latest_votes["label"].count(),
    }
    return Labels(
        votes=latest_votes.select(*key, "label", "time"),
        gold=one_answer_each(gold, origin, check_tasks=False),
        rows_read=frame.height,
        explained={reason: count for reason, count in sorted(explained.items()) if count},
        notes=origin.notes,
        sole_question=sole_question,
        announced=announced,
        classes=classes,
        withdrawn_votes=rows.filter(_STATUS == "withdrawn").select(*key, "label", "time"),
    )
