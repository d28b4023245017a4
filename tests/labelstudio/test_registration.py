"""The registration of a Label Studio server, on a real broker and service."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from sbic.errors import BadInput
from sbic.labelstudio.registration import RESERVED_QUESTION, register_server
from sbic.service.clients.kafka import KafkaAccess
from tests.broker import wait_for

SERVERS = [f"http://localhost:8080 (created {year})" for year in (2025, 2026)]
OPTIONS = "--model", "majority", "--session-seconds", 30


def test_of_two_servers_that_register_concurrently_one_is_accepted(deployment):
    deployment.create(2)
    cluster = deployment.cluster
    with ThreadPoolExecutor() as pool:
        futures = [pool.submit(register_server, cluster, server, [], False) for server in SERVERS]
        try:
            wait_for(lambda: len(deployment.records("labels")) == 2)
        finally:
            deployment.start(*OPTIONS)
    errors = [future.exception() for future in futures]
    assert {type(error) for error in errors} == {BadInput, type(None)}
    accepted, refused = SERVERS if errors[0] is None else reversed(SERVERS)

    with pytest.raises(BadInput, match="its own --name"):
        register_server(cluster, refused, [], False)
    register_server(cluster, refused, [], True)
    deployment.instances[0].stop()
    for server in accepted, refused:
        register_server(cluster, server, [], False)
    assert len(deployment.records("labels")) == 3


def test_a_deployment_without_a_registration_keeps_its_tasks_and_its_server(deployment):
    deployment.create(1)
    deployment.start(*OPTIONS)
    deployment.send([{"task": "7", "worker": "1", "label": "yes", "question": "pet"}])
    cluster, access = deployment.cluster, KafkaAccess(deployment.cluster)
    expected_tasks = wait_for(lambda: list(access.tasks()), 120, deployment.logs)

    with pytest.raises(BadInput, match="no registered server"):
        register_server(cluster, SERVERS[1], [], False)
    register_server(cluster, SERVERS[0], [7], False)
    with pytest.raises(BadInput, match="created 2025"):
        register_server(cluster, SERVERS[1], [7], False)

    deployment.wait_idle()
    assert list(access.tasks()) == expected_tasks
    assert [worker["worker"] for worker in deployment.latest("workers").values()] == ["1"]
    assert deployment.messages("rejected") == []
    assert RESERVED_QUESTION not in deployment.instances[0].get("/")
