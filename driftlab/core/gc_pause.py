"""Pausing the garbage collector, avoiding reference cycles, and returning freed memory."""

import ctypes
import gc
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def release_freed_memory() -> None:
    """glibc would keep freed memory in a pool for each thread, and every run has new threads."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def weak_callback(method: Callable[..., None]) -> Callable[..., None]:
    """Calls a method for as long as its object lives. That object can hold the callback without making a cycle."""
    reference = weakref.WeakMethod(method)

    def call(*arguments: object) -> None:
        if bound := reference():
            bound(*arguments)

    return call


@contextmanager
def paused() -> Iterator[None]:
    """Disable the collector, as during imports, which make many objects and no garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
