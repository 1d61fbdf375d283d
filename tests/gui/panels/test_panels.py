import numpy as np
import pytest
from PySide6.QtCore import Qt

from driftlab.charts.chart import Chart, Line
from driftlab.gui.common import theme
from driftlab.gui.panels.view import PanelView
from driftlab.session.edits import assign
from tests.experiments import experiment, vote

SESSION = experiment(vote("majority", "no-change", name="Vote"), "no-change", length=2000, window=100)


def grab(user, panel):
    return user.view(panel).grab().toImage()


def shows_colour(user, panel, colour):
    """Whether a column of the plot's right half has a pixel of just this colour."""
    image, box = grab(user, panel), user.plot(panel).box.sceneBoundingRect().toRect()
    xs, ys = range(box.center().x(), box.right(), 9), range(box.top(), box.bottom())
    return any(image.pixel(x, y) == colour.rgb() for x in xs for y in ys)


def time_ranges(user):
    names = "regret", "weights", "error"
    return {tuple(round(end) for end in user.plot(name).data_transform().x_range) for name in names}


def test_a_click_in_the_legend_hides_a_curve_and_another_brings_it_back(user):
    user.run(SESSION)
    colour = theme.LIGHT.learner(1)
    assert shows_colour(user, "error", colour)
    user.click_legend("error", "no-change")
    assert user.session.view.hidden == ("no-change",)
    assert not shows_colour(user, "error", colour)
    user.click_legend("error", "no-change")
    assert shows_colour(user, "error", colour)


def test_the_crosshair_reads_the_curves_and_marks_the_other_panels(user):
    user.run(SESSION)
    user.point("error", 1200)
    panels = user.window.workspace.area.panels
    step, readings = panels["error"].view.crosshair.readings()
    assert step == pytest.approx(1200, abs=5)
    lines = user.plot("error").chart.lines
    expected = [(line.label, f"{line.values[line.steps == step][0]:.2%}") for line in lines]
    assert [reading[1:] for reading in readings] == expected
    assert panels["weights"].view.crosshair.step == pytest.approx(1200, abs=5)
    user.point("weights", 1200)
    assert panels["weights"].view.crosshair.readings()[1][0][1] in ("majority", "no-change")


@pytest.mark.parametrize("earlier", [(), (Chart("Not over time", x_range=(-5, 5)),)])
def test_a_time_axis_of_one_example_cannot_be_panned_before_its_start(qtbot, earlier):
    qtbot.addWidget(view := PanelView())
    for chart in (*earlier, Chart("One example")):
        view.show_chart(chart)
    qtbot.keyClick(view, Qt.Key.Key_Left, Qt.KeyboardModifier.ControlModifier)
    assert view.plot.data_transform().x_range == (0, 1)


def test_a_crosshair_at_step_0_is_not_drawn_on_a_log_axis(user):
    user.run(experiment(view={"log_time": True}))
    view = user.window.workspace.area.panels["error"].view
    before = view.grab().toImage()
    view.crosshair.move_to(0)
    assert view.grab().toImage() == before


@pytest.mark.parametrize("values", [(5e-324, 0.5), (5e-324, 1e-320), (1e-300, 1e308), (1e307, 1e308)])
def test_a_log_axis_has_ticks_whatever_the_size_of_the_values(user, values):
    user.run(SESSION)
    view, plot = user.window.workspace.area.panels["error"].view, user.plot("error")
    line = Line("a", "a", 0, np.array([1, 2]), np.array(values))
    view.show_chart(chart := Chart("Extremes", lines=(line,), length=2, log_y=True))
    assert len(plot.y_ticks(plot.data_transform(), chart)) >= 2


@pytest.mark.parametrize("edit_comes_first", [True, False])
def test_undo_right_after_a_zoom_takes_back_the_last_step_and_keeps_it_to_redo(user, qtbot, edit_comes_first):
    user.run(SESSION)
    document, view = user.window.document, user.view("error")
    steps = [lambda: qtbot.keyClick(view, Qt.Key.Key_Plus), lambda: document.assign(("title",), "Edited")]
    for step in steps[:: -1 if edit_comes_first else 1]:
        step()
    document.undo()
    qtbot.wait(600)
    assert (user.session.title == "Edited", user.session.view.zoom) == (edit_comes_first, None)
    assert view.plot.data_transform().x_range == (0, 2000)
    document.redo()
    assert (user.session.title, user.session.view.zoom is not None) == ("Edited", edit_comes_first)


