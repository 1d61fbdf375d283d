import platform
import subprocess
import sys

import pytest

FAULTS_OF_A_SECOND_RUN = """
import resource, driftlab
raw = {"stream": {"kind": "hyperplane"}, "learners": [{"kind": "majority"}], "run": {"length": 2_000_000}}
driftlab.run(driftlab.Session.from_dict(raw), 1)
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
driftlab.run(driftlab.Session.from_dict(raw), 1)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""
MEGABYTES_KEPT_AFTER_THREADS = """
import threading, psutil
from driftlab.core import allocator
from driftlab.gui.app.application import create_application

def work():
    bytearray(12_000_000)
    barrier.wait()

create_application()
allocator.keep_freed_memory(16_000_000)
before, barrier = psutil.Process().memory_info().rss, threading.Barrier(6)
threads = [threading.Thread(target=work) for _ in range(6)]
for method in (threading.Thread.start, threading.Thread.join):
    list(map(method, threads))
allocator.release_freed_memory()
print((psutil.Process().memory_info().rss - before) // 10**6)
"""
pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")


def test_a_run_reuses_the_memory_of_its_blocks():
    pages_of_inputs = 2_000_000 * 10 * 8 // 4096
    assert int(subprocess.check_output([sys.executable, "-c", FAULTS_OF_A_SECOND_RUN])) < pages_of_inputs / 4


def test_the_window_returns_the_memory_that_its_threads_have_freed():
    assert int(subprocess.check_output([sys.executable, "-c", MEGABYTES_KEPT_AFTER_THREADS])) < 6
