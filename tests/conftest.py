import os

import pytest
from hypothesis import settings

from tests import broker
from tests.api.served import Api, embedded
from tests.deployment import Deployment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_outside_options(monkeypatch):
    for name in os.environ:
        if name.startswith("SBIC_") and not name.startswith("SBIC_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def brokers():
    with broker.brokers() as address:
        yield address


@pytest.fixture
def deployment(brokers, tmp_path):
    with Deployment(brokers, tmp_path) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """Starts embedded services, by default on one data directory."""
    started = []

    def run(*options, directory=tmp_path, **more):
        directory.mkdir(exist_ok=True)
        started.append(embedded(directory, *options, **more))
        return Api(started[-1])

    yield run
    for instance in started:
        instance.kill()
