"""Real Kafka brokers on loopback."""

import base64
import os
import random
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLASSPATH = f"{ROOT}/.cache/kafka/*"
# For a broker that one test starts, stops and starts again.
SMALL = "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"
_reserved = []


def free_port():
    """Return a port that no outgoing connection takes, and that no parallel test is given."""
    while True:
        address = "127.0.0.1", random.SystemRandom().randrange(20_000, 32_000)
        claim = socket.socket(type=socket.SOCK_DGRAM)
        with suppress(OSError), socket.socket() as probe:
            claim.bind(address)
            probe.bind(address)
            _reserved.append(claim)
            return address[1]
        claim.close()


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=60, why=lambda: ""):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s\n{why()}")
        time.sleep(0.05)
    return value


def fetch_jars():
    subprocess.run([ROOT / "tests/broker/jars.sh"], check=True)


def _cluster_id():
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class Broker:
    def __init__(self, folder, port=None, jvm=("-Xmx1g",), cluster=None, **overrides):
        fetch_jars()
        self.folder, self.port, controller = Path(folder), port or free_port(), free_port()
        self.address, self.process = f"127.0.0.1:{self.port}", None
        self._java = ["java", *jvm, "-cp", CLASSPATH]
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://127.0.0.1:{controller}",
            "log.dirs": self.folder / "data",
            "log.cleaner.dedupe.buffer.size": 16 * 2**20,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
        } | overrides
        self.settings, self.cluster_id = settings, cluster or _cluster_id()
        self._config = self.folder / "server.properties"
        self._config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={self.cluster_id}"]
        subprocess.run([*self._java, *storage, "-c", self._config], check=True, capture_output=True)

    @property
    def log(self):
        return (self.folder / "broker.log").read_text()

    def launch(self):
        if is_open(self.port):
            raise SystemExit(f"Port {self.port} is in use. Stop what uses it, or choose another.")
        with (self.folder / "broker.log").open("ab") as output:
            command = [*self._java, "kafka.Kafka", self._config]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

    def wait_open(self):
        wait_for(
            lambda: is_open(self.port) or self.process.poll() is not None, 180, lambda: self.log
        )
        assert self.process.poll() is None, self.log

    def start(self):
        self.launch()
        self.wait_open()

    def stop(self):
        """Kill it, with no warning to its clients."""
        if self.process:
            self.process.kill()
            self.process.wait()


@contextmanager
def stopped_broker(port=None, **overrides):
    with tempfile.TemporaryDirectory(prefix="sbic-kafka-") as folder:
        broker = Broker(folder, port, **overrides)
        try:
            yield broker
        finally:
            broker.stop()


@contextmanager
def running_broker(port=None, **overrides):
    with stopped_broker(port, **overrides) as broker:
        broker.start()
        yield broker


@contextmanager
def running_cluster():
    """Yield three brokers by their node ids. Kafka's own topics are on all of them."""
    controllers, cluster = {node: f"127.0.0.1:{free_port()}" for node in (1, 2, 3)}, _cluster_id()
    shared = {
        "controller.quorum.voters": ",".join(f"{node}@{at}" for node, at in controllers.items()),
        "offsets.topic.replication.factor": 3,
        "transaction.state.log.replication.factor": 3,
        "transaction.state.log.min.isr": 2,
    }
    with ExitStack() as stack:
        nodes = {}
        for node, controller in controllers.items():
            listeners = f"PLAINTEXT://127.0.0.1:{(port := free_port())},CONTROLLER://{controller}"
            own = shared | {"node.id": node, "listeners": listeners}
            nodes[node] = stack.enter_context(
                stopped_broker(port, jvm=SMALL, cluster=cluster, **own)
            )
        for step in Broker.launch, Broker.wait_open:  # None opens until there is a quorum.
            for broker in nodes.values():
                step(broker)
        yield nodes


@contextmanager
def brokers():
    """Yield `SBIC_TEST_BROKERS`, or else the address of a new broker."""
    if address := os.environ.get("SBIC_TEST_BROKERS"):
        yield address
    else:
        with running_broker() as broker:
            yield broker.address
