"""Runs `sbic` with faults that strike at exact points. The product knows nothing of them.

A test arms one by making a file, `FOLDER/PID.FAULT`, which the fault removes as it strikes. Those
in a transaction wait for one that holds labels, so they strike only while there is work to lose.
"""

import os
import signal
import sys
import threading
import uuid
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import confluent_kafka

from sbic.cli import main
from sbic.engine.question import Question
from sbic.service import stalls
from sbic.service.flow.changes import Pairs
from sbic.service.kafka import transaction
from sbic.service.kafka.hooks import app, consumer, table
from sbic.service.kafka.topics import CONSENSUS
from sbic.service.state.buffered import Buffered
from sbic.service.state.store import Store

FOLDER = Path(sys.argv.pop(1))
UNFENCED = bool(os.environ.get("SBIC_TEST_UNFENCED"))
_thread = threading.local()
app.CLEAR_SECONDS = 7  # So that it happens among the faults.


def strikes(fault):
    try:
        (FOLDER / f"{os.getpid()}.{fault}").unlink()
    except FileNotFoundError:
        return False
    return True


def hang_if_armed(fault):
    if strikes(fault):
        threading.Event().wait()


def reach(point):
    """Die, or stand still until continued, if this point of a batch with labels is armed."""
    if getattr(_thread, "has_labels", False):
        for action, number in ("kill", signal.SIGKILL), ("pause", signal.SIGSTOP):
            if strikes(f"{action} {point}"):
                signal.pthread_kill(threading.get_ident(), number)


def before(owner, name):
    """Have the decorated function called ahead of a method, with the same arguments."""
    method = getattr(owner, name)

    def install(first):
        def both(*arguments, **named):
            first(*arguments, **named)
            return method(*arguments, **named)

        setattr(owner, name, both)

    return install


class Producer(confluent_kafka.Producer):
    def __init__(self, config):
        if UNFENCED:  # Still transactions, but a new owner no longer shuts out the old.
            config["transactional.id"] += f"-{uuid.uuid4()}"
        super().__init__(config)

    def commit_transaction(self, seconds):
        if getattr(_thread, "has_labels", False) and any(FOLDER.glob(f"{os.getpid()}.* commit")):
            self.flush(seconds)  # So that the brokers hold the records that must not count.
            reach("before the commit")
        super().commit_transaction(seconds)

    def abort_transaction(self, seconds):
        reach("before the renewal")  # Only the renewal of an expired producer id aborts.
        super().abort_transaction(seconds)


@before(transaction.Transactions, "commit")
def _begin(_, changes, tasks, workers):
    _thread.has_labels = changes.offset is not None and bool(changes.consensus)
    _thread.stores = {tasks: "before the stores", workers: "between the stores"}
    reach("before the transaction")


@before(transaction.Transactions, "_send")
def _flush_between_topics(transactions, suffix, _):
    """Have the brokers answer the first records of a batch before the others are queued."""
    if suffix == CONSENSUS and _thread.has_labels and strikes("flush between topics"):
        transactions._producer.flush(30)


@before(Buffered, "write")
def _write(store, *_):
    if getattr(_thread, "has_labels", False):
        reach(_thread.stores[store])
        if strikes("hang the disk"):
            store._db = Mock(wraps=store._db, write=lambda _: threading.Event().wait())
            Store.write(store, Pairs())  # As when its buffer is full.


@before(Question, "step")
def _step(_, tasks, events, *limits):
    if len(events.task) > 2:  # Fewer are the warm-up's.
        hang_if_armed("hang the loop")
        if strikes("bug"):
            raise ZeroDivisionError


@before(consumer._Thread, "_take_all")
def _fetch(*_):
    hang_if_armed("hang the consumer")


_take = consumer._take


async def _take_or_stall(fetcher, tp, inbox):
    """While `PID.stall the restore` exists, no changelog is read past its second full fetch."""
    if (
        inbox is None
        and _fetches[tp] >= 2
        and (FOLDER / f"{os.getpid()}.stall the restore").exists()
    ):
        return None
    if fetched := await _take(fetcher, tp, inbox):
        _fetches[tp] += len(fetched.batch.values) > 1  # A resumed restore rereads its last record.
    return fetched


@before(table._Partitions, "apply_changelog_batch")
def _restore(partitions, *_, **__):
    (FOLDER / f"{os.getpid()}.restoring {partitions.table_name}").touch()


_fetches = Counter()
consumer._take, transaction.Producer = _take_or_stall, Producer
# The same behaviour, without the long waits.
transaction._ATTEMPT_SECONDS = float(os.environ.get("SBIC_TEST_ATTEMPT_SECONDS", 30))
stalls.STALL_SECONDS = float(os.environ.get("SBIC_TEST_STALL_SECONDS", stalls.STALL_SECONDS))
main()
