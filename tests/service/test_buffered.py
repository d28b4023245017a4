import os
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sbic.engine.blobs import Blobs
from sbic.service.flow.changes import Pairs
from sbic.service.state.buffered import Buffered
from sbic.service.state.recent import Recent
from sbic.service.state.store import Store

KEYS = [b"t%d" % number for number in range(0, 160, 20)]
ROWS = st.lists(st.tuples(st.sampled_from(KEYS), st.none() | st.binary(min_size=1)), min_size=1)


@settings(max_examples=30)
@given(st.lists(st.tuples(ROWS, st.booleans()), max_size=8), st.sampled_from([0, 800, 2**20]))
def test_it_reads_as_a_dictionary_and_its_files_hold_a_past_offset_whole(steps, memory):
    with tempfile.TemporaryDirectory() as folder:
        store, states = Buffered(Path(folder), False), [{}]
        store.allow(memory)
        for offset, (rows, complete) in enumerate(steps, 1):
            store.write(Pairs(*map(list, zip(*rows, strict=True))), offset)
            states.append({key: row for key, row in (states[-1] | dict(rows)).items() if row})
            assert store.get(KEYS) == list(map(states[-1].get, KEYS))
            scanned = dict(store.scan(b"t", complete=complete))
            assert scanned == states[-1] if complete else scanned.items() <= states[-1].items()
            on_disk = int.from_bytes(Store.get(store, [b"\0offset"])[0] or b"")
            assert dict(Store.scan(store, b"t")) == states[on_disk]
        store.close()
        reopened = Store(Path(folder), False)
        assert (reopened.offset, dict(reopened.scan(b"t"))) == (len(steps), states[-1])
        reopened.close()


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(1, 200), st.binary(), st.booleans())))
def test_recent_rows_are_the_last_written_and_each_is_saved_once_in_the_order_of_writing(steps):
    expected, unsaved = {}, {}
    with closing(Recent(None)) as recent:
        for first, count, row, saves in steps:
            keys = [b"%d" % (number // 2) for number in range(first, first + count)]
            rows = [row * place + b"%d" % place for place in range(count)]
            recent.put(Blobs.of(keys), Blobs.of(rows))
            for key, one in zip(keys, rows, strict=True):
                unsaved.pop(key, None)
                expected[key] = unsaved[key] = one
            if saves:
                saved = [pair for part in recent.save(5_000) for pair in zip(*part, strict=True)]
                assert saved == list(unsaved.items())
                unsaved.clear()
        found, missed = recent.get(Blobs.of([b"never", *expected, *expected]))
    assert (list(found), missed.tolist()) == ([b"", *expected.values(), *expected.values()], [0])


@pytest.mark.parametrize(
    ("tasks", "row"), [(50_000, b"r"), (500, b"r" * 2_000)], ids=["keys", "rows"]
)
def test_it_keeps_to_its_allowance_however_often_rows_are_replaced(tmp_path, tasks, row):
    with closing(Buffered(tmp_path, False)) as store:
        store.allow(100_000)
        for step in range(60):
            keys = [b"t%d" % ((step * 250 + number) % tasks) for number in range(500)]
            store.write(Pairs(keys, [row] * 500), step + 1)
            assert store._recent.memory_bytes <= 100_000
            assert store._recent.disk_bytes <= 1_600_000
        assert store.get([b"t0", keys[-1]]) == [row, row]


def test_clearing_keeps_the_rows_and_drops_the_bytes_of_deleted_ones(tmp_path):
    store = Buffered(tmp_path, False)
    store.write(Pairs([b"gone", b"kept"], [b"a secret", b"a row"]), 1)
    store.write(Pairs([b"gone"], [None]), 2)
    assert b"a secret" in os.pread(store._recent._file.fileno(), 100, 0)
    store.clear()
    assert os.pread(store._recent._file.fileno(), 100, 0) == b""
    assert store.get([b"gone", b"kept"]) == [None, b"a row"]
    store.write(Pairs([b"late"], [b"row"]), 3)
    store.close()
    store.clear()  # A rebalance may have closed it meanwhile.


def test_a_flush_that_fails_leaves_its_rows_for_the_next(tmp_path):
    store = Buffered(tmp_path, False)
    store.write(Pairs([b"t"], [b"row"]), 1)
    with (
        patch.object(store, "_write", side_effect=OSError("full")),
        pytest.raises(OSError, match="full"),
    ):
        list(store.scan(b"t"))
    store.close()
    with closing(Store(tmp_path, False)) as reopened:
        assert (reopened.offset, reopened.get([b"t"])) == (1, [b"row"])


@pytest.mark.parametrize(
    "harm",
    [lambda file: os.pwrite(file, b"X", 3), lambda file: os.ftruncate(file, 4)],
    ids=["changed", "cut"],
)
def test_a_row_that_the_disk_spoilt_is_never_used(harm):
    with closing(Recent(None)) as recent:
        recent.put(Blobs.of([b"t"]), Blobs.of([b"a whole row"]))
        harm(recent._file.fileno())
        with pytest.raises(OSError, match="did not give back"):
            recent.get(Blobs.of([b"t"]))
