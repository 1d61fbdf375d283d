"""A critical-difference diagram, with the best rank on the left."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTextCharFormat, QTextLayout, QTextOption

from driftlab.charts.sweep.chart import RankDiagram
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme

_AXIS, _SLANT, _BAR = 52, 9, 7
# Stems are drawn this far apart at least, so that a bar can end between any two.
_STEM_GAP, _OVERHANG = 7, 2
_LEAST_MARGIN, _MOST_MARGIN, _PADDING = 8, 0.2, 5
_NARROW = 400
_LEAST_SCALE, _SHRINK = 0.05, 0.94


class Text(NamedTuple):
    layout: QTextLayout
    box: QRectF


class DiagramLayout:
    """Where each part goes at a given width. A name is written on its line, between its stem and the edge."""

    def __init__(self, diagram: RankDiagram, width: float) -> None:
        self._diagram, self._width, self.font = diagram, width, theme.font(11 if width < _NARROW else 12)
        self._texts = [(place.name, f" ({place.rank:.2f})") for place in diagram.learners]
        self.axis = self._axis_ends()
        self.stems = _spread([self.x(place.rank) for place in diagram.learners], width)
        self.bars = self._bars()
        self.names, self.on_left = self._names(max([_AXIS + _SLANT, *(bar.y1() for bar in self.bars)]) + _BAR)
        self.verdict = _wrapped(diagram.conclusion, "", theme.font(11), 0, width, Qt.AlignmentFlag.AlignHCenter)
        self.verdict.box.moveTop(max(name.box.bottom() for name in self.names) + 12)
        self.height = self.verdict.box.bottom() + 2

    def x(self, rank: float) -> float:
        return self.axis[0] + (rank - 1) * (self.axis[1] - self.axis[0]) / (len(self._texts) - 1)

    def _axis_ends(self) -> tuple[float, float]:
        """The margins grow for the outer names, up to a limit past which those are wrapped."""
        metrics, width, count = QFontMetricsF(self.font), self._width, len(self._texts)
        lengths = (
            np.array([metrics.horizontalAdvance("".join(text)) for text in self._texts]) + 2 * _PADDING + _STEM_GAP
        )
        shares = (np.array([place.rank for place in self._diagram.learners]) - 1) / (count - 1)
        inner, half = (1 - 2 * _MOST_MARGIN) * width, (count + 1) // 2
        needs = (lengths - shares * inner)[:half], (lengths - (1 - shares) * inner)[-half:]
        left, right = (min(max(need.max(), _LEAST_MARGIN), _MOST_MARGIN * width) for need in needs)
        return left, width - right

    def _bars(self) -> list[QLineF]:
        groups, bars = self._diagram.groups, []
        overhang = min(_OVERHANG, np.diff(self.stems).min() / 3)
        for (first, last), lane in zip(groups, _lanes(groups), strict=True):
            y = _AXIS + _SLANT + _BAR * (lane + 0.7)
            bars.append(QLineF(self.stems[first] - overhang, y, self.stems[last] + overhang, y))
        return bars

    def _names(self, top: float) -> tuple[list[Text], int]:
        """The names, and how many of them go to the left: as many as make the diagram lowest."""
        pairs, side = list(zip(self._texts, self.stems, strict=True)), Qt.AlignmentFlag
        left = [_wrapped(*text, self.font, 0, x - _PADDING, side.AlignLeft) for text, x in pairs]
        right = [_wrapped(*text, self.font, x + _PADDING, self._width, side.AlignRight) for text, x in pairs]

        def cost(split: int) -> tuple[float, float]:
            heights = (sum(one.box.height() + _PADDING for one in names) for names in (left[:split], right[split:]))
            return max(heights), abs(split - len(pairs) / 2)

        split = min(range(len(pairs) + 1), key=cost)
        for names in (left[:split], right[split:][::-1]):
            y = top
            for name in names:
                name.box.moveTop(y)
                y = name.box.bottom() + _PADDING
        return left[:split] + right[split:], split


def fitted(diagram: RankDiagram, area: QRectF) -> tuple[DiagramLayout, float]:
    """A layout and its scale. It is shrunk whole if it must be, so that nothing is ever cut off."""
    scale = 1.0
    while scale * (layout := DiagramLayout(diagram, area.width() / scale)).height > area.height() + 1:
        if scale < _LEAST_SCALE:
            break
        scale *= _SHRINK
    return layout, scale


def paint_diagram(painter: QPainter, area: QRectF, diagram: RankDiagram, colours: Theme) -> None:
    (layout, scale), ink = fitted(diagram, area), QColor(colours.text)
    painter.save()
    painter.translate(area.left(), area.top() + max(area.height() - scale * layout.height, 0) / 2)
    painter.scale(scale, scale)
    _paint_axis(painter, layout, diagram, ink)
    for index, (place, x, name) in enumerate(zip(diagram.learners, layout.stems, layout.names, strict=True)):
        y, edge = name.box.bottom() + 1, name.box.left() if index < layout.on_left else name.box.right()
        painter.setPen(QPen(colours.learner(place.colour), 1.3))
        corners = (layout.x(place.rank), _AXIS), (x, _AXIS + _SLANT), (x, y), (edge, y)
        painter.drawPolyline([QPointF(*corner) for corner in corners])
        painter.setPen(ink)
        name.layout.draw(painter, name.box.topLeft())
    painter.setPen(QPen(ink, 3.2, c=Qt.PenCapStyle.FlatCap))
    for bar in layout.bars:
        painter.drawLine(bar)
    painter.setPen(QColor(colours.muted))
    layout.verdict.layout.draw(painter, layout.verdict.box.topLeft())
    painter.restore()


def _paint_axis(painter: QPainter, layout: DiagramLayout, diagram: RankDiagram, ink: QColor) -> None:
    count, at = len(diagram.learners), layout.x

    def write(x: float, y: float, side: Qt.AlignmentFlag, text: str) -> None:
        painter.drawText(QRectF(x, y, 0, 0), side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)

    painter.setFont(layout.font)
    painter.setPen(QPen(ink, 1.1))
    painter.drawLine(QLineF(at(1), _AXIS, at(count), _AXIS))
    for half in range(2, 2 * count + 1):
        painter.drawLine(QLineF(at(half / 2), _AXIS, at(half / 2), _AXIS - (3 if half % 2 else 6)))
    for whole in range(1, count + 1, math.ceil(22 / (at(2) - at(1)))):
        write(at(whole), _AXIS - 14, Qt.AlignmentFlag.AlignHCenter, str(whole))
    fits = diagram.critical_difference <= count - 1
    end = at(1 + diagram.critical_difference) if fits else at(count)
    painter.drawLines([QLineF(at(1), 22, end, 22), *(QLineF(x, 18, x, 26) for x in (at(1), end)[: 1 + fits])])
    longer = "" if fits else ", longer than the scale"
    write(at(1), 9, Qt.AlignmentFlag.AlignLeft, f"Critical difference {diagram.critical_difference:.2f}{longer}")


def _wrapped(text: str, small_print: str, font: QFont, left: float, right: float, side: Qt.AlignmentFlag) -> Text:
    layout, option, height = QTextLayout(text.replace("\n", " ") + small_print, font), QTextOption(side), 0.0
    ending, smaller = QTextLayout.FormatRange(), QTextCharFormat()
    smaller.setFont(theme.font(10))
    ending.start, ending.length, ending.format = len(text.encode("utf-16-le")) // 2, len(small_print), smaller
    layout.setFormats([ending])
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(right - left)
        line.setPosition(QPointF(0, height))
        height += line.height()
    layout.endLayout()
    return Text(layout, QRectF(left, 0, right - left, height))


def _spread(places: list[float], width: float) -> list[float]:
    """Sorted positions, of which those that are too close are moved apart."""
    offsets = np.arange(len(places)) * min(_STEM_GAP, width / 2 / len(places))
    starts = np.array(places) - offsets
    starts = (np.maximum.accumulate(starts) + np.minimum.accumulate(starts[::-1])[::-1]) / 2
    return (starts.clip(_LEAST_MARGIN, width - _LEAST_MARGIN - offsets[-1]) + offsets).tolist()


def _lanes(groups: tuple[tuple[int, int], ...]) -> list[int]:
    """Each bar takes the highest lane in which it is well clear of the one before."""
    ends: dict[int, int] = {}
    lanes = []
    for first, last in groups:
        lanes.append(next((lane for lane, end in ends.items() if end + 1 < first), len(ends)))
        ends[lanes[-1]] = last
    return lanes