@pytest.mark.parametrize("reset", ["double-click", "button", "undo"])
def test_zoom_is_shared_by_the_panels_and_kept_in_the_session(user, reset):
    user.run(SESSION)
    user.scroll("weights", 1000, 2)
    user.scroll("weights", 1000, 2)
    ((first, last),) = time_ranges(user)
    assert 0 < first < 1000 < last < 2000
    user.wait(lambda: user.session.view.zoom)
    assert user.session.view.zoom == pytest.approx((first, last), abs=1)

    if reset == "double-click":
        widget, position = user.point("error", 1000)
        user.double_click(widget, position)
    else:
        user.click("Whole run") if reset == "button" else user.command("undo")
    assert (time_ranges(user), user.session.view.zoom) == ({(0, 2000)}, None)


def test_a_panel_that_first_opens_after_the_zoom_was_reset_shows_the_whole_run(user):
    user.run(assign(SESSION, ("view", "panels"), ["error"]))
    user.command("whole-run")
    user.window.workspace.area.panels["weights"].toggleViewAction().trigger()
    user.settle()
    assert user.plot("weights").data_transform().x_range == (0, 2000)


def test_every_choice_in_a_title_bar_draws_another_picture_without_a_new_run(user):
    learners = user.run(SESSION).learners
    for name in ("error", "weights"):
        for picker in filter(
            lambda picker: picker.isVisible(), user.window.workspace.area.panels[name].pickers.values()
        ):
            for index in (index for index in range(1, picker.count()) if "new run" not in picker.itemText(index)):
                before = grab(user, name)
                user.choose(picker, picker.itemData(index))
                assert grab(user, name) != before
    assert user.plot("weights").chart.layers.style == user.session.view.weights_style == "stacked"
    assert user.result.learners is learners


def test_log_time_applies_to_all_panels_and_log_values_to_one(user):
    user.run(SESSION)
    for switch in ("log x", "log y"):
        user.click(switch, user.window.workspace.area.panels["error"])
    assert user.plot("regret").data_transform().x.invert(user.plot("regret").box.width() / 2) == pytest.approx(
        2000**0.5
    )
    assert (user.plot("error").chart.log_y, user.plot("regret").chart.log_y) == (True, False)


def test_a_hidden_panel_catches_up_when_it_is_shown(user):
    user.start(SESSION)
    user.click("Hide regret")
    user.run()
    user.menu("View")["Regret"].trigger()
    user.wait(lambda: user.plot("regret").chart.lines)
    assert user.plot("regret").chart.lines[0].steps[-1] == 2000


def test_a_panel_opens_when_it_has_something_to_show_unless_it_was_closed(user):
    user.start(experiment("majority"))
    weights = user.window.workspace.area.panels["weights"]
    assert weights.isHidden()
    user.choose("learners.0.kind", "dwm")
    assert weights.isVisible()
    user.choose("learners.0.kind", "majority")
    assert weights.isHidden()
    user.command("undo")
    user.click("Hide weights")
    user.command("undo")
    user.command("redo")
    assert weights.isHidden()


def test_pointing_at_a_term_names_one_experts_share(user):
    stream = {"kind": "intervals", "gamma": 0, "target_speed": 1e-3}
    learner = {"kind": "smv", "size": 4, "base": {"kind": "erm"}}
    user.run(experiment(learner, stream=stream, bounds=["multiple-expert"], batch=50))
    view, last = user.view("terms"), user.result.bounds[0][1].rounds[-1]
    assert view.isVisible()
    view.crosshair.move_to(400, float(view.plot.data_transform().y(last.terms[0] + last.shares[0, 2] / 2)))
    assert (
        view.crosshair.area_segment()[1]
        == f"Expert of examples 151–200, weight 25.00%: adds {last.shares[0, 2]:.2%} to λ"
    )
    view.crosshair.move_to(400, float(view.plot.data_transform().y(1.5 * last.terms.sum())))
    assert view.crosshair.area_segment() is None


def test_a_title_does_not_repeat_the_learner_that_its_list_shows(user):
    title = user.window.workspace.area.panels["weights"].title
    one, two = (vote("majority", "no-change", name=name) for name in ("A (1)", "B"))
    user.run(experiment(one, two, repeats=2))
    assert title.text() == "Weights, first repeat"
    user.run(experiment(one))
    assert title.text() == "Weights in A (1)"
