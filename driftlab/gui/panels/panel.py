"""The dock for one plot of a run, with its controls in the title bar."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from driftlab.charts.chart import Chart, ViewState
from driftlab.charts.confusion import confusion_names
from driftlab.charts.metric import averages_of, has_error_bounds
from driftlab.charts.panels import build_chart, panel_title
from driftlab.charts.terms import bounds_with_terms
from driftlab.charts.weights import ensemble_names
from driftlab.core.parameters import parameters
from driftlab.core.schema import Task
from driftlab.gui.common.plot_dock import PlotDock
from driftlab.gui.common.widgets import ComboBox, button, configure, link_button, tooltip, with_titles
from driftlab.gui.models.document import Document
from driftlab.gui.panels.member_picker import MemberPicker
from driftlab.gui.panels.view import PanelView
from driftlab.gui.plotting.confusion import ConfusionPlot
from driftlab.metrics.registry import METRICS
from driftlab.metrics.selection import metrics_of
from driftlab.session.edits import assign
from driftlab.session.model import Session
from driftlab.session.view import View
from driftlab.simulation.result import RunData

_PARAMETERS = {parameter.name: parameter for parameter in parameters(View)}
# The view settings that each panel's title bar offers.
_PICKERS = {
    "error": ("metric", "average"),
    "weights": ("weights_of", "weights_style"),
    "terms": ("terms_of",),
    "confusion": ("confusion_of",),
}
# The choices of those settings that depend on the session.
_SESSION_CHOICES: dict[str, Callable[[Session], Iterable[str]]] = {
    "weights_of": ensemble_names,
    "terms_of": bounds_with_terms,
    "confusion_of": confusion_names,
}
_MAX_PICKER_TEXT, _PICKER_PADDING = 150, 36
_BOUNDS_TIP = "Plot the error, which is what the bounds are about"
_ZOOM_TIP = "Zoom out (Ctrl+0, or double-click)"


class Panel(PlotDock):
    run_requested = Signal()
    """The user chose a metric that the run did not record."""

    def __init__(self, name: str, document: Document, export: Callable[[str], None]) -> None:
        self.name, self._document = name, document
        self.view = PanelView(f"{name} plot", ConfusionPlot() if name == "confusion" else None)
        self._recorded: tuple[str, ...] | None = None
        """The metrics of the result on show, if there is one."""
        self._task: Task = "classification"
        self.pickers = {setting: self._create_picker(setting) for setting in _PICKERS.get(name, ())}
        self.log_x = _toggle_button("log x", "Logarithmic time axis, on all panels", partial(self._set, "log_time"))
        log_y = ("log", "Logarithmic axes") if name == "calibration" else ("log y", "Logarithmic vertical axis")
        self.log_y = _toggle_button(*log_y, lambda _: document.toggle("log_panels", name))
        self._bounds = link_button(
            "Show bounds", lambda: self._set("metric", "error"), toolTip=_BOUNDS_TIP, visible=False
        )
        self._whole_run = link_button("Whole run", self.view.zoom_out_requested.emit, toolTip=_ZOOM_TIP, visible=False)
        controls: list[QWidget] = [self._bounds, self._whole_run, *self.pickers.values(), self.log_x, self.log_y]
        self._export = button("export", f"Export {name}", lambda: export(name))
        super().__init__(name, self.view, controls, self._export)
        self.setWindowTitle(panel_title(name))
        self.log_x.setVisible(name == "error")
        self.log_y.setVisible(name not in ("weights", "comparison", "confusion"))
        self.view.plot.legend.toggled.connect(lambda key: document.toggle("hidden", key))
        if name == "weights":
            MemberPicker(self.view, partial(self._set, "weights_expert"))

    def show_result(self, result: RunData | None, state: ViewState, note: str) -> None:
        """``note`` says why, if there is no result."""
        chart = build_chart(result, self.name, state) if result else Chart(self.windowTitle(), note=note)
        session = result.session if result else self._document.session
        self._recorded = result.metrics if result else None
        self._task = result.task if result else session.stream.known_task or "classification"
        metric = session.view.metric or (result.metric if result else None)
        self._bounds.setVisible(
            self.name == "error" and metric != "error" and bool(result and has_error_bounds(result))
        )
        self.view.show_chart(chart)
        self._export.setEnabled(not chart.note)
        self._whole_run.setVisible(self.name == "error" and session.view.zoom is not None)
        self.log_x.setChecked(session.view.log_time)
        self.log_y.setChecked(self.name in session.view.log_panels)
        title = chart.title
        for setting, picker in self.pickers.items():
            options = self._options(setting, session, metric)
            picker.set_options(options, metric if setting == "metric" else getattr(session.view, setting))
            picker.setVisible(len(options) > 1)
            if setting in _SESSION_CHOICES and len(options) > 1:
                # The list beside the title names the learner.
                title = chart.short_title or title
        self.title.setText(title)

    def _options(self, setting: str, session: Session, metric: str | None) -> dict[str, str]:
        """``metric`` is None until a run has chosen one for its data."""
        if setting == "metric":
            recorded = self._recorded or session.metrics_for(self._task)
            offered = metrics_of(self._task)
            others = {key: f"{METRICS[key].title} (needs a new run)" for key in offered if key not in recorded}
            return (
                ({} if metric in offered else {"": "Automatic"})
                | {key: METRICS[key].title for key in recorded}
                | others
            )
        if setting == "average":
            return with_titles(averages_of(METRICS[metric or "error"]))
        return with_titles(_PARAMETERS[setting].choices) or {name: name for name in _SESSION_CHOICES[setting](session)}

    def _choose_metric(self, key: str) -> None:
        session = self._document.session
        if key and key not in (recorded := session.metrics_for(self._task)):
            session = assign(session, ("run", "metrics"), [*recorded, key])
        self._document.apply(assign(session, ("view", "metric"), key or None))
        if key and self._recorded and key not in self._recorded:
            self.run_requested.emit()

    def _create_picker(self, setting: str) -> ComboBox:
        on_chosen = self._choose_metric if setting == "metric" else partial(self._set, setting)
        picker = _Picker(setting.replace("_", " "), on_chosen, min_characters=3)
        configure(picker, objectName="flat", toolTip=tooltip(_PARAMETERS[setting].explanation))
        picker.currentTextChanged.connect(picker.updateGeometry)
        return picker

    def _set(self, setting: str, value: Any) -> None:
        self._document.assign(("view", setting), value)


class _Picker(ComboBox):
    """It is as wide as the choice that it shows, which leaves the rest to the heading."""

    def sizeHint(self) -> QSize:
        text = min(self.fontMetrics().horizontalAdvance(self.currentText()), _MAX_PICKER_TEXT)
        return QSize(text + _PICKER_PADDING, super().sizeHint().height())


def _toggle_button(text: str, explanation: str, clicked: Callable[[bool], None]) -> QToolButton:
    toggle = configure(QToolButton(), text=text, toolTip=explanation, accessibleName=explanation, checkable=True)
    toggle.clicked.connect(lambda: clicked(toggle.isChecked()))
    return toggle
