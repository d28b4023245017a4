"""An embedded service stores all of a request or none of it, wherever it is killed."""

from concurrent.futures import ThreadPoolExecutor

from tests.api.test_contract import label
from tests.broker import wait_for
from tests.command import sbic, table

EVENT_COUNT = 90_000


def test_a_large_request_is_whole_after_kill_9(start, tmp_path):
    def count_stored_votes():
        return table(sbic("export", "--data", tmp_path / "data").stdout)["votes"].sum()

    api = start()
    events = [label("q", f"t{index // 3}", f"w{index % 3}", "b") for index in range(EVENT_COUNT)]
    declaration = {"type": "question", "question": "q", "classes": list("abcdefghijklmnopqrst")}
    with ThreadPoolExecutor(1) as pool:
        request = pool.submit(api.send, [declaration, *events])
        wait_for(lambda: api.get("/consensus?wait=30")["consensus"], 60, str)
        api.instances[0].kill()
        assert request.exception()
    assert 0 < count_stored_votes() < EVENT_COUNT, "the kill came between two commits"

    api = start()
    assert count_stored_votes() == EVENT_COUNT
    api.send({"type": "delete", "task": "t29999", "question": "q"})
    api.instances[0].kill()
    start()
    assert count_stored_votes() == EVENT_COUNT - 3, "an applied request is not applied again"
