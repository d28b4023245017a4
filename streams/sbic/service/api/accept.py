"""Checks a posted list of events, and rejects the whole list if one is bad."""

import time
from itertools import count

import numpy as np

from sbic.errors import BadInput
from sbic.service.api.refused import Refused
from sbic.service.flow.arrivals import Arrivals
from sbic.service.flow.batch import Batch
from sbic.service.flow.decode import decode
from sbic.service.flow.holding import labels_of, unknown_labels
from sbic.service.flow.intake import UNKNOWN, by_question, declarations_in
from sbic.service.flow.unknown_workers import find_unknown_workers
from sbic.service.messages import Event, Rejection, describe_unknown_workers
from sbic.service.runtime import Runtime
from sbic.service.state.catalog import Catalog, LogRecord
from sbic.service.state.declare import log_record
from sbic.service.views import Problem, Receipt, Refusal

_SHOWN = 100
_posts = count()


async def accept(runtime: Runtime, body: bytes) -> Receipt:
    """Return the receipt for the events in `body`, once they are durable."""
    arrivals, unusable = decode(Batch.posted(next(_posts), time.time_ns() // 10**6, [body]), 0)
    own, forgets, records, rejections = _checked(arrivals, runtime.catalog)
    if rejections or records:  # Either may be overruled by what another instance just declared.
        await runtime.declare([])
        own, forgets, records, rejections = _checked(arrivals, runtime.catalog)
    if refused := sorted(unusable + rejections, key=lambda one: one.place):
        listed = [Refusal(one.place, one.reason, one.message) for one in refused[:_SHOWN]]
        first = refused[0]
        where = f"the event at place {first.place}: " if len(arrivals.events) > 1 else ""
        problem = Problem(f"Nothing was taken: {where}{first.message}", listed)
        raise Refused(413 if first.reason == "over_limit" else 400, problem)
    unknown = sorted({str(one.worker) for one in find_unknown_workers(arrivals, runtime.catalog)})
    await runtime.submit(records, [some for some in (own, forgets) if some.events])
    warning = describe_unknown_workers(unknown) if unknown else ""
    return Receipt(len(arrivals.events), unknown, warning)


def _checked(
    arrivals: Arrivals, catalog: Catalog
) -> tuple[Arrivals, Arrivals, list[LogRecord], list[Rejection]]:
    draft = catalog.log.create_draft()
    own, forgets, records, rejections = declarations_in(arrivals, catalog, draft)
    for name, asked in by_question(own).items():
        # A caller is answered now, so nothing of theirs waits for a declaration that may follow.
        if not draft.is_active(name) and any(event.type != "delete" for event in asked.events):
            try:
                inherits = Event(question=name, type="question")
                records.append(log_record(inherits, asked.stamps[0].item(), catalog, draft))
            except BadInput as error:
                rejections.append(asked.reject(0, "over_limit", str(error)))
        definition = draft.definitions.get(name)
        classes = definition.classes if definition else catalog.classes
        if definition and definition.inherited:
            classes = classes.including(catalog.classes.names)
        unknown = np.flatnonzero(labels_of(asked, classes, catalog, False) == UNKNOWN)
        rejections += unknown_labels(asked.take(unknown), name, classes, draft)
    return own, forgets, records, rejections
