"""The bar over a sweep's chart: which chart, and of what."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QTabBar, QWidget

from driftlab.charts.sweep.figures import SWEEP_PANELS, available_panels, plotted_dimensions, selected_panel
from driftlab.charts.sweep.slice import MEASURES, SweepSlice
from driftlab.gui.common.widgets import ComboBox, column, configure, label, row, with_titles
from driftlab.gui.models.document import Document
from driftlab.session.axes import MAX_AXES

_IN_A_ROW = 3


class Choices(QWidget):
    """Each is a part of the session's view, so it is saved, undone and exported with it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._part: SweepSlice | None = None
        self.tabs = configure(QTabBar(), expanding=False, accessibleName="Sweep charts")
        for title in with_titles(list(SWEEP_PANELS)).values():
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(lambda index: self._set(chart=list(SWEEP_PANELS)[index]))
        self.measure = _Choice("Measure", lambda key: self._set(measure=key))
        self.learner = _Choice("Learner", lambda index: self._set(learner=int(index)))
        self.across = _Choice("Across", partial(self._turn, "across", "up"))
        self.up = _Choice("Up", partial(self._turn, "up", "across"))
        self.held = [_Choice("", partial(self._hold, number)) for number in range(MAX_AXES)]
        self._holds = QGridLayout()
        self._holds.setColumnStretch(_IN_A_ROW, 1)
        self._holds.setContentsMargins(10, 0, 0, 0)
        self._holds.setSpacing(2)
        for choice in self.held:
            self._holds.addWidget(choice, 0, 0)
        top = row(self.tabs, None, self.measure, self.learner, self.across, self.up, spacing=2)
        self.setLayout(column(top, self._holds, spacing=0, margins=(0, 2, 4, 2)))

    def show_slice(self, part: SweepSlice) -> None:
        self._part, panel, names = None, selected_panel(part), available_panels(part)
        for index, name in enumerate(SWEEP_PANELS):
            if self.tabs.isTabVisible(index) != (name in names):
                self.tabs.setTabVisible(index, name in names)
        self.tabs.setCurrentIndex(list(SWEEP_PANELS).index(panel))
        self._part = part
        is_paired = panel == "differences"
        measures = {key: one.title for key, one in MEASURES.items() if one.is_rate or not is_paired}
        self.measure.set_options(
            measures if part.names else {}, (part.paired_measure if is_paired else part.measure).key
        )
        learners = {str(index): name for index, name in enumerate(part.names)}
        self.learner.set_options(learners if is_paired or panel == "heat-map" else {}, str(part.learner))
        self.learner.rename("Against" if is_paired else "Learner")
        paths = {one.axis.path: one.title for one in part.dimensions}
        self.across.set_options(paths if panel != "ranks" else {}, part.x_dimension.axis.path)
        has_up = len(paths) > 2 and (panel == "heat-map" or (panel == "lines" and len(part.names) == 1))
        self.up.set_options(paths if has_up else {}, part.y_dimension.axis.path if part.y_dimension else "")
        self.up.rename("Up" if panel == "heat-map" else "Lines")
        free = plotted_dimensions(part, panel)
        held = [one for one in part.dimensions if one not in free and len(one.labels) > 1]
        for number in set(range(MAX_AXES)) - {one.number for one in held}:
            self.held[number].hide()
        for index, one in enumerate(held):
            choice = self.held[one.number]
            choice.rename(one.title)
            choice.set_options({str(at): one.labels[at] for at in one.order}, str(part.fixed_indices[one.number]))
            self._holds.addWidget(choice, *divmod(index, _IN_A_ROW))

    def _set(self, **settings: object) -> None:
        if self._part:
            self._document.assign(
                ("view", "sweep"), self._document.session.view.sweep.model_dump(mode="json") | settings
            )

    def _turn(self, axis: str, other: str, path: str) -> None:
        """Choosing the path of the other axis swaps the two."""
        if (part := self._part) and part.y_dimension:
            now = {"across": part.x_dimension.axis.path, "up": part.y_dimension.axis.path}
            self._set(**{axis: path, other: now[axis] if path == now[other] else now[other]})

    def _hold(self, number: int, at: str) -> None:
        if part := self._part:
            self._set(at=[*part.fixed_indices[:number], int(at), *part.fixed_indices[number + 1 :]])


class _Choice(QWidget):
    """A picker with its caption, hidden while there is nothing to choose."""

    def __init__(self, name: str, picked: Callable[[str], object]) -> None:
        super().__init__()
        self._caption, self.picker = label(name, "muted"), ComboBox(name, picked, min_characters=4)
        configure(self.picker, objectName="flat")
        self.setLayout(row(self._caption, self.picker, spacing=0, margins=(0, 0, 4, 0)))

    def rename(self, name: str) -> None:
        self._caption.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 170))
        self.picker.setAccessibleName(name)

    def set_options(self, options: dict[str, str], value: str) -> None:
        self.picker.set_options(options, value)
        self.picker.setFixedWidth(min(self.fontMetrics().horizontalAdvance(self.picker.currentText()) + 38, 180))
        self.setVisible(len(options) > 1)
