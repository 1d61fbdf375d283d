"""The marks of the space panel: regions, the boundary, hatching and examples."""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QImage, QPainter, QPainterPath, QPen

from driftlab.core.schema import UNLABELLED, Floats
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.transform import polygon
from driftlab.gui.space.hatching import GAP, diagonals
from driftlab.simulation.space.feature_ranges import Range
from driftlab.simulation.space.scene import Points, Shape

Mark = Literal["dot", "ring", "square"]
LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight

# The first two are far apart in lightness as well as hue, and unlike the first learners' colours.
_ON_LIGHT = "#5b4fd1 #ee9a0c #12a393 #e0467c #3aa0e8 #7a9a1d #9a5b2e #b44fd0 #d63b2f #52657d"
_ON_DARK = "#9c92ff #ffb938 #35d0bd #ff7aa6 #62bcff #a9cc45 #cf9365 #dc8af2 #ff7365 #9db1c9"
_SHADES = 10
_FAR = 50


@dataclass(frozen=True)
class Field:
    """A box on the page that shows some ranges. A line has no second one."""

    box: QRectF
    extent: tuple[Range, ...]

    def x(self, values: Floats) -> Floats:
        low, high = self.extent[0]
        return self.box.left() + self.box.width() * np.clip((values - low) / (high - low), -_FAR, _FAR)

    def y(self, values: Floats) -> Floats:
        low, high = self.extent[1]
        return self.box.bottom() - self.box.height() * np.clip((values - low) / (high - low), -_FAR, _FAR)

    def place_at(self, point: QPointF) -> Floats:
        box, (low, high) = self.box, np.array(self.extent).T
        shares = (point.x() - box.left()) / box.width(), (box.bottom() - point.y()) / box.height()
        return low + shares[: len(low)] * (high - low)

    def path(self, shape: Shape) -> QPainterPath:
        """On a line, a stretch fills the box's height, and a point is a stroke across it."""
        path, box = QPainterPath(), self.box
        for points in shape:
            x = self.x(points[:, 0])
            if points.shape[1] == 2:
                path.addPolygon(polygon(x, self.y(points[:, 1])))
            elif len(x) == 2:
                path.addRect(QRectF(x[0], box.top(), x[1] - x[0], box.height()))
            else:
                path.addPolygon(polygon(x.repeat(2), np.array([box.top(), box.bottom()])))
        return path


@dataclass(frozen=True)
class SpacePainter:
    painter: QPainter
    colours: Theme
    for_print: bool

    def colour(self, label: int, strength: float = 1.0) -> QColor:
        """A class's colour, or so much of it over the background."""
        dark = self.colours is theme.DARK
        named = (_ON_DARK if dark else _ON_LIGHT).split()
        if label < len(named):
            full = QColor(self.colours.muted if label == UNLABELLED else named[label])
        else:
            full = QColor.fromHslF(label * 0.381966 % 1, 0.6, (0.6 if dark else 0.38) + 0.06 * (label % 3))
        if dark and strength < 0.25:
            # Mixed with so little into the blue-grey ground, a warm colour would turn olive.
            return QColor.fromHslF(max(full.hslHueF() - 0.015, 0), 0.42 * full.hslSaturationF(), 0.1 + 0.5 * strength)
        ground = QColor(self.colours.surface)
        pairs = (ground.red(), full.red()), (ground.green(), full.green()), (ground.blue(), full.blue())
        red, green, blue = (round(under + strength * (over - under)) for under, over in pairs)
        return QColor(red, green, blue)

    @contextmanager
    def within(self, box: QRectF) -> Iterator[None]:
        """The clip is set back by hand, since Qt's SVG writer does not notice a ``restore``."""
        before = self.painter.clipBoundingRect()
        self.painter.setClipRect(box)
        yield
        self.painter.setClipRect(before)

    def text(self, box: QRectF, text: str, size: int = 11, side: Qt.AlignmentFlag = LEFT, ink: str = "muted") -> None:
        """One line, shortened to fit. The ink is muted, plain or bold."""
        font = theme.font(size, bold=ink == "bold")
        self.painter.setFont(font)
        self.painter.setPen(QColor(self.colours.muted if ink == "muted" else self.colours.text))
        shown = QFontMetricsF(font).elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, box.width() + 1)
        flags = side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
        self.painter.drawText(box, flags, shown)

    def prose(self, box: QRectF, text: str, size: int, alignment: Qt.AlignmentFlag) -> None:
        self.painter.setFont(theme.font(size))
        self.painter.setPen(QColor(self.colours.muted))
        self.painter.drawText(box, alignment | Qt.TextFlag.TextWordWrap, text)

    def outline(self, box: QRectF) -> None:
        self.painter.setPen(QPen(QColor(self.colours.border), 1))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.drawRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))

    def regions(self, field: Field, areas: dict[int, Shape], strength: float, edged: bool = False) -> None:
        paths = {label: field.path(shape) for label, shape in areas.items()}
        for label, path in paths.items():
            self.painter.fillPath(path, self.colour(label, strength))
        # Qt is quick with a pen of one pixel, and slow with any wider.
        with self.within(field.box.adjusted(1, 1, -1, -1)):
            for label in list(paths)[1:] if edged else ():
                self.painter.strokePath(paths[label], QPen(self.colour(label, 0.8), 1))

    def boundary(self, path: QPainterPath, width: float = 1.7) -> None:
        halo = QColor(self.colours.surface)
        halo.setAlpha(170)
        for colour, extra in ((halo, 2.0), (QColor(self.colours.text), 0.0)):
            pen = QPen(colour, width + extra, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)
            self.painter.strokePath(path, pen)

    def hatch(self, path: QPainterPath) -> None:
        """A pattern is ten times as quick as lines, but would not be sharp in print."""
        if not self.for_print:
            self.painter.fillPath(path, QBrush(_pattern(self.colours, self.painter.deviceTransform().m11())))
        else:
            _rule(self.painter, self.colours, path)

    def examples(self, x: Floats, y: Floats, dots: Points, box: QRectF, size: float) -> None:
        """The newest are large and solid, and lie on top."""
        for index, shade in _in_view(x, y, dots, box):
            point, label = QPointF(x[index], y[index]), int(dots.labels[index])
            self.mark("dot", point, label, size * (0.62 + 0.38 * shade**2), 0.1 + 0.9 * shade)

    def memory(self, x: Floats, y: Floats, dots: Points, box: QRectF, size: float) -> None:
        for index, shade in _in_view(x, y, dots, box):
            kind: Mark = "square" if dots.lasting[index] else "ring"
            self.mark(kind, QPointF(x[index], y[index]), int(dots.labels[index]), size, 0.08 + 0.67 * shade)

    def mark(self, kind: Mark, centre: QPointF, label: int, radius: float, opacity: float) -> None:
        if self.for_print:
            _draw(self, kind, centre, label, radius, opacity)
        else:
            # Thousands of smooth circles would take a whole frame.
            ratio = self.painter.deviceTransform().m11()
            self.painter.drawImage(centre - _reach(radius), _sprite(self.colours, kind, label, radius, opacity, ratio))


