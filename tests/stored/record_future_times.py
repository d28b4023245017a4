"""Records a store with events whose times are in the future, which only format 1 could hold.

It must run on the source of commit 6b144cb: later versions limit an event's time on arrival.
"""

import tarfile
import tempfile
from pathlib import Path

from tests.api.served import Api, embedded
from tests.stored.record import HERE, anonymous

ARCHIVE = HERE / "future-times.tar.gz"
YEAR_2612, YEAR_10000 = 20270109203000, "9999-12-31T23:59-23:00"


def send_future_events(api):
    scope = {"question": "q", "time": YEAR_2612}
    api.send([{"task": "t", "worker": worker, "label": "no"} | scope for worker in "abcd"])
    api.send({"type": "gold", "task": "g", "label": "no"} | scope)
    api.send({"type": "question", "max_votes": 50, "target": 0.999999} | scope)
    api.send([{"type": "withdraw", "worker": worker, "time": YEAR_2612} for worker in "cd"])
    api.send({"type": "reinstate", "worker": "d"})  # That release ignored it.
    api.send({"task": "far", "worker": "a", "label": "yes", "time": YEAR_10000})
    api.wait_idle()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        send_future_events(api := Api(embedded(Path(directory))))
        api.instances[0].stop()
        with tarfile.open(ARCHIVE, "x:gz") as archive:
            archive.add(Path(directory, "data"), "data", filter=anonymous)
