"""Painting weights as a heat map of member against time."""

import functools

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter

from driftlab.core.schema import Floats
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.transform import Transform

SHADES = 127
"""On each side of 0."""
_VECTOR_GRAIN = 4

# From 0 outwards. No weight is close to the background, and lightness moves one way, so that it reads in grey too.
# Blue against orange stays apart under the common kinds of colour blindness.
_POSITIVE = {
    theme.LIGHT: ("#edf1f0", "#bfe3d0", "#62bfc0", "#2589b8", "#24499b", "#101c54"),
    theme.DARK: ("#272e39", "#263f6b", "#256f99", "#36a7a8", "#93d8a0", "#fbf8b4"),
}
_NEGATIVE = {
    theme.LIGHT: ("#edf1f0", "#fbc08c", "#f28c46", "#dd5a1c", "#b0350c", "#7c2005"),
    theme.DARK: ("#272e39", "#7a3a2c", "#b94e2b", "#e8703a", "#fb9a66", "#ffc9a8"),
}


@functools.cache
def heat_colours(colours: Theme) -> NDArray[np.uint8]:
    """RGBA from the coldest level to the hottest, with 0 at ``SHADES``."""
    stops = [*_NEGATIVE[colours][:0:-1], *_POSITIVE[colours]]
    channels = np.array([(one.red(), one.green(), one.blue(), 255) for one in map(QColor, stops)]).T
    places = np.linspace(0, len(stops) - 1, 2 * SHADES + 1)
    return np.column_stack([np.interp(places, range(len(stops)), one) for one in channels]).round().astype(np.uint8)


def heat_pixels(levels: Floats, hottest: float, colours: Theme) -> NDArray[np.uint8]:
    """Clear where there is no member."""
    shades = np.clip(levels * (SHADES / hottest), -SHADES, SHADES)
    # The faintest negative weight already has a colour that no positive one has.
    shades = np.where(shades < 0, 0.9 * shades - 0.1 * SHADES, shades) + (SHADES + 0.5)
    table = np.vstack([heat_colours(colours), np.zeros(4, np.uint8)])
    return table.take(np.where(np.isnan(shades), len(table) - 1, shades).astype(np.intp), axis=0)


def paint_heat(
    painter: QPainter, data_transform: Transform, x: Floats, levels: Floats, hottest: float, colours: Theme
) -> None:
    """``levels`` is [layer, column], with the columns at the pixels ``x``."""
    left, right = max(x[0], 0), min(x[-1], data_transform.width)
    columns = np.searchsorted(x, np.linspace(left, right, max(int(2 * (right - left)), 1))).clip(max=len(x) - 1)
    pixels = heat_pixels(levels[::-1], hottest, colours).view(np.uint32)[..., 0]
    scalable = painter.paintEngine().type() in (QPaintEngine.Type.SVG, QPaintEngine.Type.Pdf)
    rows = max(round(data_transform.height * (_VECTOR_GRAIN if scalable else painter.deviceTransform().m22())), 1)
    # Rows are repeated so that smoothing does not blur one member into the next.
    pixels = pixels.take(columns, axis=1).repeat(-(-rows // len(pixels)), axis=0)
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888_Premultiplied).copy()
    if image.height() > rows:
        # This averages all the rows of a pixel, where painting would skip some and could lose a lone leader.
        image = image.scaled(image.width(), rows, mode=Qt.TransformationMode.SmoothTransformation)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(QRectF(left, 0, right - left, data_transform.height), image)
