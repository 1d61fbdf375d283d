"""The space panel for two features: a tile for each learner, side by side."""

import math

from PySide6.QtCore import QRectF

from driftlab.charts.chart import SpaceContents
from driftlab.charts.space import jittered_positions, learner_details
from driftlab.gui.plotting.axes import TICK_LABELS_HEIGHT, TITLE_HEIGHT, Axis
from driftlab.gui.plotting.primitives import CENTRE, clipped, draw_paragraph, draw_text, text_width
from driftlab.gui.plotting.transform import Range, Transform
from driftlab.gui.space.painter import SpacePainter, feature_ticks, shape_path
from driftlab.simulation.space.scene import LearnerScene

_COLUMN_GAP, _ROW_GAP, _LINE_HEIGHT = 14, 6, 17
_X_AXIS_HEIGHT = TICK_LABELS_HEIGHT + TITLE_HEIGHT
_MAX_ASPECT_RATIO = 1.3
_REGION_STRENGTH = 0.17


class Tiles2d:
    """It takes the number of columns that makes the tiles largest."""

    def __init__(self, space: SpaceContents, area: QRectF, ranges: tuple[Range, ...]) -> None:
        scene = space.scene
        self._space, count = space, len(scene.learners)
        self._x_feature, self._y_feature = (scene.schema.features[index] for index in scene.features)
        labels = feature_ticks(Transform(area, ranges[0], ranges[1]).y, self._y_feature).values()
        self._y_axis_width = TITLE_HEIGHT + 9 + max(map(text_width, labels), default=0)
        self._heading_height = 3 + _LINE_HEIGHT * (1 + any(map(learner_details, scene.learners)))
        self._columns = max(range(count, 0, -1), key=lambda columns: min(self._tile_size(area, columns)), default=1)
        width, height = self._tile_size(area, self._columns)
        spare = area.width() - self._y_axis_width - self._columns * (width + _COLUMN_GAP) + _COLUMN_GAP
        left = area.left() + self._y_axis_width + max(spare / 2 - self._y_axis_width / 4, 0)
        row_height = self._heading_height + height + _ROW_GAP
        needed = -(-count // self._columns) * row_height - _ROW_GAP + _X_AXIS_HEIGHT
        top = area.top() + max(area.height() - needed, 0) / 3
        self.bottom = top + needed
        self.tiles: list[Transform] = []
        for row, column in (divmod(index, self._columns) for index in range(count)):
            x, y = left + column * (width + _COLUMN_GAP), top + row * row_height + self._heading_height
            self.tiles.append(Transform(QRectF(round(x), round(y), width, height), ranges[0], ranges[1]))

    def paint(self, space_painter: SpacePainter) -> None:
        painter, colours, learners = space_painter.painter, space_painter.colours, self._space.scene.learners
        brief = any(text_width(learner_details(learner)) > self.tiles[0].box.width() - 8 for learner in learners)
        for index, (tile, learner) in enumerate(zip(self.tiles, learners, strict=True)):
            heading = QRectF(tile.box.left(), tile.box.top() - self._heading_height, tile.box.width(), _LINE_HEIGHT)
            space_painter.draw_learner_name(heading, learner.learner, self._space.names[learner.learner])
            details = learner_details(learner, brief)
            # An elided number would read as another one.
            details = details if text_width(details) <= heading.width() else details.partition(" · ")[0]
            draw_text(painter, heading.translated(0, _LINE_HEIGHT - 1), details, colours.muted)
            with clipped(painter, tile.box):
                self._paint_tile(space_painter, tile, learner)
            space_painter.draw_border(tile.box)
            if index % self._columns == 0:
                axis = Axis("left", feature_ticks(tile.y, self._y_feature), self._y_feature.name)
                axis.paint(painter, tile.box, colours, self._y_axis_width)
            if index // self._columns == (len(self.tiles) - 1) // self._columns:
                axis = Axis("bottom", feature_ticks(tile.x, self._x_feature), self._x_feature.name)
                axis.paint(painter, tile.box, colours)

    def _tile_size(self, area: QRectF, columns: int) -> tuple[int, int]:
        rows = max(-(-len(self._space.scene.learners) // columns), 1)
        width = max((area.width() - self._y_axis_width + _COLUMN_GAP) / columns - _COLUMN_GAP, 12)
        height = max((area.height() - _X_AXIS_HEIGHT + _ROW_GAP) / rows - self._heading_height - _ROW_GAP, 12)
        (left, right), (low, high) = self._space.scene.full_extent
        narrowest = widest = (right - left) / (high - low)
        # Features that seem to share a scale are drawn to one, so that a circle is round.
        if not 1 / _MAX_ASPECT_RATIO < widest < _MAX_ASPECT_RATIO:
            narrowest, widest = 0.9, _MAX_ASPECT_RATIO
        return int(min(width, widest * height)), int(min(height, width / narrowest))

    def _paint_tile(self, space_painter: SpacePainter, tile: Transform, learner: LearnerScene) -> None:
        scene, hidden, box = self._space.scene, self._space.hidden, tile.box
        size = round(min(max(math.sqrt(box.width() * box.height()) / 100, 1.8), 4.2), 1)
        if learner.regions:
            space_painter.draw_regions(tile, learner.regions.areas, _REGION_STRENGTH, outlined=True)
        if "wrong" not in hidden:
            space_painter.draw_hatching(shape_path(tile, learner.wrong))
        if learner.memory and "memory" not in hidden:
            x, y = jittered_positions(scene, learner.memory).T
            radius = 0.75 * size if len(x) * size**2 > 0.04 * box.width() * box.height() else size + 1
            space_painter.draw_stored_examples(tile.x(x), tile.y(y), learner.memory, box, radius)
        if learner.note:
            colour = space_painter.colours.muted
            draw_paragraph(space_painter.painter, box.adjusted(8, 0, -8, 0), learner.note, colour, 12, CENTRE)
            return
        if "examples" not in hidden:
            x, y = jittered_positions(scene, scene.examples).T
            space_painter.draw_examples(tile.x(x), tile.y(y), scene.examples, box, size)
        if scene.target and "target" not in hidden:
            space_painter.draw_boundary(shape_path(tile, scene.target.boundary))
