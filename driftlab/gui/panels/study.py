"""A study's plots, which take the place of the panels."""

from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from driftlab.charts.chart import Chart
from driftlab.charts.panels import figure_columns
from driftlab.charts.study import study_charts
from driftlab.gui.common.widgets import ElidedLabel, column, configure, delete_widget, row
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.view import PanelView


class StudyView(QWidget):
    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__()
        self._document, self._runner = document, runner
        self.tiles: dict[str, Tile] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        runner.result_changed.connect(self.refresh)
        document.changed.connect(self.refresh)

    def refresh(self) -> None:
        result, study = self._runner.result, self._document.session.study
        charts = {"": Chart(study.title, note="Press Run to start.")} if study else {}
        if result and result.session.study:
            charts = study_charts(result)
        if list(charts) != list(self.tiles):
            for tile in self.tiles.values():
                delete_widget(tile)
            self.tiles = {name: Tile(self._document) for name in charts}
            for index, tile in enumerate(self.tiles.values()):
                self._grid.addWidget(tile, *divmod(index, figure_columns(charts)))
        for name, chart in charts.items():
            self.tiles[name].heading.setText(chart.title)
            self.tiles[name].view.setAccessibleName(f"{chart.title} plot")
            self.tiles[name].view.show_chart(chart)


class Tile(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        configure(self, objectName="surface")
        self.heading, self.view = ElidedLabel(), PanelView()
        self.view.crosshair_moved.connect(self.view.crosshair.move_to)
        self.view.plot.legend.toggled.connect(lambda key: document.toggle("hidden", key))
        self.setLayout(column(row(self.heading, margins=(10, 6, 4, 2)), self.view, spacing=0, stretch=self.view))
