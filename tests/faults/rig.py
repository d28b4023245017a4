"""A deployment whose instances can be made to fail, and the evidence that they had work."""

import sys
from pathlib import Path

from confluent_kafka import ConsumerGroupTopicPartitions, IsolationLevel, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from tests.broker import wait_for
from tests.deployment import Deployment
from tests.service.audit import assert_exact

# Long enough for a starved process to keep its place. Where no session must end, it is longer.
SHORT_SESSION = "--session-seconds", 6
PATIENCE_SECONDS = 180
POINTS = "before the transaction", "before the commit", "before the stores", "between the stores"


class Rig(Deployment):
    def __init__(self, brokers, folder):
        super().__init__(brokers, folder)
        self.command = [sys.executable, "-P", Path(__file__).with_name("rigged.py"), folder]
        self.session_seconds = 45

    def wait(self, condition):
        return wait_for(condition, PATIENCE_SECONDS, self.logs)

    def recreate(self, *suffixes):
        count, names = len(self.partitions()), set(map(self.cluster.topic, suffixes))
        self.delete(*suffixes)
        self.wait(lambda: names.isdisjoint(self.admin.list_topics(timeout=30).topics))
        self.create(count)

    def flag(self, instance, name):
        return self.folder / f"{instance.process.pid}.{name}"

    def strike(self, instance, fault):
        """Arm one of the faults in rigged.py, and return once it has struck."""
        (flag := self.flag(instance, fault)).touch()
        self.wait(lambda: not flag.exists() or not instance.is_running)
        assert not flag.exists(), instance.log

    def wait_working(self, *instances):
        """Wait until these instances share the partitions evenly, and each commits labels."""
        share = len(self.partitions()) // len(instances)
        self.wait(lambda: all(len(one.partitions) == share for one in instances))
        for one, before in [(one, accepted(one)) for one in instances]:
            self.wait(lambda one=one, before=before: accepted(one) > before + 200)

    def ends(self, suffix, isolation=IsolationLevel.READ_UNCOMMITTED):
        topic = self.cluster.topic(suffix)
        wanted = {
            TopicPartition(topic, one): OffsetSpec.latest() for one in self.partitions(suffix)
        }
        answers = self.admin.list_offsets(wanted, isolation_level=isolation)
        return {place.partition: end.result().offset for place, end in answers.items()}

    def has_open_transaction(self):
        committed = self.ends("changelog.tasks", IsolationLevel.READ_COMMITTED)
        return committed != self.ends("changelog.tasks")

    def backlog(self):
        """Return the input offsets that are not yet committed, by the brokers' account."""
        group = ConsumerGroupTopicPartitions(self.cluster.name)
        # An old client can lose the group's coordinator for good when a broker restarts.
        admin = AdminClient(self.cluster.client_config())
        found = admin.list_consumer_group_offsets([group])[self.cluster.name].result()
        return sum(self.ends("labels").values()) - sum(one.offset for one in found.topic_partitions)

    def assert_ends_exact(self, load):
        self.wait_idle(seconds=PATIENCE_SECONDS)
        found = assert_exact(self)
        assert found == load.sent, f"the input has {found:,} labels of {load.sent:,} sent"


def accepted(instance):
    return instance.metric("sbic_labels_total", outcome="accepted")
