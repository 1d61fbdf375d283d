"""A study in the window, and the terms panel."""

import driftlab
from driftlab.charts.page import Page
from driftlab.gui.export.figure import Figure
from driftlab.session.examples import for_study
from tests.experiments import experiment


def test_a_study_is_edited_run_exported_and_reopened(user, dialogs, tmp_path):
    user.menu("File", "New study")["Variance of a vote"].trigger()
    user.type("study.trials", "200")
    user.type("study.experts", "3 9")
    user.run()
    window = user.window
    assert [tile.heading.text() for tile in window.workspace.study.tiles.values()] == ["3 experts", "9 experts"]
    assert user.column("experts", window.workspace.tables.study) == ["3", "9"]
    assert window.workspace.tables.study.isVisible() and not window.workspace.area.isVisible()

    Figure(user.result, "all", Page(700, None, 100)).save("png", tmp_path / "study.png")
    assert driftlab.load(tmp_path / "study.png") == user.session
    dialogs.will_answer(tmp_path / "study.driftlab")
    user.command("save")
    user.command("new")
    assert window.workspace.area.panels["error"].isVisible() and window.workspace.tables.learners.isVisible()
    assert not window.workspace.study.isVisible()
    user.drop(tmp_path / "study.driftlab")
    user.wait(lambda: user.result and user.phase == "finished")
    assert list(window.workspace.study.tiles) == ["3-experts", "9-experts"]


def test_a_study_draws_as_it_goes_and_can_be_stopped(user):
    user.run_slowly(for_study("vote-variance"))
    user.command("stop")
    assert 0 < user.result.examples < user.result.length
    assert user.window.workspace.study.tiles["2-experts"].view.plot.chart.lines[0].values.sum() > 0.99


def test_pointing_at_a_term_names_one_experts_share(user):
    stream = {"kind": "intervals", "gamma": 0, "target_speed": 1e-3}
    learner = {"kind": "smv", "size": 4, "base": {"kind": "erm"}}
    user.run(experiment(learner, stream=stream, bounds=["multiple-expert"], batch=50))
    view, last = user.window.workspace.area.panels["terms"].view, user.result.bounds[0][1].rounds[-1]
    assert view.isVisible()
    view.crosshair.move_to(400, float(view.plot.data_transform().y(last.terms[0] + last.shares[0, 2] / 2)))
    assert (
        view.crosshair.area_segment()[1]
        == f"Expert of examples 151–200, weight 25.00%: adds {last.shares[0, 2]:.2%} to λ"
    )
    view.crosshair.move_to(400, float(view.plot.data_transform().y(1.5 * last.terms.sum())))
    assert view.crosshair.area_segment() is None
