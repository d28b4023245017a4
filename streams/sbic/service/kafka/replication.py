"""The replication factor of new topics: the cluster's full size, whichever brokers are up now."""

from collections.abc import Callable

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType

MAX_DEFAULT_REPLICAS = 3
_FACTOR_SETTINGS = (
    "default.replication.factor",
    "offsets.topic.replication.factor",
    "transaction.state.log.replication.factor",
)


def read_configured_size(admin: AdminClient, broker_id: int) -> int | None:
    """Return how many brokers a broker's settings imply, or None if they cannot be read."""
    resource = ConfigResource(ResourceType.BROKER, str(broker_id))
    try:
        entries = admin.describe_configs([resource])[resource].result()
    except KafkaException as error:
        if error.args[0].code() == KafkaError.CLUSTER_AUTHORIZATION_FAILED:
            return None
        raise
    settings = {name: entry.value for name, entry in entries.items() if entry.value}
    sizes = [int(settings[name]) for name in _FACTOR_SETTINGS if name in settings]
    # Where this broker is a controller too, the other voters are taken to be brokers.
    if sizes and "controller" in settings.get("process.roles", ""):
        sizes.append(len(settings.get("controller.quorum.voters", "").split(",")))
    return max(sizes, default=None)


def choose_replicas(
    live_count: int, configured_size: int | None, can_assign: Callable[[int], bool]
) -> int | None:
    """Return the default replication factor, or None if the cluster's size is unknown.

    `can_assign` says whether the controller accepts a factor. A KRaft controller counts the brokers
    that are registered, including those that are down.

    >>> choose_replicas(1, 1, lambda factor: factor <= 1)
    1
    >>> choose_replicas(1, 1, lambda factor: factor <= 2)
    2
    >>> choose_replicas(1, 5, lambda factor: factor <= 1)
    3
    >>> choose_replicas(1, None, lambda factor: factor <= 1) is None
    True
    """
    replicas = min(max(live_count, configured_size or 1), MAX_DEFAULT_REPLICAS)
    while replicas < MAX_DEFAULT_REPLICAS and can_assign(replicas + 1):
        replicas += 1
    return replicas if configured_size or replicas == MAX_DEFAULT_REPLICAS else None
