"""The engine's results as messages, built a column at a time."""

from collections import Counter

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from sbic.engine.arrays import Ints
from sbic.engine.blobs import Blobs, joined
from sbic.engine.policy import CHANGED, NO_SIGNAL, REASONS, SIGNALS
from sbic.engine.quality import DIGITS, records
from sbic.engine.question import Step
from sbic.engine.tasks import AUDITS, SETTLED, STATES
from sbic.service.flow.changes import Changes
from sbic.service.flow.jsontext import choices, field, numbers, objects, strings, tables
from sbic.service.state.catalog import Declared


def add_results(changes: Changes, question: Declared, ids: Blobs, step: Step, era: int) -> None:
    """Add the `Consensus` and `Signal` messages of a step over the tasks with these ids.

    `era` keeps the signals of a task that was deleted and made again from repeating old ids.
    """
    chosen, engine = np.flatnonzero(step.publish), question.engine
    ids, head, classes = ids.take(chosen), step.tasks.head.take(chosen), engine.classes.names
    tasks, asked = strings(ids), field("question", question.name)
    audits = Blobs.of(field("audit", audit) + asked for audit in AUDITS)
    fields: dict[str, Blobs | bytes] = {
        "task": tasks,
        "label": choices((*classes, None), head["label"]),
        "confidence": numbers(head["confidence"], DIGITS),
        "probabilities": tables(classes, step.probabilities.take(chosen, 0), DIGITS),
        "votes": numbers(head["votes"]),
        "state": choices(STATES, head["state"]),
        "tied": choices((False, True), head["tied"]),
        "version": numbers(head["version"]),
        "effective_votes": numbers(step.effective_votes[chosen], 2),
        "basis": choices((engine.basis, "gold"), head["gold"] >= 0),
    }
    answers = objects(fields, audits.take(head["audit"].astype(np.int64)))
    keys = message_keys(ids, question.name)
    changes.consensus.extend(keys, answers)

    reasons = step.reason[chosen]
    if not len(places := np.flatnonzero(reasons != NO_SIGNAL)):
        return
    keys, head = keys.take(places), head.take(places)
    serials = map(xxh3_128_hexdigest, keys, (head["version"] + (era << 40)).tolist())
    fields = {
        "id": strings(Blobs.of_texts(list(serials))),
        "task": tasks.take(places),
        "signal": choices(SIGNALS, head["state"]),
        "reason": choices(REASONS, reasons[places]),
        "consensus": answers.take(places),
    }
    changes.signals.extend(keys, objects(fields, asked))
    counts = np.bincount(head["state"], minlength=len(SIGNALS)).tolist()
    changes.signal_counts += Counter(dict(zip(SIGNALS, counts, strict=True)))
    is_new_stop = (head["state"] == SETTLED) & (reasons[places] != CHANGED)
    changes.votes_at_stop.append(head["votes"][is_new_stop & (head["gold"] < 0)])


def add_workers(changes: Changes, question: Declared, workers: Ints) -> None:
    """Add the quality of the workers with these numbers."""
    built = records(question.engine, workers, question.shares.names, question.name)
    keys = message_keys(Blobs.of_texts([one.worker for one in built]), question.name)
    changes.workers.extend(keys, map(msgspec.json.encode, built))


def message_keys(ids: Blobs, question: str) -> Blobs:
    if not question:
        return ids
    return joined(b"[", strings(ids), b"," + msgspec.json.encode(question) + b"]")
