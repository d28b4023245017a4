"""A client that knew the brokers before they restarted."""

import threading

from sbic.service.kafka.tail import Tail
from tests.broker import running_broker, wait_for
from tests.deployment import Deployment


def test_offsets_are_found_after_the_leaders_epoch_has_moved(tmp_path):
    with running_broker() as broker, Deployment(broker.address, tmp_path) as deployment:
        deployment.create(2)
        tail, found = Tail(deployment.cluster, deployment.cluster.topic("labels"), 2), []
        assert tail.ends() == {0: 0, 1: 0}
        broker.stop()
        broker.start()
        threading.Thread(target=lambda: found.append(tail.ends()), daemon=True).start()
        wait_for(lambda: found, 40)
        tail.close()
    assert found == [{0: 0, 1: 0}]
