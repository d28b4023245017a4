"""The topics of a deployment: made where they are missing, and checked where they are not."""

import logging
import time
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import (
    AdminClient,
    ClusterMetadata,
    ConfigResource,
    NewTopic,
    ResourceType,
)

from sbic.errors import BadInput, Unavailable
from sbic.service.kafka.replication import (
    MAX_DEFAULT_REPLICAS,
    choose_replicas,
    read_configured_size,
)
from sbic.service.settings import MAX_PARTITIONS, MAX_RECORD_BYTES, Cluster

log = logging.getLogger(__name__)

LABELS, CONSENSUS, SIGNALS, WORKERS, REJECTED = (
    "labels",
    "consensus",
    "signals",
    "workers",
    "rejected",
)
QUESTIONS, TASK_ROWS, WORKER_ROWS = "questions", "changelog.tasks", "changelog.workers"
CALLS = "calls"
DEFAULT_PARTITIONS = 6
CONNECT_SECONDS = 20
_RETRY_SECONDS = 0.5
_REFUSALS = KafkaError._AUTHENTICATION, KafkaError._SSL
OUTAGES = (
    KafkaError._TRANSPORT,
    KafkaError._RESOLVE,
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._TIMED_OUT,
    KafkaError.REQUEST_TIMED_OUT,
)
_PARTED = (
    "but a task's labels and state must share a partition. Rebuild under another --name, with"
    " `sbic export --backup` and `sbic send --backup`: see docs/failures.md."
)

# A deleted value stays on the brokers' disks for at most the lag, and its key for twice the lag.
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.bytes": str(64 * 2**20),
    "max.compaction.lag.ms": str(3 * 86_400_000),
}
CONFIGS: dict[str, dict[str, str]] = {
    LABELS: {},
    CONSENSUS: _COMPACTED,
    SIGNALS: {},
    WORKERS: _COMPACTED,
    REJECTED: {},
    QUESTIONS: _COMPACTED,
    TASK_ROWS: _COMPACTED,
    WORKER_ROWS: _COMPACTED,
    CALLS: {"cleanup.policy": "delete", "retention.ms": "60000", "segment.ms": "600000"},
}
UNPARTITIONED = QUESTIONS, REJECTED, CALLS
# Under any other setting of these, the broker would in time delete state.
_VITAL = {
    QUESTIONS: ("cleanup.policy",),
    TASK_ROWS: ("cleanup.policy",),
    WORKER_ROWS: ("cleanup.policy",),
}


class Topic(NamedTuple):
    name: str
    id: str
    partitions: int
    replicas: int
    created: bool
    # How long compaction keeps the record of a deletion: Kafka's default, unless it can be read.
    tombstone_seconds: float = 86_400


class NoAnswer(Unavailable):
    """No broker answered, which waiting may mend."""


class TooFewBrokers(NoAnswer):
    """New topics cannot have their replication factor until more brokers are up."""


def connect(cluster: Cluster) -> AdminClient:
    """Return an admin client once a broker has answered."""
    causes: list[KafkaError] = []
    quiet = logging.getLogger(f"{__name__}.connect")
    quiet.disabled = True

    def note(error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            causes.append(error)

    reporting: dict[str, Any] = {"error_cb": note, "logger": quiet}
    admin = AdminClient(cluster.client_config() | reporting)
    answer = admin.describe_cluster(request_timeout=CONNECT_SECONDS)
    while not answer.done():
        admin.poll(0.01)
        if refusals := [cause.str() for cause in causes if cause.code() in _REFUSALS]:
            raise Unavailable(
                f"no secure connection could be made to {cluster.brokers} ({refusals[0]}). Check"
                " the --tls and --sasl options against the brokers' listener."
            )
    try:
        answer.result()
    except KafkaException as error:
        raise NoAnswer(
            f"no broker answered at {cluster.brokers} within {CONNECT_SECONDS} s"
            f" ({(causes[-1] if causes else error.args[0]).str()}). Check --brokers and the --tls"
            " and --sasl options, or start a broker with `make kafka`."
        ) from error
    return admin


def partition_count(cluster: Cluster, topic: str) -> int:
    found = connect(cluster).list_topics(timeout=CONNECT_SECONDS).topics.get(topic)
    if found is None:
        raise Unavailable(
            f"there is no topic {topic} at {cluster.brokers}. Check --name, or run `sbic topics`"
            " or `sbic serve` first."
        )
    return len(found.partitions)


def ensure_topics(
    cluster: Cluster, partitions: int | None = None, replicas: int | None = None
) -> dict[str, Topic]:
    """Return every topic by its suffix. New ones follow the input's number of partitions.

    Their replication factor is `replicas`, or else the cluster's size, up to three.
    """
    if partitions is not None and not 1 <= partitions <= MAX_PARTITIONS:
        raise BadInput(f"--partitions {partitions} is not from 1 to {MAX_PARTITIONS:,}. Try 6.")
    try:
        admin, deadline = connect(cluster), time.monotonic() + CONNECT_SECONDS
        while True:
            try:
                return _ensure(admin, cluster, partitions, replicas)
            except TooFewBrokers:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)
    except KafkaException as error:
        if error.args[0].code() not in OUTAGES:
            raise
        raise NoAnswer(
            f"the brokers at {cluster.brokers} fell silent ({error.args[0].str()}). Try again."
        ) from error


