"""The centre of the window while it holds a sweep."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSplitter

from driftlab.charts.sweep.figures import selected_panel, sweep_chart
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import ElidedLabel, column, configure, row
from driftlab.gui.models.document import Document
from driftlab.gui.sweep.canvas import SweepCanvas
from driftlab.gui.sweep.chart_toolbar import Choices
from driftlab.gui.sweep.runner import SweepRunner
from driftlab.gui.sweep.tables import SweepTables

# While cells arrive, the view rests for this many times as long as it took to redraw.
_REST = 8
_LONGEST_REST = 4000


class SweepPage(QSplitter):
    opened = Signal(int)

    def __init__(self, document: Document, sweeps: SweepRunner, banner: Banner, stem: Callable[[], Path]) -> None:
        super().__init__(Qt.Orientation.Vertical)
        configure(self, childrenCollapsible=False, handleWidth=6, visible=False)
        self._document, self._sweeps = document, sweeps
        self._drawn = document.session
        self.choices, self.canvas, self.tables = Choices(document), SweepCanvas(), SweepTables(banner, stem)
        top = configure(QFrame(), objectName="surface")
        self.title, self.reading = ElidedLabel(), configure(ElidedLabel(), objectName="", visible=False)
        self.canvas.highlighted.connect(self._read_out)
        layout = column(self.choices, row(self.title, self.reading, margins=(11, 2, 4, 0)), self.canvas, spacing=2)
        layout.setStretch(2, 1)
        top.setLayout(layout)
        self.addWidget(top)
        self.addWidget(self.tables)
        self.setSizes([2700, 1000])
        self.setFocusProxy(self.canvas)
        self.canvas.plot.legend.toggled.connect(lambda key: document.toggle("hidden", key))
        for part in (self.canvas, self.tables):
            part.opened.connect(self.opened)
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self.refresh)
        sweeps.result_changed.connect(self._follow)
        sweeps.status_changed.connect(self._catch_up)

    def refresh(self) -> None:
        self._rest.stop()
        if (result := self._sweeps.result) and self._document.session.sweep and not self.isHidden():
            began, part = time.monotonic(), SweepSlice(result)
            self._drawn = result.session
            self.choices.show_slice(part)
            chart = sweep_chart(part, selected_panel(part))
            self.title.setText(chart.title)
            self.canvas.show_chart(chart)
            self.tables.show_slice(part)
            self._rest.setInterval(min(round(1000 * _REST * (time.monotonic() - began)), _LONGEST_REST))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def _read_out(self, text: str) -> None:
        self.reading.setText(text)
        self.reading.setVisible(bool(text))
        self.title.setHidden(bool(text))

    def _catch_up(self) -> None:
        if self._rest.isActive() and not self._sweeps.running:
            self.refresh()

    def _follow(self) -> None:
        if not self._sweeps.running or self._document.session is not self._drawn:
            self.refresh()
        elif not self._rest.isActive():
            self._rest.start()
