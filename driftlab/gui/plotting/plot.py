"""One chart as a pyqtgraph item. The window and the exports use the same one."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from driftlab.charts.axis_ranges import fit_y_range, steps_to_axis, to_axis, x_range_in_view
from driftlab.charts.chart import Chart
from driftlab.charts.repaint_range import repaint_range
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme
from driftlab.gui.plotting.axes import (
    MIN_BOX_HEIGHT,
    TICK_LABELS_HEIGHT,
    TITLE_HEIGHT,
    Axis,
    Ticks,
    category_ticks,
    number_ticks,
    time_ticks,
)
from driftlab.gui.plotting.curve_labels import CurveLabel, paint_labels, place_labels
from driftlab.gui.plotting.curves import Quality, line_entry, paint_lines, paint_lower_bounds
from driftlab.gui.plotting.legend import Entry, Legend, text_entry
from driftlab.gui.plotting.legend_placement import MovedLegend
from driftlab.gui.plotting.markers import (
    events_height,
    height_for_events,
    marker_entries,
    paint_background_markers,
    paint_events,
    paint_row_markers,
)
from driftlab.gui.plotting.primitives import CENTRE, PaintedItem, clipped, draw_paragraph, draw_rules, text_width
from driftlab.gui.plotting.transform import Transform
from driftlab.gui.plotting.weights import MAX_NAME_WIDTH, WeightAxes

Margins = tuple[float, float, float]
"""The space to the left of a plot's box, to its right, and below it."""

_Y_AXIS_WIDTH, _AXIS_OVERHANG, _CONTENTS_OVERHANG = 62, 24, 12
_MAX_HEIGHT_FOR_TITLE = 200


