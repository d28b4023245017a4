"""The ACLs in docs/security.md are enough, and each is needed, on a broker with an authorizer."""

import re
from pathlib import Path

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from sbic.service.kafka.topics import CONFIGS
from tests.api.served import Api
from tests.broker import ROOT, SMALL
from tests.command import sbic, table
from tests.deploy.secure_broker import PASSWORD, USER, secure_broker
from tests.faults.rig import Rig

pytestmark = pytest.mark.faults
TOKEN = "token-5f0c1e7a9b"
SECRETS = {"SBIC_SASL_PASSWORD": PASSWORD, "SBIC_TOKEN": TOKEN}
BEARER = {"headers": {"Authorization": f"Bearer {TOKEN}"}}


def documented(role):
    """Return the kind, name and operation of each ACL that the page gives a role."""
    rows = re.findall(
        r"^\| (.+) \| (.+) \| (.+) \| (.+) \|$", Path(ROOT, "docs/security.md").read_text(), re.M
    )
    return [
        (kind, name, operation)
        for who, kind, names, operations in rows
        if who == role
        for name in re.findall("`(.+?)`", names)
        for operation in operations.split(", ")
    ]


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",  # The tests' own clients, on the plain listener.
        "ssl.principal.mapping.rules": f"RULE:^.*$/{USER}/",
    }
    with secure_broker(tmp_path_factory.mktemp("secrets"), jvm=SMALL, **settings) as broker:
        yield broker


class Guarded(Rig):
    def __init__(self, secure, folder):
        super().__init__(secure.addresses["PLAINTEXT"], folder)
        self._secure = secure
        self.log_in("SCRAM-SHA-512")

    def log_in(self, way):
        files, listener = self._secure.folder, "MUTUAL" if way == "certificate" else "SASL"
        self.options = ["--name", self.cluster.name, "--brokers", self._secure.addresses[listener]]
        self.options += ["--tls-ca", files / "ca.crt"]
        if way == "certificate":
            self.options += ["--tls-cert", files / "tls.crt", "--tls-key", files / "tls.key"]
        else:
            self.options += ["--sasl-mechanism", way, "--sasl-username", USER]

    def allow_only(self, acls):
        anything = ResourcePatternType.ANY, None, None, AclOperation.ANY, AclPermissionType.ANY
        every, wanted = (
            AclBindingFilter(ResourceType.ANY, None, *anything),
            set(map(self._bind, acls)),
        )
        self.admin.delete_acls([every])[every].result()
        for done in self.admin.create_acls(list(wanted)).values():
            done.result()
        self.wait(lambda: set(self.admin.describe_acls(every).result()) == wanted)

    def _bind(self, acl):
        kind, name, operation = acl
        pattern = "PREFIXED" if name.endswith("*") else "LITERAL"
        name = name.replace("NAME", self.cluster.name).rstrip("*")
        operation = re.sub(r"\B(?=[A-Z])", "_", operation)
        return AclBinding(
            kind.replace(" ", "_"), name, pattern, f"User:{USER}", "*", operation, "ALLOW"
        )

    def run(self, *command, status=0):
        return sbic(*command, *self.options, env=SECRETS, status=status)


@pytest.fixture
def rig(secure, tmp_path):
    with Guarded(secure, tmp_path) as running:
        yield running


