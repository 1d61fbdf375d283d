"""Pausing the garbage collector, and avoiding reference cycles."""

import gc
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
