"""The topics, as others need to know them."""

from typing import Any, NamedTuple

from msgspec import Struct

from sbic.service.kafka import topics
from sbic.service.messages import Consensus, Event, Rejection, Signal, Worker
from sbic.service.settings import MAX_RECORD_BYTES


class Channel(NamedTuple):
    """A topic that clients may use. Those not listed here are the service's own."""

    message: type[Struct]
    about: str
    key: str | None


_TASK_KEY = "The task in UTF-8, or with a named question the JSON [task, question]."
CHANNELS = {
    topics.LABELS: Channel(
        Event,
        "The input. A value is JSON, bare or in Confluent's framing: a zero byte and a four-byte"
        " schema id, which is not looked up. A control event with a field that it does not"
        " use is rejected. In other events, fields that the schema lacks are ignored.",
        "The task in UTF-8, partitioned by murmur2. Any other key costs one more hop.",
    ),
    topics.CONSENSUS: Channel(
        Consensus, "Each task's current answer. A null value deletes it.", _TASK_KEY
    ),
    topics.SIGNALS: Channel(
        Signal, "One record for each change of a task's state or settled answer.", _TASK_KEY
    ),
    topics.WORKERS: Channel(
        Worker,
        "Each worker's current quality. A null value deletes it.",
        "The worker in UTF-8, or with a named question the JSON [worker, question].",
    ),
    topics.REJECTED: Channel(Rejection, "What could not be used.", None),
}


def layout() -> dict[str, Any]:
    """Return what the chart needs to declare each topic as the service would create it."""
    return {
        "partitions": topics.DEFAULT_PARTITIONS,
        "topics": {
            suffix: {
                "partitioned": suffix not in topics.UNPARTITIONED,
                "config": {"max.message.bytes": str(MAX_RECORD_BYTES)} | config,
            }
            for suffix, config in topics.CONFIGS.items()
        },
    }
