"""Child processes that fail or are killed, and a parent process that is killed."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from sbic.planning.parallel import in_parallel
from tests.broker import wait_for

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores, on Linux"
)

PROGRAM = """
import os, signal, sys
from sbic.errors import Unavailable
from sbic.planning.parallel import in_parallel

def block_forever(_):
    os.write(1, f"{os.getpid()}\\n".encode())
    signal.pause()

try:
    in_parallel(block_forever, range(2))
except (Unavailable, KeyboardInterrupt) as error:
    sys.exit(repr(error))
"""


@pytest.fixture
def processes():
    """A parent process, and its two child processes once each has started an item."""
    command, pipe = [sys.executable, "-c", PROGRAM], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, process_group=0) as parent:
        children = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        yield parent, children
        parent.kill()
        for child in filter(is_running, children):
            child.kill()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("index", [0, 1])
def test_a_killed_child_raises_an_error_and_the_other_child_is_terminated(processes, index):
    parent, children = processes
    children[index].kill()
    _, errors = parent.communicate(timeout=15)
    assert errors.startswith("Unavailable")
    assert f"child process {children[index].pid} was killed by signal 9" in errors
    assert not any(map(is_running, children))


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_children_exit_when_the_parent_is_killed(processes, signal_number):
    parent, children = processes
    parent.send_signal(signal_number)
    wait_for(lambda: not any(map(is_running, children)), 15)
    assert parent.stderr.read() == ""


def test_ctrl_c_terminates_the_children_without_a_traceback(processes):
    parent, children = processes
    os.killpg(parent.pid, signal.SIGINT)
    assert parent.communicate(timeout=15)[1] == "KeyboardInterrupt()\n"
    assert not any(map(is_running, children))


def test_results_are_in_order_and_an_exception_reaches_the_caller():
    assert in_parallel(int, list("3141592")) == [3, 1, 4, 1, 5, 9, 2]
    with pytest.raises(ValueError, match="'x'"):
        in_parallel(int, list("31x"))
