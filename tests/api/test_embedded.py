"""The embedded runtime: its durability, its token, and moving a project to Kafka."""

import base64
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count

import pytest

from sbic.service.embedded.hosted import hosted
from sbic.service.messages import Event
from sbic.service.settings import Settings
from tests.api.served import Api
from tests.api.test_contract import agreeing, label
from tests.broker import free_port, wait_for
from tests.command import sbic, table

TOKEN = "a-long-random-token"


def test_all_that_was_acknowledged_survives_kill_9(start, tmp_path):
    api, acknowledged = start(), []
    api.send({"type": "question", "question": "q", "classes": ["a", "b"]})
    api.send([{"type": "open", "task": "held", "question": "q"}, label("q", "s", "shy", None)])
    assert api.next("me", question="q", count=2) == ["held", "s"]

    def post(worker):
        with suppress(OSError, HTTPException):
            for task in map(str, count()):
                api.send(label("", task, worker))
                acknowledged.append((task, worker))

    with ThreadPoolExecutor(8) as pool:
        posting = pool.map(post, "abcdefgh")
        wait_for(lambda: len(acknowledged) > 800, 60, str)
        before, cursor = api.stream("signals", "end")
        api.instances[0].kill()
        list(posting)
    stopped = table(sbic("export", "--votes", "--data", tmp_path / "data").stdout)
    assert set(stopped.select("task", "worker").rows()) >= {*acknowledged, ("s", "shy")}

    api = start()
    assert table(sbic("export", "--votes", *api.options).stdout).equals(stopped)
    assert api.next("me", question="q") == [], "leases are kept"
    signals = api.stream("signals")[0]
    assert len({one["id"] for one in signals}) == len(signals) > 50
    later = before + api.stream("signals", cursor)[0]
    assert later == signals[len(signals) - len(later) :]
    current = api.stream("consensus")[0]
    assert len(current) == len({one["task"] for one in current}) == stopped["task"].n_unique()


def test_the_least_certain_task_comes_first(start):
    api = start("--target", 0.999, "--model", "majority")
    api.send(agreeing("", "sure", 3) + agreeing("", "unsure", 1) + agreeing("", "tied", 1))
    api.send([label("", "tied", "other", "no"), {"type": "open", "task": "fresh"}])
    assert api.next("me", count=9) == ["fresh", "tied", "unsure", "sure"]


def test_a_token_guards_all_but_the_probes_and_is_never_logged(start, tmp_path):
    api = start("--host", "0.0.0.0", env={"SBIC_TOKEN": TOKEN})
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    basic = {"Authorization": "Basic " + base64.b64encode(f":{TOKEN}".encode()).decode()}
    for headers in {}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}, basic:
        api.send(label("", "t", "a"), status=401, headers=headers)
        api.get("/tasks", status=401, headers=headers)
    assert api.get("/tasks", headers=bearer)["tasks"] == []
    statuses = [api.exchange("GET", "/", headers=one)[0].status for one in ({}, basic, bearer)]
    assert statuses == [401, 200, 200]
    assert "SBIC_TOKEN" in sbic("export", *api.options, status=2).stderr
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    sbic("export", *api.options, "--token-file", tmp_path / "token")
    with socket.create_connection(("127.0.0.1", api.instances[0].port)) as line:
        line.sendall(f"GET /tasks HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\r\n\r\n".encode())
        assert b" 400 " in line.recv(100)
    assert TOKEN not in api.instances[0].log + api.instances[0].get("/metrics")


def test_beyond_loopback_there_is_no_api_without_a_token(deployment, tmp_path):
    refused = sbic("serve", "--classes", "a,b", "--host", "0.0.0.0", "--data", tmp_path, status=2)
    assert "SBIC_TOKEN" in refused.stderr
    instance = deployment.start("--host", "0.0.0.0")
    deployment.wait_idle()
    assert "SBIC_TOKEN" in Api(instance).get("/tasks", status=403)["error"]


