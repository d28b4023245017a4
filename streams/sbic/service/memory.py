"""Keeps the process's resident memory close to what it uses."""

import ctypes
import mmap
import platform
from pathlib import Path

# glibc's M_ARENA_MAX, M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.
_ALLOCATOR = {-8: 1, -1: 16 * 2**20, -3: 4 * 2**20}
_HAS_GLIBC = platform.libc_ver()[0] == "glibc"


def tune_allocator() -> None:
    """Have threads share freed memory, and keep a batch's worth for the next batch."""
    if _HAS_GLIBC:
        for setting, value in _ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(setting, value)


def release_compiler() -> None:
    """Give back the pages of LLVM's code, which has no more work once the kernels are loaded.

    They are as they were read from its file, so any that is needed later is read again.
    """
    for line in Path("/proc/self/maps").read_text().splitlines() if _HAS_GLIBC else ():
        if line.endswith("/libllvmlite.so") and line.split()[1] == "r-xp":
            low, high = (int(end, 16) for end in line.split()[0].split("-"))
            span = ctypes.c_void_p(low), ctypes.c_size_t(high - low)
            ctypes.CDLL(None).madvise(*span, mmap.MADV_DONTNEED)