@pytest.mark.parametrize("way", ["certificate", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_every_client_of_an_instance_logs_in_and_no_secret_shows(rig, secure, way):
    rig.log_in(way)
    rig.create(2)
    rig.allow_only(documented("`serve`") + documented("`serve`, for the API's streams"))
    instances = [rig.start("--log-level", "debug", env=SECRETS) for _ in range(2)]
    rig.wait_idle()
    api, tasks = Api(instances[0]), [f"t{number}" for number in range(8)]

    api.send([{"task": task, "label": "yes", "type": "gold"} for task in tasks], **BEARER)
    rig.send(
        [{"task": task, "worker": "w", "label": "no"} for task in tasks] + [b"?"],
        partitioner="random",
    )
    rig.wait(lambda: len(rig.records("rejected")) and len(rig.records("workers")))
    rig.wait_idle()
    shown = [api.get(f"/tasks/{task}", **BEARER) for task in tasks]
    streams = [
        api.get(f"/{one}?cursor=start", **BEARER)[one]
        for one in ("signals", "consensus", "workers", "rejected")
    ]

    assert [one["votes"] for one in shown] == [1] * 8
    assert all(streams)
    assert rig.records("calls")
    public = [rig.logs(), *(one.get("/metrics") for one in instances)]
    public += [str(api.get("/tasks/t0", status=401)), str(shown)]
    public += [
        repr((one.key(), one.value(), one.headers()))
        for suffix in CONFIGS
        for one in rig.records(suffix)
    ]
    key = (secure.folder / "tls.key").read_text().splitlines()[1]
    assert not [secret for secret in (PASSWORD, TOKEN, key) if secret in "".join(public)]


def test_each_command_works_with_its_own_acls_alone(rig, tmp_path):
    (file := tmp_path / "labels.csv").write_text("task,worker,label\nt,a,yes\nt,b,no\n")
    rig.allow_only(documented("`topics`"))
    assert "give --replicas 1" in rig.run("topics", status=1).stderr
    rig.run("topics", "--partitions", 1, "--replicas", 1)
    rig.delete("rejected")
    rig.wait(lambda: rig.cluster.topic("rejected") not in rig.admin.list_topics(timeout=30).topics)
    assert "created" in rig.run("topics").stdout  # It follows the changelog's replication factor.
    assert "authorization failed" in rig.run("send", file, status=1).stderr
    rig.allow_only(documented("`send`"))
    rig.run("send", file)
    rig.allow_only(documented("`serve`"))
    instance = rig.start(env=SECRETS)
    rig.wait_idle()
    assert "ACL" in Api(instance).get("/signals", status=503, **BEARER)["error"]
    instance.stop()

    rig.allow_only(documented("`watch`, `history`"))
    assert '"votes":2' in rig.run("watch", "consensus", "--no-follow").stdout
    assert '"a"' in rig.run("history").stdout
    rig.allow_only(documented("`export`, `explain`, `audit`"))
    assert table(rig.run("export").stdout)["votes"].to_list() == [2]
    rig.allow_only([("topic", "NAME.*", "Describe")])
    for command in ["export"], ["watch", "consensus", "--no-follow"]:
        assert "docs/security.md" in rig.run(*command, status=1).stderr


@pytest.mark.parametrize("withheld", documented("`serve`"), ids=" ".join)
def test_an_instance_that_lacks_an_acl_says_so(rig, withheld):
    rig.create(2)
    seen = [("topic", "NAME.*", "Describe")]  # Or else it would stop sooner, at a hidden topic.
    rig.allow_only([acl for acl in documented("`serve`") if acl != withheld] + seen)
    events = [{"task": f"t{number}", "worker": "w", "label": "no"} for number in range(40)]
    rig.send([*events, {"task": "t0", "label": "no", "type": "gold"}, b"?"], partitioner="random")
    instance = rig.start(env=SECRETS)
    if withheld[1:] == ("NAME.changelog.tasks", "Read"):  # Only a restore needs it.
        rig.wait_idle()
        instance.stop()
        instance = rig.start(env=SECRETS)
    if withheld[1:] == ("NAME.calls", "Write"):  # Only the API needs it, between two instances.
        rig.start(env=SECRETS)
        rig.wait_idle()
        answers = [Api(instance).exchange("GET", f"/tasks/t{one}", **BEARER) for one in range(8)]
        assert any(one.status == 503 and b"authorization failed" in text for one, text in answers)
    else:
        assert "ACLs" in instance.last_words(1).splitlines()[-1]
    assert PASSWORD not in instance.log