class Plot(pg.GraphicsLayout):
    """A legend above a box with two axes. The box is a ``ViewBox``, which zooms and pans the horizontal axis.

    Other kinds of plot override ``legend_entries``, ``margins``, ``x_ticks``, ``y_ticks`` and ``paint_contents``.
    All painting is in the pixels of the box.
    """

    labels_curves: ClassVar[bool] = True
    """False for a kind of plot that paints marks of its own, which labels might cover."""

    def __init__(self, for_print: bool = False) -> None:
        super().__init__()
        self.chart, self.colours, self.for_print = Chart(""), theme.LIGHT, for_print
        self._titles, self._y_range = ("", ""), (0.0, 1.0)
        # They are slow to choose, and the same in every frame of a run.
        self._time_ticks = functools.lru_cache(maxsize=1)(time_ticks)
        self._labels: list[CurveLabel] = []
        self._labelled: tuple[Chart, Transform] | None = None
        self._frame: tuple[Chart, object] = self.chart, None
        """The chart on the canvas, and all else that its picture depends on."""
        self.legend = Legend(for_print)
        self.moved_legend: MovedLegend | None = None
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.box.setLimits(xMin=0, xMax=self.chart.length)
        self.box.setMinimumHeight(10)
        self.x_axis, self.y_axis = _AxisItem(self), _AxisItem(self)
        self.addItem(self.legend, 0, 1)
        self.addItem(self.y_axis, 1, 0)
        self.addItem(self.box, 1, 1)
        self.addItem(self.x_axis, 2, 1)
        self.layout.setSpacing(0)
        self._canvas = self.add_overlay(self._paint_canvas, 1, _CONTENTS_OVERHANG, cached=not for_print)
        self.box.sigXRangeChanged.connect(self._update_axes)
        self.box.sigResized.connect(self._update_axes)

    def show_chart(self, chart: Chart, colours: Theme, x_title: bool = True, y_title: bool = True) -> None:
        previous, self.chart, self.colours = self.chart, chart, colours
        titles = chart.x_axis_title * x_title, chart.y_label * y_title
        self._titles = titles[0].replace("\n", " "), titles[1].replace("\n", " ")
        left, right, bottom = self.margins()
        self.y_axis.setFixedWidth(left)
        self.x_axis.setFixedHeight(bottom)
        self.layout.setContentsMargins(4, 0, right, 2)
        self._show_legend(self.legend_entries())
        self.box.setMouseEnabled(x=chart.x_range is None, y=False)
        if chart.x_range:
            self.box.setLimits(xMin=None, xMax=None, minXRange=None)
            self.box.setXRange(*to_axis(chart.x_range, chart.log_x), padding=0)
        elif _time_range_of(chart) != _time_range_of(previous):
            first, last = steps_to_axis((0, chart.length), chart.log_x)
            narrowest = None if self.for_print else min(0.3 if chart.log_x else 10, last - first)
            self.box.setLimits(xMin=first, xMax=last, minXRange=narrowest)
            self.box.setXRange(*x_range_in_view(chart), padding=0)
        self._update_axes()

    def fit_margins(self) -> None:
        """For print, once it has a size: make room for all the text of its axes, and put its legend in its place."""
        (left, right, _), x_axis, y_axis = self.margins(), self.x_axis.axis, self.y_axis.axis
        if x_axis and y_axis:
            # A margin that could also shrink might never settle.
            self.y_axis.setFixedWidth(max(self.y_axis.maximumWidth(), y_axis.thickness()))
            self.x_axis.setFixedHeight(x_axis.thickness())
        if self.chart.legend in ("auto", "above", "none"):
            return
        self.moved_legend = legend = self.moved_legend or MovedLegend(self, self.box, self.x_axis)
        entries = self.legend_entries()
        self._show_legend([entry for entry in entries if not entry.width])
        beside, below = legend.show_for(self.chart, [entry for entry in entries if entry.width], self.colours, left)
        self.layout.setContentsMargins(4, 0, max(right, beside), 2 + below)

    def min_box_height(self) -> float:
        """For print: what its ticks, its rows of events, a legend beside it, and a title of two lines need."""
        chart, legend = self.chart, self.moved_legend
        return max(
            WeightAxes(self.data_transform(), chart, self.colours).min_height() if chart.layers else 0,
            MIN_BOX_HEIGHT + events_height(chart, self.box.rect()),
            height_for_events(chart),
            min(0.6 * text_width(self._titles[1], 12), _MAX_HEIGHT_FOR_TITLE),
            legend.min_box_height() if legend else 0,
        )

    def curve_labels(self) -> list[CurveLabel]:
        chart, transform = self.chart, self.data_transform()
        # In grey, the markers say whose a curve is, and a label might cover them.
        if self.labels_curves and not self.colours.is_grey and self._labelled != (chart, transform):
            self._labels = list(place_labels(transform, chart, self.for_print, self._labels if chart.draft else ()))
            self._labelled = chart, transform
        return self._labels

    def shorten_legend(self, lay_out: Callable[[], None]) -> None:
        """Leave out the entries that the labels repeat, as print needs none to click on. The box gets their room."""

        def named() -> set[tuple[str, str]]:
            return {(label.line.key, label.text) for label in self.curve_labels()}

        def omit(names: set[tuple[str, str]]) -> set[tuple[str, str]]:
            """Labels move when the box changes, and one that loses its place gets its entry back."""
            self._show_legend([entry for entry in self.legend_entries() if (entry.key, entry.label) not in names])
            lay_out()
            return names if names <= named() else omit(names & named())

        # Others may find a place that they lacked, so try once more, and keep the better outcome.
        if named() and (first := omit(named())) != named() and len(omit(named())) < len(first):
            omit(first)

    def data_transform(self) -> Transform:
        box = QRectF(0, 0, max(self.box.width(), 1), max(self.box.height(), 1))
        return Transform(box, tuple(self.box.viewRange()[0]), self._y_range, self.chart.log_x, self.chart.log_y)

    def add_overlay(
        self, draw: Callable[[QPainter, Transform], None], z: float, overhang: float = 0, cached: bool = False
    ) -> PaintedItem:
        """Add an item that covers the box, and is painted by ``draw``."""
        item = PaintedItem(lambda painter: draw(painter, self.data_transform()), overhang, cached)
        item.setParentItem(self)
        item.setZValue(z)
        item.setGeometry(self.box.geometry())
        self.box.geometryChanged.connect(lambda: item.setGeometry(self.box.geometry()))
        return item

    def legend_entries(self) -> list[Entry]:
        chart, colours = self.chart, self.colours
        entries = [line_entry(line, colours) for line in chart.lines if line.label and line.style != "events"]
        layers = WeightAxes(self.data_transform(), chart, colours).legend_entries() if chart.layers else []
        return entries + layers + marker_entries(chart, colours) + [text_entry(text) for text in chart.remarks]

    def margins(self) -> Margins:
        """They do not depend on the ticks, so that the box holds still during a run."""
        chart, layers = self.chart, self.chart.layers
        names = layers.labels if layers and layers.named and layers.style == "heat-map" else ()
        widths = (min(text_width(name), MAX_NAME_WIDTH) + 32 for name in names)
        left = max([_Y_AXIS_WIDTH + 10 * (chart.any_scale or (chart.is_amount and not chart.is_rate)), *widths])
        return left, _AXIS_OVERHANG, TICK_LABELS_HEIGHT + TITLE_HEIGHT * bool(self._titles[0])

    def x_ticks(self, transform: Transform, chart: Chart) -> Ticks | None:
        """None hides both axes."""
        if chart.time_axis:
            return self._time_ticks(transform.x, chart.time_axis)
        ticks = category_ticks(transform.x, [(value, f"{value:,g}") for value in chart.x_values], 0, whole=True)
        if len(ticks) >= 3:
            return ticks
        spacing = 45 if chart.window else 75
        return number_ticks(transform.x, spacing, percent=bool(chart.window), integer=not chart.x_range)

    def y_ticks(self, transform: Transform, chart: Chart) -> Ticks:
        if chart.layers:
            return WeightAxes(transform, chart, self.colours).ticks(whole=self.for_print)
        scale = transform.y
        if chart.y_range:
            scale = replace(
                scale, high=fit_y_range(chart, transform.x_range)[1], end=events_height(chart, transform.box)
            )
        scale = replace(scale, low=scale.low - chart.y_offset, high=scale.high - chart.y_offset)
        low, high = (10**end if scale.log else end for end in (scale.low, scale.high))
        is_whole = chart.is_count and math.floor(high) - math.ceil(low) >= 2
        spacing = 23 if self.for_print else max(23, transform.box.height() / 10)
        return number_ticks(scale, spacing, percent=chart.is_rate, integer=is_whole)

    def paint_contents(self, painter: QPainter, transform: Transform) -> None:
        with clipped(painter, transform.box):
            self._paint_chart(painter, transform, self.chart, self.colours)
        paint_lower_bounds(painter, transform, self.chart.lines, self.colours)
        paint_row_markers(painter, transform.box, self.chart, self.colours)

    def _paint_canvas(self, painter: QPainter, transform: Transform) -> None:
        if self.chart.note:
            box = transform.box.adjusted(0, 0, self.margins()[1] - self.margins()[0], 0)
            draw_paragraph(painter, box, self.chart.note, self.colours.muted, 13, CENTRE)
        else:
            self.paint_contents(painter, transform)
            paint_labels(painter, self.curve_labels(), self.colours)

    def _show_legend(self, entries: list[Entry]) -> None:
        # Remarks, which have no symbol, say how to read the plot.
        entries = [entry for entry in entries if self.chart.legend != "none" or not entry.width]
        self.legend.show_entries(entries, self.colours, self.chart.title, self.margins()[0])

    def _paint_chart(self, painter: QPainter, transform: Transform, chart: Chart, colours: Theme) -> None:
        if chart.layers:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            WeightAxes(transform, chart, colours).paint(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self.for_print)
        if not chart.layers:
            x = self.x_ticks(transform, chart) if chart.x_range and chart.log_x and chart.log_y else None
            draw_rules(painter, transform.box, colours.grid, x or (), self.y_ticks(transform, chart))
        paint_background_markers(painter, transform, chart, colours)
        # Curves end at a vertical limit, below the rows of events.
        with clipped(
            painter, transform.box.adjusted(0, events_height(chart, transform.box) * bool(chart.y_range), 0, 0)
        ):
            quality: Quality = "print" if self.for_print else "draft" if chart.draft else "screen"
            paint_lines(painter, transform, chart.lines, colours, quality, self._canvas.exposed)
        paint_events(painter, transform, chart, colours)

    def _update_axes(self, *_: Any) -> None:
        chart, before = self.chart, self.data_transform()
        # The range leaves room above the curves for the rows of events.
        (low, high), taken = fit_y_range(chart, before.x_range), events_height(chart, before.box)
        self._y_range = low, high + (high - low) * taken / (before.box.height() - taken)
        transform, (x_title, y_title) = self.data_transform(), self._titles
        if chart.note or (x_ticks := self.x_ticks(transform, chart)) is None:
            self.x_axis.show_axis(None)
            self.y_axis.show_axis(None)
        else:
            x_axis = Axis("bottom", x_ticks, x_title, _AXIS_OVERHANG)
            y_axis = Axis("left", self.y_ticks(transform, chart), y_title, _AXIS_OVERHANG)
            for item, axis in ((self.x_axis, x_axis), (self.y_axis, y_axis)):
                item.show_axis(axis.for_print(transform.box, self.margins()[0]) if self.for_print else axis)
        self._update_canvas(transform)

    def _update_canvas(self, transform: Transform) -> None:
        """A frame of a run mostly adds to the end of its curves, and only that strip is repainted."""
        labels = [(label.text, label.box, label.leader) for label in self.curve_labels()] if self.chart.draft else []
        previous, self._frame = self._frame, (self.chart, (transform, self.colours, self.y_axis.axis, labels))
        steps = repaint_range(previous[0], self.chart) if previous[1] == self._frame[1] else None
        if steps is None:
            self._canvas.update()
        elif steps:
            (left, right), strip = transform.x(steps, margin=_CONTENTS_OVERHANG), self._canvas.boundingRect()
            strip.setLeft(left - _CONTENTS_OVERHANG)
            strip.setRight(right + _CONTENTS_OVERHANG)
            self._canvas.update(strip)


class _AxisItem(PaintedItem):
    """The margin that holds one of a plot's axes. It is repainted only when the axis changes."""

    def __init__(self, plot: Plot) -> None:
        # Turned labels reach into the margin on the left.
        super().__init__(self._paint_axis, _AXIS_OVERHANG + 200 * plot.for_print, cached=not plot.for_print)
        self._plot, self._colours = plot, plot.colours
        self.axis: Axis | None = None

    def show_axis(self, axis: Axis | None) -> None:
        if (axis, self._plot.colours) != (self.axis, self._colours):
            self.axis, self._colours = axis, self._plot.colours
            self.update()

    def _paint_axis(self, painter: QPainter) -> None:
        if self.axis:
            box = self.mapRectFromParent(self._plot.box.geometry())
            self.axis.paint(painter, box, self._colours, self.width())


def _time_range_of(chart: Chart) -> object:
    """What the range and the limits of a time axis depend on."""
    return chart.length, chart.log_x, chart.zoom, chart.x_range
