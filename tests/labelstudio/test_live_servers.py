"""Connectors that share a deployment and no `--data`, on one server and on two."""

import shutil

import pytest

from sbic.service.clients.kafka import KafkaAccess
from tests.labelstudio.forms import PET, view
from tests.labelstudio.studio.connector import Connector
from tests.labelstudio.studio.people import Project
from tests.labelstudio.studio.proxy import proxy

pytestmark = [pytest.mark.label_studio, pytest.mark.timeout(900)]


def test_a_deployment_accepts_a_second_address_only_with_same_server(
    url, project, connector, people, deployment, tmp_path
):
    (task,) = project.add(1)
    people[0].annotate(task, "Cat")
    deployment.create(1)
    deployment.start("--model", "majority", "--session-seconds", 30)
    connector.access = KafkaAccess(deployment.cluster)
    connector.start(*deployment.options)
    connector.wait_for_exported_votes()
    connector.instance.kill()
    shutil.rmtree(connector.data)
    connector.start(*deployment.options)
    people[1].annotate(task, "Dog")
    connector.wait_for_exported_votes()
    connector.instance.kill()

    other_project, directory = Project(url, view(PET), maximum_annotations=3), tmp_path / "other"
    directory.mkdir()
    people[0].annotate(other_project.add(1)[0], "Dog")
    with proxy(url) as front, Connector(other_project, directory) as other:
        options = *deployment.options, "--url", front.url
        other.start(*options)
        message = other.instance.last_words(2)
        assert url in message
        assert "--same-server" in message
        assert {method for method, _ in front.requests} == {"GET"}
        assert connector.stored() == connector.exported()

        other.start(*options, "--same-server")
        other.wait_until(connector.stored, connector.exported() | other.exported())
