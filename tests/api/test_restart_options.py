"""Class indexes follow from the metadata log, whatever options the service is restarted with."""

import json

import pytest

from tests.api.served import Api
from tests.api.test_contract import agreeing, label
from tests.broker import free_port
from tests.command import sbic, table

VOTES = {"w0": "no", "w1": "yes", "w2": "maybe"}


def add_class_later(api):
    api.send({"type": "question", "question": "q", "classes": ["no", "yes"]})
    api.send([label("q", "t", worker, VOTES[worker]) for worker in ("w0", "w1")])
    api.send({"type": "question", "question": "q", "classes": ["maybe", "yes", "no"]})
    api.send(label("q", "t", "w2", "maybe"))
    api.task("t", "q", votes=3)


def assert_votes_kept(api, *offline_options):
    assert {one["worker"]: one["label"] for one in api.task("t", "q")["answers"]} == VOTES
    exported = table(sbic("export", "--votes", *offline_options).stdout)
    assert dict(exported.select("worker", "label").rows()) == VOTES


def test_another_prior_keeps_the_meaning_of_embedded_votes(start, tmp_path):
    add_class_later(api := start(classes="a,b,c"))
    api.instances[0].stop()
    assert_votes_kept(start("--prior", "1,1", classes="a,b,c"), "--data", tmp_path / "data")


def test_offline_readers_of_kafka_use_the_latest_options(deployment):
    deployment.create(2)
    first = deployment.start("--session-seconds", 20, classes="a,b,c")
    deployment.wait_idle()
    add_class_later(Api(first))
    first.stop()
    api = Api(deployment.start("--session-seconds", 20, "--prior", "1,1", classes="a,b,c"))
    deployment.wait_idle()

    assert_votes_kept(api, *deployment.options)
    served, offline = (
        json.loads(sbic("explain", "t", "--json", *options).stdout)
        for options in (api.options, deployment.options)
    )
    assert offline == served


@pytest.mark.parametrize(
    "options",
    [("--class-target", "maybe=0.99999"), ("--class-prior", "no=1,yes=1,maybe=0.0001")],
)
def test_a_class_added_later_takes_options(start, options):
    start("--model", "fast").instances[0].stop()
    for _ in range(2):
        api = start("--model", "fast", *options, classes="no,yes,maybe")
        api.send(agreeing("", "yes", 4) + [label("", "maybe", f"v{n}", "maybe") for n in range(4)])
        assert [api.task(task)["state"] for task in ("yes", "maybe")] == ["settled", "open"]
        api.instances[0].stop()


def test_a_prior_that_does_not_suit_a_question_is_refused_and_changes_nothing(start, tmp_path):
    api = start(classes="a,b,c")
    api.send({"type": "question", "question": "q", "classes": ["no", "yes"]})
    api.instances[0].stop()
    serve = "serve", "--data", tmp_path / "data", "--port", free_port(), "--prior", "1,1"

    assert "question 'q', the prior 1,1" in sbic(*serve, "--classes", "a,b,c,d", status=2).stderr
    assert start(classes="a,b,c").get("/metadata")["classes"] == ["a", "b", "c"]
