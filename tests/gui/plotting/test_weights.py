"""The weights panel."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

from driftlab.charts.page import Page
from driftlab.gui.common import theme
from driftlab.gui.export.figure import Figure
from driftlab.gui.plotting.heat_map import heat_pixels
from driftlab.gui.plotting.weights import WeightAxes
from tests.ensemble_results import with_members
from tests.experiments import experiment, vote
from tests.gui.user import LEFT, PLAIN

MANY = experiment({"kind": "learn-nse", "base": {"kind": "stump"}}, length=4400, batch=20)
FEW = experiment(vote("majority", "no-change", "naive-bayes", beta=0.999))


def point(user, step, level):
    """Move the pointer to a level of the upper axes, and return what a click there takes."""
    plot, view = user.plot("weights"), user.window.workspace.area.panels["weights"].view
    upper = WeightAxes(plot.data_transform(), plot.chart, plot.colours).upper
    position = view.mapFromScene(plot.box.mapToScene(QPointF(float(upper.x(step)), float(upper.y(level)))))
    # From somewhere else, since a pointer that is already there makes no event.
    for place in (QPoint(), view.viewport().mapTo(user.window, position)):
        QTest.mouseMove(user.window.windowHandle(), place)
    return view.viewport(), LEFT, PLAIN, position


def read_out(user):
    return [reading[1:] for reading in user.window.workspace.area.panels["weights"].view.crosshair.readings()[1]]


def pixels(result, dark=False, height=400):
    image = Figure(result, "weights", Page(600, height, 108, dark, titled=False)).image()
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    # Below the legend and above the axis, as red, green and blue.
    return rows[50:-45, 300:500, 2::-1].astype(int)


def test_a_click_shows_the_history_of_the_expert_that_hover_names(user):
    learners = user.run(MANY).learners
    for clear in ("click", "Escape", "undo"):
        click = point(user, 4000, 73)
        [(name, _)] = read_out(user)
        QTest.mouseClick(*click)
        number, selected = user.session.view.weights_expert, user.plot("weights").chart.layers.selected
        assert name == selected.label == f"expert {number}" and number == pytest.approx(73, abs=2)
        weights = learners[0].members.weights[-1]
        assert selected.shares[-1] == pytest.approx(weights[number - 1] / weights.sum())
        assert user.result.learners is learners

        if clear == "Escape":
            user.window.workspace.area.panels["error"].view.setFocus()
            user.press("Esc")
        else:
            QTest.mouseClick(*click) if clear == "click" else user.command("undo")
        assert user.session.view.weights_expert is user.plot("weights").chart.layers.selected is None


def test_in_a_stack_another_click_and_the_arrow_keys_move_the_selection(user):
    user.run(FEW)
    QTest.mouseClick(*point(user, 300, 0.1))
    assert user.plot("weights").chart.layers.selected.label == "majority"
    click = point(user, 300, 0.9)
    assert [name for name, _ in read_out(user)] == ["naive-bayes", "majority"]
    QTest.mouseClick(*click)
    for key, number in (("Up", 3), ("Down", 2), ("Down", 1), ("Down", 1)):
        user.press(key)
        assert user.session.view.weights_expert == number


def test_escape_in_a_field_leaves_the_selection_alone(user):
    user.run(FEW)
    QTest.mouseClick(*point(user, 300, 0.1))
    user.type("run.seed", "7", then="Esc")
    assert (user.session.run.seed, user.session.view.weights_expert) == (1, 1)


@pytest.mark.parametrize("dark", [False, True])
def test_a_negative_weight_is_orange_and_a_positive_one_never_is(qapp, dark):
    column = pixels(with_members([3, -0.2, 3], weights_style="heat-map"), dark)[:, 0]
    low, middle, high = (column[round(len(column) * part)] for part in (0.85, 0.5, 0.15))
    assert middle[0] > middle[1] > middle[2]
    assert low.tolist() == high.tolist()
    positive = heat_pixels(np.linspace(0, 1, 500), theme.DARK if dark else theme.LIGHT).astype(int)
    assert (positive[:, 0] < positive[:, 1] + 5).all()


def test_in_a_stack_negative_weights_hang_below_zero(qapp):
    column = pixels(with_members([1, -1], weights_style="stacked"))[:, 0]
    # The range is from −50% to 100%, of which the top third is empty.
    empty, above, below = (column[round(len(column) * part)].tolist() for part in (0.15, 0.5, 0.85))
    assert empty == [255] * 3 and empty != above != below != empty


@pytest.mark.parametrize("leader", range(200, 206))
def test_a_lone_leader_shows_even_where_rows_are_far_thinner_than_a_pixel(qapp, leader):
    column = pixels(with_members(np.arange(400) == leader, weights_style="heat-map"), height=170)[:, 0]
    assert np.median(column[:, 0]) - column[:, 0].min() > 12


@pytest.mark.parametrize("style", ["stacked", "heat-map"])
def test_an_export_draws_the_selected_history_and_accepts_a_member_that_never_existed(qapp, style):
    plain, selected, absent = (
        pixels(with_members([1, 2], weights_style=style, weights_expert=number))[-40, 0] for number in (None, 2, 99)
    )
    assert (plain != selected).any() and (selected != absent).any()
    assert (absent > 225).all()
