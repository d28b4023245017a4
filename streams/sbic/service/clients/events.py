"""A file's votes and gold, and what is said of its workers, as events for the service."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from sbic.engine.roster import Roster
from sbic.files.labels import Labels
from sbic.service.messages import Event


def label_events(
    labels: Labels, answers: pl.DataFrame | None, classes: tuple[str, ...]
) -> Iterator[Event]:
    """Yield a declaration of each named question, then the gold, then the votes in order."""
    named = pl.col("question").replace("", labels.sole_question)
    more = [] if answers is None else [labels.align(answers)]
    votes, gold = (
        labels.votes.with_columns(named),
        pl.concat([labels.gold, *more]).with_columns(named),
    )
    given = pl.concat([votes.select("question", "label"), gold.select("question", "label")])
    seen = given.filter(pl.col("question") != "").unique().drop_nulls().sort("question", "label")
    found = seen.group_by("question", maintain_order=True).agg("label").iter_rows()
    # With one label seen, the other classes are unknown, so the service's own must do.
    declared = {question: names for question, names in found if classes or len(names) > 1}
    for question, names in (declared | labels.classes).items():
        yield Event(type="question", question=question, classes=list(classes or names))
    if labels.withdrawn_votes is not None:
        withdrawn = labels.withdrawn_votes.with_columns(named)
        yield from _build_withdrawals(withdrawn, votes)
        votes = pl.concat([votes, withdrawn])
    yield from open_events(labels.announced)
    yield from gold_events(gold)
    time = pl.from_epoch("time", "us").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    for task, worker, label, question, at in votes.select(
        "task", "worker", "label", "question", time
    ).iter_rows():
        yield Event(task, worker, label, question, time=at)


def _build_withdrawals(withdrawn: pl.DataFrame, counted: pl.DataFrame) -> Iterator[Event]:
    """Yield the events that exclude the `withdrawn` votes, and none of the `counted` ones."""
    pairs = withdrawn.select("question", "worker").unique().sort("question", "worker")
    for question, worker in pairs.iter_rows():
        yield Event(type="withdraw", question=question, worker=worker)
    # A withdrawal under the unnamed question holds for the named ones too.
    exceptions = counted.filter(pl.col("question") != "").join(
        pairs.filter(question=""), "worker", "semi"
    )
    for question, worker in exceptions.select("question", "worker").unique().iter_rows():
        yield Event(type="reinstate", question=question, worker=worker)


def open_events(tasks: pl.DataFrame) -> Iterator[Event]:
    for question, task in tasks.drop_nulls().iter_rows():
        yield Event(task, question=question, type="open")


def gold_events(gold: pl.DataFrame) -> Iterator[Event]:
    for question, task, label in gold.select("question", "task", "label").iter_rows():
        yield Event(task, label=label, question=question, type="gold")


def roster_events(rosters: Mapping[str, Roster], reinstated: Iterable[str]) -> Iterator[Event]:
    """Yield each question's roster. Under no question, groups and withdrawals hold for all."""
    for question, roster in rosters.items():
        for name, members in roster.groups.items():
            yield Event(type="group", question=question, group=name, workers=list(members))
        for worker in sorted(roster.withdrawn):
            yield Event(type="withdraw", question=question, worker=worker)
        for worker in reinstated:
            yield Event(type="reinstate", question=question, worker=worker)
        for worker, record in roster.history.items():
            confusion = {truth: dict(row) for truth, row in record.items()}
            yield Event(type="history", question=question, worker=worker, confusion=confusion)
