from itertools import permutations

import pytest

from sbic.engine.options import Policy
from sbic.engine.tasks import NO_CLASS, OPEN, RETRACTED, SETTLED, SKIPPED
from sbic.errors import BadInput
from tests.engine.driver import GOLD, Driver, question


def vote(driver, labels, first=0):
    for worker, label in enumerate(labels, first):
        driver.send(("t", worker, label))
    return [signal[1:] for signal in driver.signals]


def test_it_stops_at_the_target_and_counts_later_votes():
    driver = Driver("majority")  # Each vote doubles the odds.
    assert vote(driver, [0, 0, 0]) == []
    assert vote(driver, [0, 0], 3) == [("stop", "confident")]
    assert driver.head("t")["votes"] == 5
    assert driver.head("t")["confidence"] == pytest.approx(32 / 33)


def test_it_waits_for_the_minimum():
    driver = Driver("majority", prior=(99, 1), min_votes=3)
    assert vote(driver, [0, 0]) == []
    assert vote(driver, [0], 2) == [("stop", "confident")]


def test_it_reopens_only_clearly_below_the_target():
    driver = Driver("majority", max_votes=99)
    assert vote(driver, [0, 0, 0, 0, 1, 0, 1, 0, 1]) == [("stop", "confident")]  # 0.94 and 0.89
    assert vote(driver, [1], 9)[1:] == [("reopen", "below_target")]  # 0.8
    assert len(vote(driver, [0], 10)) == 2  # Back at 0.89, it has to reach the target again.


def test_a_new_leader_does_not_inherit_the_settlement():
    driver = Driver("majority", max_votes=99)
    vote(driver, [0, 0, 0, 0])
    driver.send(*[("t", f"late {worker}", 1) for worker in range(7)])  # 0.89 for the other class.
    assert driver.head("t")["state"] == OPEN


def test_it_escalates_at_the_maximum_and_can_still_settle_or_reopen():
    driver = Driver("majority", max_votes=3)
    assert vote(driver, [0, 0, 1]) == [("escalate", "max_votes")]
    assert vote(driver, [RETRACTED], 2)[1:] == [("reopen", "below_target")]
    assert vote(driver, [0, 0], 3)[2:] == [("escalate", "max_votes"), ("stop", "confident")]


def test_a_task_that_everyone_skips_is_escalated():
    driver = Driver(max_votes=3)
    assert vote(driver, [SKIPPED] * 3) == [("escalate", "max_votes")]
    assert driver.head("t")[["label", "votes"]].item() == (NO_CLASS, 0)


def test_gold_settles_and_its_withdrawal_reopens():
    driver = Driver("majority")
    vote(driver, [0, 0, 0])
    driver.send(("t", GOLD, 1))
    assert driver.head("t")[["label", "confidence", "state"]].item() == (1, 1, SETTLED)
    driver.send(("t", GOLD, 0))
    driver.send(("t", GOLD, RETRACTED))
    assert driver.signals == [
        ("t", "stop", "gold"),
        ("t", "stop", "changed"),
        ("t", "reopen", "below_target"),
    ]


@pytest.mark.parametrize("model", ["auto", "fast", "majority"])
@pytest.mark.parametrize("classes", ["abc", "cba"])
def test_a_tie_is_flagged_never_settled_and_broken_by_name(model, classes):
    for labels in permutations("bc"):
        driver = Driver(model, classes, target=0.3)
        driver.send(*[("t", label, classes.index(label)) for label in labels])
        driver.settle()
        assert driver.head("t")[["label", "tied", "state"]].item() == (classes.index("b"), 1, OPEN)


def test_a_changed_policy_reaches_stored_tasks():
    driver = Driver("majority")
    vote(driver, [0, 0])
    driver.question.configure(driver.question.classes, Policy(target=0.8))
    driver.settle()
    assert driver.signals == [("t", "stop", "confident")]


def test_a_target_out_of_reach_is_reported():
    assert (
        "3 agreeing votes from its best worker give 0.8889"
        in question("majority", max_votes=3).out_of_reach()
    )
    assert question("majority", max_votes=4).out_of_reach() is None
    with pytest.raises(BadInput, match=r"give 0\.95"):
        Policy(target=1)
    with pytest.raises(BadInput, match="no better than a guess"):
        question("fast", prior=(1, 1))
