"""Finds control events that name a worker who has no votes, which is usually a mistyped id.

Such an event still takes effect, since a worker can be withdrawn before their first label.
"""

import logging
from collections.abc import Iterable

from sbic.engine.tasks import worker_keys
from sbic.service.flow.arrivals import Arrivals
from sbic.service.messages import WORKER_EVENTS, Event, describe_unknown_workers
from sbic.service.state.catalog import Catalog

log = logging.getLogger(__name__)


def find_unknown_workers(arrivals: Arrivals, catalog: Catalog) -> list[Event]:
    """Return the `WORKER_EVENTS` whose worker has no votes, stored or in `arrivals`."""
    others = (arrivals.events[index] for index in arrivals.not_labels)
    if not (candidates := [event for event in others if event.type in WORKER_EVENTS]):
        return []
    known: dict[tuple[str, bool], set[int]] = {}
    unknown = []
    keys = worker_keys([str(event.worker) for event in candidates]).tolist()
    for event, key in zip(candidates, keys, strict=True):
        scope = "" if event.type == "forget" else str(event.question), event.type == "withdraw"
        if scope not in known:
            known[scope] = _collect_worker_keys(arrivals.events, catalog, *scope)
        if key not in known[scope] and key not in catalog.facts.forgotten:
            unknown.append(event)
    return unknown


def log_unknown_workers(arrivals: Arrivals, catalog: Catalog) -> None:
    """Log the withdrawals of unknown workers, since a producer gets no reply."""
    events = find_unknown_workers(arrivals, catalog)
    if names := sorted({str(event.worker) for event in events if event.type == "withdraw"}):
        log.warning("%s", describe_unknown_workers(names))


def _collect_worker_keys(
    events: Iterable[Event], catalog: Catalog, question: str, needs_votes: bool
) -> set[int]:
    """Return the workers known under `question`, or under any question if it is empty."""
    labels = (one for one in events if one.type == "label" and question in ("", one.question))
    keys = set(worker_keys(list({str(event.worker) for event in labels})).tolist())
    for state in catalog.questions.values():
        if question in ("", state.name):
            sums = state.engine.sums
            keys.update(sums.workers.keys[sums.tables.cell_worker[: len(sums.cells)]].tolist())
            keys.update(() if needs_votes else state.shares.names)
    return keys
