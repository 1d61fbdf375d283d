"""A disk that fills up, as the system reports it."""

from contextlib import contextmanager

import pytest


@contextmanager
def small_disk():
    """No file can grow past a megabyte, in this process or one that it starts."""
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
