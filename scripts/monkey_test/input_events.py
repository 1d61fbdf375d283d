"""Operating any widget with keys and clicks, by its Qt class alone, so that a new control needs no entry here."""

import random
import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QDrag, QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSplitterHandle,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

LEFT, NONE, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
_GOOD = "0", "1", "2", "3", "5", "10", "50", "200", "1,000", "2500", "0.001", "0.1", "0.25", "0.5", "0.9", "1 2 3"
_DURATIONS = "1s", "90m", "6h", "12h", "1d", "1.5d", "2w", "0d", "52000w", "6h, 1d, never", "alarm", "all"
# The dated files start on 1 March 2025, and last about a week.
_DATES = "2025-03-01", "2025-03-02", "2025-03-02 12:00", "2025-03-03T06:00Z", "2025-03-04", "2025-02-30", "9999-12-31"
# None of these leads out of the working folder, if it is taken for a path.
_BAD = "", " ", "-1", "1e308", "1e-320", "nan", "inf", "9" * 40, "1e12", "dwm", "<b>&x", "名前 é🙂", "=1+1", "x" * 400
_FOR_THE_MOUSE = QAbstractButton, QAbstractItemView, QSplitterHandle, QTabBar
_KEYS = "Left Right Up Down Shift+Left Shift+Right Ctrl+Left Ctrl+Right Home End PgUp PgDown + - 0 L S Space Return"
KEYS = *_KEYS.split(), "Esc", "Del", "Ins", "Tab", "Shift+Tab", "F1", "F6", "F7", "F8"


def controls(within: QWidget, but: QWidget | None = None) -> list[QWidget]:
    found = []
    for child in within.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        if child.isVisible() and child.isEnabled() and not child.isWindow() and child is not but:
            takes_input = child.focusPolicy() != Qt.FocusPolicy.NoFocus or isinstance(child, _FOR_THE_MOUSE)
            if takes_input and not isinstance(child, QScrollArea) and child.objectName() != "qt_scrollarea_viewport":
                found.append(child)
            found += [] if isinstance(child, QAbstractSpinBox | QGraphicsView) else controls(child)
    return found


def name_of(widget: QWidget) -> str:
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return f"{type(widget).__name__} {widget.property('place') or widget.accessibleName() or text!r}"


