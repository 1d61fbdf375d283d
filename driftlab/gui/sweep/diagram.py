"""Painting a critical-difference diagram, with the best rank on the left."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.sweep.chart import Diagram
from driftlab.gui import theme
from driftlab.gui.theme import Theme

_Align = Qt.AlignmentFlag
_HEAD, _BAR, _ROW, _STUB = 56, 8, 22, 38


def paint_diagram(painter: QPainter, area: QRectF, diagram: Diagram, colours: Theme) -> None:
    painter.setFont(theme.font(11))
    painter.setPen(QColor(colours.muted))
    flags = _Align.AlignHCenter | Qt.TextFlag.TextWordWrap
    words = QFontMetricsF(painter.font()).boundingRect(area, flags, diagram.verdict).height() + 8
    rows, lanes = math.ceil(len(diagram.places) / 2), _lanes(diagram.groups)
    needed = _HEAD + _BAR * (max(lanes, default=0) + 1) + _ROW * rows + 8
    # Shrunk whole if it must be, so that nothing is ever cut off.
    scale = min(max(area.height() - words, 20) / needed, 1.1)
    top = max((area.height() - words - scale * needed) / 2, 0)
    painter.drawText(area.adjusted(0, top + scale * needed + 4, 0, 0), flags, diagram.verdict)
    painter.save()
    painter.translate(area.left(), area.top() + top)
    painter.scale(scale, scale)
    _paint_ranks(painter, area.width() / scale, diagram, lanes, colours)
    painter.restore()


def _paint_ranks(painter: QPainter, width: float, diagram: Diagram, lanes: list[int], colours: Theme) -> None:
    count, metrics, ink = len(diagram.places), QFontMetricsF(theme.font(12)), QColor(colours.text)
    names = [metrics.elidedText(place.name, Qt.TextElideMode.ElideMiddle, width / 4) for place in diagram.places]
    margin = max(max(map(metrics.horizontalAdvance, names)) + _STUB + 10, width / 2 - 320)
    unit = (width - 2 * margin) / (count - 1)

    def at(rank: float) -> float:
        return margin + (rank - 1) * unit

    def write(x: float, y: float, side: Qt.AlignmentFlag, text: str) -> None:
        painter.drawText(QRectF(x, y, 0, 0), side | _Align.AlignVCenter | Qt.TextFlag.TextDontClip, text)

    painter.setPen(QPen(ink, 1.1))
    painter.drawLine(QLineF(at(1), _HEAD, at(count), _HEAD))
    for half in range(2, 2 * count + 1):
        painter.drawLine(QLineF(at(half / 2), _HEAD, at(half / 2), _HEAD - (3 if half % 2 else 6)))
    for whole in range(1, count + 1, math.ceil(22 / unit)):
        write(at(whole), _HEAD - 15, _Align.AlignHCenter, str(whole))
    fits = diagram.difference <= count - 1
    end = at(1 + diagram.difference) if fits else at(count)
    painter.drawLines([QLineF(at(1), 22, end, 22), *(QLineF(x, 18, x, 26) for x in (at(1), end)[: 1 + fits])])
    longer = "" if fits else ", longer than the scale"
    write(at(1), 9, _Align.AlignLeft, f"Critical difference {diagram.difference:.2f}{longer}")

    first_row = _HEAD + _BAR * (max(lanes, default=0) + 1) + _ROW
    for index, (place, name) in enumerate(zip(diagram.places, names, strict=True)):
        left = index < count / 2
        y = first_row + _ROW * (index if left else count - 1 - index) - 2
        edge, way = (at(1) - _STUB, -1) if left else (at(count) + _STUB, 1)
        painter.setPen(QPen(colours.learner(place.colour), 1.4))
        painter.drawPolyline([QPointF(at(place.rank), _HEAD), QPointF(at(place.rank), y), QPointF(edge, y)])
        painter.setFont(theme.font(10))
        painter.setPen(QColor(colours.muted))
        write(edge - 2 * way, y - 7, _Align.AlignLeft if left else _Align.AlignRight, f"{place.rank:.2f}")
        painter.setFont(theme.font(12))
        painter.setPen(ink)
        write(edge + 5 * way, y, _Align.AlignRight if left else _Align.AlignLeft, name)
    painter.setPen(QPen(ink, 3.5, c=Qt.PenCapStyle.RoundCap))
    for (first, last), lane in zip(diagram.groups, lanes, strict=True):
        y = _HEAD + _BAR * (lane + 1) + 2
        painter.drawLine(QLineF(at(diagram.places[first].rank) - 3, y, at(diagram.places[last].rank) + 3, y))


def _lanes(groups: tuple[tuple[int, int], ...]) -> list[int]:
    """Each bar takes the highest lane in which it is well clear of the one before."""
    ends: dict[int, int] = {}
    lanes = []
    for first, last in groups:
        lanes.append(next((lane for lane, end in ends.items() if end + 1 < first), len(ends)))
        ends[lanes[-1]] = last
    return lanes
