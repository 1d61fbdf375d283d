from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QToolButton

from driftlab.gui.common import theme
from tests.experiments import experiment, vote

MARKUP = "<b>x</b> & <img src=y>"


def background(user):
    return user.window.workspace.area.panels["error"].view.grab().toImage().pixelColor(1, 1).name()


def test_the_theme_reaches_the_plots_and_is_remembered_with_the_speed_and_layout(launch):
    user = launch()
    assert background(user) == theme.LIGHT.surface
    user.menu("View")["Dark theme"].trigger()
    assert background(user) == theme.DARK.surface
    user.set_speed(30)
    user.add("learners", "majority")
    user.click("Hide regret")
    user.start(user.session)
    user.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, user.window.workspace.experiment)
    user.window.close()
    theme.apply(theme.LIGHT)

    later = launch()
    later.add("learners", "majority")
    window = later.window
    assert background(later) == theme.DARK.surface
    assert "30 s a run" in later.texts()
    assert window.workspace.area.panels["regret"].isHidden()
    assert window.dockWidgetArea(window.workspace.experiment) == Qt.DockWidgetArea.RightDockWidgetArea
    later.command("reset-layout")
    assert window.workspace.area.panels["regret"].isVisible()
    assert window.dockWidgetArea(window.workspace.experiment) == Qt.DockWidgetArea.LeftDockWidgetArea


def test_damaged_settings_give_the_usual_window(launch, tmp_path):
    (tmp_path / "settings.ini").write_text("[General]\ngeometry=3\ndocks=@ByteArray(x)\nspeed=fast\ntheme=7\nrecent=\n")
    user = launch()
    assert user.window.workspace.experiment.isVisible() and user.window.workspace.area.panels["error"].isVisible()
    assert "8 s a run" in user.texts()
    assert list(user.menu("File", "Open recent")) == ["No recent files"]


def test_what_users_write_stays_text(user):
    session = experiment(vote({"kind": "majority", "name": MARKUP}, "no-change", name=MARKUP))
    user.run(session.model_copy(update={"title": MARKUP, "notes": MARKUP}))
    user.type("run.seed", MARKUP)
    labels = [label for label in user.window.findChildren(QLabel) if MARKUP in label.text()]
    assert len(labels) >= 4
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    tooltip = QTextDocument()
    tooltip.setHtml(user.window.workspace.tables.learners.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole))
    assert tooltip.toPlainText() == MARKUP


def test_long_texts_do_not_push_the_window_off_a_small_screen(user):
    session = experiment(vote("majority", "no-change", name="W" * 60), bounds=["weighted-majority"])
    user.run(session.model_copy(update={"title": "W" * 300, "notes": "word " * 3000}))
    needed = user.window.minimumSizeHint()
    assert needed.width() <= 1366 and needed.height() <= 740


def test_floating_panels_and_other_windows_close_with_it(user):
    user.run(experiment())
    workspace = user.window.workspace
    workspace.what_changed.open_comparison()
    for dock in (workspace.what_changed, workspace.area.panels["error"]):
        dock.setFloating(True)
    user.command("calculator")
    user.window.close()
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == []


def test_a_menu_stays_enabled_without_its_button_so_that_escape_can_close_it(user):
    user.start(experiment("majority"))
    for command in ("what-changed", "plan-retraining"):
        user.command(command)
    buttons = *user.window.findChildren(QToolButton), *user.window.findChildren(QPushButton)
    menus = [button.menu() for button in buttons if button.menu() and not button.isEnabled()]
    assert len(menus) >= 2 and all(menu.isEnabled() for menu in menus)
