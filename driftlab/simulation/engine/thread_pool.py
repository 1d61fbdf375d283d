"""Threads that share a block's work. Kernels release the GIL, so they run in parallel."""

import numbers
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from driftlab.core.errors import InputError

_Result = TypeVar("_Result")

MAX_WORKERS = 256


def worker_count(requested: int | None) -> int:
    """Validate a number of workers. The default is the number of cores that this process may use."""
    if requested is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, MAX_WORKERS)
    if not (isinstance(requested, numbers.Real) and requested >= 1):
        raise InputError(f"the number of workers must be a whole number from 1 up, not {requested!r}")
    return int(min(requested, MAX_WORKERS))


class ThreadPool(ThreadPoolExecutor):
    """Its threads start when first needed, and end with its ``with`` block. A pool of one worker starts none."""

    def __init__(self, workers: int = 1) -> None:
        super().__init__(workers, "driftlab-pool")
        self.is_serial = workers == 1

    def run_all(self, tasks: Sequence[Callable[[], _Result]]) -> list[_Result]:
        """The calling thread runs the first task, and any that no thread has begun, so calls may be nested."""
        if self.is_serial or len(tasks) < 2:
            return [task() for task in tasks]
        futures = {index: self.submit(tasks[index]) for index in range(1, len(tasks))}
        try:
            results = {0: tasks[0]()}
            results |= {index: tasks[index]() for index, future in reversed(futures.items()) if future.cancel()}
        finally:
            wait([future for future in futures.values() if not future.cancel()])
        return [results[index] if index in results else futures[index].result() for index in range(len(tasks))]


SERIAL = ThreadPool()
