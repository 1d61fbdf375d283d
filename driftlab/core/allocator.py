"""When glibc's allocator keeps freed memory, and when it returns it to the system."""

import ctypes
import sys

import numpy as np


def keep_freed_memory(size: int) -> None:
    """Have arrays of up to ``size`` bytes reuse freed memory, which saves a page fault for each of their pages.

    glibc keeps up to twice the largest allocation that has been freed so far, so this frees one that was never used.
    """
    np.empty(size, np.uint8)


def release_freed_memory() -> None:
    """glibc would keep freed memory in a pool for each thread, and every run has new threads."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
