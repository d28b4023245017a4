"""The disk cache of kernels, on a small package that is edited between processes."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "constants.py": """
from typing import NamedTuple
import numpy as np
OFFSET, SCALE, UNUSED = 100, 1, 5
TABLE = np.array([1000, 0])
class Pair(NamedTuple):
    left: int
    right: int
""",
    "helpers.py": """
from constants import OFFSET
from sbic.engine.arrays import inline, kernel
@inline
def add_offset(value):
    return value + OFFSET
@inline
def double(value):
    return add_offset(value * 2)
@kernel
def get_base():
    return 10000
""",
    "kernels.py": """
import constants
from constants import TABLE
from helpers import double, get_base
from sbic.engine.arrays import kernel
@kernel
def compute(pair):
    return double(pair.left) * constants.SCALE + TABLE[0] + get_base()
""",
}
PROGRAM = """
from constants import Pair
from kernels import compute
print(compute(Pair(1, 2)), len(compute.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path):
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)
    return tmp_path


def run_program(package, setup="", **variables):
    """Return the kernel's result, whether it was loaded from the cache, and the standard error."""
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-c", setup + PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, cwd=package, env=environment)
    assert done.returncode == 0, done.stderr
    result, hit_count = map(int, done.stdout.split())
    return result, hit_count == 1, done.stderr


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("helpers.py", "value * 2", "value * 3", 11103),
        ("helpers.py", "10000", "20000", 21102),
        ("constants.py", "100, 1,", "200, 1,", 11202),
        ("constants.py", "100, 1,", "100, 2,", 11204),
        ("constants.py", "[1000,", "[2000,", 12102),
        ("constants.py", "left: int\n    right", "right: int\n    left", 11104),
    ],
    ids=["inlined", "called kernel", "constant", "module attribute", "array", "field order"],
)
def test_a_changed_dependency_recompiles_the_kernel(package, name, old, new, expected):
    assert run_program(package) == (11102, False, "")
    replace_text(package / name, old, new)
    assert run_program(package) == (expected, False, "")


def test_an_unrelated_change_keeps_the_cached_kernel(package):
    run_program(package, PYTHONHASHSEED="1")
    replace_text(package / "constants.py", "1, 5", "1, 6")
    replace_text(package / "helpers.py", "@kernel", "def unused():\n    pass\n@kernel")
    assert run_program(package, PYTHONHASHSEED="2") == (11102, True, "")


def test_with_no_writable_directory_kernels_run_after_one_warning(package):
    # Not even root can create a directory at or under a regular file.
    (blocker := package / "__pycache__").touch()
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker))
    result, _, errors = run_program(package, **variables)
    assert (result, errors.count("NUMBA_CACHE_DIR")) == (11102, 1)


def test_a_failed_write_gives_one_warning_and_no_stale_kernel(package):
    run_program(package)
    replace_text(package / "helpers.py", "10000", "20000")
    # The limit admits an index file but no data file.
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    result, _, errors = run_program(package, limit)
    assert (result, errors.count("NUMBA_CACHE_DIR")) == (21102, 1)
    assert run_program(package) == (21102, False, "")


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_truncated_cache_file_is_replaced(package, pattern):
    run_program(package)
    for path in package.rglob(pattern):
        os.truncate(path, path.stat().st_size // 2)
    assert run_program(package) == (11102, False, "")
    assert run_program(package) == (11102, True, "")
