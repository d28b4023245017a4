"""Deleting tasks and forgetting workers, down to what compaction leaves."""

import pytest

from sbic.engine.tasks import worker_keys
from sbic.service.state.store import Store
from tests.api.served import Api, embedded
from tests.broker import wait_for
from tests.command import sbic, table
from tests.crowds import simulated
from tests.service.audit import assert_sums_match_rows

NAME = "someone@example.org"


@pytest.fixture(params=["embedded", "kafka"])
def project(request, tmp_path):
    """Return the API, a function that restarts it, and one that returns all that is stored."""
    if request.param == "kafka":
        deployment = request.getfixturevalue("deployment")
        deployment.create(3)

        def start():
            for instance in deployment.instances:
                if instance.is_running:
                    instance.stop()
            instances = [deployment.start("--session-seconds", 20) for _ in range(2)]
            deployment.wait_idle()
            return Api(*instances, options=deployment.options)

        def stored():
            assert_sums_match_rows(deployment, 2)
            suffixes = "questions", "workers", "consensus", "changelog.tasks", "changelog.workers"
            return {
                (suffix, one.partition(), one.key()): one.value()
                for suffix in suffixes
                for one in deployment.records(suffix)
            }

        yield start, lambda: [key[2] + value for key, value in stored().items() if value]
    else:
        started = []

        def start():
            for instance in started[-1:]:
                instance.stop()
            started.append(embedded(tmp_path))
            return Api(started[-1])

        def rows():
            return Store.durable(tmp_path / "data/sbic/embedded", writing=False).scan(b"")

        yield start, lambda: [key + value for key, value in rows()]
        started[-1].kill()


def assert_not_served(api):
    for stream in "workers", "rejected", "signals", "consensus":
        assert NAME not in str(api.stream(stream)[0])


def test_rejections_do_not_name_a_forgotten_worker(deployment):
    def wait_for_rejections(count):
        wait_for(lambda: len(deployment.records("rejected")) == count, 120, deployment.logs)

    deployment.create(1)
    api = Api(deployment.start("--session-seconds", 20))
    unknown_class = {"task": "t", "worker": NAME, "label": "maybe"}
    deployment.send([unknown_class, f"t,{NAME},yes".encode(), unknown_class | {"worker": "other"}])
    wait_for_rejections(3)
    deployment.send([unknown_class | {"question": "held"}, {"type": "forget", "worker": NAME}])
    deployment.send([unknown_class])
    wait_for_rejections(5)

    assert_not_served(api)
    served = api.stream("rejected")[0]
    assert sorted("other" in one["record"] for one in served) == [False] * 4 + [True]
    assert NAME not in str(deployment.messages("rejected")[3:])


def test_leases_end_when_their_worker_is_forgotten_or_their_task_is_deleted(tmp_path):
    api = Api(instance := embedded(tmp_path, "--max-votes", 1, "--min-votes", 1))
    try:
        api.send({"type": "open", "task": "t"})
        assert (api.next(NAME), api.next("second")) == (["t"], [])
        api.send({"type": "forget", "worker": NAME})
        assert (api.next(NAME), api.next("second")) == ([], ["t"])
        api.send([{"type": kind, "task": "t"} for kind in ("delete", "open")])
        assert api.next("third") == ["t"]
    finally:
        instance.kill()


def test_a_worker_is_erased_and_then_a_project(project):
    start, stored = project
    api, votes = start(), simulated(200, 4, workers=12)[0]
    tasks, other = sorted(set(votes["task"])), votes["worker"][0]
    api.send(votes.select("task", "worker", "label").to_dicts())
    api.send([{"task": task, "worker": NAME, "label": "yes"} for task in tasks[1:]])
    api.send({"task": tasks[0], "worker": NAME, "label": None})
    api.send({"type": "group", "group": NAME, "workers": [NAME, other]})
    api.send({"type": "history", "worker": NAME, "confusion": {"no": {"no": 5}}})
    api.send([{"type": kind, "worker": NAME} for kind in ("withdraw", "reinstate")])
    api.wait_idle()
    key = worker_keys([NAME]).tobytes()
    assert sum(NAME.encode() in row for row in stored()) >= 7

    assert "--yes" in sbic("forget", NAME, *api.options).stderr
    sbic("forget", NAME, "--yes", *api.options)
    api.wait_idle()
    api.send({"task": "late", "worker": NAME, "label": "no"})
    assert "forgotten" in api.send({"type": "withdraw", "worker": NAME}, status=400)["error"]
    api.wait_idle()
    assert not [row for row in stored() if NAME.encode() in row or key in row]
    assert_not_served(api)
    assert other in {one["worker"] for one in api.stream("workers")[0]}

    assert (
        NAME not in sbic("history", *api.options).stdout + sbic("history", "--url", api.url).stdout
    )

    api = start()
    api.get(f"/workers/{NAME}", status=404)
    assert api.get(f"/workers/{other}")["group"].startswith("group-")
    kept = table(sbic("export", "--votes", *api.options).stdout)
    assert sorted(kept.select("task", "worker").rows()) == sorted(
        votes.select("task", "worker").rows()
    )

    gold = {"type": "gold", "task": "again", "label": "no"}
    api.send(gold)
    api.task("again", state="settled")
    api.send([gold | {"label": "yes"}, {"type": "delete", "task": "again"}, gold])
    api.wait_idle()
    assert api.task("again")["gold"] == "no"
    ids = [one["id"] for one in api.stream("signals")[0] if one["task"] == "again"]
    assert len(set(ids)) == len(ids) == 2

    assert "201 tasks" in sbic("delete", "--question", "", *api.options).stderr
    assert "no task 'absent'" in sbic("delete", "absent", *api.options, status=2).stderr
    sbic("delete", *tasks, "--yes", *api.options)
    api.wait_idle()
    assert table(sbic("export", *api.options).stdout)["task"].to_list() == ["again"]
    assert sum(one.metric("sbic_tasks") for one in api.instances) == 1
    assert api.get(f"/workers/{other}")["votes"] == 0
    assert api.next("somebody") == []
    assert {"deleted": True, "task": tasks[0]} in api.stream("consensus")[0]
    assert table(sbic("audit", *api.options).stdout).is_empty()
