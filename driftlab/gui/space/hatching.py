"""Diagonal lines cut to a shape. Qt writes a shaped clip wrongly to SVG, and some viewers ignore clips."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainterPath

GAP = 5.0


def diagonals(path: QPainterPath) -> list[QLineF]:
    """The parts of the lines x + y = k · ``GAP`` that are inside a path, by the even-odd rule."""
    polygons = path.toSubpathPolygons()
    rings = [pg.functions.ndarray_from_qpolygonf(polygon).copy() for polygon in polygons]
    if not rings:
        return []
    starts, ends = np.concatenate(rings), np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    before, after = starts.sum(axis=1) / GAP, ends.sum(axis=1) / GAP
    first = np.ceil(np.minimum(before, after)).astype(int)
    crossed = np.ceil(np.maximum(before, after)).astype(int) - first
    edges = np.arange(len(first)).repeat(crossed)
    lines = first[edges] + np.arange(len(edges)) - (crossed.cumsum() - crossed)[edges]
    x = starts[edges, 0] + (ends - starts)[edges, 0] * (lines - before[edges]) / (after - before)[edges]
    points = np.column_stack([x, lines * GAP - x])[np.lexsort((x, lines))]
    return [QLineF(*segment) for segment in points.reshape(-1, 4).tolist()]
