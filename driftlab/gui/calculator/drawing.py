"""Painting the planner's map. The window and the exports use the same drawing."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.chart import power_of_ten
from driftlab.charts.planner import LABELS, SUBTITLE, Curve, DriftMap
from driftlab.core.schema import Floats
from driftlab.gui.calculator.signs import with_signs
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.transform import between, polygon
from driftlab.theory.calculator.planner import Category

_ROW, _SWATCH = 18, 22
_LEFT, _RIGHT, _BELOW = 66, 22, 42
_DASHES = {"sufficient_gamma": [4.5, 3], "helmbold_long": [1, 2.5]}
_Align = Qt.AlignmentFlag


def colour_of(standing: Category, colours: Theme) -> QColor:
    """Blue and orange rather than green and red, which many cannot tell apart."""
    return {"learnable": colours.learner(0), "impossible": colours.learner(1)}.get(standing, QColor(colours.muted))


class Drawing:
    """A map laid out in a size, in the window's units."""

    def __init__(self, drift_map: DriftMap, size: QSizeF, colours: Theme, titled: bool = False) -> None:
        self._map, self._size, self._colours, self._titled = drift_map, size, colours, titled
        self._legend: list[tuple[QPointF, Curve]] = []
        x, y = float(_LEFT), 50.0 if titled else 2.0
        for curve in drift_map.curves.values():
            width = _SWATCH + 5 + QFontMetricsF(theme.font(12)).horizontalAdvance(LABELS[curve.key])
            if x > _LEFT and x + width > size.width() - 6:
                x, y = _LEFT, y + _ROW
            self._legend.append((QPointF(x, y + _ROW / 2), curve))
            x += width + 14
        self.box = QRectF(QPointF(_LEFT, y + _ROW + 10), QPointF(size.width() - _RIGHT, size.height() - _BELOW))
        self._across = math.log(drift_map.errors[0]), math.log(drift_map.errors[-1])

    def x(self, errors: Any) -> Any:
        return np.interp(np.log(errors), self._across, (self.box.left(), self.box.right()))

    def y(self, rates: Any) -> Any:
        return self.box.top() + np.log(rates) / math.log(self._map.slowest) * self.box.height()

    def error_at(self, x: float) -> float:
        return math.exp(np.interp(x, (self.box.left(), self.box.right()), self._across))

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(QRectF(QPointF(), self._size), QColor(self._colours.surface))
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        if self._titled:
            painter.setFont(theme.font(15, bold=True))
            _write(painter, QPointF(12, 18), self._map.title, self._colours.text)
            painter.setFont(theme.font(11))
            _write(painter, QPointF(12, 36), SUBTITLE, self._colours.muted)
        self._paint_axes(painter)
        for start, curve in self._legend:
            painter.setPen(self._pen(curve))
            painter.drawLine(start, start + QPointF(_SWATCH, 0))
            _write(painter, start + QPointF(_SWATCH + 5, 0), LABELS[curve.key], self._colours.text)
        self._paint_curves(painter)
        self._name_regions(painter)
        self._mark_choice(painter)

    def _pen(self, curve: Curve) -> QPen:
        pen = QPen(colour_of(curve.standing, self._colours), 1.6, c=Qt.PenCapStyle.FlatCap)
        if curve.key in _DASHES:
            pen.setDashPattern(_DASHES[curve.key])
        return pen

    def _paint_axes(self, painter: QPainter) -> None:
        box, colours = self.box, self._colours
        painter.setFont(theme.font(11))
        decades = round(-math.log10(self._map.slowest))
        for power in range(0, decades + 1, math.ceil(decades * 26 / max(box.height(), 26))):
            y = self.y(10.0**-power)
            painter.setPen(QPen(QColor(colours.grid), 1))
            painter.drawLine(QLineF(box.left(), y, box.right(), y))
            text = power_of_ten(-power) if power else "1"
            _write(painter, QPointF(box.left() - 6, y), text, colours.muted, _Align.AlignRight)
        decades = round(-math.log10(self._map.errors[0]))
        digits = (1, 2, 5) if box.width() / decades > 130 else (1,)
        for power in range(1, decades + 1, math.ceil(decades * 45 / max(box.width(), 45))):
            for error in (digit * 10.0**-power for digit in digits):
                x = self.x(error)
                painter.setPen(QPen(QColor(colours.grid), 1))
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
                text = f"{100 * error:g}%" if decades < 6 else power_of_ten(-power)
                _write(painter, QPointF(x, box.bottom() + 12), text, colours.muted, _Align.AlignHCenter)
        painter.setPen(QPen(QColor(colours.muted), 1))
        painter.drawLine(box.bottomLeft(), box.bottomRight())
        painter.setFont(theme.font(12))
        middle = box.center()
        _write(painter, QPointF(middle.x(), box.bottom() + 30), "Target error ε", colours.muted, _Align.AlignHCenter)
        painter.rotate(-90)
        _write(painter, QPointF(-middle.y(), 16), "Drift rate γ, per step", colours.muted, _Align.AlignHCenter)
        painter.rotate(90)

    def _paint_curves(self, painter: QPainter) -> None:
        edges = {"sharp_gamma": self.box.bottom(), "necessary_gamma": self.box.top()}
        for curve in sorted(self._map.curves.values(), key=lambda curve: curve.key not in edges):
            known = ~np.isnan(curve.rates)
            x, y = self.x(self._map.errors[known]), self.y(curve.rates[known])
            if curve.key in edges:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.with_alpha(colour_of(curve.standing, self._colours), 44))
                painter.drawPolygon(between(x, y, np.full(len(x), edges[curve.key])))
            painter.setPen(self._pen(curve))
            painter.drawPolyline(polygon(x, y))

    def _name_regions(self, painter: QPainter) -> None:
        top, bottom = (np.full(len(self._map.errors), edge) for edge in (self.box.top(), self.box.bottom()))
        y = {key: self.y(curve.rates) for key, curve in self._map.curves.items()}
        impossible, scaling = y.get("necessary_gamma", top), y["helmbold_long"]
        regions: list[tuple[str, Category, list[tuple[Floats, Floats]]]] = [
            ("Proved learnable", "learnable", [(y["sufficient_gamma"], bottom)]),
            ("Proved impossible", "impossible", [(top, impossible)]),
            ("Open", "scaling", [(impossible, scaling), (scaling, y["sharp_gamma"])]),
        ]
        painter.setFont(theme.font(13, bold=True))
        for name, standing, bands in regions:
            if place := self._roomiest(bands, QFontMetricsF(painter.font()).horizontalAdvance(name) / 2 + 14):
                _write(painter, place, name, colour_of(standing, self._colours), _Align.AlignHCenter)

    def _roomiest(self, bands: list[tuple[Floats, Floats]], reach: float) -> QPointF | None:
        """Where a word has most room between an upper and a lower edge, clear of the chosen error if it can be."""
        x, chosen, places = self.x(self._map.errors), self.x(self._map.plan.eps), []
        for middle in np.arange(self.box.left() + reach + 16, self.box.right() - reach - 16, 6):
            under = np.abs(x - middle) <= reach
            for upper, lower in bands:
                high, low = upper[under].max(), lower[under].min()
                if low - high >= 14:
                    places.append((not -reach < middle - chosen < reach + 70, low - high, middle, (high + low) / 2))
        return QPointF(*max(places)[2:]) if places else None

    def _mark_choice(self, painter: QPainter) -> None:
        box, colours, plan = self.box, self._colours, self._map.plan
        x = self.x(plan.eps)
        painter.setPen(QPen(QColor(colours.text), 1))
        painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
        painter.setFont(theme.font(11, bold=True))
        # The curves rise, so there is room below them on the right and above them on the left.
        side, align = (1, _Align.AlignLeft) if x + 85 < box.right() else (-1, _Align.AlignRight)
        _write(
            painter, QPointF(x + 7 * side, box.bottom() - 10), with_signs(f"eps = {plan.error}"), colours.text, align
        )
        lowest = -math.inf
        for curve in sorted(self._map.curves.values(), key=lambda curve: -(curve.chosen or 0)):
            if curve.chosen is not None:
                point, colour = QPointF(x, self.y(curve.chosen)), colour_of(curve.standing, colours)
                painter.setPen(QPen(QColor(colours.surface), 1.5))
                painter.setBrush(colour)
                painter.drawEllipse(point, 4.5, 4.5)
                beside = point + QPointF(8, 9) * side
                # A label moves down rather than cover the one above it.
                beside.setY(lowest := max(beside.y(), lowest + 12))
                _write(painter, beside, with_signs(curve.rounded), colours.text, align)


def _write(painter: QPainter, at: QPointF, text: str, colour: QColor | str, align: _Align = _Align.AlignLeft) -> None:
    """A line of text, centred on a height."""
    metrics = QFontMetricsF(painter.font())
    before = {_Align.AlignHCenter: 0.5, _Align.AlignRight: 1}.get(align, 0) * metrics.horizontalAdvance(text)
    painter.setPen(QColor(colour))
    painter.drawText(at + QPointF(-before, metrics.capHeight() / 2), text)
