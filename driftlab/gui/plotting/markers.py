"""Alarms and warnings, in a lane for each learner along the top of a plot."""

import itertools

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from driftlab.charts.chart import Chart, Line
from driftlab.gui.common import theme
from driftlab.gui.common.theme import Theme, with_alpha
from driftlab.gui.plotting.transform import Range, Transform

_LANE, _LARGEST_SHARE = 11.0, 0.3
_HALF_WIDTH = 4.0
_REACH = 5


def with_headroom(chart: Chart, up: Range, height: float) -> Range:
    """A vertical range that keeps the curves below the lanes."""
    lanes, (low, high) = _lanes(chart), up
    taken = len(lanes) * _lane_height(len(lanes), height)
    return low, high + (high - low) * taken / (height - taken)


def lanes_depth(data_transform: Transform) -> float:
    lanes = len(_lanes(data_transform.chart))
    return lanes * _lane_height(lanes, data_transform.height)


def paint_events(painter: QPainter, data_transform: Transform, colours: Theme) -> None:
    lanes = _lanes(data_transform.chart)
    height = _lane_height(len(lanes), data_transform.height)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for place, learner in enumerate(lanes):
        lane, colour = QRectF(0, place * height, data_transform.width, 0.85 * height), colours.learner(learner)
        painter.fillRect(lane, with_alpha(colour, 20))
        for line in reversed([line for line in _shown(data_transform.chart) if line.colour == learner]):
            x = data_transform.x(line.steps)
            x = np.unique(x[(x >= 0) & (x <= data_transform.width)].round())
            # Triangles that overlap would run together into a bar, so those with close neighbours become ticks.
            gaps = np.diff(x, prepend=-np.inf, append=np.inf)
            for middle, gap in zip(x.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=True):
                _paint_event(painter, middle, lane, line, colour, min(gap / 2, _HALF_WIDTH))


def event_entries(chart: Chart) -> list[tuple[str, Line]]:
    """One legend entry for the alarms of all learners, and one for their warnings."""
    lines = [line for line in chart.lines if line.style == "events" and len(line.steps)]
    chosen = {line.variant: line for line in sorted(lines, key=lambda line: not line.hidden)}
    return [(line.label.rpartition(": ")[2], line) for _, line in sorted(chosen.items())]


def paint_event_swatch(painter: QPainter, swatch: QRectF, line: Line, colours: Theme) -> None:
    _paint_event(painter, swatch.center().x(), swatch, line, QColor(colours.text), _HALF_WIDTH)


def read_events(data_transform: Transform, step: float, colours: Theme) -> list[tuple[QColor, str, str]]:
    """Colour, name and steps of the events within a few pixels of a step. Alarms first, as the card may be cut."""
    readings = []
    for line in sorted(_shown(data_transform.chart), key=lambda line: line.variant):
        near = line.steps[np.abs(data_transform.x(line.steps) - data_transform.x(step)) <= _REACH]
        if len(near):
            text = f"at {near[0]:,}" if len(near) == 1 else f"{len(near):,} from {near[0]:,} to {near[-1]:,}"
            readings.append((colours.learner(line.colour), line.label, text))
    return readings


def alarm_at(data_transform: Transform, x: float, y: float) -> tuple[int, int] | None:
    """The step and the learner of the alarm that is drawn at a point."""
    lanes = _lanes(data_transform.chart)
    place = int(y // _lane_height(len(lanes), data_transform.height))
    for line in _shown(data_transform.chart):
        if not line.variant and len(line.steps) and lanes.index(line.colour) == place:
            distances = np.abs(data_transform.x(line.steps) - x)
            if distances.min() <= _REACH:
                return int(line.steps[distances.argmin()]), line.colour
    return None


def _shown(chart: Chart) -> list[Line]:
    return [line for line in chart.lines if line.style == "events" and not line.hidden]


def _lanes(chart: Chart) -> list[int]:
    return sorted({line.colour for line in _shown(chart)})


def _lane_height(lanes: int, height: float) -> float:
    return min(_LANE, _LARGEST_SHARE * height / max(lanes, 1))


def _paint_event(painter: QPainter, x: float, lane: QRectF, line: Line, colour: QColor, half_width: float) -> None:
    """A warning is a short faint tick, and an alarm a triangle, or a full tick where there is no room for one."""
    if line.variant or half_width < 2:
        top = lane.center().y() if line.variant else lane.top()
        painter.setPen(QPen(with_alpha(colour, 150 if line.variant else 255), 1, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(QLineF(x, top, x, lane.bottom()))
        return
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    corners = (x - half_width, lane.top()), (x + half_width, lane.top()), (x, lane.bottom())
    painter.drawPolygon([QPointF(*corner) for corner in corners])
    painter.setBrush(Qt.BrushStyle.NoBrush)


# MERGED: The marks of a run's interventions.

_FLAG_HEIGHT, _PADDING, _MOST_ROWS = 15, 4, 3


def flags(data_transform: Transform) -> list[tuple[QRectF, str]]:
    """What each step's interventions did, in the highest row that is free. With no room there is only a line."""
    metrics, placed = QFontMetricsF(theme.font(11)), list[tuple[QRectF, str]]()
    rows = min(max(int(data_transform.height / 3 / _FLAG_HEIGHT), 1), _MOST_ROWS)
    tops = [lanes_depth(data_transform) + 1 + row * (_FLAG_HEIGHT + 1) for row in range(rows)]
    for at, group in itertools.groupby(data_transform.chart.interventions, lambda one: one.at):
        x, text = float(data_transform.x(at)), ", ".join(one.label for one in group)
        width = metrics.horizontalAdvance(text) + 2 * _PADDING
        boxes = (
            QRectF(x if x + width <= data_transform.width else x - width, top, width, _FLAG_HEIGHT) for top in tops
        )
        free = [box for box in boxes if not any(box.intersects(other) for other, _ in placed)]
        if free and 0 <= x <= data_transform.width:
            placed.append((free[0], text))
    return placed


def paint_interventions(painter: QPainter, data_transform: Transform, colours: Theme) -> None:
    """The panel that explains the drift marks also names the interventions."""
    painter.setPen(QPen(QColor(colours.warning), 1))
    for x in set(
        data_transform.x([one.at for one in data_transform.chart.interventions])
        .clip(-2, data_transform.width + 2)
        .round(1)
        .tolist()
    ):
        painter.drawLine(QLineF(x, 0, x, data_transform.height))
    painter.setFont(theme.font(11))
    for box, text in flags(data_transform) if data_transform.chart.drifts_in_legend else ():
        painter.fillRect(box.adjusted(0.5, 0, -0.5, 0), theme.with_alpha(colours.warning_background, 215))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
