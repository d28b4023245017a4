"""Aggregation of a whole data frame, in the manner of crowd-kit and scikit-learn."""

import warnings
from collections.abc import Iterable
from typing import Any, Self, Unpack

import polars as pl

from sbic.engine.options import ModelName
from sbic.engine.roster import Roster
from sbic.files.aggregate import solve
from sbic.files.origin import listed
from sbic.library.choices import Choices, class_names, engine_options, in_text
from sbic.library.inputs import Votes, read_gold, read_votes
from sbic.library.results import Results
from sbic.library.wording import in_python_terms, reworded


class Aggregator:
    """Finds each task's label in a pandas or polars frame of `task, worker, label`.

    Results are of the same library as the frame, with its ids and labels in their own types.
    Other columns are ignored, a worker's last row for a task counts, and no argument is changed.

    >>> votes = pl.DataFrame(
    ...     {"task": [7, 7, 7, 8, 8], "worker": list("abcab"), "label": [1, 1, 0, 0, 0]}
    ... )
    >>> Aggregator().fit_predict(votes).rows()
    [(7, 1), (8, 0)]
    >>> Aggregator().fit(votes, {7: 0}).tasks_.row(0)[:5]
    (7, 0, 1.0, 3, 'settled')
    """

    @in_python_terms()
    def __init__(
        self,
        model: ModelName = "auto",
        *,
        classes: Iterable[Any] = (),
        roster: Roster | None = None,
        **choices: Unpack[Choices],
    ) -> None:
        self.method, self.policy = engine_options(model, choices)
        self.roster = in_text(roster)
        given = classes if isinstance(classes, str) else tuple(classes)
        self._names = class_names(given)
        self._classes = dict(zip(self._names, given, strict=True))
        self._fitted: Results | None = None

    def __repr__(self) -> str:
        return f"<sbic.{type(self).__name__}: {self.method.model}, target {self.policy.target:g}>"

    def fit(self, data: Any, true_labels: Any = None) -> Self:
        """Aggregate `data` afresh, and return this object.

        `true_labels` is gold for some tasks: a pandas Series indexed by task, a mapping from task
        to label, or a frame of `task, label`.
        """
        self._fitted, solved = None, None
        with in_python_terms():
            votes = read_votes(data)
            gold, answers = read_gold(true_labels, votes)
            if len(votes.ballots.tasks.codes):
                options = self.method, self.policy, self._names, self.roster
                solved = solve(votes.ballots, gold, *options)
        self._fitted = Results(votes, solved, answers | self._classes)
        self.notes_ = [reworded(note) for note in solved.notes] if solved else []
        counted = int(solved.step.tasks.head["votes"].sum()) if solved else 0
        for note in _surprises(votes, self.roster, counted):
            self.notes_.append(note)
            warnings.warn(note, stacklevel=2)
        return self

    def fit_predict(self, data: Any, true_labels: Any = None) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(data, true_labels).labels_

    def fit_predict_proba(self, data: Any, true_labels: Any = None) -> Any:
        """Fit, and return `probas_`."""
        return self.fit(data, true_labels).probas_

    @property
    def labels_(self) -> Any:
        """Each task's label, as `agg_label`."""
        found = self._results
        return found.dialect.series("task", found.task_ids, "agg_label", found.labels)

    @property
    def probas_(self) -> Any:
        """Each task's probabilities, a column per class."""
        found = self._results
        return found.dialect.by_class({"task": found.task_ids}, found.classes, found.probabilities)

    @property
    def skills_(self) -> Any:
        """Each worker's estimated accuracy, as `skill`."""
        found = self._results
        ids, table = found.workers
        return found.dialect.series("worker", ids, "skill", table["accuracy"].to_numpy())

    @property
    def tasks_(self) -> Any:
        """Each task's `label, confidence, votes, state, tied, effective_votes`."""
        found = self._results
        columns = _arrays(found.tasks.drop("task")) | {"label": found.labels}
        return found.dialect.table("task", found.task_ids, columns)

    @property
    def workers_(self) -> Any:
        """Each worker's record, as `sbic aggregate --workers` writes it."""
        ids, table = self._results.workers
        return self._results.dialect.table("worker", ids, _arrays(table.drop("worker")))

    @property
    def _results(self) -> Results:
        if self._fitted is None:
            raise AttributeError(f"this {type(self).__name__} has no results yet. Call fit first.")
        return self._fitted


def _arrays(table: pl.DataFrame) -> dict[str, Any]:
    return {column.name: column.to_numpy() for column in table}


def _surprises(votes: Votes, roster: Roster, counted: int) -> list[str]:
    """Return where the frame was read otherwise than crowd-kit would read it."""
    notes = []
    if votes.merged:
        notes.append(
            f"Labels that differ only in case, spacing or type are one class:"
            f" {listed(votes.merged)}. To keep them apart, rename them."
        )
    names, codes = votes.ballots.workers
    withdrawn = names.is_in(roster.withdrawn).to_numpy()[codes].sum() if roster.withdrawn else 0
    if replaced := len(codes) - withdrawn - counted:
        notes.append(
            f"{replaced:,} of {len(codes):,} labels gave way to a later row with the same"
            " task and worker. If the rows answer different questions, fit each question apart."
        )
    return notes
