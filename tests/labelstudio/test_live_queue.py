"""The connector on a real server: what annotators are served, and the votes that sbic holds."""

import pytest

from sbic.service.clients.kafka import KafkaAccess
from sbic.service.messages import Event
from tests.labelstudio.forms import PET, REMARK, STARS, TOPICS, choices, view
from tests.labelstudio.studio import TOKEN

pytestmark = [pytest.mark.label_studio, pytest.mark.timeout(900)]

# A task of two classes is then settled by a lead of two votes.
PLAIN = "--model", "majority", "--target", 0.7


def settled(label):
    return {"state": "settled", "answers": {"pet": label}}


def test_a_task_stays_until_settled_and_comes_back_when_a_vote_is_edited_or_deleted(
    project, connector, people
):
    (task,), (a, b, c, *_) = project.add(1), people
    connector.start(*PLAIN)
    a.annotate(a.next_task(project), "Cat")
    connector.wait_until(lambda: b.next_task(project), task)
    served = b.call("GET", f"projects/{project.id}/next/")
    assert (served["meta"], served["predictions"], served["annotations"]) == ({}, [], [])
    assert [one["result"] for one in project.tasks()[task]["predictions"]] == [[]]

    second = b.annotate(task, "Cat")
    connector.wait_until(project.verdicts, {task: settled("Cat")})
    assert c.next_task(project) is None

    b.edit(second, "Dog")
    connector.wait_until(lambda: c.next_task(project), task)
    assert project.verdicts() == {}
    b.edit(second, "Cat")
    connector.wait_until(project.verdicts, {task: settled("Cat")})
    assert project.queue() == set()

    b.delete(second)
    connector.wait_until(lambda: c.next_task(project), task)
    assert project.verdicts() == {}
    assert connector.stored() == {(str(task), "pet", a.id, "Cat")}

    connector.instance.stop()
    kept = b"".join(path.read_bytes() for path in connector.data.rglob("*") if path.is_file())
    for secret in TOKEN, "private text", "example.com":
        assert secret.encode() not in kept + connector.instance.log.encode()


def test_deleting_a_second_annotation_brings_back_the_first(project, connector, people):
    (task,), a = project.add(1), people[0]
    a.annotate(task, "Cat")
    second = a.annotate(task, "Dog")
    connector.start()
    connector.wait_until(connector.stored, {(str(task), "pet", a.id, "Dog")})
    connector.wait_until(lambda: people[1].next_task(project), task)
    a.call("POST", f"annotations/{second}/convert-to-draft")
    connector.wait_until(connector.stored, {(str(task), "pet", a.id, "Cat")})


@pytest.mark.parametrize("skip_queue", ["REQUEUE_FOR_OTHERS", "REQUEUE_FOR_ME", "IGNORE_SKIPPED"])
def test_a_skip_is_no_vote_and_a_task_that_all_skip_is_escalated(
    project, connector, people, skip_queue
):
    project.configure(skip_queue=skip_queue)
    (task,) = project.add(1)
    connector.start("--max-votes", 3)
    for person in people[:3]:
        connector.wait_until(lambda person=person: person.next_task(project), task)
        person.skip(task)
    connector.wait_until(project.verdicts, {task: {"state": "escalated", "answers": {}}})
    assert people[3].next_task(project) is None
    assert connector.stored() == set()


def test_gold_settles_a_task_and_moves_or_goes_with_its_mark(project, connector, people):
    (task,), (a, b, c, *_) = project.add(1), people
    first, second = a.annotate(task, "Cat"), b.annotate(task, "Dog")
    connector.start()
    connector.wait_until(project.queue, {task})
    for annotation, label in (first, "Cat"), (second, "Dog"):
        project.owner.edit(annotation, ground_truth=True)
        connector.wait_until(project.verdicts, {task: settled(label)})
        connector.wait_for_exported_votes()
    project.owner.edit(second, ground_truth=False)
    connector.wait_until(lambda: c.next_task(project), task)
    assert {worker for _, _, worker, _ in connector.stored()} == {a.id, b.id}


def test_gold_can_stay_in_the_queue_unseen_to_rate_annotators(project, connector, people):
    (task,) = project.add(1)
    project.owner.annotate(task, "Cat", ground_truth=True)
    connector.start("--gold-votes", 2)
    for person in people[:2]:
        connector.wait_until(lambda person=person: person.next_task(project), task)
        assert project.verdicts() == {}
        person.annotate(task, "Dog")
    connector.wait_until(project.verdicts, {task: settled("Cat")})


