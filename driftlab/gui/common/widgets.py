"""Small widgets that several parts of the window use."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QByteArray, QEvent, QObject, QRectF, QSettings, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from driftlab.gui.common import theme

MAGNIFICATION = "magnification"
_LAYOUT_LEVELS = 12

_Object = TypeVar("_Object", bound=QObject)
_Margins = tuple[int, int, int, int]
LayoutItem = QWidget | QLayout | int | None
"""An item of a ``row`` or ``column``: a number is a fixed space, and None is a stretch."""


def configure(target: _Object, **properties: object) -> _Object:
    """Set Qt properties, inherited ones included."""
    for name, value in properties.items():
        if not target.setProperty(name, value):
            raise AttributeError(f"{type(target).__name__}.{name} cannot be set to {value!r}")
    return target


def bytes_setting(settings: QSettings, key: str) -> QByteArray:
    value = settings.value(key)
    return value if isinstance(value, QByteArray) else QByteArray()


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """A plain-text label, which never renders markup. ``style`` is an object name in the style sheet."""
    widget = configure(QLabel(text), objectName=style, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if wrap:
        widget.setMinimumWidth(40)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def message_label(style: str = "error") -> QLabel:
    """A label for ``set_message``, which is hidden while it has no text."""
    return configure(label(style=style, wrap=True), visible=False)


def set_message(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def as_sentence(text: str) -> str:
    """Capitalise an error message and give it a full stop."""
    return text[:1].upper() + text[1:].removesuffix(".") + ("" if text.endswith("?") else ".")


def tooltip(text: str) -> str:
    """Escape text as HTML, so that a tooltip wraps it and shows it literally."""
    return f"<p>{html.escape(text)}</p>"


def button(icon: str, name: str, on_click: Callable[[], object] | None = None) -> QToolButton:
    widget = configure(QToolButton(), icon=theme.icon(icon), iconSize=QSize(15, 15), toolTip=name, accessibleName=name)
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def link_button(text: str, on_click: Callable[[], object], **properties: object) -> QToolButton:
    widget = configure(QToolButton(), text=text, objectName="link", **properties)
    widget.clicked.connect(lambda: on_click())
    return widget


def push_button(text: str, on_click: Callable[[], object], **properties: object) -> QPushButton:
    widget = configure(QPushButton(text), **properties)
    widget.clicked.connect(lambda: on_click())
    return widget


def section_button(text: str, on_toggled: Callable[[bool], object], style: str = "section") -> QToolButton:
    """A heading with an arrow, which is checked while its section is expanded."""
    widget = configure(QToolButton(), text=text, objectName=style, checkable=True, icon=theme.icon("closed-section"))
    widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    icons = theme.icon("closed-section"), theme.icon("open-section")
    widget.toggled.connect(lambda expanded: widget.setIcon(icons[expanded]))
    widget.toggled.connect(on_toggled)
    return widget


def dot_icon(colour: QColor) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(QRectF(9, 9, 30, 30))
    return QIcon(pixmap)


def repolish(widget: QWidget) -> None:
    """Apply the style sheet again after a change of name or property."""
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def delete_widget(widget: QWidget) -> None:
    """Later, since Qt may still be using it: giving it the focus commits a field, which may be what deletes it."""
    widget.hide()
    widget.setParent(None)
    widget.deleteLater()


def replace_page(area: QScrollArea, page: QWidget) -> None:
    """``setWidget`` alone would delete the old page at once."""
    if old := area.takeWidget():
        delete_widget(old)
    area.setWidget(page)


def magnification(widget: QWidget) -> float:
    """The factor by which plots in the widget's window are magnified, as in presentation mode."""
    return float(widget.window().property(MAGNIFICATION) or 1)


def enclosing_scroll_area(widget: QWidget) -> QScrollArea | None:
    area = widget.parentWidget()
    while area is not None and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    return area


def finish_layout() -> None:
    """Process pending layout requests now. Each causes one in the enclosing layout, so every level takes a round."""
    for _ in range(_LAYOUT_LEVELS):
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


