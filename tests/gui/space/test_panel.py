import csv

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QHelpEvent, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

import driftlab
from driftlab.gui.common import theme
from driftlab.gui.space.painter import class_colour
from driftlab.session.examples import for_study
from tests.experiments import experiment
from tests.gui.user import LEFT, PLAIN
from tests.scenes import scene_of, stopped_at, table_file

OPEN = {"panels": ["error", "space"]}
SESSION = experiment(
    "naive-bayes", "majority", "no-change", {"kind": "no-change", "name": "fourth"}, length=2000, view=OPEN
)


def panel(user):
    return user.window.workspace.area.space


def shown_scene(user, condition=lambda scene: True):
    """The scene on the screen, once there is one of that kind."""
    user.wait(lambda: (space := panel(user).view.plot.chart.space) and condition(space.scene))
    return panel(user).view.plot.chart.space.scene


def pixel(user, tile, *values):
    view = panel(user).view
    transform = view.plot.lay_out().tiles[tile]
    y = transform.y(values[1]) if len(values) > 1 else transform.box.top() + 3
    return view.map_from_box(QPointF(float(transform.x(values[0])), float(y)))


def options(user):
    menu = panel(user).options.menu()
    menu.aboutToShow.emit()
    return {action.text(): action for action in menu.actions()}


def test_it_is_closed_and_idle_until_asked_for_and_then_needs_no_rerun(user):
    before = user.run(experiment("naive-bayes")).learners[0]
    assert panel(user).isHidden() and user.window.runner.view_state.scene is None
    user.click("Look inside")
    assert shown_scene(user).step == 400 and user.phase == "finished" and not panel(user).open_button.isVisible()
    assert (user.result.learners[0].prediction_hash, user.result.learners[0].seconds) == (
        before.prediction_hash,
        before.seconds,
    )
    assert not user.window.document.modified and user.menu("View")["Space"].isChecked()
    user.press("Ctrl+I")
    user.wait(lambda: user.window.runner.view_state.scene is None)
    assert panel(user).isHidden() and panel(user).open_button.isVisible()


def test_it_moves_with_the_run_and_is_in_full_when_paused_or_scrubbed(user):
    user.run_slowly(SESSION)
    first = shown_scene(user)
    shown_scene(user, lambda scene: scene.step > first.step)
    user.command("run")
    shown_scene(
        user, lambda scene: scene.step == user.result.examples and len(scene.learners[0].regions.grid.labels) == 513
    )
    for step in (1500, 700):
        user.window.runner.seek(step)
        scene, fresh = (
            shown_scene(user, lambda scene, step=step: scene.step == step),
            scene_of(stopped_at(SESSION, step)),
        )
        assert np.array_equal(scene.learners[0].regions.grid.labels, fresh.learners[0].regions.grid.labels)
        assert np.array_equal(scene.examples.positions, fresh.examples.positions)
    assert panel(user).title.text() == "Space after 700 examples"


def test_the_boundary_follows_an_intervention(user):
    user.run_slowly(experiment(stream={"kind": "sea", "drift": {"kind": "none"}}, length=20_000, view=OPEN))
    assert np.median(shown_scene(user).target.boundary[0].sum(axis=1)) == pytest.approx(8, abs=0.05)
    user.click("Drift now")
    user.wait(lambda: user.session.interventions)
    after = shown_scene(user, lambda scene: scene.step > user.session.interventions[0].at)
    assert np.median(after.target.boundary[0].sum(axis=1)) == pytest.approx(9, abs=0.05)


def test_a_layout_from_before_there_was_a_space_panel_still_gives_it_room(launch):
    first = launch()
    first.window.workspace.area.removeDockWidget(panel(first))
    first.window.close()
    user = launch()
    user.run(SESSION)
    shown_scene(user)
    assert panel(user).view.width() > 400 and panel(user).view.height() > 300


@pytest.mark.parametrize("name", ["light", "dark"])
def test_the_regions_are_painted_in_their_classes_colours_where_they_are(user, name):
    user.window.set_theme(name)
    hidden = {"hidden": ["space.examples", "space.wrong"]}
    user.run(experiment("naive-bayes", length=2000, view=OPEN | hidden | {"space_features": ["x3", "x2"]}))
    shown_scene(user)
    image = panel(user).view.grab().toImage()
    for values, label in (((2, 0.5), 1), ((9, 0.5), 1), ((2, 9), 0)):
        assert image.pixelColor(pixel(user, 0, *values)).name() == class_colour(label, theme.current(), 0.17).name()


