"""Everything has a name, and can be worked without a pointer."""

from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDockWidget,
    QGraphicsView,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QScrollBar,
    QTabBar,
    QToolButton,
    QToolTip,
    QWidget,
)

from driftlab.gui.app.error_dialog import ErrorDialog
from driftlab.gui.calculator.planner import PlannerView
from driftlab.gui.common import focus
from driftlab.gui.editors.cards import Card
from driftlab.gui.editors.chooser import Chooser
from driftlab.gui.gallery.card import Card as Example
from driftlab.session.edits import with_sweep
from driftlab.session.examples import for_study
from tests.experiments import experiment, labels_file, steered, vote

INPUTS = QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox, QGraphicsView, QLineEdit, QTabBar


def is_control(widget):
    takes_input = isinstance(widget, INPUTS) or widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
    takes_clicks = type(widget).__module__.startswith("driftlab") and "mousePressEvent" in vars(type(widget))
    is_part = isinstance(widget, QScrollBar | QHeaderView) or isinstance(widget.parent(), QTabBar | QAbstractItemView)
    return (takes_input or takes_clicks) and not is_part and not widget.focusProxy()


def has_other_way(widget):
    if isinstance(widget, QToolButton) and (action := widget.defaultAction()):
        return not action.shortcut().isEmpty()
    # Arrows move among the examples and in a chooser, and the map only fills in a field.
    return isinstance(widget, Example | PlannerView) or isinstance(widget.parent(), Chooser)


