"""When to stop paying for labels, when to escalate, and when to reopen."""

from typing import NamedTuple

import numpy as np

from sbic.engine.arrays import Floats, Ints, Mask, Records, inline, kernel
from sbic.engine.classes import Classes
from sbic.engine.options import Policy
from sbic.engine.tasks import BY_GOLD, ESCALATED, NO_CLASS, OPEN, SETTLED
from sbic.errors import BadInput

# The signal that announces each state.
SIGNALS = ("reopen", "stop", "escalate")
REASONS = ("confident", "gold", "max_votes", "tie", "too_few_votes", "below_target", "changed")
_CONFIDENT, _GOLD, _MAX_VOTES, _TIE, _TOO_FEW_VOTES, _BELOW_TARGET, CHANGED = range(len(REASONS))
NO_SIGNAL = -1

# A settled task reopens once its odds fall to this share of the target's, so it does not flap.
REOPEN_ODDS = 0.5
# With no new vote, a consensus is published again only if its confidence moved this far.
MATERIAL_CONFIDENCE = 0.02
# Probabilities this close are equal but for rounding.
_ROUNDING = 1e-9


class Decisions(NamedTuple):
    """Per task: whether its consensus is news, and the reason for its signal if it has one."""

    publish: Mask
    reason: Ints


def class_targets(policy: Policy, classes: Classes) -> Floats:
    """Return the confidence that each class must reach."""
    targets = np.full(len(classes), policy.target - _ROUNDING)
    for name, target in policy.class_targets:
        if (number := classes.find(name)) is None:
            raise BadInput(
                f"a target is set for {name!r}, which is not one of: {classes}. Mend it."
            )
        targets[number] = target - _ROUNDING
    return targets


def decide(
    head: Records,
    probabilities: Floats,
    voted: Mask,
    basis: int,
    targets: Floats,
    policy: Policy,
    rank: Ints,
) -> Decisions:
    """Update each head whose consensus changed materially. A tie goes to the lowest `rank`."""
    floors = REOPEN_ODDS * targets / (1 - (1 - REOPEN_ODDS) * targets)
    limits = targets, floors, policy.min_votes, policy.max_votes
    return Decisions(*_decide(head, probabilities, voted, basis, rank, *limits))


@kernel
def _decide(
    heads: Records,
    probabilities: Floats,
    voted: Mask,
    crowd_basis: int,
    rank: Ints,
    targets: Floats,
    floors: Floats,
    min_votes: int,
    max_votes: int,
) -> tuple[Mask, Ints]:
    publish = np.zeros(len(heads), np.bool_)
    reasons = np.full(len(heads), NO_SIGNAL, np.int64)
    for t in range(len(heads)):
        head = heads[t]
        label, confidence, tied = _leader(probabilities[t], rank)
        basis = BY_GOLD if head["gold"] >= 0 else crowd_basis
        if basis != BY_GOLD and head["votes"] == 0:
            label, confidence, tied = NO_CLASS, 0.0, False
        earned = head["state"] == SETTLED and head["label"] == label and head["basis"] != BY_GOLD
        sure = confidence >= (floors[label] if earned else targets[label])
        state, reason = _judge(head, sure, tied, min_votes, max_votes)
        if state != head["state"]:
            reasons[t] = reason
        elif state == SETTLED and label != head["label"]:
            reasons[t] = CHANGED
        publish[t] = (
            voted[t]
            or head["version"] == 0
            or state != head["state"]
            or label != head["label"]
            or tied != head["tied"]
            or basis != head["basis"]
            or abs(confidence - head["confidence"]) > MATERIAL_CONFIDENCE
        )
        if publish[t]:
            head["state"], head["label"], head["confidence"] = state, label, confidence
            head["tied"], head["basis"] = tied, basis
            head["version"] += 1
    return publish, reasons


@inline
def _leader(probabilities: Floats, rank: Ints) -> tuple[int, float, bool]:
    top = 0.0
    for probability in probabilities:
        top = max(top, probability)
    label, leaders = NO_CLASS, 0
    for k in range(len(probabilities)):
        if probabilities[k] >= top - _ROUNDING:
            leaders += 1
            if leaders == 1 or rank[k] < rank[label]:
                label = k
    return label, top, leaders > 1


@inline
def _judge(
    head: Records, sure: bool, tied: bool, min_votes: int, max_votes: int
) -> tuple[int, int]:
    if head["gold"] >= 0:
        return SETTLED, _GOLD
    if sure and not tied and head["votes"] >= min_votes:
        return SETTLED, _CONFIDENT
    if head["votes"] + head["skips"] >= max_votes:
        return ESCALATED, _MAX_VOTES
    if head["votes"] < min_votes:
        return OPEN, _TOO_FEW_VOTES
    return OPEN, _TIE if tied else _BELOW_TARGET
