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
class Scripted(driftlab.PythonLearner):
    """Always predicts one class, once it has done as it is told."""

    kind: str = "scripted"
    action: str = driftlab.parameter("", "What it does first.")
    pid_folder: str = driftlab.parameter("", "A folder in which it leaves its process ID.")

    def create(self, schema, random):
        print("chatter")
        if self.pid_folder:
            Path(self.pid_folder, f"{os.getpid()}.pid").touch()
        if self.action == "crash":
            os._exit(7)
        if self.action == "raise":
            raise RuntimeError("as told")
        if self.action == "read":
            assert sys.stdin.read() == ""
        if self.action.startswith("append "):
            with open(self.action.removeprefix("append "), "a") as file:
                file.write("9,a\\n")
        while self.action == "wait" and not Path(self.pid_folder, "go").exists():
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
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def worker_pids(pid_folder):
    """The IDs of the processes in which a scripted learner has begun."""
    return {int(path.stem) for path in Path(pid_folder).glob("*.pid")}


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
