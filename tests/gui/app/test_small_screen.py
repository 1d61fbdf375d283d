"""A screen of 1280 × 720, less a task bar of 48 pixels and the window's frame."""

from itertools import product

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDockWidget, QTabBar

from driftlab.gui.calculator.window import Calculator
from driftlab.gui.common import screen_fit
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.focus import is_behind_tab
from driftlab.gui.common.widgets import finish_layout
from driftlab.session.edits import with_sweep
from driftlab.session.examples import for_study
from tests.experiments import experiment, matrix

AREA = QRect(4, 32, 1272, 636)
LONG = "W" * 60
LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


@pytest.fixture
def user(launch, monkeypatch):
    monkeypatch.setattr(screen_fit, "usable_area", lambda window: AREA)
    user = launch()
    user.window.setGeometry(AREA)
    return user


@pytest.fixture
def session(write):
    rows = "".join(f"2025-01-{1 + row // 4:02},{row % 7},{row % 5},{row % 3},{'ab'[row % 2]}\n" for row in range(100))
    path = write(f"time,{LONG}1,{LONG}2,{LONG}3,y\n{rows}", f"{LONG * 3}.csv")
    learners = {"kind": "majority", "name": LONG}, {"kind": "no-change", "name": "M" * 60}
    session = experiment(*learners, stream={"kind": "file", "path": str(path)}, bounds=["window-confidence"])
    return session.model_copy(update={"title": LONG * 5, "notes": "word " * 3000})


def settle():
    for _ in range(2):
        finish_layout()
        QApplication.processEvents()


def fits(window):
    """The layout's own minimum, since the window's is never above the screen, whatever that would cut off."""
    settle()
    return all(size.boundedTo(AREA.size()) == size for size in (window.minimumSizeHint(), window.size()))


def fill_banners(banners):
    for banner in banners:
        banner.show_message("word " * 500, "error")
        banner.set_action(LONG * 3, print)


@pytest.mark.parametrize("mode", matrix(["every-panel", "one-panel", "presenting"], everyday=["every-panel"]))
def test_every_combination_of_panels_fits_and_leaves_the_plots_most_of_the_width(user, session, mode):
    user.run(session)
    user.command("pin")
    user.window.runner.seek(50)
    window, workspace = user.window, user.window.workspace
    user.wait(workspace.steering.isVisible)
    changed, area, banners = workspace.what_changed, workspace.area, (window.header.message, window.header.run_message)
    # No scan or comparison is needed, and painting would take most of the time.
    changed.scanner.set_wanted = changed.scanner.update = changed.comparison.refresh = lambda *_: None
    window.setUpdatesEnabled(False)
    if mode == "presenting":
        user.menu("View")["Present"].trigger()
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.setGeometry(AREA)
    for name, dock in area.panels.items():
        dock.setVisible(mode != "one-panel" or name == "error")
    for case in product((None, 0, 1), *[(False, True)] * 4):
        tab, space, inspector, has_experiment, has_banners = case
        changed.close() if tab is None else (changed.open_comparison(), changed.tabs.setCurrentIndex(tab))
        area.space.setVisible(space)
        workspace.inspector.setVisible(inspector)
        workspace.experiment.setVisible(has_experiment)
        fill_banners(banners) if has_banners else [banner.hide() for banner in banners]
        assert fits(window), (case, window.minimumSizeHint(), window.size())
        assert window.centralWidget().width() >= 700, case


def test_a_sweep_with_long_names_and_a_study_fit(user, session):
    learners = [{"kind": "majority", "name": f"{LONG[1:]}{index}"} for index in range(2)]
    axes = {"learners.0": learners, "run.seed": [10**18, 1], "run.delay": [10**8, 1], "run.budget": [1 / 3, 1]}
    user.start(with_sweep(session, axes | {"stream.order": ["easy-first", "as-is"], "run.batch": [1, 2]}))
    fill_banners([user.window.header.message, user.window.workspace.sweep_mode.message])
    tabs = user.window.workspace.sweep_mode.page.toolbar.tabs
    for index in range(tabs.count()):
        tabs.setCurrentIndex(index)
        assert fits(user.window), index
    user.start(for_study("concentration"))
    assert fits(user.window)


