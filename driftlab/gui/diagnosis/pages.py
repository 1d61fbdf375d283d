"""The findings in the window: a summary, and a table of all features."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from driftlab.charts.diagnosis import FEATURE_COLUMNS, answers, caveat, feature_rows, headline, plotted_shifts
from driftlab.diagnosis.findings import Findings
from driftlab.gui.calculator.parts import scrolling
from driftlab.gui.common.widgets import column, configure, label, row, set_message
from driftlab.gui.diagnosis.histograms import Histograms
from driftlab.gui.panels.tables import Table


class Pages(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._found: Findings | None = None
        self._headline, self._caveat = label(style="title", wrap=True), label(style="muted", wrap=True)
        self._warnings = label(style="warning", wrap=True)
        self._answers = [(label(style="heading", wrap=True), label(wrap=True)) for _ in range(3)]
        self.histograms, self.chosen = Histograms("Histograms"), Histograms("Histogram of the chosen feature")
        summary, texts = QFrame(), (column(*pair, spacing=1) for pair in self._answers)
        below = self._warnings, self.histograms, self._caveat
        summary.setLayout(column(self._headline, *texts, *below, None, spacing=7, margins=(10, 6, 10, 8)))
        scroller = configure(scrolling(summary), accessibleName="Summary", focusPolicy=Qt.FocusPolicy.StrongFocus)

        self.table, listing = Table("Features", FEATURE_COLUMNS), QWidget()
        self.table.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self.table.selectionModel().currentRowChanged.connect(self._choose)
        listing.setLayout(column(self.table, row(self.chosen, margins=(10, 4, 10, 0))))

        self.tabs, stack = configure(QTabBar(), accessibleName="Findings", expanding=False), QStackedWidget()
        for title, page in (("Summary", scroller), ("All features", listing)):
            self.tabs.addTab(title)
            stack.addWidget(page)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        self.setLayout(column(self.tabs, stack, spacing=0))

    def show_findings(self, found: Findings) -> None:
        self._found = found
        self._headline.setText(headline(found))
        for (heading, detail), answer in zip(self._answers, answers(found), strict=True):
            heading.setText(f"{answer.question}: {answer.outcome}")
            detail.setText(answer.detail)
        set_message(self._warnings, " ".join(found.warnings))
        self.histograms.show_shifts(plotted_shifts(found))
        self._caveat.setText(caveat(found))
        self.table.show_rows(feature_rows(found))
        self._choose(self.table.currentIndex())

    def _choose(self, index: QModelIndex) -> None:
        if self._found:
            place = max(self.table.proxy_model.mapToSource(index).row(), 0)
            self.chosen.show_shifts(self._found.features[place : place + 1])
