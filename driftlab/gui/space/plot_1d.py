"""One feature: its density, the examples by age, the target, and each learner's hypothesis, one above another."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QPen

from driftlab.charts.chart import SpaceContents
from driftlab.charts.space import jitter, jittered_positions, learner_details
from driftlab.core.schema import Floats
from driftlab.gui.common import theme
from driftlab.gui.space.axes import BELOW, paint_below
from driftlab.gui.space.painter import RIGHT, Field, SpacePainter
from driftlab.gui.space.plot_2d import paint_name
from driftlab.simulation.space.feature_ranges import Range
from driftlab.simulation.space.scene import Density, LearnerScene, Points

# The shares of the height.
_DENSITY, _EXAMPLES, _TARGET, _LEARNER = 1.2, 2.6, 0.3, 1.3
_HEADING, _TALLEST_SHARE = 21, 60
_TINT, _SOLID, _BAR = 0.13, 0.8, 13


class Line:
    def __init__(self, space: SpaceContents, room: QRectF, extent: tuple[Range, ...]) -> None:
        scene = space.scene
        assert scene.density is not None
        self._space, self._density = space, scene.density
        shares = {"density": _DENSITY, "examples": _EXAMPLES, "target": _TARGET}
        if "examples" in space.hidden:
            del shares["examples"]
        if not (scene.target or scene.density.exact):
            del shares["target"]
        heights = [*shares.values(), *(_LEARNER if self._remembers(sight) else _TARGET for sight in scene.learners)]
        unit = min((room.height() - BELOW - _HEADING * len(heights)) / sum(heights), _TALLEST_SHARE)
        fields, top = [], room.top() - 4
        for share in heights:
            box = QRectF(
                round(room.left() + 1), round(top + _HEADING), int(room.width() - 2), int(max(share * unit, 7))
            )
            fields.append(Field(box, extent))
            top = box.bottom()
        self.bottom = top + BELOW
        self._rows = dict(zip(shares, fields, strict=False))
        owners: list[LearnerScene | None] = [*[None] * len(shares), *scene.learners]
        self.fields = list(zip(fields, owners, strict=True))

    def paint(self, brush: SpacePainter) -> None:
        scene = self._space.scene
        painters = {"density": self._paint_density, "examples": self._paint_examples, "target": self._paint_target}
        titles = {
            "density": ("Density", "exact" if self._density.exact else "estimated from the recent examples"),
            "examples": ("Examples", "newest at the top"),
            "target": ("Target" if not scene.target or scene.target.deterministic else "Likeliest class", ""),
        }
        for row, (field, sight) in zip([*self._rows, *[""] * len(scene.learners)], self.fields, strict=True):
            heading = QRectF(field.box.left(), field.box.top() - 17, field.box.width(), 16)
            title, aside = (self._space.names[sight.learner], learner_details(sight)) if sight else titles[row]
            taken = QFontMetricsF(theme.font(12, bold=True)).horizontalAdvance(title) + 28
            paint_name(brush, heading, self._space, sight) if sight else brush.text(heading, title, 12, ink="bold")
            brush.text(heading.adjusted(min(taken, heading.width()), 0, 0, 0), aside, side=RIGHT)
            with brush.within(field.box):
                self._paint_learner(brush, field, sight) if sight else painters[row](brush, field)
                if scene.target and "target" not in self._space.hidden:
                    brush.boundary(field.path(scene.target.boundary), 1.3)
            brush.outline(field.box)
        paint_below(brush, self.fields[-1][0], scene.schema.features[scene.features[0]])

    def _remembers(self, sight: LearnerScene) -> Points | None:
        return None if "memory" in self._space.hidden else sight.memory

    def _paint_density(self, brush: SpacePainter, field: Field) -> None:
        box, density = field.box, self._density
        feet, heads = _stacked(density)
        # Twice the uniform density is the usual top, so that the scale holds still as the mass moves.
        steady = 2 / np.ptp(self._space.scene.full_extent[0]) if (density.ends > density.starts).all() else 1
        scale = (box.height() - 5) / max(heads.max(initial=0), steady)
        columns = (
            field.x(density.starts),
            field.x(density.ends),
            box.bottom() - scale * feet,
            box.bottom() - scale * heads,
        )
        for left, right, foot, head, label in zip(*columns, density.labels.tolist(), strict=True):
            if head == foot or right < box.left() or left > box.right():
                continue
            if left == right:
                brush.painter.fillRect(QRectF(left - 1, head, 2, foot - head), brush.colour(label, 0.6))
                brush.mark("dot", QPointF(left, min(head, foot - 3.5)), label, 3.5, 1)
                continue
            # A little too wide, so that no seam shows between neighbours.
            brush.painter.fillRect(QRectF(left, head, right - left + 0.6, foot - head), brush.colour(label, 0.42))
            brush.painter.setPen(QPen(brush.colour(label), 1.5))
            brush.painter.drawLine(QLineF(left + 0.7, head, right, head))

    def _paint_examples(self, brush: SpacePainter, field: Field) -> None:
        scene, box = self._space.scene, field.box
        y = box.top() + 3 + (1 - scene.examples.strengths) * (box.height() - 4)
        size = 3.0 if box.height() > 70 else 2.3
        brush.examples(field.x(jittered_positions(scene, scene.examples)[:, 0]), y, scene.examples, box, size)

    def _paint_target(self, brush: SpacePainter, field: Field) -> None:
        if target := self._space.scene.target:
            brush.regions(field, target.regions.areas, _SOLID)
            return
        for x, label in zip(field.x(self._density.starts).tolist(), self._density.labels.tolist(), strict=True):
            brush.mark("dot", QPointF(x, field.box.center().y()), label, 4, 1)

    def _paint_learner(self, brush: SpacePainter, field: Field, sight: LearnerScene) -> None:
        box, hidden = field.box, self._space.hidden
        if sight.regions is None:
            brush.text(box.adjusted(8, 0, -8, 0), sight.note)
            return
        memory = self._remembers(sight)
        # The hypothesis is a bar like the target's, and what is remembered lies below it.
        below = box.adjusted(0, min(_BAR, 0.35 * box.height()) if memory else box.height(), 0, 0)
        brush.regions(field, sight.regions.areas, _TINT)
        bar = Field(box.adjusted(0, 0, 0, -below.height()), field.extent)
        brush.regions(bar, sight.regions.areas, _SOLID)
        if "wrong" not in hidden:
            # The bar is bright in either theme.
            replace(brush, colours=theme.LIGHT).hatch(bar.path(sight.wrong))
        if memory:
            x = field.x(jittered_positions(self._space.scene, memory)[:, 0])
            y = below.center().y() + jitter(memory)[:, 1] * max(below.height() - 6, 0)
            brush.memory(x, y, memory, below, 2.6 if 100 * len(x) < below.width() * below.height() else 1.5)


def _stacked(density: Density) -> tuple[Floats, Floats]:
    """The foot and head of each part, where those that start at one place stand on each other."""
    widths = density.ends - density.starts
    heights = density.masses / np.where(widths > 0, widths, 1)
    reached: dict[float, float] = defaultdict(float)
    feet = np.zeros(len(heights))
    for index, start in enumerate(density.starts.tolist()):
        feet[index] = reached[start]
        reached[start] += heights[index]
    return feet, feet + heights
