"""Recomputes what a deployment should hold from its input topic, and compares.

It works a column at a time, so that it can check many millions of labels.
"""

import numpy as np
import polars as pl

from sbic.engine.rows import unpack
from sbic.engine.sums import Sums
from sbic.engine.tasks import worker_keys
from sbic.service.state import keys
from sbic.service.state.shares import Shares, read_segment

# The key that tests give a record that cannot be used.
BAD = b"bad"
STATE_AFTER = {"reopen": "open", "stop": "settled", "escalate": "escalated"}
_EVENTS = pl.List(pl.Struct(dict.fromkeys(["task", "worker", "label"], pl.String)))
_ROWS_AT_ONCE = 100_000


def assert_exact(deployment, classes=("no", "yes")):
    """Check the stored votes and sums, and every topic of results. Return the labels sent."""
    sent, names, bad = _input(deployment, classes)
    votes = sent.sort("time", "partition", "offset", maintain_order=True)
    votes = votes.unique(["task", "worker"], keep="last").select("task", "worker", "label")
    _same("stored votes", assert_sums_match_rows(deployment, len(classes)), votes)

    fields = {"version": pl.Int64, "votes": pl.Int64, "state": pl.Categorical, "label": pl.String}
    consensus = _messages(deployment, "consensus", fields)
    skips = consensus.filter(pl.col("version") != pl.int_range(1, pl.len() + 1).over("task"))
    assert skips.is_empty(), f"versions repeat or are missing: {skips}"
    latest = consensus.unique("task", keep="last")
    counts = votes.group_by("task").agg(votes=pl.len().cast(pl.Int64))
    _same("votes per task", latest.select("task", "votes"), counts)
    _check_signals(deployment, latest)

    totals = {names[key]: count for key, count in votes["worker"].value_counts().iter_rows()}
    assert {name: one["votes"] for name, one in deployment.latest("workers").items()} == totals
    rejected = [(one["partition"], one["offset"]) for one in deployment.messages("rejected")]
    assert sorted(rejected) == sorted(bad)
    return len(sent)


def assert_sums_match_rows(deployment, classes):
    """Check that the stored sums are those of the task rows. Return the rows' votes."""
    sums = Sums(classes)
    shares, votes = Shares(sums), []
    for (partition, key), value in sorted(_compacted(deployment, "workers", keys.SEGMENTS)):
        shares.read(partition, int.from_bytes(keys.split(key)[1]), read_segment(value))
    assert sums.tables.cells.any()
    rows = _compacted(deployment, "tasks", keys.TASKS)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        tasks = unpack([row for _, row in part], classes)
        sums.add_tasks(tasks, sums.locate(tasks.votes), -1)
        ids = pl.Series([keys.split(key)[1].decode() for (_, key), _ in part]).hash().to_numpy()
        columns = {name: tasks.votes[name].copy() for name in ("worker", "label")}
        votes.append(pl.DataFrame({"task": ids.repeat(np.diff(tasks.start))} | columns))
    left = sums.tables.cells, sums.tables.workers, sums.tables.crowd
    assert not any(map(np.any, left)), "the workers' sums are not those of the task rows"
    return pl.concat(votes)


def _check_signals(deployment, latest):
    """Each signal changes its task's state or settled answer, and the last one is current."""
    fields = {"id": pl.String, "signal": pl.Categorical, "reason": pl.Categorical}
    signals = _messages(
        deployment, "signals", fields | {"consensus": pl.Struct({"label": pl.String})}
    )
    assert signals["id"].n_unique() == len(signals) > 0, "a signal came twice, or none came"
    state = pl.col("signal").cast(pl.String).replace_strict(STATE_AFTER)
    signals = signals.select("task", "reason", pl.col("consensus").struct["label"], state=state)
    is_same_state = pl.col("state") == pl.col("state").shift(fill_value="open").over("task")
    is_new_answer = (pl.col("state") == "settled") & (
        pl.col("label") != pl.col("label").shift().over("task")
    )
    is_valid = (
        pl.when(pl.col("reason") == "changed")
        .then(is_same_state & is_new_answer)
        .otherwise(~is_same_state)
    )
    repeats = signals.filter(~is_valid)
    assert repeats.is_empty(), f"signals are out of order: {repeats}"
    last = signals.unique("task", keep="last")
    settled = last.filter(state="settled").select("task", "label")
    _same(
        "answers in the last stop", settled, latest.filter(state="settled").select("task", "label")
    )
    told = latest.select("task").join(last.select("task", "state"), "task", "left")
    now = latest.select("task", pl.col("state").cast(pl.String))
    _same("states after the last signal", told.fill_null("open"), now)


def _input(deployment, classes):
    """Return the labels with ids as hashes, the workers by hash, and where bad records are."""
    parts, names, bad = [], {}, []
    for batch in deployment.batches("labels", 10_000):
        bad += [(one.partition(), one.offset()) for one in batch if one.key() == BAD]
        rows = [
            (one.timestamp()[1], one.partition(), one.offset(), _as_list(one.value()))
            for one in batch
            if one.key() != BAD and not one.headers()  # Those with headers were forwarded.
        ]
        schema = {"time": pl.Int64, "partition": pl.Int16, "offset": pl.Int64, "events": pl.String}
        events = pl.DataFrame(rows, schema, orient="row")
        events = events.with_columns(pl.col("events").str.json_decode(_EVENTS))
        events = events.explode("events").unnest("events")
        workers = events["worker"].unique().to_list()
        hashes = worker_keys(workers)
        names.update(zip(hashes.tolist(), workers, strict=True))
        if workers:
            numbers = np.arange(len(classes), dtype=np.int32)
            parts.append(
                events.with_columns(
                    pl.col("task").hash(),
                    pl.col("worker").replace_strict(workers, pl.Series(hashes)),
                    pl.col("label").replace_strict(classes, pl.Series(numbers)),
                )
            )
    return pl.concat(parts), names, bad


def _as_list(value):
    return (value if value.startswith(b"[") else b"[%b]" % value).decode()


def _messages(deployment, suffix, fields):
    schema = {"task": pl.String} | fields
    texts = (b"\n".join([one.value() for one in batch]) for batch in deployment.batches(suffix))
    parts = (
        pl.read_ndjson(text, schema=schema) if text else pl.DataFrame(schema=schema)
        for text in texts
    )
    return pl.concat([part.with_columns(pl.col("task").hash()) for part in parts])


def _compacted(deployment, table, prefix):
    """Return the partition and key, and the value, of a table's rows of one kind."""
    rows = {
        (one.partition(), one.key()): one.value()
        for batch in deployment.batches(f"changelog.{table}")
        for one in batch
    }
    return [
        (place, value) for place, value in rows.items() if value and place[1].startswith(prefix)
    ]


def _same(what, found, expected):
    if not found.sort(found.columns).equals(expected.sort(found.columns)):
        lost = len(expected.join(found, found.columns, "anti"))
        raise AssertionError(
            f"{what}: {len(found):,} for {len(expected):,} expected, {lost:,} lost or changed"
        )
