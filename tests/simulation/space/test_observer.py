import time

import numpy as np
import pytest

import driftlab
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.space import observer as module
from driftlab.simulation.space.build_scene import SceneRequest
from driftlab.simulation.space.observer import SceneObserver
from tests.experiments import experiment, labels_file
from tests.scenes import scene_of, stopped_at


def outcome(result):
    return [(row["digest"], row["risk"], row["failure"]) for row in result.to_dict()["learners"]]


@pytest.mark.parametrize("stream", ["hyperplane", "black-and-white", "intervals", "file"])
def test_observing_changes_no_result(stream, tmp_path):
    source = labels_file(tmp_path, "abba" * 100) | {"order": "shuffled"} if stream == "file" else {"kind": stream}
    learners = ["window-erm"] if stream == "intervals" else ["naive-bayes", "dwm", "hedge"]
    session = experiment(*learners, stream=source, repeats=2, probe=20, delay=3 * (stream == "file"))
    simulation, observer = Simulation(session), SceneObserver(SceneRequest.of(session), "still")
    while not simulation.finished:
        if simulation.position % 150 == 0:
            assert all(learner.regions for learner in observer(simulation).learners)
        simulation.advance(simulation.position // 150 * 150 + 150)
    assert outcome(simulation.result()) == outcome(driftlab.run(session))


def test_a_thousand_repeats_need_no_more_predictions_than_one_and_show_the_same(monkeypatch):
    sizes, predict = [], PrequentialLoop.predict
    monkeypatch.setattr(PrequentialLoop, "predict", lambda model, x: sizes.append(x.size) or predict(model, x))
    one = scene_of(stopped_at(experiment("naive-bayes", length=100)))
    alone, sizes[:] = sum(sizes), []
    many = scene_of(stopped_at(experiment("naive-bayes", length=100, repeats=1000)))
    assert sum(sizes) == alone and np.array_equal(
        one.learners[0].regions.grid.labels, many.learners[0].regions.grid.labels
    )


@pytest.mark.parametrize(("busy", "scenes"), [(True, 10), (False, 30)])
def test_a_busy_run_skips_more_frames_and_the_last_one_is_in_full(monkeypatch, busy, scenes):
    clock, build_scene = {"wall": 0.0, "work": 0.0}, module.build_scene

    def spend(seconds, working):
        clock.update(wall=clock["wall"] + seconds, work=clock["work"] + working * seconds)

    simulation = stopped_at(experiment(stream={"kind": "intervals"}), 1)
    monkeypatch.setattr(time, "perf_counter", lambda: clock["wall"])
    view = Simulation.view
    monkeypatch.setattr(Simulation, "view", lambda run: view(run)._replace(seconds=clock["work"]))
    monkeypatch.setattr(module, "build_scene", lambda *arguments: spend(0.1, False) or build_scene(*arguments))
    observer, seen = SceneObserver(SceneRequest.of(simulation.session), "moving"), set()
    for _ in range(90):
        simulation.advance(simulation.position + 1)
        spend(0.07 if busy else 0.04, busy)
        seen.add(observer(simulation))
    assert len(seen) == scenes
    while not simulation.finished:
        simulation.advance()
    last = observer(simulation)
    assert last.step == 400 and len(last.learners[0].regions.grid.labels) > len(
        seen.pop().learners[0].regions.grid.labels
    )


@pytest.mark.usefixtures("plugins")
def test_a_learner_that_has_failed_has_a_note_and_the_others_their_regions():
    failed, other = scene_of(stopped_at(experiment({"kind": "failing", "after": 5}, "majority"))).learners
    assert (failed.note, failed.regions) == ("It has failed.", None) and other.regions


def test_a_learner_that_cannot_predict_the_grid_goes_on_with_the_run(monkeypatch):
    session = experiment("naive-bayes")
    simulation = stopped_at(session, 100)
    monkeypatch.setattr(PrequentialLoop, "predict", lambda model, x: 1 / 0)
    assert scene_of(simulation).learners[0].note == "It cannot be mapped. ZeroDivisionError: division by zero"
    while not simulation.finished:
        simulation.advance()
    assert outcome(simulation.result()) == outcome(driftlab.run(session))
