import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage

from driftlab.gui.common import theme


@pytest.fixture
def planner(calculator):
    return calculator.planner


def colour_at(view, error, rate):
    image = view.grab().toImage()
    return image.pixelColor(position(view, error, rate) * image.devicePixelRatio())


def position(view, error, rate):
    transform = view.plot.data_transform()
    return view.map_from_box(QPointF(float(transform.x(error)), float(transform.y(rate))))


def test_the_figures_follow_the_typing(planner, retype):
    assert planner.cards["necessary_gamma"].condition.text() == "γ ≥ 0.148"
    retype(planner.fields.boxes["d"], "1")
    retype(planner.fields.boxes["eps"], "0.1")
    assert planner.cards["sufficient_gamma"].condition.text() == "γ < 1.56 × 10⁻⁵"
    assert planner.cards["sufficient_t"].condition.text() == "t > 25"
    assert "d of at least 3" in planner.cards["necessary_gamma"].explanation.text()


def test_a_bad_value_is_explained_and_leaves_no_stale_figure_to_read_or_save(planner, retype):
    retype(planner.fields.boxes["eps"], "5")
    assert "at most 0.5" in planner.fields.messages["eps"].text()
    assert {card.condition.text() for card in planner.cards.values()} == {"–"}
    assert not any(widget.isEnabled() for widget in (planner.view, *planner.buttons.values()))
    retype(planner.fields.boxes["eps"], "0.5")
    assert planner.fields.messages["eps"].isHidden() and planner.buttons["png"].isEnabled()


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_each_region_is_tinted_only_where_it_is_proved(planner, colours):
    theme.apply(colours)
    learnable, impossible = colour_at(planner.view, 0.03, 3e-11), colour_at(planner.view, 0.014, 0.3)
    assert learnable.blue() > learnable.red() + 20 and impossible.red() > impossible.blue() + 10
    for error, rate in [(0.014, 3e-4), (0.3, 0.5)]:
        assert colour_at(planner.view, error, rate) == QColor(colours.surface)


def test_dragging_on_the_plot_picks_the_error_and_the_axis_holds_still(planner, qtbot):
    view = planner.view.viewport()
    qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=position(planner.view, 0.2, 1e-5))
    assert planner.fields.texts()["eps"] == "0.2"
    for x in (3, 2, 1):
        qtbot.mouseMove(view, QPoint(x, 200))
    qtbot.mouseRelease(view, Qt.MouseButton.LeftButton, pos=QPoint(1, 200))
    assert planner.chart.plan.eps == planner.chart.errors[0] == 0.001


def test_the_plot_is_saved_in_each_format_and_a_failure_is_explained(planner, retype, dialogs, tmp_path):
    retype(planner.fields.boxes["d"], "12")
    dialogs.will_answer(*[tmp_path / "plan"] * 3, tmp_path / "nowhere" / "plan")
    for button in planner.buttons.values():
        button.click()
    assert QImage(tmp_path / "plan.png").dotsPerMeterX() == round(300 / 0.0254)
    assert "VC dimension 12" in (tmp_path / "plan.svg").read_text(encoding="utf-8")
    assert (tmp_path / "plan.csv").read_text().splitlines()[1].startswith("12,0.001,")
    planner.buttons["png"].click()
    assert planner.message.message.text().startswith("Cannot write")
