"""How to reach Kafka, and how an instance runs. Quick to import."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from sbic.engine.options import Method, Policy
from sbic.errors import BadInput
from sbic.service.security import Sasl, Tls, read_secret

MAX_RECORD_BYTES = 8 * 2**20
MAX_CONTROL_EVENT_BYTES = MAX_RECORD_BYTES // 2
MAX_PARTITIONS = 2**15 - 1
# librdkafka replaces a connection when a request on it has had no response for this long.
_SOCKET_TIMEOUT_MS = 20_000
# One batch can meet three producers' dropped connections in series: to the log of declarations, the
# transaction coordinator and the partition's leader. Recovery must take less than a minute in all.
_PRODUCER_SOCKET_TIMEOUT_MS = 8_000
TOKEN_VARIABLE = "SBIC_TOKEN"


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,199}", name, re.ASCII):
        raise BadInput(
            f"the name {name!r} cannot start a topic's name, which takes up to 200 letters,"
            " digits, dots, hyphens and underscores. Choose another --name."
        )


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


def read_token(file: Path | None = None) -> str | None:
    """Return the API's token from `file`, or else from the environment: arguments are public."""
    token = read_secret("--token-file", file) if file else os.environ.get(TOKEN_VARIABLE, "")
    if (file or token) and not re.fullmatch(r"[!-~]+", token.strip()):
        raise BadInput(f"the token in {file or TOKEN_VARIABLE} is not one word of ASCII. Mend it.")
    return token.strip() or None


@dataclass(frozen=True)
class Cluster:
    """The brokers, and the name that is the consumer group and the prefix of every topic."""

    brokers: str
    name: str = "sbic"
    tls: Tls | None = None
    sasl: Sasl | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        if not all(re.fullmatch(r"([\w.-]+|\[[\w:]+\])(:\d{1,5})?", at) for at in self.addresses):
            raise BadInput(
                f"--brokers {self.brokers!r} is not HOST:PORT, or several joined by commas."
                " Try localhost:9092."
            )
        if self.sasl and not self.tls:
            self.sasl.check_plaintext_allowed(self.brokers)

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.brokers.split(",")]

    def topic(self, suffix: str) -> str:
        return f"{self.name}.{suffix}"

    def client_config(self) -> dict[str, Any]:
        """Return the settings that every confluent-kafka client starts from."""
        protocol = ("SASL_" if self.sasl else "") + ("SSL" if self.tls else "PLAINTEXT")
        return {
            "bootstrap.servers": ",".join(self.addresses),
            "client.id": self.name,
            "security.protocol": protocol,
            # If it is unset, a transactional producer takes it from transaction.timeout.ms.
            "socket.timeout.ms": _SOCKET_TIMEOUT_MS,
            **(self.tls.client_config() if self.tls else {}),
            **(self.sasl.client_config() if self.sasl else {}),
        }

    def producer_config(self) -> dict[str, Any]:
        """Return the settings that every producer starts from."""
        return self.client_config() | {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",  # Java's hash. The default is another.
            "compression.type": "lz4",
            "message.max.bytes": MAX_RECORD_BYTES,
            "queue.buffering.max.messages": 0,  # The queue is limited in bytes only.
            "socket.timeout.ms": _PRODUCER_SOCKET_TIMEOUT_MS,
            "socket.nagle.disable": True,
        }

    def reader_config(self) -> dict[str, Any]:
        """Return the settings of a consumer that is assigned partitions and commits nothing."""
        return self.client_config() | {
            "group.id": self.name,
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "auto.offset.reset": "earliest",
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "queued.max.messages.kbytes": 16_384,
        }


@dataclass(frozen=True)
class Settings:
    """All that `sbic serve` is told. With no cluster, it runs embedded."""

    cluster: Cluster | None
    classes: tuple[str, ...]
    method: Method = field(default_factory=Method)
    policy: Policy = field(default_factory=Policy)
    data: Path = Path("sbic-data")
    host: str = "127.0.0.1"
    port: int = 8000
    partitions: int | None = None
    session_seconds: float = 30.0
    sweep_rate: int = 50_000
    instance_id: str | None = None
    abstain: tuple[str, ...] = ()
    abstain_unknown: bool = False
    name: str = Cluster.name
    lease_seconds: float = 600.0
    token: str | None = field(default_factory=read_token, repr=False)
    replicas: int | None = None

    @property
    def folder(self) -> Path:
        return self.data.absolute() / self.name  # Faust would put a relative one under its own.

    @property
    def has_api(self) -> bool:
        return bool(self.token) or is_loopback(self.host)

    @property
    def url(self) -> str:
        """Where a program on this machine finds the API."""
        host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def __post_init__(self) -> None:
        check_name(self.name)
        if not self.cluster and not self.has_api:
            raise BadInput(
                f"--host {self.host} is open to other machines, so the API needs a token. Put a"
                f" long random one in {TOKEN_VARIABLE} or --token-file."
            )
        if self.instance_id and not re.fullmatch(r"[\w.-]{1,249}", self.instance_id, re.ASCII):
            raise BadInput(
                f"--instance-id {self.instance_id!r} cannot name a member of a group, which takes"
                " up to 249 letters, digits, dots, hyphens and underscores. Try sbic-0."
            )
        if self.method.model == "sorted":
            raise BadInput(
                "the model sorted needs all labels at once, so it cannot serve a stream. Choose"
                " auto, which also leaves each task out of its workers' records."
            )
