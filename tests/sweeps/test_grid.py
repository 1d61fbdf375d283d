import pytest

from driftlab import InputError
from driftlab.session.edits import assign_text, with_sweep
from driftlab.session.storage import prepare_for_saving
from driftlab.sweeps.grid import SweepGrid
from tests.experiments import experiment, labels_file
from tests.sweeps.experiments import sweeping


def test_the_last_axis_moves_fastest_and_a_cell_is_what_set_would_make():
    grid = SweepGrid(sweeping({"run.seed": [5, 6], "stream.noise": [0, 0.1, 0.2]}))
    assert (len(grid), grid.position(4)) == (6, (1, 1))
    assert grid.settings(2) == {"run.seed": 5, "stream.noise": 0.2}
    assert grid.session(2) == assign_text(assign_text(experiment(), "run.seed=5"), "stream.noise=0.2")


@pytest.mark.parametrize(
    "streams", [{"stream.kind": ["sea", "hyperplane"]}, {"stream": [{"kind": "sea"}, {"kind": "hyperplane"}]}]
)
def test_a_component_is_chosen_before_what_is_set_within_it(streams):
    grid = SweepGrid(sweeping({"stream.noise": [0.25], **streams}))
    chosen = [(stream.kind, stream.noise) for stream in (grid.session(cell).stream for cell in range(2))]
    assert chosen == [("sea", 0.25), ("hyperplane", 0.25)]


def test_values_that_are_valid_only_together_are_set_together():
    learner = {"kind": "reset-on-drift", "detector": {"kind": "kswin"}}
    grid = SweepGrid(sweeping({"learners.0.detector.sample": [400], "learners.0.detector.window": [800]}, learner))
    detector = grid.session(0).learners[0].detector
    assert (detector.sample, detector.window) == (400, 800)


def test_another_file_is_not_held_to_the_checksum_of_the_first(tmp_path):
    saved = prepare_for_saving(experiment(stream=labels_file(tmp_path, "abab")))
    assert saved.stream.checksum
    assert SweepGrid(with_sweep(saved, {"stream.path": ["other.csv"]})).session(0).stream.checksum is None


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"run.repeats": [1, 0], "run.seed": [1, 2]}, "sweep: run.repeats: must be at least 1, not 0"),
        ({"stream.kind": ["sea", "hyperplain"]}, "did you mean 'hyperplane'"),
        ({"learners.0.kind": ["dwm"], "learners.0.perod": [1]}, "did you mean 'period'"),
    ],
)
def test_a_value_that_no_cell_can_take_is_refused(sweep, message):
    with pytest.raises(InputError, match=message):
        SweepGrid(sweeping(sweep)).check()


def test_a_value_that_some_cell_can_take_is_let_through():
    grid = SweepGrid(sweeping({"learners.0.name": ["a", "b"], "learners.1.name": ["a", "b"]}, "majority", "majority"))
    grid.check()
    with pytest.raises(InputError, match="already called"):
        grid.session(0)
