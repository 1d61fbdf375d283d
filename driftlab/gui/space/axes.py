"""The axes of the space panel, which may be numeric or nominal."""

import math

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF

from driftlab.core.schema import Feature
from driftlab.gui.common import theme
from driftlab.gui.plotting.axes import round_steps
from driftlab.gui.space.painter import CENTRE, RIGHT, Field, SpacePainter
from driftlab.simulation.space.feature_ranges import Range

BELOW = 35
_TITLE, _LONGEST_LABEL = 18, 80


def room_beside(feature: Feature, extent: Range) -> float:
    """The width that a vertical axis takes."""
    return _TITLE + 7 + min(max(map(width_of, _ticks(feature, extent, 8).values()), default=0), _LONGEST_LABEL)


def paint_below(brush: SpacePainter, field: Field, feature: Feature) -> None:
    box, extent = field.box, field.extent[0]
    widest = max(map(width_of, _ticks(feature, extent, 6).values()), default=0)
    gap = min(widest, 50) + 8 if feature.categories else max(widest + 16, 46)
    ticks = _ticks(feature, extent, max(box.width() / gap, 2))
    room = box.width() / max(len(ticks), 1) - 4 if feature.categories else 200
    for x, text in zip(field.x(np.array(list(ticks))).tolist(), ticks.values(), strict=True):
        # A label at either end keeps clear of the next tile's.
        half = min(width_of(text), room) / 2
        x = min(max(x, box.left() + half - 4), box.right() - half + 4)
        brush.text(QRectF(x - room / 2, box.bottom() + 3, room, 14), text, side=CENTRE)
    brush.text(QRectF(box.left(), box.bottom() + 18, box.width(), 16), feature.name, 12, CENTRE)


def paint_beside(brush: SpacePainter, field: Field, feature: Feature, room: float) -> None:
    box = field.box
    ticks = _ticks(feature, field.extent[1], min(max(box.height() / (16 if feature.categories else 38), 2), 24))
    for y, text in zip(field.y(np.array(list(ticks))).tolist(), ticks.values(), strict=True):
        y = min(max(y, box.top() + 4), box.bottom() - 4)
        brush.text(QRectF(box.left() - room + _TITLE, y - 7, room - _TITLE - 5, 14), text, side=RIGHT)
    brush.painter.save()
    brush.painter.translate(box.left() - room, box.bottom())
    brush.painter.rotate(-90)
    brush.text(QRectF(0, 0, box.height(), _TITLE - 2), feature.name, 12, CENTRE)
    brush.painter.restore()


def _ticks(feature: Feature, extent: Range, most: float) -> dict[float, str]:
    low, high = extent
    if feature.categories:
        shown = range(math.ceil(max(low, 0)), math.floor(min(high, len(feature.categories) - 1)) + 1)
        return {index: feature.categories[index] for index in shown[:: max(math.ceil(len(shown) / most), 1)]}
    return {value: f"{value + 0.0:,.12g}" for value in round_steps(low, high, most, 0)}


def width_of(text: str) -> float:
    return QFontMetricsF(theme.font(11)).horizontalAdvance(text)
