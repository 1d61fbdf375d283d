"""One live plot and its controls."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QToolButton

from driftlab.charts.chart import Chart, ViewState
from driftlab.charts.panels import build_chart
from driftlab.charts.terms import bounds_with_terms
from driftlab.charts.weights import ensemble_names
from driftlab.core.parameters import parameters
from driftlab.gui.common import theme
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.widgets import ComboBox, button, configure, magnification, with_titles
from driftlab.gui.models.document import Document
from driftlab.gui.panels.crosshair import Crosshair
from driftlab.gui.panels.keyboard_cursor import Pointer, offer_curves
from driftlab.gui.panels.member_picker import Chooser
from driftlab.gui.plotting.plot import Plot
from driftlab.gui.plotting.view import MagnifiedView
from driftlab.session.model import Session
from driftlab.session.view import View
from driftlab.simulation.result import RunData

_CHOICES = {parameter.name: parameter.choices for parameter in parameters(View)}
# The view settings that each panel's title bar offers.
_PICKERS = {"error": ("average",), "weights": ("weights_of", "weights_style"), "terms": ("terms_of",)}
_SUBJECTS: dict[str, Callable[[Session], Iterable[str]]] = {"weights_of": ensemble_names, "terms_of": bounds_with_terms}
_ROOM_FOR_TITLES = 140


class PlotView(MagnifiedView):
    pointed = Signal(object)
    """The step under the pointer, or None."""
    double_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.plot = Plot()
        self.crosshair = Crosshair(self.plot)
        self.setCentralItem(self.plot)
        self.setMinimumSize(240, 80)
        Pointer(self)
        offer_curves(self, self.plot)

    def show_chart(self, contents: Chart) -> None:
        colours = theme.current()
        if self.backgroundBrush().color().name() != colours.surface:
            self.setBackground(colours.surface)
        roomy = self.height() / magnification(self) >= _ROOM_FOR_TITLES
        self.plot.show_chart(contents, colours, time_title=roomy, value_title=roomy)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # pyqtgraph also calls this itself, with no event, before there is a plot.
        if event is not None:
            self.show_chart(self.plot.chart)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        point = self.plot.box.mapFromScene(self.mapToScene(event.position().toPoint()))
        step = float(self.plot.data_transform().step_at(point.x())) if self.plot.box.rect().contains(point) else None
        self.pointed.emit(step)
        self.crosshair.point_at(step, point.y())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(event)
        if self.crosshair.step is not None:
            self.double_clicked.emit()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)


class Panel(Dock):
    def __init__(self, name: str, document: Document, export: Callable[[str], None]) -> None:
        self.name, self._document = name, document
        self.view = PlotView()
        self.view.setAccessibleName(f"{name} plot")
        self.pickers = {setting: self._picker(setting) for setting in _PICKERS.get(name, ())}
        self.log_time = _switch("log x", "Logarithmic time axis, on all panels", lambda on: self._set("log_time", on))
        self.log_values = _switch("log y", "Logarithmic vertical axis", lambda _: document.toggle("log_panels", name))
        self.whole_run = configure(QToolButton(), text="Whole run", toolTip="Zoom out (Ctrl+0, or double-click)")
        self.whole_run.setObjectName("link")
        controls = self.whole_run, *self.pickers.values(), self.log_time, self.log_values
        self._export = button("export", f"Export {name}", lambda: export(name))
        super().__init__(name, self.view, *controls, self._export)
        self.whole_run.hide()
        self.log_time.setVisible(name == "error")
        self.log_values.setVisible(name != "weights")
        self.view.plot.legend.toggled.connect(lambda key: document.toggle("hidden", key))
        if name == "weights":
            Chooser(self.view, self.view.plot, document)

    def show_result(self, result: RunData | None, state: ViewState, note: str) -> None:
        """``note`` says why, if there is no result."""
        contents = build_chart(result, self.name, state) if result else Chart(self.windowTitle(), note=note)
        self._show(contents, result.session if result else self._document.session)

    def show_result_in_steps(self, result: RunData, state: ViewState) -> Iterator[None]:
        """The same a little at a time, for a ``PaintThrottle``."""
        contents = build_chart(result, self.name, state)
        yield
        if not contents.note:
            ratio = self.view.devicePixelRatioF() * magnification(self)
            yield from self.view.plot.sketch(contents, theme.current(), ratio)
            yield
        self._show(contents, result.session)

    def _show(self, contents: Chart, session: Session) -> None:
        self.heading.setText(contents.title)
        self.view.show_chart(contents)
        self._export.setEnabled(not contents.note)
        self.whole_run.setVisible(self.name == "error" and session.view.zoom is not None)
        self.log_time.setChecked(session.view.log_time)
        self.log_values.setChecked(self.name in session.view.log_panels)
        for setting, picker in self.pickers.items():
            options = with_titles(_CHOICES[setting]) or {name: name for name in _SUBJECTS[setting](session)}
            picker.set_options(options, getattr(session.view, setting))
            picker.setVisible(len(options) > 1)

    def _picker(self, setting: str) -> ComboBox:
        picker = ComboBox(setting.replace("_", " "), lambda value: self._set(setting, value), min_characters=7)
        picker.setObjectName("flat")
        return picker

    def _set(self, setting: str, value: Any) -> None:
        self._document.assign(("view", setting), value)


def _switch(text: str, explanation: str, clicked: Callable[[bool], None]) -> QToolButton:
    switch = configure(QToolButton(), text=text, toolTip=explanation, accessibleName=explanation, checkable=True)
    switch.clicked.connect(lambda: clicked(switch.isChecked()))
    return switch