def name_of(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return widget.accessibleName() or (text if any(map(str.isalnum, text)) else "")


def complaints(user, top):
    with user._qtbot.waitActive(top):
        top.activateWindow()
    QApplication.processEvents()
    shown = [one for one in top.findChildren(QWidget) if one.isVisible() and one.window() is top and is_control(one)]
    assert shown
    reached = []
    for _ in range(2 * len(shown) + 2):
        if len(reached) > 1 and reached[-1] is reached[0] and reached[-1] is not reached[-2]:
            break
        user.press("Tab")
        reached.append(QApplication.focusWidget())
    unreached = [one for one in shown if one.isEnabled() and one not in reached and not has_other_way(one)]
    found = [f"Tab misses {one} ({name_of(one)}) in {one.parent()}" for one in unreached]
    found += [f"{one} in {one.parent()} has no name" for one in shown if not name_of(one)]
    texts = [one.text() for one in shown if isinstance(one, QAbstractButton)]
    texts += [one.text() for one in top.findChildren(QLabel) if one.isVisible() and one.buddy()]
    texts += [action.text() for action in top.menuBar().actions()] if top is user.window else []
    return found + [f"{keys} is ambiguous" for keys in repeated(map(QKeySequence.mnemonic, texts))]


def repeated(sequences):
    return [keys for keys, count in Counter(one.toString() for one in sequences).items() if keys and count > 1]


def pages(user, top):
    """The complaints about each of its tabs."""
    found = complaints(user, top)
    for tabs in filter(QWidget.isVisible, top.findChildren(QTabBar)):
        for index in filter(tabs.isTabVisible, range(1, tabs.count()) if tabs.window() is top else ()):
            tabs.setCurrentIndex(index)
            found += complaints(user, top)
    return found


@pytest.fixture
def ran(user):
    user.run(experiment(vote("majority", "no-change"), "naive-bayes", bounds=["weighted-majority"], length=1000))
    return user


def test_every_control_of_the_window_has_a_name_and_is_reached(ran, tmp_path):
    user, window = ran, ran.window
    for dock in window.findChildren(QDockWidget):
        dock.show()
    user.command("pin")
    user.click("Cancel", window.workspace.what_changed)
    window.workspace.what_changed.pages.show()
    found = pages(user, window)
    for session in (
        steered(experiment("dwm", stream={"kind": "hyperplane"}), (9, "noise", 0.1)),
        experiment(stream=labels_file(tmp_path, "0101")),
        with_sweep(experiment("dwm"), {"learners.0.period": [5, 9], "stream.drift.kind": ["none", "abrupt"]}),
        for_study("concentration"),
    ):
        user.start(session)
        for card in window.findChildren(Card):
            card.expand_button.setChecked(True)
        user.click("Title and notes")
        found += complaints(user, window)
    user.command("gallery")
    assert not sorted({*found, *complaints(user, window)})


def test_every_control_of_a_dialog_has_a_name_and_is_reached(ran, tmp_path):
    user, window, found = ran, ran.window, []
    for opening in (
        lambda: user.command("export"),
        lambda: user.command("calculator"),
        lambda: user.command("sweep-settings"),
        lambda: user.command("vary"),
        lambda: window.file_actions.open(tmp_path / labels_file(tmp_path, "0101")["path"]),
        lambda: ErrorDialog(window).show(),
    ):
        opening()
        (top,) = (one for one in window.findChildren(QWidget) if one.isWindow() and one.isVisible())
        user.wait(lambda top=top: not getattr(top, "busy", False))
        found += pages(user, top)
        top.close()
    assert not found


def test_no_shortcut_or_mnemonic_is_ambiguous(user):
    window = user.window
    keys = [keys for action in window.findChildren(QAction) if is_global(action) for keys in action.shortcuts()]
    keys += [QKeySequence.mnemonic(action.text()) for action in window.menuBar().actions()]
    assert len(keys) > 40 and not repeated(keys)
    for widget in window.findChildren(QWidget):
        own = [keys for action in widget.actions() if not is_global(action) for keys in action.shortcuts()]
        own += [one.key() for one in widget.children() if isinstance(one, QShortcut)]
        assert not (own and repeated(keys + own))
        if isinstance(widget, QMenu):
            assert not repeated(QKeySequence.mnemonic(action.text()) for action in widget.actions()), widget.title()


def is_global(action):
    return action.shortcutContext() != Qt.ShortcutContext.WidgetShortcut


def test_tab_goes_from_a_card_into_its_fields_under_a_ring(user):
    user.start(experiment("dwm", "majority"))
    card = user.card("learners.0")
    card.expand_button.setChecked(True)
    card.remove_button.setFocus()
    QApplication.processEvents()
    user.press("Tab")
    assert card.editor.isAncestorOf(inside := QApplication.focusWidget())
    assert inside.findChild(focus._FocusRing).isVisible()
    user.press("Shift+Tab")
    assert card.remove_button.hasFocus() and not inside.findChild(focus._FocusRing).isVisible()


def test_f6_visits_every_dock_and_f8_enlarges_one(ran):
    window, visited = ran.window, []
    for _ in range(10):
        ran.press("F6")
        visited.append(QApplication.focusWidget())
    assert {
        window.workspace.area.panels["error"].view,
        window.workspace.area.panels["weights"].view,
        window.workspace.tables.learners,
    } < {*visited}
    assert any(map(window.workspace.experiment.isAncestorOf, visited))
    ran.press("Shift+F6")
    assert visited[-2].hasFocus() and any(ring.isVisible() for ring in visited[-2].findChildren(focus._FocusRing))
    window.workspace.tables.learners.setFocus()
    height = window.workspace.tables.height()
    ran.press("F8")
    ran.wait(lambda: window.workspace.tables.height() > height)


def test_keys_read_zoom_pan_and_hide_in_a_plot(ran):
    view = ran.window.workspace.area.panels["error"].view
    view.setFocus()
    ran.press("End")
    assert "1,000" in view.accessibleDescription() and f"{ran.session.names[1]}: " in view.accessibleDescription()
    for keys, zoom in (("+", (500, 1000)), ("Ctrl+Left", (400, 900)), ("0", None)):
        ran.press(keys)
        ran.wait(lambda zoom=zoom: ran.session.view.zoom == zoom)
    ran.press("L")
    menu = QApplication.activePopupWidget()
    menu.setActiveAction(menu.actions()[1])
    ran._qtbot.keyClick(menu, Qt.Key.Key_Return)
    assert [line.label for line in view.plot.chart.lines if line.hidden] == [ran.session.names[1]]


def test_keys_sort_explain_and_inspect_in_the_tables(ran):
    tables, names = ran.window.workspace.tables, list(ran.session.names)
    tables.learners.setFocus()
    ran.press("Ctrl+Home")
    for order in (sorted(names), sorted(names, reverse=True), names):
        ran.press("S")
        assert ran.column("Learner") == order
    ran.press("Right")
    ran.press("F1")
    assert tables.learners.source_model.columns[1].help[:10] in QToolTip.text()
    QToolTip.hideText()
    ran.wait(lambda: not QToolTip.isVisible())
    tables.tabs.setCurrentIndex(1)
    tables.bounds.setFocus()
    ran.press("Ctrl+Home")
    ran.press("Return")
    assert ran.window.workspace.inspector.isVisible()


def test_enter_reads_the_middle_of_the_space(user):
    user.run(experiment("naive-bayes", view={"panels": ["space"]}))
    view = user.window.workspace.area.space.view
    user.wait(lambda: view.plot.chart.space)
    view.setFocus()
    user.press("Return")
    assert "naive-bayes: " in view.accessibleDescription() and "naive-bayes: " in QToolTip.text()
    QToolTip.hideText()
    user.wait(lambda: not QToolTip.isVisible())