def test_a_project_moves_to_kafka(start, deployment, tmp_path):
    api = start()
    api.send({"type": "question", "question": "colour", "classes": ["red", "green"]})
    api.send([one for task in ("007", "=1", "a,b") for one in agreeing("", task)])
    api.send([label("colour", "007", "a", "red"), label("colour", "007", "b", "green")])
    api.send([label("", "007", "shy", None), {"type": "gold", "task": "g", "label": "no"}])
    (tmp_path / "tasks.csv").write_text("Task ID;text\nwaiting;some words\n")
    sbic("send", "--open", tmp_path / "tasks.csv", *api.options)
    assert api.task("waiting")["state"] == "open"
    sbic("export", "--votes", "--out", tmp_path / "votes.csv", "--data", tmp_path / "data")
    deployment.create(2)
    deployment.start("--data", os.path.relpath(tmp_path / "relative"))
    sbic("send", tmp_path / "votes.csv", *deployment.options)
    deployment.wait_idle()
    moved = sbic("export", "--votes", *deployment.options).stdout
    assert moved == (tmp_path / "votes.csv").read_text()


def test_stored_state_is_neither_mismatched_nor_reset(tmp_path):
    with hosted(Settings(None, ("no", "yes"), data=tmp_path, port=free_port())) as service:
        service.send([Event("t", "a", "yes")])
    serve = "serve", "--data", tmp_path, "--port", free_port(), "--classes"
    assert "lacks yes" in sbic(*serve, "no,maybe", status=2).stderr
    assert "--model auto" in sbic(*serve, "no,yes", "--model", "fast", status=2).stderr
    (manifest,) = tmp_path.glob("sbic/embedded/MANIFEST-*")
    whole = manifest.read_bytes()
    manifest.write_bytes(whole[:20] + b"damage" + whole[26:])
    assert "damaged" in sbic(*serve, "no,yes", status=2).stderr
    manifest.write_bytes(whole)
    assert table(sbic("export", "--data", tmp_path).stdout)["votes"].to_list() == [1]


def test_a_missing_service_is_named():
    port = free_port()
    assert f"127.0.0.1:{port}" in sbic("watch", "--port", port, status=1).stderr
    assert "--url" in sbic("watch", "--url", "ftp://localhost", status=2).stderr


def test_an_acknowledged_event_has_been_applied(start):
    api = start("--abstain-unknown")
    api.send({"type": "delete", "task": "t", "question": "q"})
    api.send([{"type": "open", "task": "t", "question": "q"}, label("r", "u", "a", "???")])
    assert api.next("me", question="q") == ["t"]
    assert api.get("/tasks/u")["answers"][0]["status"] == "skipped"
    api.send({"type": "question", "question": "wide", "classes": list(range(1_000))})
    api.send(
        [
            *(label("wide", str(task % 5), f"w{task}", 7) for task in range(2_500)),
            {"type": "delete", "task": "4", "question": "wide"},
        ]
    )
    assert api.get("/tasks/3")["votes"] == 500
    api.get("/tasks/4", status=404)


def test_new_tasks_do_not_cut_a_sweep_short(start):
    api = start("--sweep-rate", 4_000)
    api.send([label("", f"a{task}", "ok") for task in range(3_000)])
    api.send([label("", "z", "ok"), label("", "z", "bad")])
    api.wait_idle()
    api.send({"type": "withdraw", "worker": "bad"})
    api.send([{"type": "open", "task": f"b{task}"} for task in range(8_000)])
    api.wait_idle()
    assert api.get("/tasks/z")["votes"] == 1


def test_a_request_that_reads_a_corrupt_block_stops_the_service(start, tmp_path):
    api = start()
    api.send([label("", f"t{index}", "a") for index in range(5_000)])
    api.wait_idle()
    api.instances[0].stop()
    api = start()
    api.wait_idle()
    largest = max(tmp_path.glob("data/sbic/embedded/*.sst"), key=lambda file: file.stat().st_size)
    with largest.open("r+b") as file:
        file.write(bytes(largest.stat().st_size // 2))
    with pytest.raises((OSError, HTTPException)):
        api.stream("consensus")
    assert "damaged" in api.instances[0].last_words(2)
