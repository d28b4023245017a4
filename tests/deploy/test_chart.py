"""Helm and a real API server accept the chart, whichever options are on."""

import tomllib

import pytest
import yaml
from confluent_kafka.admin import ConfigResource, ConfigSource, ResourceType

from sbic.service.kafka.topics import CONFIGS
from tests.broker import wait_for
from tests.deploy.apiserver import apiserver
from tests.deploy.chart import BROKERS, CHART, NAMESPACE, helm, merged, only, render
from tests.deploy.tools import run

pytestmark = pytest.mark.deploy

ON, OFF = {"enabled": True}, {"enabled": False}
OWN = ConfigSource.DYNAMIC_TOPIC_CONFIG.value
SASL = {"mechanism": "SCRAM-SHA-512", "username": "sbic", "existingSecret": "login"}
PLAIN = {"kafka": {"sasl": SASL | {"mechanism": "PLAIN"}}}
CONNECTOR = ON | {"url": "http://label-studio:8080", "project": 7, "existingSecret": "studio"}
ZONES = {
    "maxSkew": 1,
    "topologyKey": "zone",
    "whenUnsatisfiable": "ScheduleAnyway",
    "labelSelector": {"matchLabels": {"team": "data"}},
}
LINUX = {"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]}
# Each turns one option from its default.
TURNS = {
    "tls": {"kafka": {"tls": ON}},
    "authority": {"kafka": {"tls": {"ca": {"existingSecret": "authority"}}}},
    "certificate": {"kafka": {"tls": {"client": {"existingSecret": "identity"}}}},
    "sasl": {"kafka": {"sasl": SASL}},
    "topics": {"kafka": {"brokers": ["a:9092", "b:9092"], "name": "Ad_review", "partitions": 12}},
    "options": {"options": {"max_votes": 9, "target": 0.95}, "port": 9000, "replicas": 3},
    "token": {"api": {"existingSecret": "api"}},
    "connector": {"labelStudio": CONNECTOR},
    "image": {"image": {"tag": "2", "pullSecrets": [{"name": "registry"}]}},
    "no volume": {"persistence": OFF},
    "storage class": {"persistence": {"storageClass": "fast"}},
    "no budget": {"podDisruptionBudget": OFF},
    "monitor": {"serviceMonitor": ON | {"labels": {"release": "prometheus"}}},
    "rules": {"prometheusRule": ON | {"labels": {"release": "prometheus"}}},
    "dashboard": {"dashboard": ON},
    "strimzi": {"strimzi": ON},
    "pod": {
        "extraEnv": [{"name": "TZ", "value": "UTC"}],
        "podAnnotations": {"owner": "data"},
        "podLabels": {"team": "data"},
        "serviceAccountName": "default",
        "priorityClassName": "system-cluster-critical",
        "nodeSelector": {"disk": "ssd"},
        "tolerations": [{"key": "batch", "operator": "Exists"}],
        "topologySpreadConstraints": [ZONES],
        "affinity": {
            "nodeAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [LINUX]}
            }
        },
    },
}
ALL_ON = merged(*(turn for name, turn in TURNS.items() if not name.startswith("no ")))
CASES = TURNS | {
    "defaults": {},
    "all on": ALL_ON,
    "all off": merged(TURNS["no volume"], TURNS["no budget"]),
}
# The operators' own definitions are not at hand. These take any spec, so only metadata is checked.
STAND_INS = {
    "ServiceMonitor": "monitoring.coreos.com",
    "PrometheusRule": "monitoring.coreos.com",
    "KafkaTopic": "kafka.strimzi.io",
}


def resource(version, kind, name, **metadata):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **metadata}}


def stand_in(kind, group):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    plural = f"{kind.lower()}s"
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    named = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}")
    return named | {"spec": spec}


def first_pod(statefulset):
    """Return the pod that the controller would make: admission enforces nothing on a template."""
    template, claims = (
        statefulset["spec"]["template"],
        statefulset["spec"].get("volumeClaimTemplates", []),
    )
    names = [claim["metadata"]["name"] for claim in claims]
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names]
    pod = resource("v1", "Pod", "sbic-0", namespace=NAMESPACE, **template["metadata"])
    return pod | {"spec": template["spec"] | {"volumes": template["spec"]["volumes"] + volumes}}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    levels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    with apiserver(tmp_path_factory.mktemp("kubernetes")) as api:
        for one in [
            resource("v1", "Namespace", NAMESPACE, labels=levels),
            resource("v1", "ServiceAccount", "default", namespace=NAMESPACE),
            *(stand_in(kind, group) for kind, group in STAND_INS.items()),
        ]:
            assert api.create(one)[0] == 201
        paths = [f"/apis/{group}/v1/{kind.lower()}s" for kind, group in STAND_INS.items()]
        wait_for(lambda: all(api.call(path)[0] == 200 for path in paths))
        yield api