def check_unchanged(admin: AdminClient, topics: dict[str, Topic]) -> str | None:
    """Refuse to go on if a topic was replaced, or given partitions that nobody would read.

    Return a topic that seems to be gone. One broker's word is no proof: it may be behind.
    """
    names = TopicCollection([topic.name for topic in topics.values()])
    answers, now = admin.describe_topics(names, request_timeout=CONNECT_SECONDS), {}
    for suffix, topic in topics.items():
        try:
            found = answers[topic.name].result()
        except KafkaException as error:
            return topic.name if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART else None
        if str(found.topic_id) != topic.id:
            raise Unavailable(
                f"{topic.name} was deleted and made again while this instance ran. Start it again."
            )
        now[suffix] = topic._replace(partitions=len(found.partitions))
    check_count(now[LABELS], topics[LABELS].partitions)
    _check_partitions(now)
    return None


def check_count(labels: Topic, before: int) -> None:
    if labels.partitions != before:
        raise BadInput(
            f"{labels.name} had {before} partitions and now has {labels.partitions}, {_PARTED}"
        )


def _ensure(
    admin: AdminClient, cluster: Cluster, partitions: int | None, replicas: int | None
) -> dict[str, Topic]:
    known = admin.list_topics(timeout=CONNECT_SECONDS)
    if labels := known.topics.get(cluster.topic(LABELS)):
        if partitions not in (None, len(labels.partitions)):
            raise BadInput(
                f"--partitions {partitions} does not match {labels.topic}, which has"
                f" {len(labels.partitions)}. Changing that would part tasks from their state:"
                " leave the option out, or start afresh under another --name."
            )
        partitions = len(labels.partitions)
    missing = [suffix for suffix in CONFIGS if cluster.topic(suffix) not in known.topics]
    if missing:
        factor = replicas or _find_default_replicas(admin, cluster, known, missing[0])
        is_writable = len(known.brokers) >= _get_min_in_sync(factor)
        if not is_writable or not _create(
            admin, cluster, missing, partitions or DEFAULT_PARTITIONS, factor
        ):
            raise TooFewBrokers(
                f"new topics need {factor} replicas, and the number of brokers up at"
                f" {cluster.brokers} is {len(known.brokers)}. Start the others, or give --replicas"
                f" {len(known.brokers)} to keep fewer copies."
            )
    topics = {
        suffix: _describe(admin, cluster.topic(suffix), suffix in missing) for suffix in CONFIGS
    }
    _check_partitions(topics)
    for suffix in _VITAL:
        topics[suffix] = _with_settings(admin, suffix, topics[suffix])
    expected_replicas = replicas or min(len(known.brokers), MAX_DEFAULT_REPLICAS)
    if names := [topic.name for topic in topics.values() if topic.replicas < expected_replicas]:
        log.warning(
            "These topics have fewer than %d replicas: %s. Add replicas with"
            " kafka-reassign-partitions.sh, or give their number as --replicas.",
            expected_replicas,
            ", ".join(names),
        )
    return topics


