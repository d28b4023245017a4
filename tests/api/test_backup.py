"""A backup, and a table of votes, carry any ids, labels and times between any two runtimes."""

import gzip
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from sbic.cli import app
from sbic.engine.options import Method
from sbic.errors import BadInput
from sbic.service.embedded.hosted import hosted
from sbic.service.settings import Settings
from tests.api.served import Api
from tests.api.test_contract import label
from tests.broker import free_port
from tests.command import sbic, table
from tests.deployment import Deployment

AWKWARD_IDS = ["t1", "t1 ", " t1", "T1", "007", "7", "1.0", "=1", "'=1", "a,b", '"', ' "', "a\r\nb"]
AWKWARD_IDS += ["\r", " ", "\0", "\ufeff", "漢" * 200, "😀" * 512, "NA", "null", "#N/A", "1.2E+15"]
IDS = st.sampled_from(AWKWARD_IDS) | st.text(min_size=1, max_size=4)
CLASSES = {
    "": ["no", "yes"],
    "feedback": ["fine", "a long sentence, as free text has"],
    "Colour": ["red", "green", "never used"],
    "colour": ['["a"]', "skip", "=1", "01"],
    " ": ["1", "2"],
}
YEAR_10000, YEAR_MINUS_882 = "9999-12-31T23:59-23:00", -9e13
TIMES = st.sampled_from([None, 0, 1.5, YEAR_10000, YEAR_MINUS_882, "2020-01-01T00:00:00.123456Z"])
REINSTATED_UNDER_ONE_QUESTION = [
    *(label(question, "t", "w") for question in ("", "q")),
    {"type": "withdraw", "worker": "w"},
    {"type": "reinstate", "worker": "w", "question": "q"},
]
# Each example starts services, so shrinking would take minutes.
WITHOUT_SHRINKING = settings(
    phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck)
)


@st.composite
def generate_events(draw, min_size=1):
    tasks, workers = (draw(st.lists(IDS, min_size=3, max_size=6, unique=True)) for _ in range(2))
    forgotten, workers = workers[0], st.sampled_from(workers)
    events = [
        {"type": "question", "question": name, "classes": classes}
        for name, classes in CLASSES.items()
        if name
    ]
    for _ in range(draw(st.integers(min_size, min_size + 30))):
        question = draw(st.sampled_from(list(CLASSES)))
        task, worker = draw(st.sampled_from(tasks)), draw(workers)
        answer, truth = draw(st.sampled_from([*CLASSES[question], None])), CLASSES[question][0]
        choices = [{"task": task, "worker": worker, "label": answer}] * 6 + [
            {"type": "retract", "task": task, "worker": worker},
            {"type": "gold", "task": task, "label": answer},
            {"type": "open", "task": task},
            {"type": "withdraw", "worker": worker},
            {"type": "reinstate", "worker": worker},
            {"type": "group", "group": task, "workers": [worker]},
            {"type": "history", "worker": worker, "confusion": {truth: {truth: 12.5}}},
            {"type": "question", "max_votes": 1, "question": question or "Colour"},
            {"type": "question", "class_targets": {"red": 0.6}, "question": "Colour"},
        ]
        events.append({"question": question, "time": draw(TIMES)} | draw(st.sampled_from(choices)))
    return events, [{"type": "forget", "worker": forgotten}] * draw(st.booleans())


def run_command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@contextmanager
def host_service(directory, classes=("no", "yes"), method=None):
    port = free_port()
    with hosted(Settings(None, classes, method or Method(), data=directory, port=port)):
        yield Api(SimpleNamespace(port=port))


def read_tasks(api, excluded_statuses=()):
    """Return each task's gold and answers as `GET /tasks` gives them, which no export uses."""
    tasks, cursor = {}, "0_"
    while cursor:
        page = api.get(f"/tasks?cursor={cursor}")
        for task in page["tasks"]:
            answers = [
                tuple(answer[field] for field in ("worker", "label", "status", "time"))
                for answer in task["answers"]
                if answer["status"] not in excluded_statuses
            ]
            tasks[task.get("question", ""), task["task"]] = task["gold"], sorted(answers, key=str)
        cursor = page["cursor"]
    return tasks


