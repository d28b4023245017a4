"""What reading a file gives."""

from dataclasses import dataclass, field

import polars as pl

from sbic.errors import BadInput
from sbic.files.multiselect import expand
from sbic.files.origin import listed
from sbic.files.roles import key


@dataclass(frozen=True)
class Labels:
    """A file's votes and gold, and an account of every row that was not used.

    A row is one worker's answer to one question: a filled cell of a wide table, or one answer
    on a line that has several. A line with no answer is one row.

    Attributes:
        votes: `question, task, worker, label, time` in replay order, one row per question, task
            and worker. The question is "" if there is only one, the label is null for a skip,
            and the time is in microseconds since the epoch, or null.
        gold: `question, task, label`.
        rows_read: `rows_used` plus the sum of `explained`.
        explained: How many rows were not used, by reason.
        notes: What the user should know about how the file was read.
        sole_question: The name that the file gave to the question now called "", if any.
        multi_select: The options of each question that became a yes/no question per option.
        announced: `question, task` of the file's `open` events, named as the file names them.
        classes: The classes that an export of a service's votes gives each named question.
        withdrawn_votes: The votes of withdrawn workers in such an export, with `votes`' columns.
    """

    votes: pl.DataFrame
    gold: pl.DataFrame
    rows_read: int
    explained: dict[str, int]
    notes: list[str]
    sole_question: str = ""
    multi_select: dict[str, list[str]] = field(default_factory=dict)
    announced: pl.DataFrame = field(default_factory=pl.DataFrame)
    classes: dict[str, list[str]] = field(default_factory=dict)
    withdrawn_votes: pl.DataFrame | None = None

    @property
    def rows_used(self) -> int:
        return self.rows_read - sum(self.explained.values())

    def summary(self) -> str:
        """Return the account of the rows on one line, and then a line for each note."""
        parts = [f"{self.rows_used:,} used"]
        parts += [f"{count:,} {reason}" for reason, count in self.explained.items()]
        rows = "1 row" if self.rows_read == 1 else f"{self.rows_read:,} rows"
        return "\n".join([f"Read {rows}: {', '.join(parts)}.", *self.notes])

    def align(self, answers: pl.DataFrame) -> pl.DataFrame:
        """Return gold or truth from another file, with its questions named as the votes' are.

        Answers to other questions are dropped, and one to a multi-select question becomes a yes
        or no for each option.
        """
        asked = {*self.votes["question"].unique(), *self.multi_select}
        given = answers["question"].unique().to_list()
        if "" in given and asked and "" not in asked:
            raise BadInput(
                f"the true answers name no question, and the votes have several"
                f" ({listed(sorted(asked))}). Add a question column, or choose one with --question."
            )
        names = {key(name): name for name in sorted(asked)} | {key(self.sole_question): ""}
        if "" in asked and len(given) == 1 and not self.sole_question:
            names.setdefault(key(given[0]), "")  # Only the answers have a name for the question.
        renamed = {name: names.get(key(name), name) for name in given if name not in asked}
        answers = answers.with_columns(pl.col("question").replace(renamed))
        if self.votes.height:
            answers = answers.filter(pl.col("question").is_in(list(asked)))
        return expand(answers, self.multi_select)
