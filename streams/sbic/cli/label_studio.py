"""`sbic label-studio`."""

import os
import signal
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from sbic.cli.address import TokenFile
from sbic.cli.logs import LogFormat, LogLevel, start_logging
from sbic.cli.options import MaybeCluster, MethodOptions, Name, PolicyOptions, option
from sbic.cli.reading import say
from sbic.engine.options import Method
from sbic.errors import BadInput
from sbic.labelstudio.options import TOKEN_VARIABLE, Address, Pace
from sbic.service.settings import Settings, read_token


def label_studio(
    url: Annotated[str, option("The server's address.", metavar="ADDRESS")],
    project: Annotated[int, option("The project's number.", metavar="ID", min=1)],
    cluster: MaybeCluster,
    method: MethodOptions,
    policy: PolicyOptions,
    data: Annotated[
        Path, option("The folder for the votes, and for how the project was.", metavar="DIR")
    ] = Settings.data,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would change.", show_envvar=False)
    ] = False,
    hand_back: Annotated[
        bool, typer.Option("--hand-back", help="Undo every change, and exit.", show_envvar=False)
    ] = False,
    same_server: Annotated[
        bool,
        typer.Option(
            "--same-server",
            help="Accept --url as the server whose tasks --name holds, as after a move.",
            show_envvar=False,
        ),
    ] = False,
    poll_seconds: Annotated[
        float, option("The pause between looks at the project.", "Queue", "S")
    ] = Pace.poll_seconds,
    ahead: Annotated[
        int, option("Annotations that a task may take between looks.", "Queue", "N", min=1, max=999)
    ] = Pace.ahead,
    gold_votes: Annotated[
        int, option("Keep a gold task in the queue for this many votes.", "Queue", "N", min=0)
    ] = Pace.gold_votes,
    host: Annotated[str, option("The address for the live page and API.")] = Settings.host,
    port: Annotated[int, option("Their port.", min=1, max=65535, metavar="N")] = Settings.port,
    token_file: TokenFile = None,
    name: Name = Settings.name,
    log_level: Annotated[LogLevel, option("How much to log.")] = "info",
    log_format: Annotated[LogFormat, option("Lines of text, or of JSON.")] = "text",
) -> None:
    """Keep each task of a Label Studio project in its queue until it is settled.

    The token comes from LABEL_STUDIO_API_KEY.
    """
    address = Address(url.rstrip("/"), project, os.environ.get(TOKEN_VARIABLE, "").strip())
    pace = Pace(poll_seconds, ahead, gold_votes)
    settings = Settings(
        cluster,
        ("no", "yes"),
        method,
        policy,
        data,
        host,
        port,
        name=name,
        token=read_token(token_file),
    )
    if method.class_prior:
        raise BadInput(
            "--class-prior holds for the unnamed question only, and a project's questions have"
            " names. Leave it out: the model auto learns the classes' shares."
        )
    if not find_spec("label_studio_sdk"):
        raise BadInput(
            "this command needs Label Studio's SDK. Run: pip install 'sbic[label-studio]'"
        )
    start_logging(log_level, log_format)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from sbic.labelstudio import run

    if hand_back:
        count = run.hand_back(address, data, dry_run)
        done = "Nothing was changed. Handing back would restore" if dry_run else "Restored"
        say(f"{done} the project's settings and {count:,} tasks.")
    elif dry_run:
        say(f"Nothing was changed. The project would have {run.rehearse(address, settings, pace)}.")
    else:
        if cluster and method.beta != Method().beta:
            say("With --brokers, the model and its prior are those that `sbic serve` was given.")
        with suppress(KeyboardInterrupt):
            run.drive(address, settings, pace, same_server)
        say("Stopped. The queue stays as it is: start again, or undo it with --hand-back.")
