import pytest

from driftlab.charts.sweep.axes import learner_names
from driftlab.cli.options import SessionRequest
from driftlab.cli.sweep import _name_axes
from driftlab.session.edits import assign_text, with_axes
from driftlab.session.examples import load_path_or_example
from driftlab.sweeps.grid import SweepGrid
from tests.experiments import experiment

SEA = load_path_or_example("sea-forgetting")


def test_a_new_kind_resets_a_chosen_name_also_in_bounds_and_the_view():
    session = assign_text(assign_text(SEA, 'view={"hidden": ["DWM"], "weights_of": "DWM"}'), "learners.1.kind=vfdt")
    assert session.names == ["Naive Bayes", "vfdt", "Weighted vote"]
    assert (session.bounds[0].learner, session.view.hidden, session.view.weights_of) == ("vfdt", ("vfdt",), "vfdt")
    assert assign_text(SEA, "learners.1.kind=dwm").names == SEA.names


@pytest.mark.parametrize(
    ("name", "change", "stays"),
    [
        ("Naive Bayes, reset", "base.kind=vfdt", False),
        ("NB + reset", 'base={"kind": "vfdt"}', False),
        ("NaiveBayes", "base.kind=vfdt", False),
        ("Reset by ADWIN", "detector.kind=ddm", False),
        ("Reset by ADWIN", "base.kind=vfdt", True),
        ("Naive Bayes, reset", 'base={"kind": "dwm", "base": {"kind": "naive-bayes"}}', True),
        ("Reset on drift", "detector.kind=ddm", True),
    ],
)
def test_a_new_nested_kind_resets_a_name_only_if_it_mentions_the_old_one(name, change, stays):
    parts = {"base": {"kind": "naive-bayes"}, "detector": {"kind": "adwin"}}
    session = experiment({"kind": "reset-on-drift", "name": name, **parts}, bounds=["window-confidence"])
    session = assign_text(session, f"learners.0.{change}")
    assert session.names == [name if stays else "reset-on-drift"] == [session.bounds[0].learner]


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_that_is_set_wins_in_either_order(order):
    assignments = ("learners.1.name=Mine", "learners.1.kind=vfdt")[::order]
    session = SessionRequest(assignments, (), False).load("sea-forgetting")
    assert (session.names[1], session.learners[1].kind, session.bounds[0].learner) == ("Mine", "vfdt", "Mine")


def test_the_cells_of_a_sweep_are_named_by_their_kinds_unless_a_name_is_set():
    def names(session):
        return [learner_names(session)[0], *(SweepGrid(session).session(cell).names[0] for cell in (0, 1))]

    session = with_axes(SEA, {"learners.0.kind": ["naive-bayes", "vfdt"]})
    assert names(session) == ["Learner 1", "Naive Bayes", "vfdt"]
    assert names(with_axes(session, _name_axes(session, {("learners", 0, "name"): "Mine"}))) == ["Mine"] * 3
    nested = with_axes(
        experiment({"kind": "dwm", "name": "DWM of NB"}), {"learners.0.base.kind": ["naive-bayes", "vfdt"]}
    )
    assert names(nested) == ["Learner 1", "DWM of NB", "dwm"]
