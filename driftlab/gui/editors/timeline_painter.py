"""Painting a schedule: its stages side by side, and the slope of each change between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen

from driftlab.gui.common import theme
from driftlab.gui.plotting.primitives import polygon_between
from driftlab.streams.timeline import Timeline

# More handles would overlap, and could not be picked with the mouse either.
_MAX_HANDLES = 60
_HANDLE_RADIUS, ARROW_LENGTH = 4.0, 6.0
# Near enough to the background for text to be read on it.
_FILL_STRENGTH = 0.5


@dataclass(frozen=True)
class TimelinePainter:
    timeline: Timeline
    area: QRectF

    def x(self, step: float) -> float:
        return self.area.left() + self.area.width() * min(step / self.timeline.length, 1)

    def step(self, x: float) -> float:
        return (x - self.area.left()) / self.area.width() * self.timeline.length

    def move_handle(self, index: int) -> QPointF:
        """The handle that moves a change."""
        return QPointF(self.x(self.timeline.starts[index]), self.area.top())

    def width_handle(self, index: int) -> QPointF:
        """The handle that widens a change."""
        return QPointF(self.x(self.timeline.starts[index] + self.timeline.width), self.area.bottom())

    def paint(self, painter: QPainter, describe: Callable[[int], str], selected: int | None) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        outline = QPainterPath()
        outline.addRoundedRect(self.area, 4, 4)
        painter.save()
        painter.setClipPath(outline)
        self._paint_stages(painter, describe)
        painter.restore()
        painter.strokePath(outline, QPen(QColor(theme.current().border), 1))
        count = len(self.timeline.starts)
        for index in range(count if count <= _MAX_HANDLES else 0):
            self._paint_handles(painter, index, False)
        if selected is not None:
            self._paint_handles(painter, selected, True)

    def _paint_stages(self, painter: QPainter, describe: Callable[[int], str]) -> None:
        area, timeline, colours = self.area, self.timeline, theme.current()
        x = np.linspace(area.left(), area.right(), 2 * int(area.width()))
        progress = timeline.progress(np.linspace(0, timeline.length - 1, len(x)).round().astype(np.int64))
        floor, fills = np.full(len(x), area.bottom()), dict[str, QColor]()
        names: list[tuple[str, QRectF]] = []
        painter.setPen(Qt.PenStyle.NoPen)
        # Each stage rises over the one before, as high as its share.
        for changes in np.unique([np.floor(progress), np.ceil(progress)]).astype(int).tolist():
            name, share = describe(timeline.stage(changes)), np.clip(progress - changes + 1, 0, 1)
            fill = theme.blend_with_surface(colours.layer(len(fills)), _FILL_STRENGTH, colours)
            painter.setBrush(fills.setdefault(name, fill))
            shown = slice(max(int(np.argmax(share > 0)) - 1, 0), np.searchsorted(progress, changes + 1) + 2)
            painter.drawPolygon(polygon_between(x[shown], (floor - share * area.height())[shown], floor[shown]))
            # A name goes where its stage has the larger share, clear of the next change's line.
            if len(dominant := x[(progress > changes - 0.5) & (progress <= changes)]):
                names.append((name, QRectF(dominant[0], area.top(), dominant[-1] - dominant[0], area.height())))

        painter.setFont(font := theme.font(11))
        painter.setPen(QColor(colours.text))
        metrics = QFontMetricsF(font)
        # Names are all in full or all cut to their last word, so that they read as one series.
        abbreviate = sum(metrics.horizontalAdvance(name) + 4 > box.width() for name, box in names) > len(names) / 2
        for name, box in names:
            for text in (name, name.split()[-1])[abbreviate:]:
                if metrics.horizontalAdvance(text) + 4 <= box.width():
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
                    break

    def _paint_handles(self, painter: QPainter, index: int, selected: bool) -> None:
        colours, top, end = theme.current(), self.move_handle(index), self.width_handle(index)
        colour, half_height = QColor(colours.accent if selected else colours.muted), QPointF(0, _HANDLE_RADIUS)
        painter.setPen(QPen(colour, 1.6 if selected else 1))
        painter.drawPolyline([top, QPointF(top.x(), end.y()), end])
        painter.setBrush(colour if selected else QColor(colours.surface))
        painter.drawEllipse(top, _HANDLE_RADIUS, _HANDLE_RADIUS)
        painter.drawPolygon([end - half_height, end + QPointF(ARROW_LENGTH, 0), end + half_height])
