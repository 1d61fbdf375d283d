import threading

import numpy as np
import pytest

import driftlab
from driftlab.session.edits import assign
from driftlab.session.examples import examples
from driftlab.simulation.engine.loop import Simulation
from driftlab.simulation.live import checkpoints as module
from driftlab.simulation.live.checkpoints import Checkpoints, with_replay_warnings
from tests.experiments import experiment, full_output

SESSION = experiment("naive-bayes", "majority", length=2000, repeats=2)
REPRESENTATIVE = "sea-forgetting", "one-inclusion", "gradual-drift", "steering", "fixed-share", "terms-real-drift"


def run_to(simulation, step, checkpoints=None, block=100):
    while simulation.position < step:
        simulation.advance(min(step, simulation.position + block))
        if checkpoints:
            checkpoints.save_if_due(simulation, 1000)
    return simulation


def recorded(session, block=100):
    simulation, checkpoints = Simulation(session), Checkpoints()
    checkpoints.save_if_due(simulation, 0)
    return run_to(simulation, simulation.length, checkpoints, block), checkpoints


def short_examples():
    """Those with bounds, which keep state of their own, or with a delay, a budget or a probe."""
    for name, path in examples().items():
        session = driftlab.load(path)
        run = session.run
        plain = session.study is None and session.stream.default_length and not getattr(session, "sweep", None)
        if plain and (session.bounds or run.delay or run.batch > 1 or run.budget < 1 or run.probe):
            yield pytest.param(session, id=name, marks=() if name in REPRESENTATIVE else pytest.mark.exhaustive)


@pytest.mark.parametrize("session", list(short_examples()))
def test_a_replay_from_a_checkpoint_equals_a_fresh_run_stopped_there(session):
    session = assign(session, ("run", "repeats"), min(session.run.repeats, 2))
    step = min(session.run.length * 7 // 10, 1700 + 2 * session.run.batch)
    simulation, checkpoints = Simulation(session), Checkpoints()
    run_to(simulation, step + step // 4, checkpoints, step // 3 + 1)
    before = full_output(simulation.result())

    replay = checkpoints.nearest(step, simulation)
    assert 0 < replay.position < step
    assert full_output(run_to(replay, step).result()) == full_output(driftlab.run(session, until=step))
    assert full_output(simulation.result()) == before


def test_a_checkpoint_serves_any_number_of_times_and_the_end_needs_no_replay():
    finished, checkpoints = recorded(SESSION)
    current = finished
    for step in (1250, 1250, 1210, 30, 0):
        current = run_to(checkpoints.nearest(step, current), step)
        assert full_output(current.result()) == full_output(run_to(Simulation(SESSION), step).result())
    assert checkpoints.nearest(2000, current) is finished


def test_checkpoints_are_thinned_evenly_to_a_count(monkeypatch):
    monkeypatch.setattr(module, "MAX_CHECKPOINTS", 6)
    simulation, checkpoints = Simulation(SESSION), Checkpoints()
    checkpoints.save_if_due(simulation, 0)
    monkeypatch.setattr(module, "_RUN_TO_COPY_RATIO", 0)
    checkpoints._spacing = 1
    while not simulation.finished:
        simulation.advance(simulation.position + 50)
        checkpoints.save_if_due(simulation, 1)
    assert checkpoints.steps == [0, 400, 800, 1200, 1600]


def test_checkpoints_keep_to_their_memory_and_a_run_too_large_has_none(monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES", 1 << 20)
    _, checkpoints = recorded(SESSION)
    assert 1 < len(checkpoints.steps) < 19 and sum(size for _, size in checkpoints._checkpoints) <= 1 << 20
    finished, checkpoints = recorded(assign(SESSION, ("run", "repeats"), 200))
    assert checkpoints.steps == [] and checkpoints.nearest(500, finished) is None


def test_a_learner_that_cannot_be_copied_is_replayed_from_the_start(plugins, monkeypatch):
    create = plugins[0].create

    def with_lock(*given):
        model = create(*given)
        model.lock = threading.Lock()
        return model

    monkeypatch.setattr(plugins[0], "create", with_lock)
    finished, checkpoints = recorded(experiment("centroid"))
    assert checkpoints.steps == [0] and checkpoints.nearest(300, finished).position == 0


def test_a_learner_that_does_not_repeat_itself_is_named(plugins, monkeypatch):
    session, shared = experiment("majority", "centroid"), np.random.default_rng(1)
    original = driftlab.run(session)
    assert with_replay_warnings(driftlab.run(session, until=300), original).warnings == ()
    monkeypatch.setattr("tests.plugins.NearestMean.predict", lambda *_: shared.integers(2))
    [warning] = with_replay_warnings(driftlab.run(session, until=300), original).warnings
    assert warning.startswith("centroid does not repeat itself")


def test_a_run_cannot_stop_past_its_end():
    with pytest.raises(driftlab.InputError, match="the run has steps 1 to 2,000"):
        driftlab.run(SESSION, until=2001)
