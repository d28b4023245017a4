"""What the API promises, on the embedded runtime and on two Kafka instances alike."""

import gzip
import json
import math
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import jsonschema
import pytest

import sbic as library
from tests.broker import wait_for
from tests.command import sbic, table


def label(question, task, worker, answer="yes", **more):
    return {"task": task, "worker": worker, "label": answer, "question": question} | more


def agreeing(question, task, count=10):
    return [label(question, task, f"w{number}") for number in range(count)]


def own(messages, question):
    return [one for one in messages if one.get("question") == question]


def test_every_instance_gives_every_task_with_its_weighed_votes(api, question):
    names = ["plain", "a/b?c#d", "<b>é</b> 100%", "line\nbreak", "{id}", *map(str, range(8))]
    events = [one for task in names for one in agreeing(question, task, 3)]
    events += [label(question, task, "odd", "no") for task in names]
    events += [label(question, task, "shy", None) for task in names]
    assert api.send(events) == {"accepted": 5 * len(names)}
    for name in names * 2:
        task = api.task(name, question, votes=4)
        weights = {one["worker"]: one["weight"] for one in task["answers"]}
        assert (task["task"], task["label"]) == (name, "yes")
        assert task["probabilities"]["yes"] == task["confidence"]
        assert math.isclose(sum(task["probabilities"].values()), 1, abs_tol=1e-5)
        assert weights["w0"] > weights["shy"] == 0
        assert math.isclose(task["prior"] + sum(weights.values()), task["log_odds"], abs_tol=1e-3)


def test_a_worker_is_known_to_every_instance(api, question):
    api.send([label(question, str(task), "a/b") for task in range(30)])
    path = f"/workers/{quote('a/b', safe='')}?question={question}"
    for _ in api.instances:
        wait_for(lambda: json.loads(api.exchange("GET", path)[1]).get("votes") == 30, 60, str)
    api.wait_idle()
    assert [api.get(path)["labels"] for _ in range(2)] == [{"yes": 30}] * 2
    assert "no worker 'nobody'" in api.get("/workers/nobody", status=404)["error"]


def test_a_question_is_needed_only_if_there_are_several(api, question):
    api.send(label(question, question, "a"))
    api.task(question, question, votes=1)
    assert api.get(f"/tasks/{question}")["question"] == question
    api.send(label(f"{question}-2", question, "a"))
    api.task(question, f"{question}-2", votes=1)
    assert api.get(f"/tasks/{question}", status=400)["questions"] == [question, f"{question}-2"]
    assert "no task 'absent'" in api.get("/tasks/absent", status=404)["error"]


def test_classes_declared_on_one_instance_serve_at_once_on_another(api, question):
    api.send({"type": "question", "question": question, "classes": ["red", "green", "blue"]})
    api.send(label(question, "t", "a", "Blue"))
    assert api.task("t", question, votes=1)["label"] == "blue"
    refused = api.send(label(question, "t", "b", "yes"), status=400)
    assert "'yes' is not one of: red, green, blue" in refused["error"]


def test_a_list_is_taken_whole_or_not_at_all(api, question):
    events = [label(question, "t", "a"), label(question, "t", "b", "maybe"), {"task": "t"}, 7]
    refused = api.send(events, status=400)["rejected"]
    assert [(one["place"], one["reason"]) for one in refused] == [
        (1, "unknown_class"),
        (2, "invalid"),
        (3, "invalid"),
    ]
    api.send(label(question, "t", "c"))
    assert [one["worker"] for one in api.task("t", question)["answers"]] == ["c"]
    assert api.send([]) == {"accepted": 0}


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"[" * 100_000, b'{"x":' * 100_000])
@pytest.mark.parametrize("path", ["/events", "/next"])
def test_a_body_that_is_not_json_is_refused_with_an_example(api, path, body):
    assert "Send JSON" in api.call("POST", path, body, status=400)["error"]


def test_limits_and_mistakes_are_named(api):
    spaces = b" " * (8 * 2**20 + 1)
    assert "8 MiB" in api.send(spaces, status=413)["error"]
    packed = {"Content-Encoding": "gzip"}
    assert "8 MiB" in api.send(gzip.compress(spaces), status=413, headers=packed)["error"]
    assert "Content-Encoding" in api.send(b"not gzip", status=400, headers=packed)["error"]
    assert "512 digits" in api.send(label("", 10**600, "a"), status=400)["error"]
    assert "100,000 events" in api.send([{}] * 100_001, status=413)["error"]
    assert "<= 100" in api.call("POST", "/next", {"worker": "a", "count": 101}, 400)["error"]
    assert "no parameter 'after'" in api.get("/signals?after=1", status=400)["error"]
    assert "from 0 to 30" in api.get("/signals?wait=nan", status=400)["error"]
    assert "/openapi.json" in api.get("/events", status=405)["error"]
    for path in "/signals", "/tasks":
        for cursor in "x", "999999999_0_0_0", "999999999":
            assert "cursor" in api.get(f"{path}?cursor={cursor}", status=400)["error"]


