"""Allocator settings. Those that a program which imports sonokine has made itself are kept."""

import ctypes
import platform
from functools import cache

# Option numbers from glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3

MMAP_THRESHOLD_BYTES = 16 * 2**20
TRIM_THRESHOLD_BYTES = 64 * 2**20
MAX_DYNAMIC_THRESHOLD_BYTES = 31 * 2**20  # glibc adapts to freed blocks of under 32 MiB


@cache
def _load_glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Stop glibc from returning freed arrays to the kernel, so that the next arrays cause no page faults.

    This is for the server and the command line, which own their process.
    """
    if libc := _load_glibc():
        libc.mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD_BYTES)


def raise_dynamic_thresholds() -> None:
    """Have the effect of `keep_freed_memory`, unless the program has set glibc's thresholds itself.

    glibc raises them to suit the largest mapped block that has been freed. This one is never touched.
    """
    bytes(MAX_DYNAMIC_THRESHOLD_BYTES)


def release_freed_memory() -> None:
    """Make glibc return every free page to the kernel, including those between live allocations."""
    if libc := _load_glibc():
        libc.malloc_trim(0)
