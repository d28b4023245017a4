"""The loop: read what changed in the project, tell the service, and steer the queue."""

import logging
from collections import Counter
from collections.abc import Iterable
from math import inf
from time import monotonic

from msgspec import UNSET

from sbic.engine.options import Policy
from sbic.labelstudio.ballots import Ballot, ballots, has_gold
from sbic.labelstudio.cursor import Cursor
from sbic.labelstudio.custody import can_order, take_over
from sbic.labelstudio.form import Form
from sbic.labelstudio.mirror import Mirror
from sbic.labelstudio.objects import Change, Listed, Score, Task
from sbic.labelstudio.options import Pace
from sbic.labelstudio.record import Record
from sbic.labelstudio.steering import CLOSED, steer
from sbic.labelstudio.studio import Refused, Studio
from sbic.service.clients.access import Access

log = logging.getLogger(__name__)

_SETTINGS_SECONDS, _WRITING_SECONDS, _PATIENCE_SECONDS, _SURVEY_SECONDS = 5.0, 3.0, 10.0, 600.0
# Reading the whole project takes at most one part in this many of the connector's time.
_SURVEY_SHARE = 20
_SCORES_PER_REQUEST = 500


class Connector:
    """Drives one project. It compares states and replays no history, so it can die at any point."""

    def __init__(
        self, studio: Studio, access: Access, record: Record, policy: Policy | None, pace: Pace
    ) -> None:
        self._studio, self._record, self._policy, self._pace = studio, record, policy, pace
        self._mirror, self._cursor = Mirror(access), Cursor()
        self._project = studio.project()
        self._form: Form | None = None
        self._tasks: dict[int, Task] = {}
        # Tasks to look at again, and since when others have waited for the service.
        self._unsteered: set[int] = set()
        self.waiting: dict[int, float] = {}
        self._survey_at = self._settings_at = self._chase_at = -inf

    def step(self) -> bool:
        """Make one round, and return whether there is more to write at once."""
        if monotonic() >= self._settings_at:
            if (project := self._studio.project()) != self._project:
                log.info("The project's settings have changed.")
                self._project, self._form, self._survey_at = project, None, -inf
            self._settings_at = monotonic() + _SETTINGS_SECONDS
        if monotonic() < self._survey_at:
            self._poll()
        else:
            self.survey()
        overlap = self._project.maximum_annotations
        self.take_over()
        if overlap != self._project.maximum_annotations:
            self._survey_at = -inf  # The server has rewritten every task's overlap.
            return True
        self.listen()
        self._chase()
        return self.write(_WRITING_SECONDS)

    def survey(self) -> None:
        """Read the whole project, and bring the service's votes into line with it."""
        if self._form is None:
            form = Form(self._project.label_config)
            self._mirror.declare(form, self._policy)
            self._form = form
            for note in form.notes:
                log.warning(note)
            if not can_order(self._project):
                log.warning("The project has a model of its own, so its order is left as it is.")
        started, (_, latest), found = monotonic(), self._studio.latest(), dict[int, Ballot]()
        earlier_outage_seconds = self._studio.outage_seconds
        for page in self._studio.tasks(self._project):
            found |= self._take(page)
        self._forget(self._tasks.keys() - found.keys())
        self._mirror.ballots = found
        sent = self._mirror.reconcile(self._record.claimed())
        self._cursor.advance(latest, started)
        started += self._studio.outage_seconds - earlier_outage_seconds  # Exclude the outages.
        self._survey_at = started + max(_SURVEY_SECONDS, _SURVEY_SHARE * (monotonic() - started))
        log.info(f"Read {len(found):,} tasks, and sent {sent:,} events.")

    def take_over(self) -> None:
        has_scores = any(task.scores for task in self._tasks.values())
        self._project = take_over(self._studio, self._record, self._project, has_scores)

    def listen(self) -> bool:
        """Take in the service's news, and return whether there was any."""
        heard = self._mirror.listen(_WRITING_SECONDS)
        self._unsteered |= heard
        return bool(heard)

    def changes(self) -> list[Change]:
        """Return what is due to be written: stops first, as each may save an annotation."""
        found, ordered = [], can_order(self._project)
        for id in sorted(self._unsteered):
            if (answers := self._mirror.answers(id)) is None:
                self.waiting.setdefault(id, monotonic())
                continue
            self.waiting.pop(id, None)
            found.append(
                steer(self._tasks[id], self._mirror.ballots[id], answers, self._pace, ordered)
            )
        due = sorted(filter(None, found), key=_urgency)
        self._unsteered = {change.task.id for change in due}
        return due

    def write(self, seconds: float) -> bool:
        """Write changes for about that long, and return whether time ran out."""
        deadline, due = monotonic() + seconds, self.changes()
        first = [one for one in due if isinstance(one.score, float) and not one.task.scores]
        for start in range(0, len(first), _SCORES_PER_REQUEST):
            self._add_scores(first[start : start + _SCORES_PER_REQUEST])
            if monotonic() > deadline - seconds / 2:
                break
        if first:  # The order must hold before any task comes back.
            self.take_over()
        for change in filter(None, due):
            self._apply(change)
            if monotonic() > deadline:
                return True
        return False

    def summary(self) -> str:
        states = Counter(
            task.verdict.get("state") if isinstance(task.verdict, dict) else "open"
            for task in self._tasks.values()
        )
        counts = ", ".join(f"{states[name]:,} {name}" for name in ("open", "settled", "escalated"))
        return f"{counts}; {sum(task.taken for task in self._tasks.values()):,} annotations"

    def _poll(self) -> None:
        started, (count, latest) = monotonic(), self._studio.latest()
        if self._cursor.is_behind(latest):
            for page in self._studio.tasks(self._project, self._cursor.since):
                self._mirror.update(self._take(page))
        self._cursor.advance(latest, started)
        if count != len(self._tasks):  # A deleted task leaves no other trace.
            ids = self._studio.ids()
            gone = self._tasks.keys() - ids
            self._mirror.update({}, gone & self._mirror.ballots.keys())
            self._forget(gone)
            for id in ids - self._tasks.keys():
                self._read_again(id)

    def _take(self, page: list[Listed]) -> dict[int, Ballot]:
        assert self._form
        found, tasks = ballots(page, self._form), [one.task for one in page]
        with_gold = [id for id, ballot in found.items() if has_gold(ballot)]
        self._record.note_tasks(tasks, with_gold, self._project)
        self._tasks |= {task.id: task for task in tasks}
        self._unsteered |= found.keys()
        return found

    def _read_again(self, id: int) -> None:
        self._mirror.update(self._take(self._studio.task(self._project, id)))

    def _forget(self, ids: Iterable[int]) -> None:
        for id in ids:
            del self._tasks[id]
            self._unsteered.discard(id)
            self.waiting.pop(id, None)

    def _chase(self) -> None:
        """Find out why the service's answers are overdue, ever less often while they stay so."""
        now = monotonic()
        longest = now - min(self.waiting.values(), default=now)
        if longest < _PATIENCE_SECONDS:
            self._chase_at = -inf
        elif now >= self._chase_at:
            if self._chase_at > -inf:
                log.warning(f"{len(self.waiting):,} tasks are waiting for sbic. Is it running?")
            self._mirror.reconcile(self._record.claimed())
            self._unsteered |= self.waiting.keys()
            self._chase_at = monotonic() + min(longest, _SURVEY_SECONDS)

    def _add_scores(self, changes: list[Change]) -> None:
        try:
            self._studio.add_scores(changes)
        except Refused as error:  # One may have just been deleted, which the next poll shows.
            log.warning(error)
            return
        for change in changes:
            assert isinstance(change.score, float)
            change.task.scores, change.score = [Score(None, change.score)], UNSET

    def _apply(self, change: Change) -> None:
        task = change.task
        if not task.scores:
            change.score = UNSET  # Its first one goes with the next bulk.
        try:
            self._studio.apply(change)
        except Refused as error:
            log.log(logging.DEBUG if error.status == 404 else logging.WARNING, error)
            self._read_again(task.id)
            return
        if change.place is not UNSET:
            task.overlap, task.is_labeled = change.place
        if change.verdict is not UNSET:
            task.verdict = change.verdict
        if change.score is not UNSET:
            task.scores = [] if change.score is None else [Score(task.scores[-1].id, change.score)]


def _urgency(change: Change) -> int:
    return 0 if change.place == CLOSED else 2 if change.place is UNSET else 1