def test_declarations_are_checked_with_those_before_them(api, question):
    declare = {"type": "question", "question": question}
    refused = api.send([declare | {"min_votes": 8}, declare | {"max_votes": 3}], status=400)
    assert [one["place"] for one in refused["rejected"]] == [1]
    api.send(declare | {"classes": ["r", "g"]})
    api.send([declare | {"target": 0.8}, label(question, "t", "a")], status=400)
    api.send({"type": "forget", "worker": question, "task": 5}, status=400)
    api.send({"type": "forget", "worker": question})


def test_the_latest_word_counts(api, question):
    api.send(
        [label(question, "t", "a", "no"), label(question, "t", "a"), label(question, "t", "b")]
    )
    api.send(label(question, "t", "a", "no", time="2001-01-01"))
    api.send({"type": "retract", "task": "t", "worker": "b", "question": question})
    api.send({"type": "gold", "task": "t", "label": "no", "question": question})
    task = api.task("t", question, gold="no")
    said = {one["worker"]: (one["label"], one["status"]) for one in task["answers"]}
    assert said == {"a": ("yes", "counted"), "b": (None, "retracted")}
    assert (task["label"], task["state"], task["probabilities"]["no"]) == ("no", "settled", 1)


def test_signals_are_followed_and_resumed_on_any_instance(api, question):
    api.send({"type": "question", "question": question, "target": 0.8})
    cursor = api.get("/signals?cursor=end")["cursor"]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.get, f"/signals?cursor={cursor}&wait=30")
        api.send(agreeing(question, "first"))
        assert waiting.result()["signals"]
    api.wait_idle()
    first, middle = api.stream("signals", cursor)
    api.send(agreeing(question, "second"))
    api.task("second", question, state="settled")
    second, _ = api.stream("signals", middle)
    assert [(one["task"], one["signal"]) for one in own(first, question)] == [("first", "stop")]
    assert [one["task"] for one in own(second, question)] == ["second"]
    assert own(api.stream("signals")[0], question) == own(first + second, question)


def test_replies_fit_the_description(api, question):
    api.send(agreeing(question, "t"))
    api.send({"type": "open", "task": "u", "question": question})
    api.task("t", question, votes=10)
    api.wait_idle()
    document = api.get("/openapi.json")
    bodies = {"/events": [], "/next": {"worker": "a", "question": question}}
    ids = {"/tasks/{id}": "t", "/workers/{id}": "w0"}
    assert len(document["paths"]) == 11
    for path, operations in document["paths"].items():
        ((method, operation),) = operations.items()
        real = path.replace("{id}", f"{ids.get(path)}?question={question}")
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        reply = api.call(method.upper(), real, bodies.get(path))
        jsonschema.validate(reply, schema | {"components": document["components"]})


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Host": "rebound.example"}],
    ids=str,
)
def test_a_page_from_elsewhere_can_neither_read_nor_write(api, question, headers):
    api.send(label(question, question, "a"), status=403, headers=headers)
    for path in "/", "/signals", "/metrics":
        api.get(path, status=403, headers=headers)
    api.wait_idle()
    api.get(f"/tasks/{question}", status=404)


def test_the_commands_and_the_client_work(api, question, tmp_path):
    rows = "".join(f"{question},{question}-t,w{number},yes\n" for number in range(10))
    (tmp_path / "votes.csv").write_text(f"question,task,worker,label\n{rows}")
    sbic("send", tmp_path / "votes.csv", *api.options)
    api.task(f"{question}-t", question, state="settled")
    printed = sbic("watch", "--no-follow", *api.options).stdout.splitlines()
    assert [one["signal"] for one in own(map(json.loads, printed), question)] == ["stop"]
    why = json.loads(sbic("explain", f"{question}-t", "--json", *api.options).stdout)
    assert (why["question"], len(why["votes"])) == (question, 10)
    client = library.Client(url=api.url)
    assert client.send(library.Event("u", "a", "no", question)) == 1
    assert next(one for one in client.consensus() if one.task == "u" and one.question == question)


def test_an_export_has_the_results_and_every_answer(api, question):
    api.send([label(question, str(task), "a") for task in range(2_500)])
    api.send([label(question, "0", "=only-skips", None), label(question, "0", "b", "no")])
    api.send({"type": "gold", "task": "0", "label": "no", "question": question})
    api.task("0", question, gold="no")
    api.wait_idle()
    results = table(sbic("export", *api.options).stdout).filter(question=question)
    assert (len(results), results.row(0)) == (2_500, ("0", question, "no", 1, 2, "settled", False))
    assert results.equals(table(sbic("export", "--url", api.url).stdout).filter(question=question))
    votes = table(sbic("export", "--votes", *api.options).stdout).filter(question=question)
    assert set(votes.filter(task="0").select("worker", "label", "type", "status").rows()) == {
        ("a", "yes", "label", None),
        ("b", "no", "label", None),
        ("'=only-skips", None, "label", "skipped"),
        (None, "no", "gold", None),
    }


def test_the_live_page_lists_escalated_tasks_as_text(api, question):
    api.send({"type": "question", "question": question, "max_votes": 2})
    api.send([label(question, "<i>stuck", "a"), label(question, "<i>stuck", "b", "no")])
    api.task("<i>stuck", question, state="escalated")
    for _ in api.instances:
        assert b"&lt;i&gt;stuck" in api.exchange("GET", "/")[1]
