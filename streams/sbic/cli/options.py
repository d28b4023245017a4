"""The groups of options that several commands share."""

import csv
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sbic.cli.wiring import Group
from sbic.engine.options import Method, ModelName, Policy
from sbic.errors import BadInput
from sbic.files.options import FORMATS, ReadOptions
from sbic.service.security import PASSWORD_VARIABLE, Mechanism, Sasl, Tls
from sbic.service.settings import Cluster


def option(help: str, panel: str | None = None, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(
        help=help, rich_help_panel=panel, metavar=metavar, show_envvar=False, **more
    )


def listed(text: str | None) -> tuple[str, ...]:
    """Split at commas. Quotes keep a comma inside a name.

    >>> listed('no, yes,"yes, but"')
    ('no', 'yes', 'yes, but')
    """
    return (
        tuple(map(str.strip, next(csv.reader(text.splitlines(), skipinitialspace=True))))
        if text
        else ()
    )


def _method(
    model: Annotated[ModelName, option("How workers are weighed.", "Model")] = Method.model,
    prior: Annotated[
        str | None,
        option(
            "A new worker counts as right A times and wrong B times.",
            "Model",
            "A,B",
            show_default="14,6 for auto; else 2,1",
        ),
    ] = None,
    class_prior: Annotated[
        str | None, option("Each class's share, for fast and sorted.", "Model", "CLASS=P,…")
    ] = None,
) -> Method:
    try:
        right, wrong = map(float, prior.split(",")) if prior else Method(model).beta
    except ValueError as error:
        raise BadInput(
            f"--prior {prior!r} is not two numbers with a comma between. Try 2,1."
        ) from error
    return Method(model, (right, wrong), tuple(_by_class("--class-prior", class_prior).items()))


def _by_class(name: str, text: str | None) -> dict[str, float]:
    try:
        pairs = [pair.rpartition("=") for pair in listed(text)]
        return {label.strip(): float(number if label else "") for label, _, number in pairs}
    except ValueError as error:
        raise BadInput(f"{name} {text!r} is not CLASS=NUMBER pairs. Try no=0.8,yes=0.2.") from error


def _policy(
    target: Annotated[
        float, option("The confidence at which a task is settled.", "Policy", "P")
    ] = Policy.target,
    min_votes: Annotated[
        int | None,
        option(
            "Settle no task with fewer votes.", "Policy", "N", show_default=str(Policy.min_votes)
        ),
    ] = None,
    max_votes: Annotated[
        int | None,
        option(
            "Escalate a task still unsure at this many.",
            "Policy",
            "N",
            show_default=str(Policy.max_votes),
        ),
    ] = None,
    class_target: Annotated[
        str | None, option("Targets for classes that need another.", "Policy", "CLASS=P,…")
    ] = None,
) -> Policy:
    return Policy().changed(target, min_votes, max_votes, _by_class("--class-target", class_target))


def _tls(
    tls: Annotated[bool, option("Encrypt. Any --tls-… file implies it.", "Security")] = False,
    tls_ca: Annotated[
        Path | None, option("Trust this authority, not the system's.", "Security", "PEM")
    ] = None,
    tls_cert: Annotated[
        Path | None, option("This client's certificate, for mutual TLS.", "Security", "PEM")
    ] = None,
    tls_key: Annotated[Path | None, option("Its key.", "Security", "PEM")] = None,
) -> Tls | None:
    return Tls(tls_ca, tls_cert, tls_key) if tls or tls_ca or tls_cert or tls_key else None


def _sasl(
    sasl_mechanism: Annotated[
        Mechanism | None, option("PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.", "Security", "NAME")
    ] = None,
    sasl_username: Annotated[str | None, option("The user.", "Security", "NAME")] = None,
    sasl_password_file: Annotated[
        Path | None, option(f"The password, if not in {PASSWORD_VARIABLE}.", "Security", "FILE")
    ] = None,
    sasl_allow_plaintext: Annotated[
        bool, option("Let PLAIN send the password without TLS.", "Security")
    ] = False,
) -> Sasl | None:
    given = sasl_mechanism, sasl_username, sasl_password_file
    return Sasl.read(*given, sasl_allow_plaintext) if any(given) else None


Name = Annotated[str, option("The consumer group, the topics' prefix, and the data's subfolder.")]


def _maybe_cluster(
    brokers: Annotated[
        str | None, option("Kafka brokers, joined by commas.", "Kafka", "HOST:PORT")
    ] = None,
    name: Name = Cluster.name,
    *,
    tls: Annotated[Tls | None, Group(_tls)],
    sasl: Annotated[Sasl | None, Group(_sasl)],
) -> Cluster | None:
    return Cluster(brokers, name, tls, sasl) if brokers else None


MaybeCluster = Annotated[Cluster | None, Group(_maybe_cluster)]


def _cluster(cluster: MaybeCluster) -> Cluster:
    if cluster is None:
        raise BadInput("this command needs Kafka. Give --brokers HOST:PORT, or set SBIC_BROKERS.")
    return cluster


Abstain = Annotated[str | None, option("Labels that are skips.", "Reading", "A,B,…")]
AbstainUnknown = Annotated[bool, option("Take any label that is no class as a skip.", "Reading")]


_Column = Annotated[str | None, option("Its column, if not recognised.", "Reading", "COLUMN")]


def _reading(
    format: Annotated[
        str | None, option(f"One of {', '.join(FORMATS)}.", "Reading", "NAME")
    ] = None,
    task: _Column = None,
    worker: _Column = None,
    label: _Column = None,
    time: _Column = None,
    question: Annotated[
        str | None, option("Its column, or the one to keep.", "Reading", "NAME")
    ] = None,
    classes: Annotated[str | None, option("The only labels allowed.", "Reading", "A,B,…")] = None,
    abstain: Abstain = None,
    abstain_unknown: AbstainUnknown = False,
    ignore: Annotated[str | None, option("Columns to leave out.", "Reading", "A,B,…")] = None,
    sheet: Annotated[str | None, option("The sheet of a workbook.", "Reading", "NAME")] = None,
    encoding: Annotated[
        str | None, option("The text encoding, if not UTF-8.", "Reading", "NAME")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, option("How to read 01/02/2027.", "Reading")
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        format=format,
        task=task,
        worker=worker,
        label=label,
        time=time,
        question=question,
        classes=listed(classes),
        abstain=listed(abstain),
        abstain_unknown=abstain_unknown,
        ignore=listed(ignore),
        sheet=sheet,
        encoding=encoding,
        date_order=date_order,
    )


MethodOptions = Annotated[Method, Group(_method)]
PolicyOptions = Annotated[Policy, Group(_policy)]
ClusterOptions = Annotated[Cluster, Group(_cluster)]
ReadingOptions = Annotated[ReadOptions, Group(_reading)]
Partitions = Annotated[
    int | None, option("Partitions of new topics.", "Kafka", "N", show_default="the input's, or 6")
]
Replicas = Annotated[
    int | None,
    option(
        "Replication factor of new topics.",
        "Kafka",
        "N",
        min=1,
        max=2**15 - 1,
        show_default="the cluster's size, up to 3",
    ),
]