def test_one_feature_has_a_row_for_the_density_the_examples_the_target_and_each_learner(user):
    user.run(experiment("window-erm", "majority", stream={"kind": "intervals"}, view=OPEN))
    shown_scene(user)
    image = panel(user).view.grab().toImage()
    assert len(panel(user).view.plot.lay_out().tiles) == 5 and not panel(user).pickers[0].isVisible()
    for row in (2, 3):
        colours = [image.pixelColor(pixel(user, row, x)).name() for x in (0.2, 0.8)]
        assert colours == [class_colour(label, theme.current(), 0.8).name() for label in (0, 1)]


def test_a_pair_is_chosen_exchanged_and_undone(user):
    user.run(SESSION)
    assert (
        shown_scene(user).features == (0, 1)
        and "held at usual values: x3 = " in panel(user).view.plot.chart.space.caption
    )
    user.choose(panel(user).pickers[1], "x3")
    shown_scene(user, lambda scene: scene.features == (0, 2))
    user.choose(panel(user).pickers[0], "x3")
    shown_scene(user, lambda scene: scene.features == (2, 0))
    assert user.session.view.space_features == ("x3", "x1") and not user.window.runner.stale
    assert [picker.currentText() for picker in panel(user).pickers] == ["x3", "x1"]
    user.command("undo")
    shown_scene(user, lambda scene: scene.features == (0, 2))
    user.window.document.assign(("stream",), {"kind": "stagger"})
    assert user.session.view.space_features is None


def test_learners_are_put_side_by_side_and_keep_their_place_when_renamed(user):
    user.run(SESSION)
    assert len(shown_scene(user).learners) == 3
    for name in ("fourth", "majority", "no-change", "naive-bayes"):
        options(user)[name].trigger()
    shown_scene(user, lambda scene: [learner.learner for learner in scene.learners] == [3])
    assert not options(user)["fourth"].isEnabled()
    user.type("learners.3.name", "A & B")
    assert user.session.view.space_learners == ("A & B",) and options(user)["A && B"].isChecked()
    assert panel(user).view.plot.chart.space.names[3] == "A & B"


def test_layers_are_switched_in_the_legend_or_the_menu(user):
    user.run(SESSION)
    shown_scene(user)
    view = panel(user).view

    def second_tile():
        box = view.plot.lay_out().tiles[1].box
        return view.grab(QRect(view.map_from_box(box.topLeft()), box.size().toSize())).toImage()

    for layer in ("examples", "target", "wrong"):
        before, legend = second_tile(), view.plot.legend
        box = next(box for box, entry in legend.boxes if entry.key == f"space.{layer}")
        QTest.mouseClick(view.viewport(), LEFT, PLAIN, view.mapFromScene(legend.mapToScene(box.center())))
        assert second_tile() != before
    options(user)["True boundary"].trigger()
    assert user.session.view.hidden == ("space.examples", "space.wrong")
    options(user)["The latest 1,000 examples"].trigger()
    shown_scene(user, lambda scene: len(scene.examples.labels) == 1000)


def test_it_has_a_zoom_of_its_own_by_wheel_drag_and_keys(user):
    user.run(SESSION)
    whole, view = shown_scene(user).extent, panel(user).view
    at = QPointF(pixel(user, 0, 2, 2))
    turn = QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(view.viewport(), QWheelEvent(at, view.mapToGlobal(at), *turn))
    closer = shown_scene(user, lambda scene: scene.extent != whole).extent
    assert np.ravel(closer) == pytest.approx([0.98, 6.1] * 2, abs=0.1) and user.session.view.zoom is None
    start, end = pixel(user, 0, 4, 4), pixel(user, 0, 2, 4)
    QTest.mousePress(view.viewport(), LEFT, PLAIN, start)
    QTest.mouseMove(view.viewport(), end)
    QTest.mouseRelease(view.viewport(), LEFT, PLAIN, end)
    QTest.keyClick(view, Qt.Key.Key_Up)
    moved = shown_scene(user, lambda scene: scene.extent != closer).extent
    assert np.ravel(np.subtract(moved, closer)) == pytest.approx([2, 2, 0.512, 0.512], abs=0.06)
    user.click("Zoom out")
    shown_scene(user, lambda scene: scene.extent == whole)
    QTest.keyClick(view, Qt.Key.Key_Plus)
    assert np.ravel(view.plot.zoom) == pytest.approx([1, 9, 1, 9])
    user.double_click(view.viewport(), start)
    assert view.plot.zoom is None
    user.scroll("error", 1000, 3)
    user.wait(lambda: user.session.view.zoom)
    assert user.session.view.space_zoom is None


