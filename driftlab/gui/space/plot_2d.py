"""Two features: a tile for each learner, side by side."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt

from driftlab.charts.chart import SpaceContents
from driftlab.charts.space import jittered_positions, learner_details
from driftlab.gui.space.axes import BELOW, paint_below, paint_beside, room_beside, width_of
from driftlab.gui.space.painter import Field, SpacePainter
from driftlab.simulation.space.feature_ranges import Range
from driftlab.simulation.space.scene import LearnerScene

_GAP, _LINE = 14, 17
_LONGEST_SHAPE = 1.3
_TINT = 0.17


class Plane:
    def __init__(self, space: SpaceContents, room: QRectF, extent: tuple[Range, ...]) -> None:
        scene = space.scene
        self._space, count = space, len(scene.learners)
        self._across, self._up = (scene.schema.features[index] for index in scene.features)
        self._beside = room_beside(self._up, extent[1])
        self._heading = 3 + _LINE * (1 + any(map(learner_details, scene.learners)))
        (left, right), (low, high) = scene.full_extent
        shape = (right - left) / (high - low)
        # Features that seem to share a scale are drawn to one, so that a circle is round.
        self._shapes = (shape, shape) if 1 / _LONGEST_SHAPE < shape < _LONGEST_SHAPE else (0.9, _LONGEST_SHAPE)
        self._columns = max(range(count, 0, -1), key=lambda columns: min(self._tile(room, columns)), default=1)
        width, height = self._tile(room, self._columns)
        rows = -(-count // self._columns)
        spare = room.width() - self._beside - self._columns * (width + _GAP) + _GAP
        left = room.left() + self._beside + max(spare / 2 - self._beside / 4, 0)
        needed = rows * (height + self._heading + 6) - 6 + BELOW
        first = room.top() + max(room.height() - needed, 0) / 3
        self.bottom = first + needed
        self._brief = any(width_of(learner_details(sight)) > width - 8 for sight in scene.learners)
        self.fields: list[tuple[Field, LearnerScene | None]] = []
        for index, sight in enumerate(scene.learners):
            row, column = divmod(index, self._columns)
            top = first + self._heading + row * (height + self._heading + 6)
            box = QRectF(round(left + column * (width + _GAP)), round(top), width, height)
            self.fields.append((Field(box, extent), sight))

    def paint(self, brush: SpacePainter) -> None:
        for index, (field, sight) in enumerate(self.fields):
            assert sight is not None
            top = field.box.top() - self._heading
            paint_name(brush, QRectF(field.box.left(), top, field.box.width(), _LINE), self._space, sight)
            brush.text(
                QRectF(field.box.left(), top + _LINE, field.box.width(), _LINE - 2), learner_details(sight, self._brief)
            )
            with brush.within(field.box):
                self._paint_tile(brush, field, sight)
            brush.outline(field.box)
            if index % self._columns == 0:
                paint_beside(brush, field, self._up, self._beside)
            if index // self._columns == (len(self.fields) - 1) // self._columns:
                paint_below(brush, field, self._across)

    def _tile(self, room: QRectF, columns: int) -> tuple[int, int]:
        rows = max(-(-len(self._space.scene.learners) // columns), 1)
        width = max((room.width() - self._beside + _GAP) / columns - _GAP, 12)
        height = max((room.height() - BELOW + 6) / rows - self._heading - 6, 12)
        narrowest, widest = self._shapes
        return int(min(width, widest * height)), int(min(height, width / narrowest))

    def _paint_tile(self, brush: SpacePainter, field: Field, sight: LearnerScene) -> None:
        scene, hidden, box = self._space.scene, self._space.hidden, field.box
        size = round(min(max(math.sqrt(box.width() * box.height()) / 100, 1.8), 4.2), 1)
        if sight.regions:
            brush.regions(field, sight.regions.areas, _TINT, edged=True)
        if "wrong" not in hidden:
            brush.hatch(field.path(sight.wrong))
        if sight.memory and "memory" not in hidden:
            x, y = jittered_positions(scene, sight.memory).T
            crowded = len(x) * size**2 > 0.04 * box.width() * box.height()
            brush.memory(field.x(x), field.y(y), sight.memory, box, 0.75 * size if crowded else size + 1)
        if "examples" not in hidden and not sight.note:
            x, y = jittered_positions(scene, scene.examples).T
            brush.examples(field.x(x), field.y(y), scene.examples, box, size)
        if scene.target and "target" not in hidden and not sight.note:
            brush.boundary(field.path(scene.target.boundary))
        brush.prose(box.adjusted(8, 0, -8, 0), sight.note, 12, Qt.AlignmentFlag.AlignCenter)


def paint_name(brush: SpacePainter, box: QRectF, space: SpaceContents, sight: LearnerScene) -> None:
    """After a stroke of the colour that the learner has in the other panels."""
    stroke = QRectF(QPointF(box.left(), box.center().y() - 1.5), QPointF(box.left() + 12, box.center().y() + 1.5))
    brush.painter.fillRect(stroke, brush.colours.learner(sight.learner))
    brush.text(box.adjusted(17, 0, 0, 0), space.names[sight.learner], 12, ink="bold")
