import uuid

import pytest

from tests.api.served import Api, embedded
from tests.deployment import Deployment


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def api(request, tmp_path_factory):
    """One service for a module's tests, each of which has a question of its own."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "embedded":
        instance = embedded(folder)
        yield Api(instance)
        instance.stop()
    else:
        with Deployment(request.getfixturevalue("brokers"), folder) as deployment:
            deployment.create(4)
            instances = [deployment.start("--session-seconds", 20) for _ in range(2)]
            deployment.wait_idle(seconds=240)
            yield Api(*instances, options=deployment.options)


@pytest.fixture
def question():
    return f"q-{uuid.uuid4().hex[:8]}"