def _find_default_replicas(
    admin: AdminClient, cluster: Cluster, known: ClusterMetadata, missing_suffix: str
) -> int:
    """Return the replication factor for new topics when --replicas is not given."""
    if not known.brokers:
        raise TooFewBrokers(f"no broker at {cluster.brokers} is ready yet. Try again.")
    if (live_count := len(known.brokers)) >= MAX_DEFAULT_REPLICAS:
        return MAX_DEFAULT_REPLICAS
    size = read_configured_size(admin, min(known.brokers))
    if size is None and (changelog := known.topics.get(cluster.topic(TASK_ROWS))):
        size = max((len(one.replicas) for one in changelog.partitions.values()), default=None)
    replicas = choose_replicas(
        live_count,
        size,
        lambda factor: _create(admin, cluster, [missing_suffix], 1, factor, validate_only=True),
    )
    if replicas is None:
        raise TooFewBrokers(
            f"the number of brokers up at {cluster.brokers} is {live_count}, and their settings,"
            " which show whether more are expected, cannot be read. Start the others, or give"
            f" --replicas {live_count} if there are none, or grant DescribeConfigs on the cluster."
        )
    return replicas


def _get_min_in_sync(replicas: int) -> int:
    return max(1, replicas - 1)


def _create(
    admin: AdminClient,
    cluster: Cluster,
    suffixes: list[str],
    partitions: int,
    replicas: int,
    validate_only: bool = False,
) -> bool:
    """Create the topics. Return False if the cluster has too few brokers for `replicas`."""
    common = {
        "max.message.bytes": str(MAX_RECORD_BYTES),
        "min.insync.replicas": str(_get_min_in_sync(replicas)),
    }
    wanted = [
        NewTopic(
            cluster.topic(suffix),
            1 if suffix in UNPARTITIONED else partitions,
            replicas,
            config=common | CONFIGS[suffix],
        )
        for suffix in suffixes
    ]
    for name, made in admin.create_topics(wanted, validate_only=validate_only).items():
        try:
            made.result()
        except KafkaException as error:
            if error.args[0].code() in OUTAGES:
                raise
            if error.args[0].code() == KafkaError.INVALID_REPLICATION_FACTOR:
                return False
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise Unavailable(
                    f"the topic {name} is missing or hidden, and could not be created"
                    f" ({error.args[0].str()}). Have an administrator run `sbic topics`, and grant"
                    " the ACLs in docs/security.md."
                ) from error
            if validate_only:  # Another instance has just created it, so `replicas` went unchecked.
                raise TooFewBrokers(
                    f"the topic {name} exists, but the brokers do not list it. Try again, and check"
                    " the ACLs in docs/security.md."
                ) from error
    return True


def _describe(admin: AdminClient, name: str, created: bool) -> Topic:
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:  # A new topic takes a moment to reach every broker.
        try:
            found = admin.describe_topics(TopicCollection([name]))[name].result()
            replicas = len(found.partitions[0].replicas)
            return Topic(name, str(found.topic_id), len(found.partitions), replicas, created)
        except KafkaException as error:
            if error.args[0].code() in OUTAGES:
                raise
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"the topic {name} cannot be read: {error.args[0].str()}"
                ) from error
            time.sleep(0.05)


def _check_partitions(topics: dict[str, Topic]) -> None:
    labels = topics[LABELS]
    for changelog in (topics[TASK_ROWS], topics[WORKER_ROWS]):
        if changelog.partitions != labels.partitions:
            raise BadInput(
                f"{labels.name} has {labels.partitions} partitions and {changelog.name} has"
                f" {changelog.partitions}, {_PARTED}"
            )


def _with_settings(admin: AdminClient, suffix: str, topic: Topic) -> Topic:
    """Check the settings of a topic that holds state, if they may be read."""
    if topic.created:
        return topic
    resource = ConfigResource(ResourceType.TOPIC, topic.name)
    try:
        found = admin.describe_configs([resource])[resource].result()
    except KafkaException as error:
        if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            return topic
        raise
    for setting in _VITAL[suffix]:
        if found[setting].value != CONFIGS[suffix][setting]:
            raise BadInput(
                f"{topic.name} has {setting}={found[setting].value}, under which the broker would"
                f" delete state. Set it to {CONFIGS[suffix][setting]}."
            )
    if kept := found.get("delete.retention.ms"):
        return topic._replace(tombstone_seconds=int(kept.value) / 1_000)
    return topic
