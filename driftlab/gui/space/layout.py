"""The whole of the space panel, laid out in a box: legend, plots and caption."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from driftlab.charts.chart import Chart, SpaceContents
from driftlab.charts.space import format_feature_value
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.space.legend import SpaceLegend
from driftlab.gui.space.painter import Field, SpacePainter
from driftlab.gui.space.plot_1d import Line
from driftlab.gui.space.plot_2d import Plane
from driftlab.simulation.space.feature_ranges import Range

_TITLE = 19


class Picture:
    def __init__(
        self, space: SpaceContents, room: QRectF, for_print: bool, extent: tuple[Range, ...] | None = None
    ) -> None:
        """``extent`` is what is in view, while the scene has yet to catch up with a zoom."""
        self._space, self._room, self._for_print = space, room, for_print
        self.key = SpaceLegend(space, room, for_print)
        metrics = QFontMetricsF(theme.font(11))
        # A line is kept even for no caption, so that the plots hold still when a remark comes and goes.
        height = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, space.caption or " ").height()
        body = QRectF(QPointF(room.left(), self.key.bottom + 6), QPointF(room.right(), room.bottom() - height - 2))
        self.body = (Plane if len(space.scene.features) == 2 else Line)(space, body, extent or space.scene.extent)
        self._caption = QRectF(room.left(), self.body.bottom + 2, room.width(), height)

    def paint(self, painter: QPainter, colours: Theme) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self._room.adjusted(-8, 0, 8, 2))
        brush = SpacePainter(painter, colours, self._for_print)
        self.key.paint(brush)
        self.body.paint(brush)
        brush.prose(self._caption, self._space.caption, 11, Qt.AlignmentFlag.AlignLeft)

    def field_at(self, point: QPointF) -> Field | None:
        return next((field for field, _ in self.body.fields if field.box.contains(point)), None)

    def reading(self, point: QPointF) -> list[str]:
        """The values at a point, and what the target and each learner make of them."""
        scene, field = self._space.scene, self.field_at(point)
        if field is None:
            return []
        place, features = field.place_at(point), [scene.schema.features[index] for index in scene.features]
        values = (
            f"{one.name} = {format_feature_value(one, value, 5)}" for one, value in zip(features, place, strict=True)
        )
        maps = (
            [("True class" if scene.target.deterministic else "Likeliest", scene.target.regions)]
            if scene.target
            else []
        )
        maps += [(self._space.names[sight.learner], sight.regions) for sight in scene.learners if sight.regions]
        answers = (f"{name}: {scene.schema.classes[found.grid.at(place[None])[0]]}" for name, found in maps)
        return [", ".join(values), *answers]


class PrintedSpace(pg.GraphicsWidget):
    """The picture as one of a figure's panels."""

    def __init__(self, chart: Chart, colours: Theme) -> None:
        super().__init__()
        self._chart, self._colours = chart, colours

    def paint(self, painter: QPainter, *_: Any) -> None:
        assert self._chart.space is not None
        room = self.rect().adjusted(8, 0, -16, -2)
        # Qt's SVG writer would otherwise keep the clip of the item painted before.
        painter.setClipRect(self.rect())
        title = QRectF(room.left(), 0, room.width(), _TITLE)
        SpacePainter(painter, self._colours, for_print=True).text(title, self._chart.title, 12, ink="bold")
        Picture(self._chart.space, room.adjusted(0, _TITLE, 0, 0), for_print=True).paint(painter, self._colours)
