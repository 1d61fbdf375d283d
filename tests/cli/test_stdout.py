"""Standard output holds only a command's results."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it has no /dev/stdout")

NOISY = """
import atexit, ctypes, os, sys
import driftlab

def noise():
    print("noise")
    print("noise", file=sys.__stdout__)
    os.write(1, b"noise\\n")
    ctypes.CDLL(None).puts(b"noise")

noise()
atexit.register(noise)

class Model:
    def predict(self, x):
        return noise() or 0

    def learn(self, x, y, weight):
        noise()

@driftlab.register
class Noisy(driftlab.PythonLearner):
    kind: str = "noisy"

    def create(self, schema, random):
        return noise() or Model()
"""


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    (tmp_path / "d.csv").write_text("x,y\n1,a\n2,b\n3,a\n")
    session = {"format": 2, "stream": {"kind": "file", "path": "d.csv"}, "learners": [{"kind": "noisy"}]}
    (tmp_path / "s.driftlab").write_text(json.dumps(session))

    def run(arguments):
        line = f'"{sys.executable}" -m driftlab --plugin noisy.py {arguments}'
        return subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run


def test_a_plug_ins_prints_go_to_standard_error_and_a_pipe_takes_files(shell):
    ended = shell("run s.driftlab --csv /dev/stdout --json")
    curves, brace, rest = ended.stdout.partition("{")
    assert json.loads(brace + rest)["learners"][0]["name"] == "noisy" and ended.stderr.count("noise\n") > 20
    assert curves.startswith("step,") and "noise\n" not in curves


def test_a_file_that_the_shell_appends_to_keeps_its_text_and_gets_no_table(shell, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    ended = shell("run s.driftlab --csv /dev/stdout >> log")
    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier\nstep,") and "3 examples" not in text and "3 examples" in ended.stderr


@pytest.mark.parametrize("arguments", ["export s.driftlab - >> d.csv", "run s.driftlab --json --csv out > out"])
def test_redirected_output_counts_as_an_output(shell, tmp_path, arguments):
    assert "choose another name" in shell(arguments).stderr
    assert (tmp_path / "d.csv").read_text().count("\n") == 4
