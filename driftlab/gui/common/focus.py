"""Moving the keyboard's focus in the order in which things are seen, and showing where it is."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QTableView, QToolBar, QToolTip, QWidget
from shiboken6 import isValid

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import scroll_to, tooltip

_RING, _RESIZING = 3, 40
_BY_KEYBOARD = Qt.WidgetAttribute.WA_KeyboardFocusChange


def stops(within: QWidget) -> list[QWidget]:
    """Where Tab stops. Qt's own order is that of creation, which puts an opened card's fields after everything else."""
    children = within.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    found = []
    for child in _as_read([one for one in children if one.isVisible() and one.isEnabled() and not one.isWindow()]):
        if child.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and child.focusProxy() is None:
            found.append(child)
        found += stops(child)
    return found


def tab(window: QWidget, forwards: bool) -> bool:
    """False if the focus is at no stop."""
    order, present = stops(window), window.focusWidget()
    if present is None or present not in order:
        return False
    order[(order.index(present) + (1 if forwards else -1)) % len(order)].setFocus(Qt.FocusReason.TabFocusReason)
    return True


def next_part(window: QMainWindow, by: int) -> None:
    """Go to the next dock, floating or not, or to the next stretch of controls between docks."""
    parts: dict[QWidget, list[QWidget]] = {}
    for top in (window, *(dock for dock in window.findChildren(QDockWidget) if dock.isFloating())):
        for stop in stops(top):
            parts.setdefault(_part_of(stop), []).append(stop)
    order, focus = list(parts), QApplication.focusWidget()
    here = order.index(_part_of(focus)) if focus and _part_of(focus) in order else -1 if by > 0 else 0
    part = order[(here + by) % len(order)]
    # A dock is entered at what it shows, not at the buttons of its title.
    bar = part.titleBarWidget() if isinstance(part, QDockWidget) else None
    stop = next((stop for stop in parts[part] if not (bar and bar.isAncestorOf(stop))), parts[part][0])
    stop.activateWindow()
    stop.setFocus(Qt.FocusReason.ShortcutFocusReason)
    scroll_to(stop)


def resize_dock(by: int) -> None:
    focus = QApplication.focusWidget()
    if focus and isinstance(dock := _part_of(focus), QDockWidget):
        width, height = dock.width() + by * _RESIZING, dock.height() + by * _RESIZING
        if dock.isFloating():
            dock.resize(width, height)
        elif isinstance(holder := dock.parentWidget(), QMainWindow):
            holder.resizeDocks([dock], [max(width, 1)], Qt.Orientation.Horizontal)
            holder.resizeDocks([dock], [max(height, 1)], Qt.Orientation.Vertical)


def explain() -> None:
    """Show what hovering over the control with the focus would."""
    if (focus := QApplication.focusWidget()) is None:
        return
    holder = focus.parentWidget()
    text = focus.toolTip() or (holder and holder.toolTip())
    if isinstance(focus, QTableView) and (cell := focus.currentIndex()).isValid():
        role = Qt.ItemDataRole.ToolTipRole
        heading = focus.model().headerData(cell.column(), Qt.Orientation.Horizontal, role)
        text = "".join(filter(None, [heading, cell.data(role)]))
    text = text or tooltip(focus.accessibleDescription() or focus.accessibleName())
    QToolTip.showText(focus.mapToGlobal(QPoint(0, min(focus.height(), 30))), text, focus)


class Rings(QObject):
    """A ring marks the control to which the keyboard has moved the focus, in any window or dialog."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._ring: _Ring | None = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if self._ring is not None and isValid(self._ring):
            self._ring.hide()
            self._ring.deleteLater()
        by_keyboard = new and not new.isWindow() and new.window().testAttribute(_BY_KEYBOARD)
        self._ring = _Ring(new) if new and by_keyboard and not QApplication.mouseButtons() else None


class _Ring(QWidget):
    def __init__(self, control: QWidget) -> None:
        super().__init__(control)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        control.installEventFilter(self)
        self._fit(control)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self._fit(watched)
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # The inner line sets it off from a control of the accent's own colour.
            for colour, inset, width in ((colours.surface, 2.5, 1), (colours.accent, 1, 2)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 3, 3)

    def _fit(self, control: QWidget) -> None:
        self.setGeometry(box := control.rect())
        self.setMask(QRegion(box).subtracted(QRegion(box.adjusted(_RING, _RING, -_RING, -_RING))))


def _part_of(widget: QWidget) -> QWidget:
    while (parent := widget.parentWidget()) and not isinstance(widget, QDockWidget | QToolBar):
        if isinstance(parent, QMainWindow):
            break
        widget = parent
    return widget


def _as_read(widgets: list[QWidget], in_rows: bool = True, stuck: bool = False) -> list[QWidget]:
    """Cut into rows, those into columns, and so on."""
    spans = {one: (one.y(), one.y() + one.height()) if in_rows else (one.x(), one.x() + one.width()) for one in widgets}
    bands: list[list[QWidget]] = []
    end = 0
    for widget in sorted(widgets, key=spans.__getitem__):
        if not bands or spans[widget][0] >= end:
            bands.append([])
        bands[-1].append(widget)
        end = max(spans[one][1] for one in bands[-1])
    if len(widgets) < 2 or (stuck and len(bands) == 1):
        return widgets
    return [widget for band in bands for widget in _as_read(band, not in_rows, len(bands) == 1)]
