"""What bounds the work under way: the size of a transaction, and how many are large at once."""

import asyncio
import re
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbic.service.flow import inbox, turns
from sbic.service.flow.batch import Batch

FETCHES = st.lists(st.tuples(st.lists(st.binary(max_size=60)), st.integers(0, 2)), max_size=6)


@given(FETCHES)
def test_transactions_are_bounded_and_take_each_record_once(fetches):
    box, sent, taken = inbox.Inbox(0, 0, lambda: None), [], []
    with patch.multiple(inbox, BATCH_RECORDS=4, BATCH_BYTES=50):
        for values, markers in fetches:
            start = box.received
            sent += enumerate(values, start)
            box.put(
                inbox.Fetched(
                    Batch.posted(start, 0, values), start, start + len(values) + markers, box
                )
            )
        while box:
            batch, offset = box.take()
            values = list(batch.values)
            assert len(values) <= 4
            assert sum(map(len, values[:-1])) < 50
            taken += zip(batch.offsets.tolist(), values, strict=True)
            assert taken == [record for record in sent if record[0] < offset]
    assert taken == sent


def test_a_few_thousand_labels_take_a_turn_but_are_no_backlog():
    box, label = inbox.Inbox(0, 0, lambda: None), b'{"task":"t12345","worker":"w123","label":"yes"}'
    box.put(inbox.Fetched(Batch.posted(0, 0, [label] * 4_000), 0, 4_000, box))
    assert (box.is_large, box.is_half_full) == (True, False)


def test_turns_go_in_order_to_a_few_at_once():
    async def run():
        gate, inside, order = turns.Turns(), set(), []

        async def work(number):
            async with gate.take():
                inside.add(number)
                order.append((number, len(inside)))
                await asyncio.sleep(0.001)
                inside.remove(number)

        await asyncio.gather(*map(work, range(9)))
        return order

    numbers, crowds = zip(*asyncio.run(run()), strict=True)
    assert (numbers, max(crowds)) == (tuple(range(9)), turns.AT_ONCE)


def test_stuck_partitions_hold_up_no_others_and_give_their_turns_back_once():
    async def run():
        gate, unstuck = turns.Turns(), asyncio.Event()

        async def stuck():
            async with gate.take():
                await unstuck.wait()

        waiting = asyncio.gather(*(stuck() for _ in range(turns.AT_ONCE)))
        await asyncio.sleep(0)
        async with asyncio.timeout(10), gate.take():
            unstuck.set()
        await waiting
        return gate._free._value

    with patch.object(turns, "LAPSE_SECONDS", 0.01):
        assert asyncio.run(run()) == turns.AT_ONCE


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_compiler_leaves_memory_and_still_works():
    program = """
import numba
from sbic.service.memory import release_compiler

assert numba.njit(lambda x: x + 1)(1) == 2
print(open("/proc/self/status").read())
release_compiler()
print(open("/proc/self/status").read())
assert numba.njit(lambda x: x * 3)(2) == 6
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    before, after = map(int, re.findall(r"RssFile:\s*(\d+)", output))
    assert after < before - 10_000
