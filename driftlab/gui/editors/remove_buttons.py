"""Add and Remove buttons, laid out so that an accidental second click removes nothing.

Remove buttons have a column of their own, at the right edge of the form. Add and Duplicate stay clear of it, and the
popups that they open are beside the form, so no scrolling can bring a remove button to where they were. A removed row
leaves a placeholder, so the next row does not take its place.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QScrollArea, QToolButton, QWidget

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import button, configure, delete_widget, enclosing_scroll_area, finish_layout

CLEARANCE = 34
"""The gap to the left of a remove button. A scroll bar and six levels of nested cards shift a button by less."""
REMOVE_COLUMN = CLEARANCE + 24


class FormArea(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        configure(self, widgetResizable=True, minimumWidth=300, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._edit_count = 0

    def on_document_changed(self) -> None:
        self._edit_count += 1
        self._remove_placeholder()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._remove_placeholder()

    @contextmanager
    def keep_position(self, clicked: QWidget, row: QWidget | None) -> Iterator[None]:
        """If the block makes an edit, keep the form's scroll position, and put a placeholder where the row was."""
        page, edit_count, scroll = self._page(), self._edit_count, self.verticalScrollBar().value()
        bottom = clicked.mapTo(page, clicked.rect().bottomLeft()).y()
        position = row and _layout_position(row)
        yield
        if self._edit_count == edit_count:
            return
        if position:
            placeholder = configure(_Placeholder("Removed"), objectName="muted", indent=8)
            position[0].insertWidget(position[1], placeholder)
            placeholder.show()
            finish_layout()
            # Its height also makes up for anything that the edit removed above it, such as a sweep's axis.
            placeholder.setFixedHeight(max(bottom + 3 - placeholder.mapTo(page, QPoint()).y(), 0))
        finish_layout()
        shortfall = scroll + self.viewport().height() - max(page.heightForWidth(page.width()), 0)
        page.setContentsMargins(0, 0, 0, max(shortfall, 0) if scroll else 0)
        finish_layout()
        self.verticalScrollBar().setValue(scroll)

    def _page(self) -> QWidget:
        page = self.widget()
        assert page is not None
        return page

    def _remove_placeholder(self) -> None:
        for placeholder in self.findChildren(_Placeholder):
            delete_widget(placeholder)
        self._page().setContentsMargins(0, 0, 0, 0)


class _Placeholder(QLabel):
    pass


def add_button(text: str, name: str, on_click: Callable[[], object]) -> QToolButton:
    style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
    return configure(button("add", name, on_click), text=text, toolButtonStyle=style)


class RemoveButton(QToolButton):
    def __init__(self, name: str, remove: Callable[[], object], row: QWidget | None = None) -> None:
        """``row`` is the widget that is removed, which contains this button."""
        super().__init__()
        configure(self, icon=theme.icon("close"), iconSize=QSize(15, 15), toolTip=name, accessibleName=name)
        self._row = row
        self.clicked.connect(lambda: remove())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        area = enclosing_scroll_area(self)
        assert isinstance(area, FormArea)
        with area.keep_position(self, self._row):
            super().mouseReleaseEvent(event)


def popup_geometry(anchor: QWidget, size: QSize) -> QRect:
    """Where a popup opens: beside the form, so that a double click on an entry does not reach it."""
    screen, form = anchor.screen().availableGeometry(), enclosing_scroll_area(anchor) or anchor
    left = form.mapToGlobal(QPoint()).x()
    box = QRect(QPoint(left + form.width(), anchor.mapToGlobal(QPoint()).y()), size.boundedTo(screen.size()))
    if box.right() > screen.right():
        box.moveLeft(max(left - box.width(), screen.left()))
    box.moveBottom(min(box.bottom(), screen.bottom()))
    return box


def _layout_position(row: QWidget) -> tuple[QBoxLayout, int]:
    """The layout that holds a row, and its position there once any placeholder has gone."""
    parent = row.parentWidget()
    assert parent is not None
    layout = next(layout for layout in parent.findChildren(QBoxLayout) if layout.indexOf(row) >= 0)
    index = layout.indexOf(row)
    return layout, index - sum(0 <= layout.indexOf(other) < index for other in parent.findChildren(_Placeholder))