def _in_view(x: Floats, y: Floats, dots: Points, box: QRectF) -> list[tuple[int, float]]:
    inside = np.flatnonzero((x >= box.left()) & (x <= box.right()) & (y >= box.top()) & (y <= box.bottom()))
    return list(zip(inside.tolist(), (np.ceil(dots.strengths[inside] * _SHADES) / _SHADES).tolist(), strict=True))


@functools.lru_cache(maxsize=64)
def _reach(radius: float) -> QPointF:
    return QPointF(math.ceil(radius) + 1, math.ceil(radius) + 1)


@functools.lru_cache(maxsize=4096)
def _sprite(colours: Theme, kind: Mark, label: int, radius: float, opacity: float, ratio: float) -> QImage:
    centre = _reach(radius)
    return _tile(
        2 * centre.x(), ratio, lambda on: _draw(SpacePainter(on, colours, True), kind, centre, label, radius, opacity)
    )


@functools.lru_cache(maxsize=8)
def _pattern(colours: Theme, ratio: float) -> QImage:
    side, beyond = 8 * GAP, QPainterPath()
    beyond.addRect(-side, -side, 3 * side, 3 * side)
    return _tile(side, ratio, lambda on: _rule(on, colours, beyond))


def _tile(side: float, ratio: float, paint: Callable[[QPainter], None]) -> QImage:
    image = QImage(math.ceil(side * ratio), math.ceil(side * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint(painter)
    return image


def _rule(painter: QPainter, colours: Theme, path: QPainterPath) -> None:
    ink = QColor(colours.text)
    ink.setAlpha(125)
    painter.setPen(QPen(ink, 0.8, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
    if lines := diagonals(path):
        painter.drawLines(lines)


def _draw(brush: SpacePainter, kind: Mark, centre: QPointF, label: int, radius: float, opacity: float) -> None:
    painter, colour, rim = brush.painter, brush.colour(label), QColor(brush.colours.surface)
    colour.setAlphaF(opacity)
    rim.setAlphaF(0.8 * opacity**2)
    painter.setPen(QPen(rim, 0.6) if kind == "dot" else QPen(colour, 0.9))
    painter.setBrush(colour if kind == "dot" else Qt.BrushStyle.NoBrush)
    if kind == "square":
        painter.drawRect(QRectF(centre.x() - 0.8 * radius, centre.y() - 0.8 * radius, 1.6 * radius, 1.6 * radius))
    else:
        painter.drawEllipse(centre, radius, radius)
