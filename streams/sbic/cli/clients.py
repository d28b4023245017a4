"""`sbic send` and `sbic watch`."""

import sys
from collections.abc import Collection
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sbic.cli.address import AddressOptions
from sbic.cli.options import ReadingOptions, listed, option
from sbic.cli.reading import Gold, say
from sbic.cli.roster import Rostering, RosterOptions
from sbic.errors import BadInput

if TYPE_CHECKING:
    from sbic.service.clients.access import Access


def send(
    address: AddressOptions,
    reading: ReadingOptions,
    roster: RosterOptions,
    file: Annotated[
        Path | None, typer.Argument(help="A table or export of labels; - is standard input.")
    ] = None,
    gold: Gold = None,
    tasks: Annotated[
        Path | None,
        typer.Option("--open", help="A table of tasks to announce.", metavar="FILE"),
    ] = None,
    reinstate: Annotated[
        str | None, option("Withdrawn workers whose votes count again.", "Workers", "A,B,…")
    ] = None,
    backup: Annotated[
        Path | None, option("A file from `sbic export --backup`, to restore.", None, "FILE")
    ] = None,
) -> None:
    """Send labels, gold, new tasks, events about workers, or a backup to the service."""
    from sbic.files.read import read_answers, read_labels, read_tasks
    from sbic.service.clients.events import gold_events, label_events, open_events, roster_events

    access = address.access()
    if backup:
        if file or gold or tasks or reinstate or roster != Rostering():
            raise BadInput("--backup is restored on its own. Send the rest with another command.")
        _restore_backup(access, backup)
        return
    labels = read_labels(file, reading, needs_votes=False) if file else None
    answers = read_answers(gold, reading) if gold else None
    if labels:
        say(labels.summary())
        if labels.sole_question:
            say(f"They go under the question {labels.sole_question!r}.")
        events = label_events(labels, answers, reading.classes)
        asked = [name or labels.sole_question for name in labels.votes["question"].unique()]
    else:
        events, asked = (
            iter(()) if answers is None else gold_events(answers),
            [reading.question or ""],
        )
    if tasks:
        events = chain(events, open_events(read_tasks(tasks, reading)))
    words = list(roster_events(roster.rosters(asked), listed(reinstate)))
    if not (words or file or gold or tasks):
        raise BadInput("there is nothing to send. Name a file of labels, or give --gold or --open.")
    say(f"Sent {access.send(chain(words, events)):,} events to {access.where}.")
    named = {*listed(roster.withdraw), *listed(reinstate)}
    if labels and named:
        named.difference_update(labels.votes["worker"].unique())
    warn_of_unknown_workers(access, named)


def warn_of_unknown_workers(access: "Access", names: Collection[str]) -> None:
    from sbic.service.messages import describe_unknown_workers

    if unknown := access.find_unknown_workers(names):
        say(describe_unknown_workers(unknown))


def _restore_backup(access: "Access", path: Path) -> None:
    from sbic.service.clients.backup import read_backup
    from sbic.service.clients.restore import build_restore_events, check_destination

    backup, destination = read_backup(path), access.get_metadata()
    for note in check_destination(backup, destination):
        say(note)
    count = access.send(build_restore_events(backup, destination))
    say(f"Sent {count:,} events to {access.where}.")


def watch(
    address: AddressOptions,
    topic: Annotated[
        Literal["signals", "consensus", "workers", "rejected"],
        typer.Argument(help="What to print."),
    ] = "signals",
    from_start: Annotated[bool, option("Start with what is already there.")] = True,
    follow: Annotated[bool, option("Wait for more, until interrupted.")] = True,
) -> None:
    """Print what the service publishes, one JSON object a line."""
    from sbic.service.clients.access import messages

    for values in messages(address.access(), topic, from_start, follow):
        sys.stdout.buffer.write(b"\n".join(values) + b"\n")
        sys.stdout.buffer.flush()
