"""The embedded store opens with all its rows, or is refused with its files unchanged."""

import shutil
import threading

import pytest

from sbic.errors import BadInput
from sbic.service.flow.changes import Pairs
from sbic.service.state.store import Store

WRITE_COUNT = 40
# RocksDB's informational log, and the settings that rocksdict writes on every open.
NOT_DATA = "LOG", "rocksdict-config.json"


def write_rows(store, indexes, value_bytes=50):
    for index in indexes:
        store.write(Pairs([b"row %06d" % index], [b"v" * value_bytes]), index + 1)


def count_rows(path, writing=True):
    store = Store.durable(path, writing)
    row_count = len(list(store.scan(b"row")))
    if writing:
        store.close()
    return row_count


def read_data_files(path):
    return {one.name: one.read_bytes() for one in path.iterdir() if one.name not in NOT_DATA}


def assert_refused(path):
    files = read_data_files(path)
    for writing in True, True, False:
        with pytest.raises(BadInput, match="Restore it from a backup"):
            Store.durable(path, writing)
    assert read_data_files(path) == files


def create_store(tmp_path, is_killed=True, value_bytes=50):
    """Return a store with half of its rows in a table file, and the rest in the WAL if killed."""
    store = Store.durable(source := tmp_path / "source")
    write_rows(store, range(WRITE_COUNT // 2), value_bytes)
    store.close()
    store = Store.durable(source)
    write_rows(store, range(WRITE_COUNT // 2, WRITE_COUNT), value_bytes)
    if is_killed:
        source = shutil.copytree(source, tmp_path / "killed")
    store.close()
    return source


def damage_files(path, pattern, damage):
    files = list(path.glob(pattern))
    assert files
    for file in files:
        content = file.read_bytes()
        file.unlink()
        if damage != "delete":
            file.write_bytes(content[: len(content) // 2] if damage == "truncate" else b"")


@pytest.mark.parametrize("damage", ["delete", "truncate", "empty"])
@pytest.mark.parametrize("pattern", ["CURRENT", "MANIFEST-*", "*.sst", "*.log"])
def test_a_killed_store_with_a_damaged_file_is_refused(tmp_path, pattern, damage):
    damage_files(path := create_store(tmp_path), pattern, damage)
    assert_refused(path)


@pytest.mark.parametrize("has_watermark", [True, False])
@pytest.mark.parametrize("pattern", ["CURRENT", "MANIFEST-*", "*.sst"])
def test_a_stopped_store_with_a_deleted_file_is_refused(tmp_path, pattern, has_watermark):
    damage_files(path := create_store(tmp_path, is_killed=False), pattern, "delete")
    if not has_watermark:
        (path / "WATERMARK").unlink(missing_ok=True)
    assert_refused(path)


def test_a_deleted_wal_is_refused_without_a_watermark(tmp_path):
    damage_files(path := create_store(tmp_path), "*.log", "delete")
    (path / "WATERMARK").unlink(missing_ok=True)
    assert_refused(path)


@pytest.mark.parametrize("damage", ["delete", "truncate", "empty"])
@pytest.mark.parametrize("pattern", ["OPTIONS-*", "LOG", "IDENTITY", "*.json", "WATERMARK"])
def test_a_store_opens_without_the_files_that_hold_no_data(tmp_path, pattern, damage):
    damage_files(path := create_store(tmp_path), pattern, damage)
    assert count_rows(path) == WRITE_COUNT


@pytest.mark.parametrize("is_killed", [True, False])
def test_no_truncation_of_the_manifest_loses_rows(tmp_path, is_killed):
    store = Store.durable(source := tmp_path / "source")
    write_rows(store, range(6), 2**20)  # The fifth row or so starts a flush.
    if is_killed:
        store._db.flush()
        write_rows(store, [6])
    path = shutil.copytree(source, tmp_path / "killed") if is_killed else source
    store.close()
    manifest = max(path.glob("MANIFEST-*"))
    content, refused_count = manifest.read_bytes(), 0
    for size in range(0, len(content), 5):
        manifest.write_bytes(content[:size])
        try:
            assert count_rows(path, writing=False) == 6 + is_killed, size
        except BadInput:
            refused_count += 1
    assert refused_count


@pytest.mark.parametrize("value_bytes", [50, 5_000])  # The larger records span the WAL's blocks.
def test_a_flipped_bit_in_the_wal_is_refused(tmp_path, value_bytes):
    wal = max((path := create_store(tmp_path, value_bytes=value_bytes)).glob("*.log"))
    content, headers = wal.read_bytes(), [0]
    while (end := headers[-1] + 7 + int.from_bytes(content[headers[-1] + 4 :][:2], "little")) < len(
        content
    ):
        headers.append(end)
    chosen_headers = [*headers[:-1:12], headers[-1]]
    flips = [(at + byte, bit) for at in chosen_headers for byte in (4, 5, 6) for bit in range(8)]
    flips += [(at + byte, 0) for at in chosen_headers for byte in (0, 7, 14, 15)]
    flips += [(index, index % 8) for index in range(0, len(content), len(content) // 20)]
    for index, bit in flips:
        flipped = bytearray(content)
        flipped[index] ^= 1 << bit
        wal.write_bytes(flipped)
        files = read_data_files(path)
        with pytest.raises(BadInput, match="is damaged"):
            Store.durable(path)
        assert read_data_files(path) == files


@pytest.mark.parametrize("kept_bytes", [3, 7, 30, -1])
@pytest.mark.parametrize("was_synced", [False, True])
def test_a_torn_last_record_opens(tmp_path, kept_bytes, was_synced):
    store = Store.durable(source := tmp_path / "source")
    write_rows(store, range(10))
    path = shutil.copytree(source, tmp_path / "killed")
    write_rows(store, [10])
    wal = max(path.glob("*.log"))
    previous = wal.read_bytes()
    if was_synced:
        shutil.copytree(source, path, dirs_exist_ok=True)
    wal.write_bytes(previous + (source / wal.name).read_bytes()[len(previous) :][:kept_bytes])
    store.close()
    assert [count_rows(path), count_rows(path)] == [10, 10]


def test_an_interrupted_creation_does_not_block_the_next_start(tmp_path):
    for name in "LOG", "LOCK", "IDENTITY", "MANIFEST-000001", "000001.dbtmp":
        (tmp_path / name).touch()
    store = Store.durable(tmp_path)
    write_rows(store, range(3))
    store.close()
    assert count_rows(tmp_path) == 3


def test_a_reader_sees_every_completed_write_while_files_are_replaced(tmp_path):
    store = Store.durable(tmp_path)
    writer = threading.Thread(target=write_rows, args=(store, range(600), 2**17))
    writer.start()
    try:
        while writer.is_alive():
            written_count = store.offset
            assert count_rows(tmp_path, writing=False) >= written_count
    finally:
        writer.join()
        store.close()
    assert count_rows(tmp_path) == 600
