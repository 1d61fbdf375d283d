"""Threads that share a block's work. Kernels release the GIL, so they run side by side."""

import numbers
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Self, TypeVar

from driftlab.core.errors import InputError

_Result = TypeVar("_Result")

MAX_WORKERS = 256


def worker_count(asked: int | None) -> int:
    """By default, the cores that this process may use."""
    if asked is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, MAX_WORKERS)
    if not (isinstance(asked, numbers.Real) and asked >= 1):
        raise InputError(f"the number of workers must be a whole number from 1 up, not {asked!r}")
    return int(min(asked, MAX_WORKERS))


class ThreadPool:
    """Its threads start when first needed, and end with its ``with`` block."""

    def __init__(self, workers: int = 1) -> None:
        self._pool = ThreadPoolExecutor(workers, "driftlab-crew") if workers > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    @property
    def alone(self) -> bool:
        return self._pool is None

    def do(self, tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
        """The caller does the first task, and any that no thread has begun. So a task may give out tasks itself."""
        if self._pool is None or len(tasks) < 2:
            return [task() for task in tasks]
        futures = {index: self._pool.submit(tasks[index]) for index in range(1, len(tasks))}
        try:
            own = {0: tasks[0]()}
            own |= {index: tasks[index]() for index, future in reversed(futures.items()) if future.cancel()}
        finally:
            wait([future for future in futures.values() if not future.cancel()])
        return [own[index] if index in own else futures[index].result() for index in range(len(tasks))]


SERIAL = ThreadPool()
