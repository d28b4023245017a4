"""An event that is accepted takes effect, and one that would not is rejected with the reason."""

import time

import pytest

import sbic as library
from tests.api.test_contract import agreeing, label, own
from tests.broker import wait_for
from tests.command import sbic

FUTURE_TIMES = {"8 hours": lambda: time.time() + 8 * 3_600, "year 2612": lambda: 20270109203000}


@pytest.mark.parametrize("get_future_time", FUTURE_TIMES.values(), ids=FUTURE_TIMES)
def test_an_event_with_a_future_time_can_be_corrected(api, question, get_future_time):
    scope, future = {"question": question}, {"time": get_future_time()}
    api.send([label(question, "t", worker, "no", **future) for worker in "ab"])
    api.send({"type": "gold", "task": "g", "label": "no"} | scope | future)
    api.send({"type": "withdraw", "worker": "c"} | scope | future)
    api.send({"type": "question", "max_votes": 50} | scope | future)
    api.task("t", question, votes=2)

    api.send([label(question, "t", "a"), {"type": "retract", "task": "t", "worker": "b"} | scope])
    api.task("t", question, votes=1, label="yes")
    api.send({"type": "gold", "task": "g", "label": "yes"} | scope)
    api.task("g", question, gold="yes")
    api.send([{"type": "reinstate", "worker": "c"} | scope, label(question, "t", "c", "no")])
    api.task("t", question, votes=2, state="open")
    api.send({"type": "question", "max_votes": 2} | scope)
    api.task("t", question, state="escalated")


@pytest.mark.parametrize(
    ("event", "field", "nearest"),
    [
        ({"type": "question", "taget": 0.99}, "taget", "target"),
        ({"type": "question", "Max-Votes": 3}, "Max-Votes", "max_votes"),
        ({"type": "withdraw", "worker": "w0", "since": "2026-01-01"}, "since", None),
        ({"type": "withdraw", "worker": "w0", "task": "t"}, "task", None),
        ({"type": "forget", "worker": "w0", "workers": ["w1"]}, "workers", "worker"),
        ({"type": "delete", "task": "t", "questoin": "q"}, "questoin", "question"),
    ],
)
def test_a_control_event_with_an_unused_field_is_rejected(api, question, event, field, nearest):
    scope = {} if event["type"] == "forget" else {"question": question}
    api.send([label(question, "t", "w0", comment="tolerated", target=None)])
    problem = api.send([label(question, "t", "w1"), scope | event], status=400)

    (refusal,) = problem["rejected"]
    assert refusal["place"] == 1
    assert f"no field {field!r}" in refusal["message"]
    assert nearest is None or f"nearest is {nearest!r}" in refusal["message"]
    api.wait_idle()
    api.task("t", question, votes=1)


def test_withdrawing_an_unknown_worker_says_so_and_takes_effect(api, question):
    known, unknown = f"{question}-ann", f"{question}-anne"
    api.send(label(question, "t", known))
    api.task("t", question, votes=1)
    api.wait_idle()

    receipt = api.send({"type": "withdraw", "worker": unknown})
    assert receipt["unknown_workers"] == [unknown]
    assert unknown in receipt["warning"]
    assert "Unknown worker" not in sbic("send", "--withdraw", known, *api.options).stderr
    assert repr(unknown) in sbic("send", "--withdraw", unknown, *api.options).stderr
    assert "Unknown worker 'nobody'" in sbic("forget", "nobody", "--yes", *api.options).stderr
    api.send(label(question, "u", unknown))
    assert api.task("u", question, votes=0)["answers"][0]["status"] == "withdrawn"


def test_a_settled_task_whose_answer_changes_is_stopped_again(api, question):
    def get_signals():
        signals = own(api.stream("signals")[0], question)
        return [(one["signal"], one["reason"], one["consensus"]["label"]) for one in signals]

    gold = {"type": "gold", "task": "t", "question": question}
    api.send(agreeing(question, "t"))
    api.task("t", question, state="settled")
    api.send([label(question, "t", f"w{index}", "no") for index in range(10)])
    api.task("t", question, label="no")
    for answer in "no", "yes":  # Gold that confirms the answer is no change.
        api.send(gold | {"label": answer})
        api.task("t", question, gold=answer)

    wait_for(lambda: len(get_signals()) >= 3, 60, lambda: str(get_signals()))
    assert get_signals() == [
        ("stop", "confident", "yes"),
        ("stop", "changed", "no"),
        ("stop", "changed", "yes"),
    ]


def test_deleting_a_question_frees_its_slot(start):
    api = start()
    api.send({"type": "question", "question": "colour", "classes": ["red", "green"]})
    api.send([label("colour", "t", "a", "red"), {"type": "question", "question": "no tasks"}])
    api.send([label(f"typo {index}", "t", "a") for index in range(998)])
    assert "sbic delete --question" in api.send(label("real", "t", "a"), status=413)["error"]

    for name in "colour", "no tasks":
        sbic("delete", "--question", name, "--yes", *api.options)
    api.send(label("real", "t", "a"))
    api.instances[0].stop()
    api = start()
    api.send(label("colour", "t", "a", "green"))  # It has kept its classes, and takes a slot.
    assert api.task("t", "colour")["votes"] == 1
    api.send(label("no tasks", "t", "a"), status=413)
    assert "no question 'nil'" in sbic("delete", "--question", "nil", *api.options, status=2).stderr


def test_tasks_are_handed_out_after_more_than_a_thousand_questions_were_retired(start):
    api = start()
    names = [f"typo {index}" for index in range(1_100)]
    api.send(
        [{"type": kind, "question": name} for name in names for kind in ("question", "retire")]
    )
    api.send({"type": "open", "task": "t", "question": "real"})
    assert api.next("ann") == ["t"]


def test_the_client_rejects_unused_fields_and_warns_of_unknown_workers(api, question, caplog):
    is_http = api.options[0] == "--url"
    client = library.Client(url=api.url) if is_http else library.Client(*api.options[1::2])
    with pytest.raises(library.BadInput, match="nearest is 'target'"):
        client.send({"type": "question", "question": question, "taget": 0.99})
    client.send(library.Event(type="withdraw", worker=f"{question}-nobody"))
    assert f"Unknown worker '{question}-nobody'" in caplog.text


def test_labels_do_not_overtake_the_classes_that_were_sent_before_them(deployment):
    deployment.create(6)
    events = []
    for question in map(str, range(10)):
        events.append({"type": "question", "question": question, "classes": ["yes", "maybe"]})
        events += [label(question, f"t{index}", "a") for index in range(20)]
    library.Client(deployment.cluster.brokers, deployment.cluster.name).send(events)
    deployment.start("--session-seconds", 20)
    deployment.wait_idle()
    answers = deployment.latest("consensus").values()
    assert {tuple(one["probabilities"]) for one in answers} == {("yes", "maybe")}
