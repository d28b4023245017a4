"""`sbic serve`."""

import os
import signal
from pathlib import Path
from typing import Annotated

from sbic.cli.address import TokenFile
from sbic.cli.logs import LogFormat, LogLevel, start_logging
from sbic.cli.options import (
    Abstain,
    AbstainUnknown,
    MaybeCluster,
    MethodOptions,
    Name,
    Partitions,
    PolicyOptions,
    Replicas,
    listed,
    option,
)
from sbic.service.settings import Settings, read_token


def serve(
    cluster: MaybeCluster,
    method: MethodOptions,
    policy: PolicyOptions,
    classes: Annotated[str, option("The possible answers.", metavar="A,B,…")],
    data: Annotated[
        Path, option("The folder for this instance's RocksDB.", metavar="DIR")
    ] = Settings.data,
    host: Annotated[str, option("The address for the API, metrics and probes.")] = Settings.host,
    port: Annotated[int, option("Their port.", min=1, max=65535, metavar="N")] = Settings.port,
    token_file: TokenFile = None,
    name: Name = Settings.name,
    lease_seconds: Annotated[
        float, option("How long /next keeps a task for a worker.", metavar="S", min=0.1, max=1e7)
    ] = Settings.lease_seconds,
    partitions: Partitions = None,
    replicas: Replicas = None,
    session_seconds: Annotated[
        float,
        option(
            "The silence after which others take this instance's partitions.", "Kafka", "S", min=1
        ),
    ] = Settings.session_seconds,
    instance_id: Annotated[
        str | None,
        option("A fixed name in the group, so that a restart moves no partitions.", "Kafka"),
    ] = None,
    sweep_rate: Annotated[
        int, option("The most stored tasks to score again per second.", metavar="N", min=1)
    ] = Settings.sweep_rate,
    abstain: Abstain = None,
    abstain_unknown: AbstainUnknown = False,
    log_level: Annotated[LogLevel, option("How much to log.")] = "info",
    log_format: Annotated[LogFormat, option("Lines of text, or of JSON.")] = "text",
) -> None:
    """Take labels, and publish consensus, stop signals and worker quality.

    With --brokers it joins a Kafka consumer group. Without, it runs alone and takes HTTP.
    """
    settings = Settings(
        cluster,
        listed(classes),
        method,
        policy,
        data,
        host,
        port,
        partitions,
        session_seconds,
        sweep_rate,
        instance_id,
        listed(abstain),
        abstain_unknown,
        name,
        lease_seconds,
        read_token(token_file),
        replicas=replicas,
    )
    start_logging(log_level, log_format)
    # A container's first process ignores a signal that it has no handler for, and imports are slow.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))

    from sbic.service.serve import serve as run

    run(settings)
