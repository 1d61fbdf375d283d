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


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
def test_a_run_reuses_the_memory_of_its_blocks():
    pages_of_inputs = 2_000_000 * 10 * 8 // 4096
    assert int(subprocess.check_output([sys.executable, "-c", FAULTS_OF_A_SECOND_RUN])) < pages_of_inputs / 4
