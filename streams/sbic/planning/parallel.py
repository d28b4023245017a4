"""Shares independent work out over the cores."""

import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, TypeVar

from sbic.errors import Unavailable

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def in_parallel(work: Callable[[_In], _Out], items: Sequence[_In]) -> list[_Out]:
    """Return the result for each item, in order. The work must not use polars.

    Raises `Unavailable` if a child process dies. No child outlives this call or this process.
    """
    linux = sys.platform == "linux"
    cores = len(os.sched_getaffinity(0)) if linux else os.cpu_count() or 1
    if (process_count := min(cores, len(items))) < 2:
        return list(map(work, items))
    # A forked process starts with the kernels loaded.
    context = multiprocessing.get_context("fork") if linux else multiprocessing.get_context("spawn")
    # The standard pools share one result pipe, which blocks if a child dies while writing to it.
    children: dict[Connection, BaseProcess] = {}
    with ExitStack() as cleanup:
        for _ in range(process_count):
            parent_end, child_end = context.Pipe()
            cleanup.enter_context(parent_end)
            with child_end:
                child = context.Process(target=_run_child, args=(child_end, work, items))
                child.start()
            cleanup.callback(child.join)
            cleanup.callback(child.kill)
            children[parent_end] = child
        return _collect_results(children, len(items))


def _collect_results(children: dict[Connection, BaseProcess], item_count: int) -> list[Any]:
    """Send each idle child the index of the next item, until all results have arrived."""
    results: dict[int, Any] = {}
    pending, running, idle = iter(range(item_count)), dict[Connection, int](), list(children)
    while len(results) < item_count:
        for connection, index in zip(idle, pending, strict=False):
            running[connection] = index
            with suppress(ConnectionError):  # `_receive_result` reports a dead child.
                connection.send(index)
        ready = wait(running)
        idle = [connection for connection in running if connection in ready]
        for connection in idle:
            results[running.pop(connection)] = _receive_result(connection, children[connection])
    return [results[index] for index in range(item_count)]


def _receive_result(connection: Connection, child: BaseProcess) -> Any:
    try:
        result, error = connection.recv()
    except (EOFError, OSError):
        child.join()
        status = child.exitcode or 0
        cause = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        raise Unavailable(
            f"child process {child.pid} {cause} before it returned its result. If the system ran"
            " out of memory, free some or simulate fewer tasks. Then run the command again."
        ) from None
    if error is not None:
        raise error
    return result


def _run_child(connection: Connection, work: Callable[[_In], object], items: Sequence[_In]) -> None:
    """Reply to each index with a result and an exception, one of which is None."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only the parent handles Ctrl-C.
    Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # The parent has exited.
        while True:
            item = items[connection.recv()]
            try:
                reply: tuple[object, Exception | None] = work(item), None
            except Exception as error:
                error.add_note(f"In a child process:\n{traceback.format_exc()}")
                reply = None, error
            connection.send(reply)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