def test_the_pointer_reads_a_point_and_names_stay_text(user, tmp_path):
    rows = "".join(f"{row % 10},{'ab'[row % 3 > 0]},{'<i>' if row % 10 < 5 else 'high'}\n" for row in range(300))
    user.run(experiment("naive-bayes", stream=table_file(tmp_path, f"<b>,kind,y\n{rows}"), view=OPEN))
    shown_scene(user)
    view, at = panel(user).view, pixel(user, 0, 1, 1)
    QApplication.sendEvent(view.viewport(), QHelpEvent(QEvent.Type.ToolTip, at, view.mapToGlobal(at)))
    text = QToolTip.text()
    QToolTip.hideText()
    user.wait(lambda: not QToolTip.isVisible())
    assert "&lt;b&gt; = " in text and "kind = b<br>naive-bayes: &lt;i&gt;" in text


def test_a_restored_result_says_that_there_is_no_run_until_the_scrubber_makes_one(user):
    user.start(SESSION)
    assert panel(user).view.plot.chart.note == "Press Run to start."
    user.window.runner.restore(driftlab.run(SESSION))
    assert panel(user).view.plot.chart.note.startswith("These curves have no run behind them.")
    user.window.runner.seek(50)
    shown_scene(user, lambda scene: scene.step == 50)


def test_a_panel_that_the_session_does_not_name_is_exported_from_its_button(user, dialogs, tmp_path):
    user.run(experiment("naive-bayes"))
    user.menu("View")["Space"].trigger()
    shown_scene(user)
    user.click("Export space")
    dialog = user.export_dialog()
    assert dialog.panel.currentData() == "space"
    for suffix in ("png", "svg", "csv"):
        dialogs.will_answer(tmp_path / f"space.{suffix}")
        user.click(f"Save {suffix.upper()}…", dialog)
    dialog.reject()
    assert QImage(str(tmp_path / "space.png")).width() == 2100
    assert "true boundary" in (tmp_path / "space.svg").read_text(encoding="utf-8")
    rows = list(csv.DictReader((tmp_path / "space.csv").read_text().splitlines()))
    assert sum(row["what"] == "example" for row in rows) == 300


def test_its_menu_opens_beside_a_study_which_has_no_learners(user):
    user.start(for_study("concentration"))
    (menu := panel(user).options.menu()).aboutToShow.emit()
    assert any("latest" in action.text() for action in menu.actions())


def test_the_view_menu_offers_no_panel_of_a_run_beside_a_study(user):
    user.start(for_study("concentration"))
    actions = [dock.toggleViewAction() for dock in user.window.workspace.area.docks.values()]
    assert not any(action.isEnabled() for action in actions)
    user.start(experiment())
    assert all(action.isEnabled() for action in actions)


@pytest.mark.parametrize("edit_comes_first", [True, False])
def test_undo_right_after_a_zoom_takes_back_the_last_step(user, qtbot, edit_comes_first):
    user.run(SESSION)
    shown_scene(user)
    document, view = user.window.document, panel(user).view
    steps = [lambda: QTest.keyClick(view, Qt.Key.Key_Plus), lambda: document.assign(("title",), "Edited")]
    for step in steps[:: -1 if edit_comes_first else 1]:
        step()
    assert view.plot.zoom
    document.undo()
    qtbot.wait(500)
    assert (user.session.title == "Edited", user.session.view.space_zoom) == (edit_comes_first, None)
    assert view.plot.zoom is None and document.redo_stack
