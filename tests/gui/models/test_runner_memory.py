"""A run that is no longer shown is freed at once, without Python's collector."""

import gc
import time
import weakref
from types import SimpleNamespace

import pytest
from PySide6.QtTest import QTest

from driftlab.bounds.terms.evaluate import TermEvaluator
from driftlab.session.edits import intervene
from driftlab.session.examples import blank, for_study
from driftlab.simulation.engine.learner_run import LearnerRun
from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.engine.study_run import StudyRun
from driftlab.simulation.live.playback import Playback
from driftlab.simulation.metrics.recorder import Recorder
from driftlab.simulation.result import RunData
from driftlab.sweeps.engine import _Sweep
from driftlab.sweeps.job import SweepJob
from tests.experiments import experiment, labels_file, matrix

SESSION = experiment("majority", "no-change", bounds=[{"kind": "window-confidence", "m": 50}], length=6007, probe=10)
RUN_CLASSES = Playback, Simulation, StudyRun, LearnerRun, TermEvaluator, RunData, SweepJob, _Sweep


@pytest.fixture
def alive(monkeypatch):
    """A function that names the run objects still alive, checkpoints included, once they have had time to be freed."""
    monkeypatch.setattr(gc, "collect", lambda *_: 0)

    def parts():
        return [part for part in gc.get_objects() if type(part) in RUN_CLASSES]

    earlier = weakref.WeakValueDictionary({id(part): part for part in parts()})

    def remaining():
        references, deadline = [weakref.ref(part) for part in parts() if id(part) not in earlier], time.monotonic() + 20
        while any(part() for part in references) and time.monotonic() < deadline:
            QTest.qWait(20)
        return sorted({type(part()).__name__ for part in references if part()})

    return remaining


def divide_by_zero(*_):
    return 1 / 0


def restart(user, _):
    user.run(SESSION)
    user.run()


def edit(user, _):
    user.run_slowly(SESSION)
    user.window.document.assign(("run", "seed"), 2)
    user.wait(lambda: user.result and user.result.session.run.seed == 2)


def stop(user, _):
    user.run_slowly(SESSION)
    user.command("stop")


def scrub(user, _):
    user.run(SESSION)
    user.window.runner.pin()
    user.window.runner.seek(100)
    user.wait(lambda: user.result.examples == 100)


def steer_too_late(user, _):
    user.run_slowly(SESSION)
    user.window.runner.steer(lambda session, step: intervene(session, 0, "drift", None))
    user.wait(lambda: user.window.runner.status.error)


def reject_the_session(user, _):
    user.start(experiment(batch=400))
    user.command("run")
    user.wait_for("failed")


def crash(user, given):
    given.monkeypatch.setattr(Simulation, "_run_piece", divide_by_zero)
    user.start(SESSION)
    user.command("run")
    user.wait_for("failed")
    assert user.window.runner.status.internal_error.__traceback__


def fail_a_learner(user, given):
    given.monkeypatch.setattr(Recorder, "record", divide_by_zero)
    assert user.run(SESSION).learners[0].failure


def read_a_file(user, given):
    user.run(experiment(stream=labels_file(given.folder, "abba" * 9)))


def evaluate_terms(user, _):
    user.run(experiment({"kind": "wmv", "chunk": 100}, bounds=["multiple-expert"]))


def study(user, _):
    user.run_slowly(for_study("vote-variance"))


def sweep(user, _):
    user.start(SESSION.from_dict(experiment().to_dict() | {"sweep": {"run.seed": [1]}}))
    user.command("run")
    user.wait(lambda: user.window.workspace.sweep_mode.runner.status.phase == "finished")


@pytest.mark.parametrize(
    "act",
    matrix(
        [
            restart,
            edit,
            stop,
            scrub,
            steer_too_late,
            reject_the_session,
            crash,
            fail_a_learner,
            read_a_file,
            evaluate_terms,
            study,
            sweep,
        ],
        everyday={restart, crash},
    ),
)
def test_opening_another_session_frees_all_runs_before_it(user, alive, monkeypatch, tmp_path, act):
    assert not gc.isenabled()
    act(user, SimpleNamespace(monkeypatch=monkeypatch, folder=tmp_path))
    user.start(blank())
    assert alive() == []


def test_a_restart_frees_the_run_before_it_though_its_curves_are_pinned(user):
    user.run(SESSION)
    playback = weakref.ref(user.window.runner._playback)
    user.window.runner.pin()
    user.run()
    QTest.qWait(100)
    assert playback() is None and user.window.runner.view_state.pinned_runs