def test_the_most_doubtful_task_is_served_first(project, connector, people):
    (leaning, tied, fresh), (a, b, c, d, _) = project.add(3), people
    for person, label in (a, "Cat"), (b, "Cat"), (c, "Dog"):
        person.annotate(leaning, label)
    a.annotate(tied, "Cat")
    b.annotate(tied, "Dog")
    connector.start("--model", "majority")
    connector.wait_until(project.queue, {leaning, tied, fresh})
    served = []
    while task := d.next_task(project):
        served.append(task)
        d.annotate(task, "Cat")
    assert served == [fresh, tied, leaning]


def test_tasks_and_annotations_that_come_and_go_in_bulk_or_unwatched(project, connector, people):
    (first, second, third, fourth), (a, b, *_) = project.add(4), people
    gold = project.owner.annotate(fourth, "Dog", ground_truth=True)
    for task in first, second, third:
        a.annotate(task, "Cat")
        last = b.annotate(task, "Cat")
    connector.start(*PLAIN)
    connector.wait_until(lambda: len(project.verdicts()), 4)

    project.owner.call("DELETE", f"tasks/{first}/")
    (new,) = project.add(1, annotations=[{"result": [], "completed_by": int(a.id)}])
    connector.wait_for_exported_votes()
    connector.wait_until(project.queue, {new})

    connector.instance.kill()
    project.owner.call("DELETE", f"tasks/{second}/")
    project.owner.delete(gold)
    b.edit(last, "Dog")
    connector.start(*PLAIN)
    connector.wait_for_exported_votes()
    connector.wait_until(project.queue, {third, fourth, new})

    everything = {"selectedItems": {"all": True, "excluded": []}}
    project.owner.call(
        "POST", "dm/actions/", everything, id="delete_tasks_annotations", project=project.id
    )
    connector.wait_until(connector.stored, set())


def test_several_questions_are_named_as_in_the_export_and_all_must_settle(
    project, connector, people
):
    project.configure(label_config=view(PET, TOPICS, STARS, REMARK))
    (task,), (a, b, c, d, _) = project.add(1), people
    answers = {"pet": ["Cat"], "topics": ["sport", "news"], "stars": 2}
    a.annotate(task, answers)
    b.annotate(task, answers | {"stars": 3})
    connector.start(*PLAIN)
    connector.wait_until(lambda: c.next_task(project), task)
    assert project.verdicts() == {}
    c.annotate(task, answers)
    d.annotate(task, answers | {"topics": ["news"]})
    labels = {"pet": "Cat", "topics: sport": "yes", "topics: news": "yes", "stars": "2"}
    connector.wait_until(project.verdicts, {task: {"state": "settled", "answers": labels}})
    connector.wait_for_exported_votes()
    assert "'remark' is left out" in connector.instance.log


def test_changed_settings_are_followed(project, connector, people):
    (done, task), (a, b, *_) = project.add(2), people
    for person in a, b:
        person.annotate(done, "Cat")
    connector.start(*PLAIN)
    connector.wait_until(project.verdicts, {done: settled("Cat")})
    project.configure(maximum_annotations=4, label_config=view(choices("pet", "Cat", "Dog", "Fox")))
    a.annotate(task, "Fox")
    connector.wait_for_exported_votes()
    connector.wait_until(lambda: [one["overlap"] for one in project.tasks().values()], [0, 2])
    connector.instance.stop()
    connector.run("--hand-back")
    assert project.settings()["maximum_annotations"] == 4


def test_other_workers_and_withdrawals_in_the_service_count(project, connector, people):
    (task,), (a, b, *_) = project.add(1), people
    a.annotate(task, "Cat")
    connector.start(*PLAIN)
    connector.wait_until(project.queue, {task})
    connector.access.send([Event(str(task), "judge", "Cat", "pet")])
    connector.wait_until(project.verdicts, {task: settled("Cat")})
    connector.access.send([Event(worker=a.id, type="withdraw")])
    connector.wait_until(lambda: b.next_task(project), task)
    assert connector.stored() == {(str(task), "pet", "judge", "Cat")}


def test_with_brokers_it_waits_for_the_deployment_and_obeys_its_policy(
    project, connector, people, deployment
):
    (task,), (a, b, c, *_) = project.add(1), people
    deployment.create(2)
    connector.access = KafkaAccess(deployment.cluster)
    a.annotate(task, "Cat")
    connector.start(*deployment.options)
    connector.wait_until(lambda: "Registering the server" in connector.instance.log, True)
    assert project.queue() == set()
    deployment.start(*PLAIN, "--min-votes", 3)
    for person in b, c:
        connector.wait_until(lambda person=person: person.next_task(project), task)
        last = person.annotate(task, "Cat")
    connector.wait_until(project.verdicts, {task: settled("Cat")})
    connector.instance.kill()
    c.delete(last)
    connector.start(*deployment.options)
    connector.wait_until(project.queue, {task})
    connector.wait_for_exported_votes()