def test_side_docks_share_tabs_only_while_there_is_no_room_and_are_saved_apart(user, launch):
    window, workspace = user.window, user.window.workspace
    workspace.what_changed.open_comparison()
    settle()
    assert window.dockWidgetArea(workspace.what_changed) == LEFT and is_behind_tab(workspace.experiment)
    assert workspace.what_changed.width() == 420
    window.resize(1700, 900)
    settle()
    assert window.dockWidgetArea(workspace.what_changed) == RIGHT and not is_behind_tab(workspace.experiment)
    assert (workspace.experiment.width(), workspace.what_changed.width()) == (320, 420)
    window.setGeometry(AREA)
    settle()
    workspace.what_changed.close()
    settle()
    assert not is_behind_tab(workspace.experiment) and workspace.experiment.width() == 320
    user.field("run.seed").setFocus()
    workspace.inspector.inspect(0)
    settle()
    assert not workspace.experiment.isAncestorOf(window.focusWidget())
    assert is_behind_tab(workspace.experiment) and not is_behind_tab(workspace.inspector)
    window.close()
    later = launch().window
    later.resize(1700, 900)
    settle()
    assert later.dockWidgetArea(later.workspace.inspector) == RIGHT and later.workspace.inspector.isVisible()


def test_contents_that_are_too_large_enlarge_the_window_only_within_the_screen(user):
    user.window.setGeometry(300, 100, 950, 560)
    user.window.header.setMinimumSize(3000, 2000)
    settle()
    assert user.window.geometry() == AREA


def test_a_saved_geometry_is_brought_onto_a_smaller_screen(user, monkeypatch):
    user.window.close()
    smaller = QRect(104, 62, 600, 400)
    monkeypatch.setattr(screen_fit, "usable_area", lambda window: smaller)
    window = type(user.window)(user.window._settings)
    geometry = window.geometry()
    window.close()
    window.deleteLater()
    assert geometry == smaller


def test_the_other_windows_fit_with_long_names_and_messages(user, session, write):
    user.run(session)
    window = user.window
    ambiguous = write(",".join(f"{LONG}{n}" for n in range(5)) + "\n" + "a,b,a,b,a\nb,a,b,a,b\n" * 9, "other.csv")
    window.workspace.export()
    window.file_actions.open(ambiguous)
    user.command("calculator")
    user.command("sweep-settings")
    window.workspace.plan_retraining()
    window.workspace.retraining.runner.cancel()
    dialogs = [*window.findChildren(QDialog), window.findChild(Calculator), window.workspace.retraining]
    assert len(dialogs) == 5
    user.wait(lambda: not any(getattr(dialog, "busy", False) for dialog in dialogs))
    for dialog in dialogs:
        fill_banners(banner for banner in dialog.findChildren(Banner) if banner.isHidden())
        assert fits(dialog), (dialog, dialog.minimumSizeHint())
        dialog.close()
    chooser = user.chooser(user.cards("learners").add_button)
    assert fits(chooser) and chooser.screen().availableGeometry().contains(chooser.geometry())
    chooser.close()


@pytest.mark.parametrize("name", ["Side panels", "Panels"])
def test_a_tab_may_go_between_a_press_on_it_and_the_drag(user, qtlog, name):
    workspace = user.window.workspace
    user.run(experiment("dwm", "majority"))
    for dock in (workspace.inspector, workspace.what_changed, *map(workspace.area.panels.get, ("memory", "regret"))):
        dock.show()
    user.settle()
    (bar,) = (bar for bar in user.window.findChildren(QTabBar) if bar.accessibleName() == name and bar.isVisible())
    start, title = bar.tabRect(bar.count() - 1).center(), bar.tabText(bar.count() - 1)
    QTest.mousePress(bar, Qt.MouseButton.LeftButton, pos=start)
    next(dock for dock in user.window.findChildren(QDockWidget) if dock.windowTitle() == title).hide()
    settle()
    QTest.mouseMove(bar, start - QPoint(60, 0))
    QTest.mouseRelease(bar, Qt.MouseButton.LeftButton)
    assert not [record.message for record in qtlog.records if "QPainter" in record.message]
