import os

import numpy as np
import psutil
import pytest

import driftlab
from driftlab.sweeps.job import SweepJob
from tests.experiments import experiment, labels_file, python
from tests.sweeps.experiments import digests, eventually, has_ended, serial_digests, sweeping, worker_pids

SCRIPT = """
import driftlab

print("begun")


class Always:
    def predict(self, x):
        return 1

    def learn(self, x, y, weight):
        pass


@driftlab.register
class Own(driftlab.PythonLearner):
    kind: str = "own"

    def create(self, schema, random):
        return Always()


session = driftlab.Session.from_dict({"stream": {"kind": "sea"}, "learners": [{"kind": "own"}], "run": {"length": 50}})
print([cell.state for cell in driftlab.sweep(session, 1, vary={"run.seed": [1, 2]}).cells])
"""


def test_two_workers_give_the_digests_and_the_figures_of_ordinary_runs():
    sweep = {"learners.0.size": [10, 50], "stream.noise": [0, 0.2]}
    session = sweeping(sweep, "window-erm", "majority", stream={"kind": "intervals"}, repeats=3)
    result = driftlab.sweep(session, 2)
    assert digests(result.to_dict()) == serial_digests(session)
    assert len({own for own, _ in digests(result.to_dict())}) == 4
    for cell in result.cells:
        first = cell.result["learners"][0]
        assert len(set(cell.errors[0])) > 1
        assert (np.mean(cell.errors[0]), np.mean(cell.risks[0])) == pytest.approx((first["error"], first["risk"]))


def test_a_cell_that_crashes_fails_or_is_refused_costs_only_itself(scripted, tmp_path, capfd):
    stream = labels_file(tmp_path, "abab")
    actions = ["crash", "raise", "read", f"append {stream['path']}"]
    sweep = {"stream.path": [stream["path"], str(tmp_path / "none.csv")], "learners.0.action": actions}
    result = driftlab.sweep(sweeping(sweep, "scripted", stream=stream), 1, folder=tmp_path / "out")
    crashed, raised, whole, changed, *missing = (cell.failures for cell in result.cells)
    assert crashed == ["its worker died with exit status 7"]
    assert "as told" in raised[0] and result.cells[1].errors == (None,)
    assert whole == [] and result.cells[2].errors == ((0.5,),)
    assert changed == [f"{stream['path']} changed during the sweep"]
    assert missing == [[f"there is no file {tmp_path / 'none.csv'}"]] * 4
    assert len(list((tmp_path / "out").iterdir())) == 1
    assert capfd.readouterr().out == ""


def test_the_cell_of_a_killed_worker_is_run_again_and_a_stop_ends_the_workers(scripted, tmp_path):
    learner = {"kind": "scripted", "action": "wait", "pid_folder": str(tmp_path)}
    session = sweeping({"learners.0.action": ["", "wait"]}, learner, stream=labels_file(tmp_path, "abab"))
    job = SweepJob(session, 1)
    try:
        eventually(lambda: job.status.result.done)
        [first] = worker_pids(tmp_path)
        psutil.Process(first).kill()
        [second] = eventually(lambda: worker_pids(tmp_path) - {first})
        assert job.status.active and 2 * job.status.result.done == len(job.status.result.cells)
    finally:
        job.stop()
        job.thread.join(30)
    assert job.status.phase == "stopped"
    assert [cell.state for cell in job.status.result.cells] == ["finished", "pending"]
    assert second != os.getpid() and has_ended(second)


def test_a_script_without_a_main_guard_runs_once_and_its_learner_reaches_the_workers(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    assert python(str(script)).splitlines() == ["begun", "['finished', 'finished']"]


def test_a_job_that_cannot_begin_says_why():
    job = SweepJob(sweeping({"run.repeats": [1, 0]}))
    job.thread.join(30)
    assert job.status.phase == "failed" and "must be at least 1" in str(job.status.error)


@pytest.mark.parametrize(
    ("options", "message"), [({"workers": 0}, "from 1 to 256"), ({"scheduler": " "}, "address is empty")]
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(driftlab.InputError, match=message):
        driftlab.sweep(sweeping({"run.seed": [1]}), **options)


def test_run_takes_the_session_as_written_and_leaves_its_sweep_alone():
    runs = (driftlab.run(session) for session in (sweeping({"run.seed": [7, 8]}), experiment()))
    assert len({result.learners[0].prediction_hash for result in runs}) == 1
