"""Widgets that both of the calculator's tabs use."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import configure, label


def value_label(size: int) -> QLabel:
    flags = Qt.TextInteractionFlag.TextSelectableByMouse
    return configure(label(), font=theme.font(size, bold=True), textInteractionFlags=flags)


def surface(widget: QWidget) -> QWidget:
    widget.setObjectName("surface")
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    return widget


def scrolling(widget: QWidget) -> QScrollArea:
    area = configure(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(surface(widget))
    return area