@pytest.mark.parametrize("values", [{}, BROKERS, ALL_ON])
def test_it_passes_lint(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", values=values).stdout


@pytest.mark.parametrize("case", CASES)
def test_a_restricted_namespace_accepts_it(api, case):
    resources = render(CASES[case])

    assert case == "defaults" or resources != render()
    pods = [first_pod(one) for one in resources if one["kind"] == "StatefulSet"]
    for one in [*resources, *pods]:
        status, warnings, text = api.create(one, dry_run=True)
        assert (status, warnings) == (201, []), text


def test_that_namespace_refuses_a_laxer_pod(api):
    resources = render({"securityContext": {"allowPrivilegeEscalation": True}})
    status, _, text = api.create(first_pod(only(resources, "StatefulSet")), dry_run=True)

    assert status == 403
    assert "violates PodSecurity" in text


def test_it_installs_upgrades_and_leaves_its_topics(api):
    values = merged(BROKERS, ALL_ON)
    helm("install", "trial", *api.helm_options, values=values)
    path = f"/apis/apps/v1/namespaces/{NAMESPACE}/statefulsets/trial-sbic"
    before = yaml.safe_load(api.call(path)[2])["spec"]["template"]
    helm("upgrade", "trial", *api.helm_options, values=merged(values, {"options": {"target": 0.8}}))
    assert yaml.safe_load(api.call(path)[2])["spec"]["template"] != before

    run("helm", "uninstall", "trial", "--namespace", NAMESPACE, *api.helm_options)

    assert api.call(path)[0] == 404
    topics = yaml.safe_load(api.call("/apis/kafka.strimzi.io/v1/kafkatopics")[2])["items"]
    assert len(topics) == len(CONFIGS)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({}, "Add --set kafka.brokers=HOST:PORT"),
        (BROKERS | {"replicaCount": 3}, "replicaCount"),
        (BROKERS | {"options": {"classes": [False, True]}}, "classes"),
        (BROKERS | {"options": {"sasl_password": "x"}}, "sasl_password"),
        (BROKERS | {"options": {"token": "x"}}, "token"),
        (BROKERS | {"labelStudio": CONNECTOR | {"project": 0}}, "project"),
        (BROKERS | {"labelStudio": CONNECTOR | {"existingSecret": ""}}, "existingSecret"),
        (merged(BROKERS, {"kafka": {"sasl": {"mechanism": "PLAIN"}}}), "existingSecret"),
        (merged(BROKERS, PLAIN), "kafka.sasl.allowPlaintext"),
    ],
)
def test_it_refuses_bad_values(values, complaint):
    assert complaint in helm("template", values=values, status=1).stderr


def test_options_reach_the_configuration_unchanged():
    options = {"classes": ['a "b"', "<é>"], "sweep_rate": 2_000_000, "target": 0.95}
    text = only(render({"options": options}), "ConfigMap")["data"]["sbic.toml"]

    assert {name: repr(tomllib.loads(text)[name]) for name in options} == {
        name: repr(value) for name, value in options.items()
    }


def test_replicas_and_plaintext_reach_the_configuration_only_when_set():
    def render_options(*layers):
        return tomllib.loads(only(render(*layers), "ConfigMap")["data"]["sbic.toml"])

    explicit = render_options(PLAIN, {"kafka": {"replicas": 2, "sasl": {"allowPlaintext": True}}})

    assert (explicit["replicas"], explicit["sasl_allow_plaintext"]) == (2, True)
    for turn in "tls", "authority", "certificate":
        assert (
            render_options(PLAIN, TURNS[turn])
            .keys()
            .isdisjoint({"replicas", "sasl_allow_plaintext"})
        )


def test_selectors_leave_the_connector_out_and_each_pod_is_scraped_once():
    resources = {(one["kind"], one["metadata"]["name"]): one for one in render(ALL_ON)}
    pods = {
        name: one["spec"]["template"]["metadata"]["labels"]
        for (kind, name), one in resources.items()
        if kind == "StatefulSet"
    }
    services = {
        name: one["metadata"]["labels"]
        for (kind, name), one in resources.items()
        if kind == "Service"
    }

    def selected(kind, name, among):
        selector = resources[kind, name]["spec"]["selector"]
        wanted = selector.get("matchLabels", selector).items()
        return [name for name, labels in among.items() if wanted <= labels.items()]

    assert [selected("StatefulSet", name, pods) for name in pods] == [[name] for name in pods]
    assert pods.keys() == {"sbic", "sbic-label-studio"}
    assert [selected("Service", name, pods) for name in ("sbic", "sbic-api")] == [["sbic"]] * 2
    assert selected("PodDisruptionBudget", "sbic", pods) == ["sbic"]
    assert selected("ServiceMonitor", "sbic", services) == ["sbic"]


def test_the_token_comes_from_its_secret_and_has_no_default():
    def tokens(*layers):
        pod = only(render(*layers), "StatefulSet")["spec"]["template"]["spec"]
        return [one for one in pod["containers"][0]["env"] if one["name"] == "SBIC_TOKEN"]

    assert tokens() == []
    (token,) = tokens(TURNS["token"])
    assert token["valueFrom"] == {"secretKeyRef": {"name": "api", "key": "token"}}


def test_its_rules_watch_only_their_release(tmp_path):
    rules = only(render(TURNS["rules"]), "PrometheusRule")["spec"]
    (file := tmp_path / "rules.yml").write_text(yaml.safe_dump(rules))
    run("promtool", "check", "rules", file)

    text = "".join(rule["expr"] for rule in rules["groups"][0]["rules"])
    selectors = (CHART / "files/alerts.yml").read_text().count("{job=")
    assert text.count("{") == text.count(f'{{job="sbic", namespace="{NAMESPACE}"') == selectors


def test_its_topics_are_those_that_the_service_would_create(deployment):
    deployment.create(None)
    values = {"kafka": {"name": deployment.cluster.name}, "strimzi": ON | {"replicas": 1}}
    specs = [one["spec"] for one in render(values) if one["kind"] == "KafkaTopic"]

    assert {spec["topicName"] for spec in specs} == set(map(deployment.cluster.topic, CONFIGS))
    for spec in specs:
        name, admin = spec["topicName"], deployment.admin
        topic = ConfigResource(ResourceType.TOPIC, name)
        settings = admin.describe_configs([topic])[topic].result()
        assert spec["partitions"] == len(admin.list_topics(name).topics[name].partitions)
        assert spec["config"] == {
            key: one.value for key, one in settings.items() if one.source == OWN
        }
