"""Every client reaches a real broker that asks for TLS, a certificate or a password."""

import json

import pytest

from sbic.service.security import Sasl
from sbic.service.settings import Cluster
from tests.command import sbic
from tests.deploy.secure_broker import PASSWORD, USER
from tests.deployment import Deployment

LOGIN = f"--tls-ca ca.crt --sasl-username {USER} --sasl-mechanism"


def options(secure, listener, text):
    files = {file.name: file for file in secure.folder.iterdir()}
    return ["--brokers", secure.addresses[listener], *(files.get(one, one) for one in text.split())]


@pytest.mark.parametrize(
    ("listener", "text", "env"),
    [
        ("MUTUAL", "--tls-ca ca.crt --tls-cert tls.crt --tls-key tls.key", {}),
        ("SASL", f"{LOGIN} PLAIN", {"SBIC_SASL_PASSWORD": PASSWORD}),
        ("SASL", f"{LOGIN} SCRAM-SHA-256 --sasl-password-file password", {}),
    ],
)
def test_labels_become_signals_over_a_secured_listener(secure, tmp_path, listener, text, env):
    (file := tmp_path / "labels.csv").write_text("task,worker,label\nt,a,yes\nt,b,yes\n")
    with Deployment(secure.addresses["PLAINTEXT"], tmp_path) as deployment:
        deployment.options = ["--name", deployment.cluster.name, *options(secure, listener, text)]
        majority = "--model", "majority", "--prior", "4,1"
        logs = "--log-level", "debug", "--log-format", "json"
        instance = deployment.start(*majority, *logs, "--partitions", 1, env=env)
        sbic("topics", "--partitions", 1, *deployment.options, env=env)
        sbic("send", file, *deployment.options, env=env)
        deployment.wait_idle()
        printed = sbic("watch", "--no-follow", *deployment.options, env=env).stdout
        instance.stop()

    assert json.loads(printed)["signal"] == "stop"
    assert PASSWORD not in instance.log
    assert {tuple(json.loads(line))[:4] for line in instance.log.splitlines()} == {
        ("time", "level", "logger", "message")
    }


@pytest.mark.parametrize(
    ("listener", "text", "cause"),
    [
        ("SASL", f"{LOGIN} SCRAM-SHA-512", "Authentication failed"),
        ("MUTUAL", "--tls-ca other-ca.crt", "certificate verify failed"),
        ("MUTUAL", "--tls", "certificate verify failed"),
    ],
)
def test_a_refused_connection_says_why(secure, listener, text, cause):
    env = {"SBIC_SASL_PASSWORD": "mistaken"}
    said = sbic("topics", *options(secure, listener, text), env=env, status=1).stderr

    assert cause in said
    assert "Check the --tls and --sasl options" in said
    assert "mistaken" not in said


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("--tls-cert tls.crt", "Give both --tls-cert and --tls-key"),
        ("--tls-ca password", "cannot be read as PEM certificates"),
        ("--tls-cert ca.crt --tls-key tls.key", "cannot be read as a certificate and its key"),
        ("--sasl-mechanism PLAIN", "Give --sasl-username and a password in"),
        (f"{LOGIN} PLAIN --sasl-password-file absent", "absent cannot be read"),
    ],
)
def test_unusable_credentials_are_bad_input(secure, text, remedy):
    said = sbic("topics", *options(secure, "SASL", text), status=2).stderr

    assert remedy in said
    assert PASSWORD not in said


def test_settings_do_not_show_the_password():
    shown = repr(
        Cluster("localhost:9092", sasl=Sasl("PLAIN", USER, PASSWORD, allow_plaintext=True))
    )

    assert USER in shown
    assert PASSWORD not in shown
