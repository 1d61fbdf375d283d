import time

import numpy as np
import pytest

import driftlab
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.space import observer as lenses
from driftlab.simulation.space.build_scene import SceneRequest
from driftlab.simulation.space.observer import SceneObserver
from tests.experiments import experiment, labels_file
from tests.scenes import scene_of, stopped_at


def outcome(result):
    return [(one["digest"], one["risk"], one["failure"]) for one in result.to_dict()["learners"]]


@pytest.mark.parametrize("stream", ["hyperplane", "black-and-white", "intervals", "file"])
def test_looking_changes_no_result(stream, tmp_path):
    source = labels_file(tmp_path, "abba" * 100) | {"order": "shuffled"} if stream == "file" else {"kind": stream}
    learners = ["window-erm"] if stream == "intervals" else ["naive-bayes", "dwm", "hedge"]
    session = experiment(*learners, stream=source, repeats=2, probe=20, delay=3 * (stream == "file"))
    simulation, lens = Simulation(session), SceneObserver(SceneRequest.of(session), "still")
    while not simulation.finished:
        if simulation.position % 150 == 0:
            assert all(sight.regions for sight in lens(simulation).learners)
        simulation.advance(simulation.position // 150 * 150 + 150)
    assert outcome(simulation.result()) == outcome(driftlab.run(session))


def test_a_thousand_repeats_ask_no_more_questions_than_one_and_show_the_same(monkeypatch):
    asked, predict = [], PrequentialLoop.predict
    monkeypatch.setattr(PrequentialLoop, "predict", lambda model, x: asked.append(x.size) or predict(model, x))
    one = scene_of(stopped_at(experiment("naive-bayes", length=100)))
    alone, asked[:] = sum(asked), []
    many = scene_of(stopped_at(experiment("naive-bayes", length=100, repeats=1000)))
    assert sum(asked) == alone and np.array_equal(
        one.learners[0].regions.grid.labels, many.learners[0].regions.grid.labels
    )


@pytest.mark.parametrize(("busy", "scenes"), [(True, 10), (False, 30)])
def test_a_busy_run_skips_more_frames_and_the_last_one_is_in_full(monkeypatch, busy, scenes):
    clock, compose = {"wall": 0.0, "work": 0.0}, lenses.compose

    def spend(seconds, working):
        clock.update(wall=clock["wall"] + seconds, work=clock["work"] + working * seconds)

    simulation = stopped_at(experiment(stream={"kind": "intervals"}), 1)
    monkeypatch.setattr(time, "perf_counter", lambda: clock["wall"])
    inside = Simulation.view
    monkeypatch.setattr(Simulation, "view", lambda run: inside(run)._replace(seconds=clock["work"]))
    monkeypatch.setattr(lenses, "compose", lambda *arguments: spend(0.1, False) or compose(*arguments))
    lens, seen = SceneObserver(SceneRequest.of(simulation.session), "moving"), set()
    for _ in range(90):
        simulation.advance(simulation.position + 1)
        spend(0.07 if busy else 0.04, busy)
        seen.add(lens(simulation))
    assert len(seen) == scenes
    while not simulation.finished:
        simulation.advance()
    last = lens(simulation)
    assert last.step == 400 and len(last.learners[0].regions.grid.labels) > len(
        seen.pop().learners[0].regions.grid.labels
    )


@pytest.mark.usefixtures("plugins")
def test_a_learner_that_has_failed_has_a_note_and_the_others_their_regions():
    failed, other = scene_of(stopped_at(experiment({"kind": "failing", "after": 5}, "majority"))).learners
    assert (failed.note, failed.regions) == ("It has failed.", None) and other.regions


def test_a_learner_that_cannot_answer_for_the_map_goes_on_with_the_run(monkeypatch):
    session = experiment("naive-bayes")
    simulation = stopped_at(session, 100)
    monkeypatch.setattr(PrequentialLoop, "predict", lambda model, x: 1 / 0)
    assert scene_of(simulation).learners[0].note == "It cannot be mapped. ZeroDivisionError: division by zero"
    while not simulation.finished:
        simulation.advance()
    assert outcome(simulation.result()) == outcome(driftlab.run(session))
