"""The timeline on which a drift schedule is edited by mouse and keyboard."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.widgets import configure, tooltip
from driftlab.gui.editors.timeline_painter import ARROW_LENGTH, TimelinePainter
from driftlab.numeric.running_sums import Grid
from driftlab.streams.schedule import MAX_CHANGES, Schedule
from driftlab.streams.timeline import Timeline

_HEIGHT, _MARGIN, _HIT_RADIUS = 42, 7, 6
_MOUSE_STEPS, _KEY_STEPS = 500, 100
_HELP = (
    "Drag a change to move it, or its arrow to widen all changes. Double-click to add one. Keys: up and down choose "
    "a change, left and right move it, with Shift they narrow and widen, Insert adds and Delete removes."
)


class _Drag(NamedTuple):
    widens: bool
    x: float
    origin: int
    """The start or the width before the drag."""
    stream: Any


class TimelineView(QWidget):
    """A drag edits a draft, and only its release edits the session, so that it is one step to undo."""

    changed = Signal()
    timeline: Timeline
    starts: list[int]
    _stream: Any

    def __init__(self, commit: Callable[[Schedule], None]) -> None:
        super().__init__(accessibleName="Timeline", accessibleDescription=_HELP, toolTip=tooltip(_HELP))
        configure(self, focusPolicy=Qt.FocusPolicy.StrongFocus, mouseTracking=True)
        self.setFixedHeight(_HEIGHT)
        self.selected: int | None = None
        self._commit = commit
        self._drag: _Drag | None = None

    def show_stream(self, stream: Any, length: int) -> None:
        """An edit of the stream or the length ends a drag. Other edits do not."""
        if self._drag is None or (stream, length) != (self._drag.stream, self.timeline.length):
            self._drag = None
            self._show(stream, length)

    @property
    def track(self) -> TimelinePainter:
        return TimelinePainter(self.timeline, QRectF(self.rect()).adjusted(_MARGIN, 6.5, -_MARGIN, -6.5))

    def add(self, step: float | None = None) -> None:
        """Add a change, by default in the middle of the longest gap between changes."""
        finish_editing()
        length = self.timeline.length
        if step is None:
            first, last = max(pairwise([0, *self.starts, length]), key=lambda gap: gap[1] - gap[0])
            step = (first + last) / 2
        start = min(max(self._snapped(step), 1), length - 1)
        if start not in self.starts and len(self._stream.drift.at or ()) < MAX_CHANGES:
            self._commit(self._with_starts(sorted([*self.starts, start])))
            # Only now is it known whether the stream accepts the change.
            self._select(self.starts.index(start) if start in self.starts else None)

    def remove(self) -> None:
        finish_editing()
        if self.selected is not None:
            self._commit(self._with_starts(self.starts[: self.selected] + self.starts[self.selected + 1 :]))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.track.paint(painter, self._stream.describe_stage, self.selected)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            index, widens = self._hit_test(event.position())
            self._select(index)
            if index is not None:
                origin = self.timeline.width if widens else self.starts[index]
                self._drag = _Drag(widens, event.position().x(), origin, self._stream)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (drag := self._drag) is None:
            index, widens = self._hit_test(event.position())
            shape = Qt.CursorShape.SizeHorCursor if widens else Qt.CursorShape.OpenHandCursor
            self.setCursor(Qt.CursorShape.ArrowCursor if index is None else shape)
        elif abs(event.position().x() - drag.x) > 2 or self._stream is not drag.stream:
            value = self._snapped(drag.origin + self.track.step(event.position().x()) - self.track.step(drag.x))
            draft = self._widened(drag.stream.drift, value) if drag.widens else self._moved(value)
            self._show(drag.stream.model_copy(update={"drift": draft}), self.timeline.length)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag and self._stream is not drag.stream:
            self._commit(self._stream.drift)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._hit_test(event.position())[0] is None:
            self.add(self.track.step(event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, keys = event.key(), Qt.Key
        if drag := self._drag:
            if key == keys.Key_Escape:
                self._drag = None
                self._show(drag.stream, self.timeline.length)
        elif key in (keys.Key_Insert, keys.Key_Plus):
            self.add()
        elif key in (keys.Key_Delete, keys.Key_Backspace, keys.Key_Minus):
            self.remove()
        elif key not in (keys.Key_Up, keys.Key_Down, keys.Key_Left, keys.Key_Right) or not self.starts:
            super().keyPressEvent(event)
        elif self.selected is None:
            self._select(0)
        elif key in (keys.Key_Up, keys.Key_Down):
            self._select((self.selected + (1 if key == keys.Key_Down else -1)) % len(self.starts))
        else:
            nudge = Grid.for_length(self.timeline.length, _KEY_STEPS).stride * (1 if key == keys.Key_Right else -1)
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._commit(self._widened(self._stream.drift, self.timeline.width + nudge))
            else:
                self._commit(self._moved(self.starts[self.selected] + nudge))

    def _show(self, stream: Any, length: int) -> None:
        self._stream, self.timeline = stream, stream.timeline(length)
        self.starts = self.timeline.starts.tolist()
        if self.selected is not None:
            self.selected = min(self.selected, len(self.starts) - 1) if self.starts else None
        self.update()
        self.changed.emit()

    def _select(self, index: int | None) -> None:
        self.selected = index
        self._show(self._stream, self.timeline.length)

    def _hit_test(self, point: QPointF) -> tuple[int | None, bool]:
        """The change under a point, and whether the point is on its width handle."""
        track, x, changes = self.track, point.x(), range(len(self.starts))
        if not changes:
            return None, False
        spans = [(track.move_handle(index).x(), track.width_handle(index).x()) for index in changes]
        to_start, start = min((abs(left - x), index) for index, (left, _) in enumerate(spans))
        to_arrow, arrow = min((abs(right + ARROW_LENGTH / 2 - x), index) for index, (_, right) in enumerate(spans))
        # Where both handles are in reach, the width handle wins only along the bottom edge.
        if to_arrow <= _HIT_RADIUS and (to_start > _HIT_RADIUS or point.y() > track.area.bottom() - _HIT_RADIUS):
            return arrow, True
        if to_start <= _HIT_RADIUS:
            return start, False
        return next((index for index in reversed(changes) if spans[index][0] <= x <= spans[index][1]), None), False

    def _snapped(self, step: float) -> int:
        unit = Grid.for_length(self.timeline.length, _MOUSE_STEPS).stride
        return round(step / unit) * unit

    def _moved(self, start: int) -> Schedule:
        """A change stays between its neighbours, and within the run."""
        assert self.selected is not None
        index, starts = self.selected, list(self.starts)
        before, _, after = [-1 if self.timeline.width else 0, *starts, self.timeline.length][index : index + 3]
        starts[index] = min(max(start, before + 1), after - 1)
        return self._with_starts(starts)

    def _widened(self, drift: Schedule, width: int) -> Schedule:
        width = min(max(width, 0), self.timeline.length)
        if drift.takes_time:
            return drift.model_copy(update={"width": width})
        return drift.model_copy(update={"width": width, "kind": "gradual"}) if width else drift

    def _with_starts(self, starts: list[int]) -> Schedule:
        """Changes beyond the end of this run are kept for a longer one."""
        drift: Schedule = self._stream.drift
        later = (start for start in drift.at or () if start >= self.timeline.length)
        return drift.model_copy(update={"at": (*starts, *later)})
