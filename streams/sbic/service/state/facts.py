"""What users have said of workers, folded from the log of declarations. The latest word counts."""

from collections import defaultdict
from typing import Any, Literal

import msgspec

from sbic.engine.roster import Roster
from sbic.service.state.order import Stamp, correct_future_stamps


class Fact(msgspec.Struct):
    """Whether a worker is withdrawn or forgotten, a group's members, or a worker's track record.

    With no question, all but a track record hold for every question. A forgotten worker's
    `subject` is their key in hexadecimal, not their name.
    """

    format: int
    kind: Literal["withdraw", "group", "history", "forget"]
    question: str
    subject: str
    stamp: Stamp
    value: Any

    @property
    def names(self) -> list[str]:
        """All that could be a worker's name in this fact."""
        return [self.subject, *(self.value if self.kind == "group" else ())]


class Erasure(msgspec.Struct):
    """Deletes the log's record of this key."""

    key: bytes


class Facts:
    def __init__(self) -> None:
        # Every fact in the log by its key, even those that a later one overrules.
        self.logged: dict[bytes, Fact] = {}
        self.forgotten: set[int] = set()
        self._asked: defaultdict[str, dict[bytes, Fact]] = defaultdict(dict)

    def add(self, key: bytes, fact: Fact) -> None:
        if fact.kind == "forget":
            self.forgotten.add(int(fact.subject, 16))
        else:
            self.logged[key] = self._asked[fact.question][key] = fact

    def erase(self, key: bytes) -> None:
        if fact := self.logged.pop(key, None):
            del self._asked[fact.question][key]

    def has_future_stamps(self, now: int) -> bool:
        return any(fact.stamp[0] > now for fact in self.logged.values())

    def correct_future_stamps(self, now: int) -> None:
        """Reorder the facts that are stamped after `now`, so that later ones take effect."""
        facts = self.logged.values()
        stamps = correct_future_stamps((((one.kind, one.subject), one.stamp) for one in facts), now)
        for fact, stamp in zip(facts, stamps, strict=True):
            fact.stamp = stamp

    def latest(self, question: str) -> list[Fact]:
        """Return the facts that hold for a question."""
        general = [one for one in self._asked[""].values() if question and one.kind != "history"]
        facts: dict[tuple[str, str], Fact] = {}
        for fact in [*self._asked[question].values(), *general]:
            known = facts.get((fact.kind, fact.subject))
            if known is None or known.stamp < fact.stamp:
                facts[fact.kind, fact.subject] = fact
        return list(facts.values())

    def roster(self, question: str) -> tuple[Roster, list[str]]:
        """Return the question's roster, and the name of every worker that a fact is about."""
        values: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for fact in self.latest(question):
            values[fact.kind][fact.subject] = fact.value
        groups = {name: tuple(members) for name, members in values["group"].items() if members}
        withdrawn = frozenset(name for name, is_out in values["withdraw"].items() if is_out)
        members = [name for group in groups.values() for name in group]
        roster = Roster(groups, withdrawn, values["history"], frozenset(self.forgotten))
        return roster, [*values["withdraw"], *values["history"], *members]
