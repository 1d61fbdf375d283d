"""Small sweeps, and learners that misbehave in a worker."""

import time
from pathlib import Path

import psutil

import driftlab
from driftlab.session.edits import with_sweep
from tests.experiments import experiment

PLUGIN = '''
import os
import sys
import time
from pathlib import Path

import driftlab


class Constant:
    def __init__(self, guess):
        self.guess = guess

    def predict(self, x):
        return self.guess

    def learn(self, x, y, weight):
        pass


@driftlab.register
class Puppet(driftlab.PythonLearner):
    """Always predicts one class, once it has done as it is told."""

    kind: str = "puppet"
    act: str = driftlab.parameter("", "What it does first.")
    stage: str = driftlab.parameter("", "A folder in which it leaves its process's number.")

    def create(self, schema, random):
        print("chatter")
        if self.stage:
            Path(self.stage, f"{os.getpid()}.pid").touch()
        if self.act == "crash":
            os._exit(7)
        if self.act == "raise":
            raise RuntimeError("as told")
        if self.act == "read":
            assert sys.stdin.read() == ""
        if self.act.startswith("append "):
            with open(self.act.removeprefix("append "), "a") as file:
                file.write("9,a\\n")
        while self.act == "wait" and not Path(self.stage, "go").exists():
            time.sleep(0.02)
        return Constant(0)
'''


def sweeping(sweep, *learners, **options):
    return with_sweep(experiment(*learners, **options), sweep)


def digests(result):
    """Those of each cell's learners, from ``sweep --json``."""
    return [[learner["digest"] for learner in cell["result"]["learners"]] for cell in result["cells"]]


def serial_digests(session):
    """The same from ordinary runs in this process."""
    grid = driftlab.SweepResult.pending(session).grid
    return digests({"cells": [{"result": driftlab.run(grid.session(cell)).to_dict()} for cell in range(len(grid))]})


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return found


def actors(stage):
    """The numbers of the processes in which a puppet has begun."""
    return {int(path.stem) for path in Path(stage).glob("*.pid")}


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
