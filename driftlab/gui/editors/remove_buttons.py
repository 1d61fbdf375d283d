"""A layout in which a second click deletes nothing.

Remove buttons have a column of their own, at the right edge of the form. Add and Duplicate stand clear of it, and the
lists that they open lie beside the form, so no scrolling can bring a remove button to where they were. A removed row
leaves a placeholder, so the next row does not take its place.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QScrollArea, QToolButton, QWidget

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import configure, delete_widget, enclosing_scroll_area, finish_layout

CLEARANCE = 34
"""To the left of a remove button. It is more than a scroll bar and six levels of nested cards can move one."""
REMOVE_COLUMN = CLEARANCE + 24


class FormArea(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        configure(self, widgetResizable=True, minimumWidth=300, focusPolicy=Qt.FocusPolicy.NoFocus)
        self._edits = 0

    def follow_edit(self) -> None:
        self._edits += 1
        self._close_placeholder()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._close_placeholder()

    @contextmanager
    def holding_place(self, button: QWidget, row: QWidget | None) -> Iterator[None]:
        """If an edit is made meanwhile, keep the form scrolled as it is, and put a placeholder where the row was."""
        page, edits, scroll = self._page(), self._edits, self.verticalScrollBar().value()
        bottom = button.mapTo(page, button.rect().bottomLeft()).y()
        slot = row and _slot(row)
        yield
        if self._edits == edits:
            return
        if slot:
            placeholder = configure(_Placeholder("Removed"), objectName="muted", indent=8)
            slot[0].insertWidget(slot[1], placeholder)
            placeholder.show()
            finish_layout()
            # What the edit took from above it, such as a sweep's axis, it makes up for.
            placeholder.setFixedHeight(max(bottom + 3 - placeholder.mapTo(page, QPoint()).y(), 0))
        finish_layout()
        lacking = scroll + self.viewport().height() - max(page.heightForWidth(page.width()), 0)
        page.setContentsMargins(0, 0, 0, max(lacking, 0) if scroll else 0)
        finish_layout()
        self.verticalScrollBar().setValue(scroll)

    def _page(self) -> QWidget:
        page = self.widget()
        assert page is not None
        return page

    def _close_placeholder(self) -> None:
        for placeholder in self.findChildren(_Placeholder):
            delete_widget(placeholder)
        self._page().setContentsMargins(0, 0, 0, 0)


class _Placeholder(QLabel):
    pass


class RemoveButton(QToolButton):
    def __init__(self, name: str, remove: Callable[[], object], row: QWidget | None = None) -> None:
        """``row`` is the widget that goes, with this button in it."""
        super().__init__()
        configure(self, icon=theme.icon("close"), iconSize=QSize(15, 15), toolTip=name, accessibleName=name)
        self._row = row
        self.clicked.connect(lambda: remove())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        area = enclosing_scroll_area(self)
        assert isinstance(area, FormArea)
        with area.holding_place(self, self._row):
            super().mouseReleaseEvent(event)


def popup_box(anchor: QWidget, size: QSize) -> QRect:
    """Where a list opens on the screen: beside the form, so that a double click on an entry does not reach it."""
    screen, form = anchor.screen().availableGeometry(), enclosing_scroll_area(anchor) or anchor
    left = form.mapToGlobal(QPoint()).x()
    box = QRect(QPoint(left + form.width(), anchor.mapToGlobal(QPoint()).y()), size.boundedTo(screen.size()))
    if box.right() > screen.right():
        box.moveLeft(max(left - box.width(), screen.left()))
    box.moveBottom(min(box.bottom(), screen.bottom()))
    return box


def _slot(row: QWidget) -> tuple[QBoxLayout, int]:
    """The layout that holds a row, and its position there once any placeholder has gone."""
    parent = row.parentWidget()
    assert parent is not None
    layout = next(one for one in parent.findChildren(QBoxLayout) if one.indexOf(row) >= 0)
    index = layout.indexOf(row)
    return layout, index - sum(0 <= layout.indexOf(one) < index for one in parent.findChildren(_Placeholder))
