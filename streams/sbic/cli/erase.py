"""`sbic delete` and `sbic forget`."""

from typing import Annotated

import typer

from sbic.cli.address import AddressOptions
from sbic.cli.clients import warn_of_unknown_workers
from sbic.cli.options import option
from sbic.cli.reading import say
from sbic.errors import BadInput

Yes = Annotated[bool, typer.Option("--yes", help="Do it. Without this, nothing changes.")]


def delete(
    address: AddressOptions,
    tasks: Annotated[list[str] | None, typer.Argument(help="The tasks to delete.")] = None,
    question: Annotated[
        str | None, option("Only this question's. With no tasks: all, and its slot.", None, "NAME")
    ] = None,
    yes: Yes = False,
) -> None:
    """Delete tasks from a running service, with their votes and what those said of workers."""
    from sbic.service.messages import Event

    if not tasks and question is None:
        raise BadInput('nothing is named. List tasks, or give --question ("" for the unnamed one).')
    access, named = address.access(), set(tasks or ())
    events = [
        Event(one.task, question=one.question, type="delete")
        for one in access.tasks()
        if question in (None, one.question) and (not named or one.task in named)
    ]
    if missing := sorted(named.difference(event.task for event in events)):
        raise BadInput(f"the service has no task {missing[0]!r} there. Check its spelling.")
    retirements = [Event(question=question, type="retire")] if question and not named else []
    if retirements and not events:
        declared = {one.question for one in access.get_metadata().events if one.type == "question"}
        if question not in declared:
            raise BadInput(f"the service has no question {question!r}. Check its spelling.")
    if yes:
        access.send(events + retirements)
        say(f"Sent {len(events):,} deletions to {access.where}.")
        if retirements:
            say(f"The question {question!r} no longer counts toward the limit of questions.")
    else:
        say(f"This would delete {len(events):,} tasks for good, and their workers' evidence.")
        say("Keep what you need with `sbic export` and `sbic history`, and then add --yes.")


def forget(
    address: AddressOptions,
    workers: Annotated[list[str], typer.Argument(help="The workers to erase.")],
    yes: Yes = False,
) -> None:
    """Erase workers from a running service: their names, votes and records."""
    from sbic.service.messages import Event

    if yes:
        access = address.access()
        count = access.send([Event(worker=name, type="forget") for name in workers])
        say(f"Sent {count:,} workers to be erased to {access.where}.")
        warn_of_unknown_workers(access, workers)
    else:
        say(f"This would erase {len(workers):,} workers for good, and ignore their later labels.")
        say("Add --yes to do so. `sbic send --withdraw` takes votes back and can be undone.")
