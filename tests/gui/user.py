"""Operates the real window as a person would, with keys and clicks. The ``user`` fixture gives one."""

from contextlib import contextmanager

from PySide6 import __version_info__
from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMenu, QWidget
from shiboken6 import isValid

from driftlab.gui.common.widgets import finish_layout
from driftlab.gui.controls.run_controls import DURATIONS
from driftlab.gui.editors.cards import CardList
from driftlab.gui.editors.chooser import Chooser
from driftlab.gui.editors.rare_fields import RareFields
from driftlab.gui.export.dialog import ExportDialog

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier

# A cold cache compiles within a wait.
_TIMEOUT_MILLISECONDS = 180_000
# PySide6 6.12 deprecates the one type that 6.10 takes.
_DROP_POINT = (QPointF if __version_info__[:2] >= (6, 12) else QPoint)(600, 60)


class User:
    """A place is a path in the session, such as ``learners.1.period``. A panel goes by its name."""

    def __init__(self, window, qtbot):
        self.window, self._qtbot = window, qtbot

    @property
    def session(self):
        return self.window.document.session

    @property
    def result(self):
        return self.window.runner.result

    @property
    def phase(self):
        return self.window.runner.status.phase

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=_TIMEOUT_MILLISECONDS)

    def wait_for(self, phase):
        """Wait for a phase of the run, and fail at once if the run ends in another."""
        self.wait(lambda: self.phase == phase or not self.window.runner.status.active)
        assert self.phase == phase, self.window.runner.status

    def start(self, session):
        """Put a session in the window, unmodified and not yet run."""
        self.window.document.start(session)
        QApplication.processEvents()

    def run(self, session=None):
        """Run at full speed to the end, and return the result."""
        if session:
            self.start(session)
        self.set_speed(None)
        self.command("restart")
        self.wait_for("finished")
        return self.result

    def run_slowly(self, session):
        """Return once a run of two minutes has drawn something."""
        self.start(session)
        self.set_speed(max(filter(None, DURATIONS)))
        self.command("run")
        self.wait(lambda: self.result and self.result.examples)

    def set_speed(self, seconds):
        self.window.workspace.run_controls.speed.setValue(DURATIONS.index(seconds))

    def command(self, name):
        """Trigger a command of ``actions.create_commands``, which must be enabled."""
        assert self.window.commands[name].isEnabled(), f"{name} is disabled"
        self.window.commands[name].trigger()

    def press(self, keys):
        """Press keys such as ``Ctrl+S``, wherever the focus is."""
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def menu(self, *titles):
        """The entries of a menu or submenu, by their text."""
        entries = _entries(self.window.menuBar())
        for title in titles:
            # Before PySide6 6.12, QAction.menu() has the menu go when the action's wrapper does.
            [menu] = (child for child in self.window.findChildren(QMenu) if child.menuAction() is entries[title])
            menu.aboutToShow.emit()
            entries = _entries(menu)
        return entries

    def click(self, name, within=None):
        """Click the first visible button with this text or accessible name."""
        buttons = _visible(within or self.window, QAbstractButton)
        matches = [button for button in buttons if name in (button.text(), button.accessibleName())]
        assert matches, f"no button is called {name!r}"
        QTest.mouseClick(matches[0], LEFT)

    def click_text(self, text, within):
        """Qt goes on using the label after giving it the focus, and would crash if that had deleted it."""
        (label,) = (each for each in within.findChildren(QLabel) if text in each.text() and each.isVisible())
        label.setFocus(Qt.FocusReason.MouseFocusReason)
        assert isValid(label)

    def double_click(self, widget, position):
        QTest.mouseDClick(widget, LEFT, PLAIN, position)
        # Qt would otherwise take the button for held, also in later tests.
        QTest.mouseRelease(widget, LEFT, PLAIN, position)

    def settle(self):
        """Docks are sized on timers, each once the layouts before it have finished."""
        for _ in range(5):
            finish_layout()
            QTest.qWait(1)

    def texts(self, within=None):
        """The text of every visible label, one a line."""
        return "\n".join(label.text() for label in _visible(within or self.window, QLabel))

    def field(self, place):
        """The field of a place, with the cards and the section around it opened."""
        parts = place.split(".")
        for depth, part in enumerate(parts):
            if part.isdecimal() and parts[depth + 1 :] != ["name"] and parts[0] != "interventions":
                self.card(".".join(parts[: depth + 1])).expand_button.setChecked(True)
        matches = [
            child
            for child in self.window.workspace.experiment.findChildren(QWidget)
            if child.property("place") == place
        ]
        assert matches, f"no field is at {place}"
        if len(parts) == 1 and not matches[0].isVisible():
            self.click("Title and notes")
        if isinstance(rare := matches[0].parentWidget(), RareFields) and matches[0].isHidden():
            rare.button.setChecked(True)
        QApplication.processEvents()
        return matches[0]

    def type(self, place, text, then="Return"):
        """Replace a field's text. With ``then=None`` it is left as typed."""
        field = self.field(place)
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        if then:
            self.press(then)

    def choose(self, picker, value):
        """Choose a value in a drop-down list, given as a widget or a place."""
        picker = self.field(picker) if isinstance(picker, str) else picker
        index = picker.findData(value)
        assert index >= 0, f"{value!r} is not an option"
        picker.setCurrentIndex(index)
        picker.activated.emit(index)

    def cards(self, place):
        """The list of cards at a place such as ``bounds`` or ``learners.0.experts``."""
        if "." in place:
            self.field(f"{place.rpartition('.')[0]}.kind")
        return next(child for child in self.window.findChildren(CardList) if ".".join(map(str, child.place)) == place)

    def card(self, place):
        list_path, _, index = place.rpartition(".")
        card = self.cards(list_path).cards[int(index)]
        QApplication.processEvents()
        return card

    def chooser(self, opener):
        """Click an Add button or a picker, and return the list that opens."""
        QTest.mouseClick(opener, LEFT)
        (chooser,) = _visible(self.window, Chooser)
        return chooser

    def add(self, place, kind):
        """Search for a kind in a list's Add menu, and choose it."""
        search = self.chooser(self.cards(place).add_button).search
        QTest.keyClicks(search, kind)
        with self._qtbot.waitActive(self.window):
            QTest.keyClick(search, Qt.Key.Key_Return)
            self.window.activateWindow()

    def view(self, panel):
        """A panel's view. If it is open behind another tab, that tab is chosen."""
        dock = self.window.workspace.area.panels[panel]
        if not dock.isHidden():
            dock.raise_()
        return dock.view

    def plot(self, panel):
        return self.view(panel).plot

    def point(self, panel, step):
        """Move the pointer to a step, half way up a plot. Returns the widget and the position."""
        plot = self.plot(panel)
        target = self._on(panel, plot.box, QPointF(float(plot.data_transform().x(step)), plot.box.height() / 2))
        QTest.mouseMove(self.window.windowHandle(), target[0].mapTo(self.window, target[1]))
        return target

    def scroll(self, panel, step, notches):
        """Turn the wheel over a step. Forwards zooms in."""
        widget, position = self.point(panel, step)
        places, turn = (QPointF(position), QPointF(widget.mapToGlobal(position))), QPoint(0, 120 * notches)
        event = QWheelEvent(
            *places, QPoint(), turn, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(widget, event)

    def click_legend(self, panel, label):
        legend = self.plot(panel).legend
        box = next(box for box, entry in legend.boxes if entry.label == label)
        widget, position = self._on(panel, legend, box.center())
        QTest.mouseClick(widget, LEFT, PLAIN, position)

    def column(self, title, table=None):
        """The texts in a column of the results, or of another table, from the top down."""
        model = (table or self.window.workspace.tables.learners).model()
        return [model.index(row, _section(model, title)).data() for row in range(model.rowCount())]

    def click_heading(self, title):
        header = self.window.workspace.tables.learners.horizontalHeader()
        section = _section(header.model(), title)
        position = QPoint(header.sectionViewportPosition(section) + header.sectionSize(section) // 2, 8)
        QTest.mouseClick(header.viewport(), LEFT, PLAIN, position)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window, kind(_DROP_POINT, Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        QApplication.processEvents()

    def export_dialog(self):
        """The export dialog that is open, once it shows its preview."""
        (dialog,) = _visible(self.window, ExportDialog)
        self.wait(lambda: not dialog.preview.pixmap().isNull())
        return dialog

    @contextmanager
    def watching_paints(self):
        """Yields a list that collects the widgets that are painted."""
        watcher = _PaintWatcher()
        for widget in self.window.findChildren(QWidget):
            widget.installEventFilter(watcher)
        yield watcher.painted
        watcher.deleteLater()

    def _on(self, panel, item, point):
        view = self.view(panel)
        QApplication.processEvents()
        return view.viewport(), view.mapFromScene(item.mapToScene(point))


class _PaintWatcher(QObject):
    def __init__(self):
        super().__init__()
        self.painted = []

    def eventFilter(self, widget, event):
        if event.type() == QEvent.Type.Paint:
            self.painted.append(repr(widget))
        return False


def _visible(parent, kind):
    QApplication.processEvents()
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def _entries(menu):
    return {action.text().replace("&", ""): action for action in menu.actions() if action.text()}


def _section(model, title):
    return [model.headerData(index, Qt.Orientation.Horizontal) for index in range(model.columnCount())].index(title)
