"""Sends a backup to a service, after checking that the service can take all of it."""

from collections.abc import Iterator

import msgspec

from sbic.engine.classes import Classes
from sbic.engine.options import Method, Policy
from sbic.engine.question import Question
from sbic.engine.tasks import worker_keys
from sbic.errors import BadInput
from sbic.service.clients.backup import Backup
from sbic.service.messages import Event
from sbic.service.state.metadata import MAX_QUESTIONS, QUESTION_LIMIT_RULE
from sbic.service.views import Metadata


def check_destination(backup: Backup, destination: Metadata) -> list[str]:
    """Raise `BadInput` if `destination` would reject events. Return notes on its other options."""
    classes, source = Classes(destination.classes), backup.metadata
    if missing := sorted(label for label in backup.labels if classes.find(label) is None):
        raise BadInput(
            f"{backup.path} has votes for {', '.join(missing)}, and the service's classes are"
            f" {classes}. Nothing was sent. Restart the service with those added to --classes."
        )
    if "group" in backup.event_types:
        Method(destination.model).check_groups()
    _check_questions(backup, destination)
    before, after = _describe_options(source), _describe_options(destination)
    return [
        f"The backup's service ran with {name} {value}, and this one has {after[name]}."
        for name, value in before.items()
        if after.get(name, value) != value
    ]


def build_restore_events(backup: Backup, destination: Metadata) -> Iterator[Event]:
    """Yield the backup's events, without the facts about workers whom `destination` has forgotten.

    Inherited classes stay inherited where both services have the same classes.
    """
    forgotten = {int(str(one.worker), 16) for one in destination.events if one.type == "forgotten"}

    def is_forgotten(name: object) -> bool:
        return int(worker_keys([str(name)])[0]) in forgotten

    has_same_classes = set(backup.metadata.classes) == set(destination.classes)
    inherited = set(backup.metadata.inherited if has_same_classes else ())
    for event in backup.read_events():
        if event.type == "question" and event.question in inherited:
            event.classes = None
        elif event.type in ("withdraw", "reinstate", "history") and is_forgotten(event.worker):
            continue
        elif event.type == "group":
            event.workers = [name for name in event.workers or () if not is_forgotten(name)]
            if is_forgotten(event.group):  # A group is often named after its first member.
                event.group = f"group-{event.time}"
        yield event


def _check_questions(backup: Backup, destination: Metadata) -> None:
    declared = {event.question for event in destination.events if event.type == "question"}
    active = (declared - set(destination.retired)) | backup.questions.keys()
    if len(active) > MAX_QUESTIONS:
        raise BadInput(
            f"with {backup.path} the service would have {len(active):,} questions, so nothing was"
            f" sent: {QUESTION_LIMIT_RULE}"
        )
    if backup.questions and destination.options:
        name = min(backup.questions, key=lambda name: len(backup.questions[name]))
        method = Method(destination.model, destination.options.prior)
        try:
            Question(Classes(backup.questions[name]), method, Policy())
        except BadInput as error:
            raise BadInput(f"nothing was sent: for the question {name!r}, {error}") from error


def _describe_options(metadata: Metadata) -> dict[str, str]:
    """Return each option's value as the command line takes it."""
    values = {"--model": str(metadata.model)}
    for name, value in msgspec.structs.asdict(metadata.options).items() if metadata.options else ():
        if isinstance(value, tuple):
            parts = (
                f"{one[0]}={one[1]:g}" if isinstance(one, tuple) else f"{one:g}" for one in value
            )
            value = ",".join(parts) or "unset"
        values[f"--{name.replace('_', '-').replace('targets', 'target')}"] = str(value)
    return values
