"""Painting an ensemble's weights."""

import functools
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from driftlab.charts.chart import Line, MemberWeights, WeightLayers, format_value
from driftlab.core.schema import Floats
from driftlab.gui.common.theme import Theme, blend_with_surface, with_alpha
from driftlab.gui.plotting.curves import paint_lines
from driftlab.gui.plotting.split_axes import SplitAxes
from driftlab.gui.plotting.transform import Transform, between, polygon
from driftlab.gui.plotting.weights_heatmap import heat_pixels, paint_heat

Ramp = tuple[QColor, ...]

_STACK_GRAIN, _RAMP = 3, 32
_VEILED = 0.3


def paint_layers(painter: QPainter, data_transform: Transform, layers: WeightLayers, colours: Theme) -> None:
    if not len(layers.steps):
        return
    storeys = SplitAxes(data_transform, layers)
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setClipRect(QRectF(0, 0, data_transform.width, storeys.upper.height), Qt.ClipOperation.IntersectClip)
    if layers.style == "stacked":
        _paint_stack(painter, storeys.upper, layers, colours)
    else:
        paint_heat(
            painter, storeys.upper, *_averaged(data_transform, layers, layers.levels, 1), layers.max_level, colours
        )
        if layers.selected and layers.selected.number <= layers.member_count:
            _mark_row(painter, storeys.upper, layers.selected.number, colours)
    painter.restore()
    if layers.selected:
        _paint_history(painter, storeys, layers, layers.selected, colours)


