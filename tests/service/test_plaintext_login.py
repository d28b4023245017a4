"""SASL PLAIN without TLS needs an explicit option."""

import pytest

import sbic
from tests import command
from tests.broker import SMALL, free_port, running_broker

PASSWORD = "secret-5f0c1e7a"
LOGIN_OPTIONS = "--sasl-mechanism", "PLAIN", "--sasl-username", "labeller"
ENVIRONMENT = {"SBIC_SASL_PASSWORD": PASSWORD}


@pytest.mark.parametrize("arguments", [["topics"], ["watch"], ["export"]], ids=" ".join)
def test_a_command_refuses_it(brokers, arguments):
    options = "--brokers", brokers, *LOGIN_OPTIONS

    error = command.sbic(*arguments, *options, env=ENVIRONMENT, status=2).stderr

    assert "--sasl-allow-plaintext" in error
    assert PASSWORD not in error


def test_the_client_refuses_only_plain_without_tls(brokers):
    sbic.Client(brokers, sasl=sbic.Sasl("PLAIN", "labeller", PASSWORD), tls=sbic.Tls())
    sbic.Client(brokers, sasl=sbic.Sasl("SCRAM-SHA-512", "labeller", PASSWORD))

    with pytest.raises(sbic.BadInput, match=r"Give `tls` .*allow_plaintext=True"):
        sbic.Client(brokers, sasl=sbic.Sasl("PLAIN", "labeller", PASSWORD))


@pytest.mark.faults
def test_the_option_allows_it():
    port, login_port, controller_port = free_port(), free_port(), free_port()
    address = f"127.0.0.1:{login_port}"
    settings = {
        "listeners": (
            f"PLAINTEXT://127.0.0.1:{port},SASL_PLAINTEXT://{address},"
            f"CONTROLLER://127.0.0.1:{controller_port}"
        ),
        "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT"
        ),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
            "org.apache.kafka.common.security.plain.PlainLoginModule required"
            f' user_labeller="{PASSWORD}";'
        ),
    }
    with running_broker(port, jvm=SMALL, **settings):
        options = "--brokers", address, *LOGIN_OPTIONS, "--sasl-allow-plaintext"
        assert "created" in command.sbic("topics", *options, env=ENVIRONMENT).stdout

        login = sbic.Sasl("PLAIN", "labeller", PASSWORD, allow_plaintext=True)
        assert sbic.Client(address, sasl=login).send(sbic.Event("t", "w", "yes")) == 1
