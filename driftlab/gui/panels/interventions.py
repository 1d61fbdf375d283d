"""The marks of a run's interventions."""

import itertools

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.gui import theme
from driftlab.gui.panels.events import lanes_depth
from driftlab.gui.panels.frame import Frame
from driftlab.gui.theme import Theme

_FLAG_HEIGHT, _PADDING, _MOST_ROWS = 15, 4, 3


def flags(frame: Frame) -> list[tuple[QRectF, str]]:
    """What each step's interventions did, in the highest row that is free. With no room there is only a line."""
    metrics, placed = QFontMetricsF(theme.font(11)), list[tuple[QRectF, str]]()
    rows = min(max(int(frame.height / 3 / _FLAG_HEIGHT), 1), _MOST_ROWS)
    tops = [lanes_depth(frame) + 1 + row * (_FLAG_HEIGHT + 1) for row in range(rows)]
    for at, group in itertools.groupby(frame.chart.interventions, lambda one: one.at):
        x, text = float(frame.x(at)), ", ".join(one.label for one in group)
        width = metrics.horizontalAdvance(text) + 2 * _PADDING
        boxes = (QRectF(x if x + width <= frame.width else x - width, top, width, _FLAG_HEIGHT) for top in tops)
        free = [box for box in boxes if not any(box.intersects(other) for other, _ in placed)]
        if free and 0 <= x <= frame.width:
            placed.append((free[0], text))
    return placed


def paint_interventions(painter: QPainter, frame: Frame, colours: Theme) -> None:
    """The panel that explains the drift marks also names the interventions."""
    painter.setPen(QPen(QColor(colours.caution), 1))
    for x in set(frame.x([one.at for one in frame.chart.interventions]).clip(-2, frame.width + 2).round(1).tolist()):
        painter.drawLine(QLineF(x, 0, x, frame.height))
    painter.setFont(theme.font(11))
    for box, text in flags(frame) if frame.chart.explains_drifts else ():
        painter.fillRect(box.adjusted(0.5, 0, -0.5, 0), theme.faint(colours.caution_ground, 215))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
