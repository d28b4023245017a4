"""Whatever events come, in whatever batches, the partition neither fails nor loses count."""

import json
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sbic.engine.classes import Classes
from sbic.engine.options import Method, Policy
from sbic.engine.sums import Sums
from sbic.service.details import explained
from sbic.service.embedded.journal import Journal
from sbic.service.flow.batch import Batch
from sbic.service.flow.changes import Changes
from sbic.service.flow.decode import decode
from sbic.service.flow.holding import Holding
from sbic.service.flow.intake import take_in
from sbic.service.flow.partition import Partition
from sbic.service.messages import CONTROL_FIELDS, REQUIRED
from sbic.service.state.catalog import Catalog
from sbic.service.state.census import census
from sbic.service.state.declare import encoded, fold
from sbic.service.state.pages import grouped, read_page
from sbic.service.state.store import Store

FEW = st.sampled_from(["a", "b", "c", 1])
LABEL = st.sampled_from(["no", "YES", "red", "", None, 1.0, '"', True])
ODD = st.sampled_from(
    [None, -1, 0, 1e308, 1e-320, 2**63, 10**600, "", " ", "\0", "é" * 512, [], {}, [[]]]
)
SHARE = st.sampled_from([0.5, 0.9, 1e-300, 1 - 1e-16])
FIELDS = {
    "task": FEW,
    "worker": FEW,
    "label": LABEL,
    "question": st.sampled_from(["", "q"]),
    "time": st.sampled_from([0, -9e13, 9e13, "0001-01-01", "9999-12-31T23:59-23:00"]),
    "classes": st.lists(LABEL.filter(bool).map(str), max_size=3),
    "target": SHARE,
    "min_votes": st.sampled_from([1, 3, 2**31 - 1]),
    "max_votes": st.sampled_from([1, 3, 2**31 - 1]),
    "class_targets": st.dictionaries(LABEL.map(str), SHARE, max_size=2),
    "group": FEW.map(str),
    "workers": st.lists(FEW.map(str), max_size=3),
    "confusion": st.dictionaries(
        LABEL.map(str), st.dictionaries(LABEL.map(str), st.sampled_from([0, 1e-9, 3, 1e15]))
    ),
}


@st.composite
def events(draw):
    kind = draw(st.sampled_from(["label"] * 6 + list(REQUIRED)))
    needed = {name: FIELDS[name] for name in REQUIRED[kind]}
    rest = {name: values for name, values in FIELDS.items() if name not in needed}
    if kind in CONTROL_FIELDS:
        rest = {name: values for name, values in rest.items() if name in CONTROL_FIELDS[kind]}
    event = draw(st.fixed_dictionaries(needed, optional=rest)) | {"type": kind}
    if draw(st.integers(0, 9)) == 0:
        event[draw(st.sampled_from(list(FIELDS)))] = draw(ODD)
    return event


@settings(max_examples=120)
@given(
    st.lists(st.lists(events(), min_size=1, max_size=12), max_size=5),
    st.sampled_from(["auto", "fast"]),
)
def test_every_event_is_accounted_for_and_the_sums_match_the_rows(batches, model):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store"), False)
        catalog = Catalog(Classes(["no", "yes"]), Method(model), Policy())
        fold(catalog, [encoded(catalog.inheritance(""), b"")])
        catalog.activate()
        partition, journal = Partition(0, 1, catalog, store, store, ""), Journal(store)
        for offset, batch in enumerate(batches):
            changes = Changes()
            arrivals, changes.rejections = decode(
                Batch.posted(offset, 1, [json.dumps(batch).encode()]), 0
            )
            intake = take_in(arrivals, catalog, 0, 1, changes, True)
            log = enumerate(intake.declarations)
            fold(catalog, [encoded(record, b"%d-%d" % (offset, at)) for at, record in log])
            for name, own in intake.questions.items():
                Holding(partition).apply(name, own, changes, None)
            assert changes.outcomes.total() + len(changes.rejections) == len(batch)
            journal.commit(changes, store, store)
            partition.sweep(changes := Changes())
            partition.workforce.publish(changes)
            journal.commit(changes, store, store)
        check(partition)
        if partition.dispatcher:
            partition.dispatcher.close()
        store.close()


def check(partition):
    groups = read_page(partition.tasks, partition.catalog, b"").groups
    totals = sum((census(group.tasks.head) for group in groups), np.zeros(1, int))
    assert not (totals - partition.checkpoint.census).any()
    for group in groups:
        live, fresh = group.question.engine.sums, Sums(len(group.question.engine.classes))
        fresh.add_tasks(group.tasks, fresh.locate(group.tasks.votes))
        assert (live.tables.crowd == fresh.tables.crowd).all()
        assert live.own(np.arange(len(live.cells))).sum() == fresh.tables.cells.sum()
        for key in group.keys:
            (alone,) = grouped([(key, partition.tasks.get([key])[0])], partition.catalog)
            assert np.isclose(sum(explained(alone).probabilities.values()), 1, atol=1e-4)