def legend_entries(layers: WeightLayers, colours: Theme) -> list[tuple[str, QColor | Ramp]]:
    entries: list[tuple[str, QColor | Ramp]] = []
    if layers.style == "heat-map":
        scale = "share, 0 to 100%" if layers.named else f"weight, 0 to ≥ {layers.max_level:g}× the mean"
        entries.append((scale, _heat_ramp(1, colours)))
        if (layers.levels < 0).any():
            entries.append(("negative", _heat_ramp(-1, colours)))
    elif layers.named:
        entries += [(label, colours.layer(index)) for index, label in enumerate(layers.labels)]
    else:
        entries.append(("members, born early to late", _birth_colours()[:: len(_birth_colours()) // _RAMP]))
    if chosen := layers.selected:
        unseen = len(layers.steps) > 0 and np.isnan(chosen.shares).all()
        entries.append((f"below: {chosen.label}" + (", not seen" if unseen else ""), QColor(colours.text)))
    return entries


def read_layers(
    data_transform: Transform, layers: WeightLayers, column: int, y: float, colours: Theme
) -> list[tuple[QColor, str, str]]:
    """The colour, name and weight of the member at a height, and then of the chosen one."""
    storeys, readings = SplitAxes(data_transform, layers), []
    numbers = storeys.member_at(column, y), layers.selected.number if layers.selected else None
    for member in map(layers.member_weights, dict.fromkeys(filter(None, numbers))):
        share, level = member.shares[column], member.levels[column]
        text = format_value(share, is_rate=True) + ("" if layers.named else f"  ({level:.2f}× the mean)")
        if layers.style == "stacked" and member.number <= layers.member_count:
            colour = _layer_colour(data_transform, layers, (member.number - 1) // layers.span, colours)
        else:
            colour = QColor(*heat_pixels(member.levels[[column]], layers.max_level, colours)[0].tolist())
        readings.append((colour, member.label, text if share == share else "absent"))
    return readings


def _layer_colour(data_transform: Transform, layers: WeightLayers, index: int, colours: Theme) -> QColor:
    """A named expert has its own colour. Members that come and go are coloured by when they were born."""
    if layers.named:
        return colours.layer(index)
    birth = layers.steps[np.argmax(~np.isnan(layers.shares[index]))] / data_transform.chart.length
    return _birth_colours()[int(birth * (len(_birth_colours()) - 1))].lighter(128 if index % 2 else 100)


@functools.cache
def _birth_colours() -> Ramp:
    return tuple(QColor(*colour) for colour in pg.colormap.get("viridis").getLookupTable(nPts=256)[32:].tolist())


def _heat_ramp(sign: int, colours: Theme) -> Ramp:
    return tuple(QColor(*colour) for colour in heat_pixels(sign * np.linspace(1e-9, 1, _RAMP), 1, colours).tolist())


def _paint_stack(painter: QPainter, data_transform: Transform, layers: WeightLayers, colours: Theme) -> None:
    x, shares = _averaged(data_transform, layers, layers.shares, _STACK_GRAIN)
    chosen = (
        layers.selected
        and layers.selected.number <= layers.member_count
        and (layers.selected.number - 1) // layers.span + 1
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for sign in (1, -1):
        sizes = np.fmax(sign * shares, 0)
        edges = data_transform.y(sign * np.vstack([np.zeros(len(x)), sizes.cumsum(axis=0)]))
        # From the outside in, each layer reaching under the next, so that no seam shows between them.
        for index in np.flatnonzero(sizes.any(axis=1))[::-1]:
            alive = np.flatnonzero(sizes[index])
            life = slice(max(alive[0] - 1, 0), alive[-1] + 2)
            colour = _layer_colour(data_transform, layers, index, colours)
            painter.setBrush(blend_with_surface(colour, _VEILED, colours) if chosen and index + 1 != chosen else colour)
            inner = edges[index, life] + sign * (edges[index, life] != edges[0, life])
            painter.drawPolygon(between(x[life], edges[index + 1, life], inner))
    if data_transform.up[0] < 0:
        painter.setPen(QPen(QColor(colours.text), 0.8))
        painter.drawLine(QLineF(0, float(data_transform.y(0)), data_transform.width, float(data_transform.y(0))))


def _mark_row(painter: QPainter, data_transform: Transform, number: int, colours: Theme) -> None:
    """A pointer at each end, and a rule on each side that leaves even a thin row in view."""
    middle, ink = float(data_transform.y(number)), QColor(colours.text)
    half = max((middle - float(data_transform.y(number + 1))) / 2 - 0.4, 1.6)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(ink, 0.5))
    for y in (middle - half, middle + half):
        painter.drawLine(QLineF(0, y, data_transform.width, y))
    painter.setPen(QPen(QColor(colours.surface), 0.8))
    painter.setBrush(ink)
    for edge, tip in ((-1, 7), (data_transform.width + 1, data_transform.width - 7)):
        painter.drawPolygon(polygon(np.array([edge, tip, edge]), middle + np.array([-5.0, 0, 5])))


def _paint_history(
    painter: QPainter, storeys: SplitAxes, layers: WeightLayers, member: MemberWeights, colours: Theme
) -> None:
    data_transform = storeys.lower
    assert data_transform is not None
    painter.save()
    painter.translate(0, storeys.divide)
    painter.setClipRect(QRectF(0, 0, data_transform.width, data_transform.height), Qt.ClipOperation.IntersectClip)
    painter.setPen(QPen(QColor(colours.grid), 1))
    for y in data_transform.y(storeys.lower_ticks()).tolist():
        painter.drawLine(QLineF(0, y, data_transform.width, y))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    x = data_transform.x(layers.steps)
    alive = np.flatnonzero(~np.isnan(member.levels))
    alive = alive[data_transform.visible(x[alive])]
    for sign in (1, -1) if len(alive) else ():
        fill = _heat_ramp(sign, colours)[_RAMP // 2]
        if layers.style == "stacked":
            fill = _layer_colour(data_transform, layers, (member.number - 1) // layers.span, colours)
        painter.setBrush(with_alpha(fill, 120))
        edge = data_transform.y(sign * np.fmax(sign * member.levels[alive], 0))
        painter.drawPolygon(between(x[alive], edge, np.full(len(alive), data_transform.y(0))))
    line = Line("", member.label, 0, layers.steps, member.levels, style="ink")
    paint_lines(
        painter, replace(data_transform, chart=replace(data_transform.chart, lines=(line,))), colours, for_print=True
    )
    painter.restore()


def _averaged(data_transform: Transform, layers: WeightLayers, table: Floats, grain: float) -> tuple[Floats, Floats]:
    """A table's means in each few pixels of the visible part; NaN where a layer is absent throughout."""
    x = data_transform.x(layers.steps)
    visible = data_transform.visible(x)
    x, table = x[visible], table[:, visible]
    firsts = np.flatnonzero(np.diff(x // grain, prepend=np.nan) != 0)
    counts, absent = np.diff(firsts, append=len(x)), np.isnan(table)
    means = np.add.reduceat(np.where(absent, 0, table), firsts, axis=1) / counts
    means[np.logical_and.reduceat(absent, firsts, axis=1)] = np.nan
    middles = np.add.reduceat(x, firsts) / counts
    middles[0], middles[-1] = x[0], x[-1]
    return middles, means