def scroll_to(widget: QWidget) -> None:
    """Bring a new widget into view, once the layouts around it have made room."""
    if area := enclosing_scroll_area(widget):
        finish_layout()
        area.ensureWidgetVisible(widget, 0, 8)


def row(
    *items: LayoutItem, spacing: int = 4, margins: _Margins = (0, 0, 0, 0), stretch: LayoutItem = None
) -> QBoxLayout:
    """A horizontal layout, in which the item ``stretch`` takes the spare room."""
    return _fill(QHBoxLayout(), items, spacing, margins, stretch)


def column(
    *items: LayoutItem, spacing: int = 4, margins: _Margins = (0, 0, 0, 0), stretch: LayoutItem = None
) -> QBoxLayout:
    """A vertical layout, in which the item ``stretch`` takes the spare room."""
    return _fill(QVBoxLayout(), items, spacing, margins, stretch)


def _fill(box: QBoxLayout, items: Sequence[LayoutItem], spacing: int, margins: _Margins, stretch: object) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QWidget):
            box.addWidget(item, int(item is stretch))
        else:
            box.addLayout(item, int(item is stretch))
    return box


def field_grid() -> QGridLayout:
    """A layout for labels and their fields."""
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(8)
    grid.setVerticalSpacing(4)
    return grid


def frame(layout: QLayout, style: str = "") -> QFrame:
    """A widget that holds a layout. ``style`` is an object name in the style sheet."""
    widget = configure(QFrame(), objectName=style)
    widget.setLayout(layout)
    return widget


def scroll_area(name: str = "", **properties: object) -> QScrollArea:
    """An area that fits its widget to its width, and scrolls only up and down."""
    area = configure(QScrollArea(), widgetResizable=True, accessibleName=name, **properties)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def tabbed(name: str, pages: dict[str, QWidget]) -> tuple[QTabBar, QStackedWidget]:
    """The two parts of a ``QTabWidget``, to be laid out apart."""
    tabs, stack = configure(QTabBar(), accessibleName=name, expanding=False, usesScrollButtons=False), QStackedWidget()
    for title, page in pages.items():
        tabs.addTab(title)
        stack.addWidget(page)
    tabs.currentChanged.connect(stack.setCurrentIndex)
    return tabs, stack


def set_tab_visible(tabs: QTabBar, index: int, visible: bool) -> None:
    # Qt does not make room for a tab that has become visible, and a call that changes nothing cancels its layout.
    if tabs.isTabVisible(index) != visible:
        tabs.setTabVisible(index, visible)
        tabs.updateGeometry()


class ElidedLabel(QLabel):
    """A line of plain text that ends in an ellipsis if it does not fit."""

    def __init__(self, text: str = "", style: str = "heading") -> None:
        super().__init__(text)
        configure(self, objectName=style, textFormat=Qt.TextFormat.PlainText)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHorizontalStretch(1)
        self.setSizePolicy(policy)

    def minimumSizeHint(self) -> QSize:
        return QSize(30, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class ComboBox(QComboBox):
    """A drop-down list of values that does not change when the page is scrolled over it."""

    def __init__(self, name: str, on_chosen: Callable[[str], object], min_characters: int = 8) -> None:
        super().__init__()
        configure(self, accessibleName=name, focusPolicy=Qt.FocusPolicy.StrongFocus, maxVisibleItems=30)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(min_characters)
        self._options: dict[str, str] = {}
        self.activated.connect(lambda index: on_chosen(self.itemData(index)))

    def set_options(self, options: dict[str, str], value: object) -> None:
        """Show the options, a mapping from value to title, and select ``value``."""
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.clear()
            for key, title in options.items():
                self.addItem(title, key)
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 16, 500))
        self.setCurrentIndex(max(self.findData(value), 0))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def with_titles(values: Sequence[str]) -> dict[str, str]:
    return {value: value.replace("-", " ").capitalize() for value in values}