def fill_service(api, events, forgets):
    api.send(events)
    api.send(forgets)


def wait_for_sweep(api):
    """Marks of withdrawal follow at the sweep, and an `open` event for each task applies them."""
    api.send([{"type": "open", "question": name, "task": task} for name, task in read_tasks(api)])


def read_lines(path):
    """Return a backup's events in a fixed order, since partitions order tasks differently."""
    return sorted(path.read_bytes().splitlines()[1:-1])


@settings(WITHOUT_SHRINKING, max_examples=25)
@given(generate_events(), st.booleans())
def test_a_backup_carries_everything(generated, is_offline):
    with tempfile.TemporaryDirectory() as name:
        first, second = Path(name, "first.jsonl"), Path(name, "second.jsonl")
        with host_service(Path(name, "a")) as source, host_service(Path(name, "b")) as destination:
            fill_service(source, *generated)
            options = ("--data", Path(name, "a")) if is_offline else source.options
            run_command("export", "--backup", first, *options)
            for _ in range(2):  # Restoring twice is harmless.
                run_command("send", "--backup", first, *destination.options)
            run_command("export", "--backup", second, *destination.options)

            assert first.read_bytes() == second.read_bytes()
            wait_for_sweep(source)
            assert read_tasks(destination) == read_tasks(source)


@settings(WITHOUT_SHRINKING, max_examples=30)
@given(generate_events(), st.sampled_from(["csv", "tsv", "json", "jsonl", "parquet", "xlsx"]))
@example(([label("", task, worker) for task in AWKWARD_IDS for worker in AWKWARD_IDS], []), "csv")
@example(([label("", task, worker) for task in AWKWARD_IDS for worker in AWKWARD_IDS], []), "xlsx")
@example((REINSTATED_UNDER_ONE_QUESTION, []), "csv")
@example(([label("only", "t", "a")], []), "csv")
@example(([{"type": "open", "task": "t "}], []), "json")
def test_a_table_of_votes_carries_votes_skips_and_gold(generated, extension):
    with tempfile.TemporaryDirectory() as name:
        votes = Path(name, f"votes.{extension}")
        with host_service(Path(name, "a")) as source, host_service(Path(name, "b")) as destination:
            fill_service(source, *generated)
            source.send({"type": "open", "task": "never empty"})
            run_command("export", "--votes", "--out", votes, *source.options)
            run_command("send", votes, *destination.options)

            for api in source, destination:
                wait_for_sweep(api)
            assert read_votes(destination) == read_votes(source)
            for api in source, destination:  # Withdrawn votes have come too.
                names = {event["worker"] for event in generated[0] if "worker" in event}
                names -= {event["worker"] for event in generated[1]}
                api.send([{"type": "reinstate", "worker": worker} for worker in names])
                wait_for_sweep(api)
            assert read_tasks(destination) == read_tasks(source, excluded_statuses=["retracted"])


def read_votes(api):
    return read_tasks(api, excluded_statuses=["retracted", "withdrawn"])


@settings(WITHOUT_SHRINKING, max_examples=2)
@given(generated=generate_events(min_size=150))
def test_a_backup_moves_between_the_runtimes(brokers, tmp_path_factory, generated):
    directory = tmp_path_factory.mktemp("backup")
    paths = (directory / f"{index}.jsonl" for index in count())
    with host_service(directory / "a") as source, Deployment(brokers, directory) as deployment:
        fill_service(source, *generated)
        run_command("export", "--backup", original := next(paths), *source.options)
        deployment.create(3)
        api = Api(deployment.start("--session-seconds", 20))
        deployment.wait_idle()
        run_command("send", "--backup", original, *deployment.options)
        for options in deployment.options, api.options:  # Neither needs a pause after sending.
            run_command("export", "--backup", copy := next(paths), *options)
            assert read_lines(copy) == read_lines(original)
        assert deployment.messages("rejected") == []
        with host_service(directory / "b") as destination:
            run_command("send", "--backup", copy, *destination.options)
            wait_for_sweep(source)
            assert read_tasks(destination) == read_tasks(source)


