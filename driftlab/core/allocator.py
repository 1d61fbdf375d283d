"""When glibc's allocator keeps freed memory, and when it returns it to the system."""

import ctypes
import sys

import numpy as np

_M_ARENA_MAX = -8


def keep_freed_memory(size: int) -> None:
    """Have arrays of up to ``size`` bytes reuse freed memory, which saves a page fault for each of their pages.

    glibc keeps up to twice the largest allocation that has been freed so far, so this frees one that was never used.
    """
    np.empty(size, np.uint8)


def release_freed_memory() -> None:
    _call_glibc("malloc_trim", 0)


def use_one_arena() -> None:
    """Have all later threads allocate from the main thread's heap.

    glibc would give them up to eight arenas for each core. Each keeps freed memory that ``malloc_trim`` cannot release.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
