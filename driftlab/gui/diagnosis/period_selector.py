"""The two periods on a time plot, and the ways from a plot into "What changed?"."""

from typing import Any, Literal, NamedTuple

from PySide6.QtCore import QEvent, QLineF, QObject, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QMenu

from driftlab.diagnosis.change_points import ChangePoint
from driftlab.diagnosis.sample import MIN_PERIOD_LENGTH, Period, Periods
from driftlab.gui.common import theme
from driftlab.gui.diagnosis.histograms import period_colour
from driftlab.gui.panels.panel import PlotView
from driftlab.gui.plotting.markers import alarm_at
from driftlab.gui.plotting.plot import BoxItem

_REACH = 5.0
_Cursor = Qt.CursorShape


class _Grip(NamedTuple):
    side: int
    part: Literal["start", "end", "whole"]
    step: float
    periods: Periods

    def moved_to(self, step: float, length: int) -> Periods:
        """A period stops at the other one, and at the ends of the stream."""
        (start, end), by = self.periods[self.side], round(step - self.step)
        low, high = (self.periods.before.end, length) if self.side else (0, self.periods.after.start)
        if self.part == "whole":
            by = min(max(by, low - start), high - end)
            moved = Period(start + by, end + by)
        elif self.part == "start":
            moved = Period(min(max(start + by, low), end - MIN_PERIOD_LENGTH), end)
        else:
            moved = Period(start, max(min(end + by, high), start + MIN_PERIOD_LENGTH))
        return Periods(self.periods.before, moved) if self.side else Periods(moved, self.periods.after)


class PeriodSelector(QObject):
    dragged = Signal(object)
    """The periods, as they move."""
    alarm_clicked = Signal(object)
    step_chosen = Signal(int)

    def __init__(self, view: PlotView) -> None:
        super().__init__(view)
        self._view, self._plot, self._shading = view, view.plot, _Shading(view.plot)
        self._grip: _Grip | None = None
        view.viewport().installEventFilter(self)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._open_menu)

    @property
    def periods(self) -> Periods | None:
        return self._shading.periods

    def show_periods(self, periods: Periods | None) -> None:
        self._shading.periods = periods
        self._shading.fit()
        self._shading.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        point, left = self._in_box(event.position().toPoint()), event.button() == Qt.MouseButton.LeftButton
        if self._grip:
            if event.type() == QEvent.Type.MouseMove and event.buttons() & Qt.MouseButton.LeftButton:
                data_transform = self._plot.data_transform()
                step = float(
                    data_transform.step_at(min(max(point.x(), -data_transform.width), 2 * data_transform.width))
                )
                self.dragged.emit(self._grip.moved_to(step, data_transform.chart.length))
            elif left or event.type() == QEvent.Type.MouseMove:
                self._grip = None
            return True
        alarm, grip = self._under(point)
        if event.type() == QEvent.Type.MouseMove:
            held = grip and (_Cursor.OpenHandCursor if grip.part == "whole" else _Cursor.SizeHorCursor)
            self._view.viewport().setCursor(_Cursor.PointingHandCursor if alarm else held or _Cursor.ArrowCursor)
        elif event.type() == QEvent.Type.MouseButtonPress and left and alarm:
            self.alarm_clicked.emit(alarm)
            return True
        elif event.type() == QEvent.Type.MouseButtonPress and left and grip:
            self._grip = grip
            self._view.pointed.emit(None)
            return True
        return False

    def _in_box(self, position: QPoint) -> QPointF:
        return self._plot.box.mapFromScene(self._view.mapToScene(position))

    def _under(self, point: QPointF) -> tuple[ChangePoint | None, _Grip | None]:
        data_transform, periods = self._plot.data_transform(), self.periods
        if not (_shows_time(self._plot) and self._plot.box.rect().contains(point)):
            return None, None
        if alarm := alarm_at(data_transform, point.x(), point.y()):
            return ChangePoint(*alarm), None
        if periods is None:
            return None, None
        x, edges = point.x(), data_transform.x(periods).clip(-2 * _REACH, data_transform.width + 2 * _REACH).tolist()
        side = int(x > (edges[0][1] + edges[1][0]) / 2)
        left, right = edges[side]
        if not left - _REACH <= x <= right + _REACH:
            return None, None
        inner = min(_REACH, (right - left) / 4)
        part: Literal["start", "end", "whole"] = (
            "start" if x < left + inner else "end" if x > right - inner else "whole"
        )
        return None, _Grip(side, part, float(data_transform.step_at(x)), periods)

    def _open_menu(self, position: QPoint) -> None:
        if not _shows_time(self._plot):
            return
        point, data_transform = self._in_box(position), self._plot.data_transform()
        step = round(float(data_transform.step_at(min(max(point.x(), 0), data_transform.width))))
        menu = QMenu(self._view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if alarm := self._under(point)[0]:
            menu.addAction(f"What changed at the alarm at {alarm.step:,}?", lambda: self.alarm_clicked.emit(alarm))
        else:
            menu.addAction(f"What changed at {step:,}?", lambda: self.step_chosen.emit(step))
        menu.addActions(self._view.actions())
        menu.popup(self._view.viewport().mapToGlobal(position))


def _shows_time(plot: Any) -> bool:
    return not plot.chart.note and plot.chart.x_range is None


class _Shading(BoxItem):
    def __init__(self, plot: Any) -> None:
        super().__init__(plot)
        self.periods: Periods | None = None
        self.setZValue(5)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        plot.box.sigResized.connect(self.fit)

    def paint(self, painter: QPainter, *_: Any) -> None:
        if self.periods is None or not _shows_time(self.plot):
            return
        data_transform, colours = self.plot.data_transform(), self.plot.colours
        painter.setFont(theme.font(11, bold=True))
        for side, (left, right) in enumerate(
            data_transform.x(self.periods).clip(-2, data_transform.width + 2).tolist()
        ):
            if right < 0 or left > data_transform.width:
                continue
            painter.fillRect(QRectF(left, 0, right - left, data_transform.height), period_colour(side, colours, 38))
            painter.setPen(QPen(period_colour(side, colours), 1))
            painter.drawLines([QLineF(edge, 0, edge, data_transform.height) for edge in (left, right)])
            name = Periods._fields[side]
            width = QFontMetricsF(painter.font()).horizontalAdvance(name)
            # A name too wide for its period goes on the side away from the other.
            outside = right + 3 if side else left - width - 3
            start = (left + right - width) / 2 if right - left > width + 4 else outside
            tag = QRectF(start - 2, data_transform.height - 17, width + 4, 14)
            painter.fillRect(tag, QColor(colours.surface))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, name)