def test_a_restored_service_keeps_policies_groups_records_and_erasures(start, tmp_path):
    source = start("--target", 0.95)
    source.send({"type": "question", "question": "q", "classes": ["a", "b"], "max_votes": 2})
    source.send([label("q", "t", "x", "a"), label("q", "t", "y", "b"), label("", "t", "gone")])
    source.send({"type": "group", "group": "pair", "workers": ["x", "y"]})
    source.send({"type": "history", "worker": "old", "confusion": {"no": {"no": 40}}})
    source.send([{"type": "withdraw", "worker": "spammer"}, {"type": "forget", "worker": "gone"}])
    source.send([label("inherits", "t", "x"), label("typo", "t", "x")])
    sbic("delete", "--question", "typo", "--yes", *source.options)
    sbic("export", "--backup", backup := tmp_path / "backup.gz", *source.options)
    assert not any(word in gzip.decompress(backup.read_bytes()) for word in (b"gone", b"typo"))

    api = start(directory=tmp_path / "new")
    assert "--target 0.95" in sbic("send", "--backup", backup, *api.options).stderr
    api.send([label("", "u", worker) for worker in ("gone", "spammer", "old")])
    assert api.task("t", "q")["state"] == "escalated"
    assert api.get("/workers/x?question=q")["group"] == "pair"
    assert api.get("/workers/old")["evidence"] >= 40
    statuses = {one["worker"]: one["status"] for one in api.task("u")["answers"]}
    assert statuses == {"old": "counted", "spammer": "withdrawn"}
    assert api.get("/metadata")["inherited"] == ["inherits"]

    api.send([{"type": "forget", "worker": worker} for worker in ("spammer", "old", "x")])
    run_command("send", "--backup", backup, *api.options)
    assert [one["worker"] for one in api.task("t", "q", votes=1)["answers"]] == ["y"]
    assert api.get("/workers/y?question=q")["group"] == "pair"


DAMAGE = {
    "truncated": (lambda data: data[: data.rindex(b"{")], "truncated"),
    "cut in a line": (lambda data: data[:-120], "truncated"),
    "edited": (lambda data: data.replace(b'"worker":"a"', b'"worker":"b"'), "changed"),
    "joined": (lambda data: data + data, "changed"),
    "another file": (lambda data: b"task,worker,label\n", "not a backup"),
    "later format": (lambda data: data.replace(b'"format":1', b'"format":99'), "Upgrade sbic"),
}


def test_a_backup_that_cannot_be_restored_whole_sends_nothing(tmp_path):
    def assert_refused(message, *arguments):
        with pytest.raises(BadInput, match=message):
            run_command("send", *arguments, *api.options)

    backup, classes = tmp_path / "backup", ("no", "yes", "maybe")
    with host_service(tmp_path / "a", classes) as source:
        source.send([label("", "t", "a"), label("", "u", "a", "maybe")])
        source.send({"type": "question", "question": "q", "classes": ["x", "y"]})
        run_command("export", "--backup", backup, *source.options)
    with host_service(tmp_path / "b", classes, Method(prior=(1, 1))) as api:
        assert_refused("question 'q', the prior", "--backup", backup)
    with host_service(tmp_path / "c") as api:
        assert_refused("votes for maybe", "--backup", backup)
        assert_refused("--backup", backup)
        data = backup.read_bytes()
        for damage, message in DAMAGE.values():
            backup.write_bytes(damage(data))
            assert_refused(message, "--backup", backup)
        assert api.get("/tasks")["tasks"] == []


def test_an_export_with_a_time_in_the_year_10000_is_read_verbatim(tmp_path):
    rows = ["task,question,worker,label,time,type,status"] + [
        f"{task},{question},a,yes,10000-01-01T22:59:00.000000Z,label,"
        for task, question in [("t1", "feedback"), ("t1 ", "feedback"), ("t1", '""')]
    ]
    (votes := tmp_path / "votes.csv").write_text("\n".join(rows))
    with host_service(tmp_path / "data") as api:
        run_command("send", votes, *api.options)
        assert read_tasks(api).keys() == {("feedback", "t1"), ("feedback", "t1 "), ("", "t1")}
    results = table(sbic("aggregate", votes, "--classes", "no,yes").stdout)
    assert sorted(results["task"]) == ["t1", "t1", "t1 "]