class InputEvents:
    def __init__(self, generator: random.Random, log: Callable[[str], None]) -> None:
        self._random, self._log = generator, log

    def operate(self, widget: QWidget) -> None:
        if widget.focusPolicy() != Qt.FocusPolicy.NoFocus and not isinstance(widget, QAbstractButton):
            # Leaving a field applies it, which may rebuild the form.
            widget.setFocus()
        if not isValid(widget):
            raise RuntimeError("a widget was deleted while Qt gave it the focus, which can crash")
        if not widget.isVisible():
            self._log("leave a field")
        elif isinstance(widget, QAbstractButton):
            self.click(widget, widget.rect().center() if widget.width() < 40 else QPoint(8, widget.height() // 2))
        elif isinstance(widget, QLineEdit | QPlainTextEdit | QAbstractSpinBox):
            self.type(
                widget, self._text_for(widget), self._random.choice(["Return", "Return", "Return", "Tab", "Esc", ""])
            )
        elif isinstance(widget, QComboBox):
            self.press(widget, self._random.choice(["Up", "Down", "Down", "Space", "Space"]))
        elif isinstance(widget, QTabBar) and self._random.random() < 0.6:
            self.click(widget, self.any_tab(widget))
        elif self._random.random() < 0.4:
            self.press(widget, *self._random.choices(KEYS, k=3))
        else:
            self._point(widget)

    def press(self, widget: QWidget, *keys: str) -> None:
        self._log(f"press {' '.join(keys)} in {name_of(widget)}")
        for key in filter(None, keys):
            if isValid(widget) and widget.isVisible():
                QTest.keySequence(widget, QKeySequence(key))

    def type(self, widget: QLineEdit | QPlainTextEdit | QAbstractSpinBox, text: str, then: str) -> None:
        self._log(f"type {text[:20]!r} in {name_of(widget)}")
        widget.selectAll()
        # QTest types only ASCII.
        QApplication.sendEvent(widget, QKeyEvent(QEvent.Type.KeyPress, 0 if text else Qt.Key.Key_Delete, PLAIN, text))
        self.press(widget, then)

    def click(self, widget: QWidget, at: QPoint) -> None:
        self._log(f"click {name_of(widget)} at {at.toTuple()}")
        self._mouse(widget, (QEvent.Type.MouseButtonPress, at), (QEvent.Type.MouseButtonRelease, at))

    def double_click(self, widget: QWidget, at: QPoint) -> None:
        """On whichever child is there."""
        target, kinds = widget.childAt(at) or widget, QEvent.Type
        self._log(f"double-click {name_of(target)} in {name_of(widget)} at {at.toTuple()}")
        steps = kinds.MouseButtonPress, kinds.MouseButtonRelease, kinds.MouseButtonDblClick, kinds.MouseButtonRelease
        self._mouse(target, *((step, target.mapFrom(widget, at)) for step in steps))

    def any_tab(self, bar: QTabBar) -> QPoint:
        tabs = [bar.tabRect(index) for index in range(bar.count()) if bar.isTabVisible(index)]
        return self._random.choice(tabs or [bar.rect()]).center()

    def _text_for(self, widget: QLineEdit | QPlainTextEdit | QAbstractSpinBox) -> str:
        """A time is most likely where the field holds one, or says that it takes one."""
        shown = f"{widget.property('text')} {widget.property('placeholderText')} {widget.toolTip()}"
        durations, dates = (9 if re.search(hint, shown) else 0.5 for hint in (r"\d[smhdw]\b|duration", r"\d-\d|\bdate"))
        (texts,) = self._random.choices([_GOOD, _BAD, _DURATIONS, _DATES], [7, 3, durations, dates])
        return self._random.choice(texts)

    def _point(self, widget: QWidget) -> None:
        target, kinds = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget, QEvent.Type
        at, to = (QPoint(*(self._random.randint(0, side) for side in (target.width(), target.height()))) for _ in "ab")
        if self._random.random() < 0.2:
            # Legends and first rows are there.
            at = QPoint(at.x() // 2, 9)
        gesture = self._random.choice(["click", "click", "double-click", "drag", "drag", "wheel", "hover", "menu"])
        self._log(f"{gesture} {name_of(widget)} at {at.toTuple()}, {to.toTuple()}")
        click, far = [(kinds.MouseButtonPress, at), (kinds.MouseButtonRelease, at)], target.mapToGlobal(at)
        self._mouse(target, (kinds.MouseMove, at))
        if gesture == "click":
            self._mouse(target, *click)
        elif gesture == "double-click":
            self.double_click(target, at)
        elif gesture == "drag":
            moves = (kinds.MouseMove, (at + to) / 2), (kinds.MouseMove, to)
            self._mouse(target, click[0], *moves, (kinds.MouseButtonRelease, to))
        elif gesture == "wheel":
            turn, phase = QPoint(0, 120 * self._random.randint(-4, 8)), Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(target, QWheelEvent(at, far, QPoint(), turn, NONE, PLAIN, phase, False))
        elif gesture == "hover":
            QApplication.sendEvent(target, QHelpEvent(kinds.ToolTip, at, far))
        else:
            QApplication.sendEvent(target, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, far))

    def _mouse(self, widget: QWidget, *events: tuple[QEvent.Type, QPoint]) -> None:
        # Dragging selected text waits for a release of the real button, which never comes.
        drag_timeout = QTimer(interval=200)
        drag_timeout.timeout.connect(QDrag.cancel)
        drag_timeout.start()
        held = NONE
        for kind, at in events:
            if not isValid(widget):
                return
            moving = kind == QEvent.Type.MouseMove
            held = held if moving else NONE if kind == QEvent.Type.MouseButtonRelease else LEFT
            places = QPointF(at), QPointF(widget.mapToGlobal(at))
            QApplication.sendEvent(widget, QMouseEvent(kind, *places, NONE if moving else LEFT, held, PLAIN))
