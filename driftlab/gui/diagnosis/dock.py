"""The "What changed?" dock, which shows the scan's sentences or the two-period view."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QStackedWidget, QTabBar, QToolButton

from driftlab.charts.page import Page
from driftlab.gui.common import theme
from driftlab.gui.common.dialogs import save_as
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.widgets import column, configure, frame, push_button, row
from driftlab.gui.diagnosis.period_comparison import PeriodComparison
from driftlab.gui.diagnosis.period_selector import PeriodSelector
from driftlab.gui.diagnosis.scan_figure import ScanFigure
from driftlab.gui.diagnosis.scan_page import ScanPage
from driftlab.gui.diagnosis.scan_summary import ScanSummary
from driftlab.gui.diagnosis.scanner import Scanner
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.gui.panels.view import PanelView

_SCAN_TAB, _RUN_TAB = range(2)


class DiagnosisDock(Dock):
    """The window puts its ``tabs`` above the run's plots, and its ``scan_page`` in their place while ``shows_scan``."""

    shows_scan_changed = Signal()

    def __init__(
        self,
        document: Document,
        runner: Runner,
        views: list[PanelView],
        stem: Callable[[], Path],
        commands: dict[str, QAction],
    ) -> None:
        self._document, self._stem, self.shows_scan = document, stem, False
        self.scanner = Scanner(document)
        self.scan_page = page = ScanPage(self.scanner)
        self.summary = ScanSummary(self.scanner, commands, self.open_comparison)
        selectors = [*map(PeriodSelector, views), page.curves.selector, page.map.selector]
        self.comparison = PeriodComparison(document, runner, self.scanner, selectors)
        self._back = push_button("Back to the scan", self.open, icon=theme.icon("back"))
        self._stack = configure(QStackedWidget(), objectName="surface", minimumWidth=300)
        self._stack.addWidget(self.summary)
        self._stack.addWidget(frame(column(row(self._back, None, margins=(10, 2, 10, 0)), self.comparison), "surface"))
        self._exports = [self._export_button(format) for format in ("png", "svg")]
        super().__init__("what changed?", self._stack, *self._exports)

        self.tabs = configure(QTabBar(), accessibleName="Scan or run", expanding=False, visible=False)
        for title in ("Scan of the stream", "Run"):
            self.tabs.addTab(title)
        self.tabs.setCurrentIndex(_RUN_TAB)
        self.tabs.currentChanged.connect(self._update_state)
        self.visibilityChanged.connect(self._update_state)
        for chooser in (page, self.summary):
            chooser.change_chosen.connect(self.open_change)
        self.comparison.requested.connect(self.open_comparison)
        self.comparison.change_selected.connect(page.select)
        self.comparison.findings_changed.connect(self._enable_exports)
        self.scanner.changed.connect(self._enable_exports)
        self.scanner.outdated.connect(self._on_scan_outdated)
        runner.about_to_start.connect(self._on_run_started)

    @property
    def busy(self) -> bool:
        return self.scanner.busy or self.comparison.busy

    def open(self) -> None:
        """Show the scan, which starts by itself."""
        self._show_page(0)
        self.tabs.setCurrentIndex(_SCAN_TAB)
        self.scanner.restart() if self.scanner.cancelled or self.scanner.error else self.scanner.update()
        page = self.scan_page
        (page.table if page.table.isVisible() else page.map).setFocus()

    def open_comparison(self) -> None:
        """Show the two-period view, beside whichever plots are shown."""
        self._show_page(1)
        self.comparison.picker.setFocus()

    def open_change(self, index: int) -> None:
        self.tabs.setCurrentIndex(_SCAN_TAB)
        self.open_comparison()
        self.comparison.compare_change(index)

    def refresh(self) -> None:
        self.scan_page.refresh()
        self.comparison.refresh()

    def shut_down(self) -> None:
        self.scanner.shut_down()
        self.comparison.shut_down()

    def _show_page(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        self.show()
        self.raise_()
        self._update_state()

    def _update_state(self) -> None:
        is_open = not self.isHidden() and self._document.session.study is None
        self.tabs.setVisible(is_open)
        if not is_open:
            self.tabs.setCurrentIndex(_RUN_TAB)
        shows_scan = self.comparison.follows_scan = self.tabs.currentIndex() == _SCAN_TAB
        self._back.setText("Back to the scan" if shows_scan else "Scan the whole stream")
        if shows_scan != self.shows_scan:
            self.shows_scan = shows_scan
            self.shows_scan_changed.emit()
        self.scanner.set_wanted(shows_scan or (self.isVisible() and self._stack.currentWidget() is self.summary))
        self.comparison.refresh()

    def _on_scan_outdated(self) -> None:
        if self.shows_scan:
            self._stack.setCurrentIndex(0)
        self._update_state()

    def _on_run_started(self) -> None:
        self.tabs.setCurrentIndex(_RUN_TAB)
        self.scanner.update()

    def _enable_exports(self) -> None:
        shown = self.comparison.findings if self._stack.currentIndex() else self.scanner.scan
        for export in self._exports:
            export.setEnabled(shown is not None)

    def _export_button(self, format: str) -> QToolButton:
        name = f"Save the findings as {format.upper()}"
        export = configure(QToolButton(), text=format.upper(), icon=theme.icon("export"), toolTip=name)
        configure(export, accessibleName=name, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        export.clicked.connect(partial(self._export, format, True))
        if format == "png":
            # As the button's child it would be disabled with it, even while open, and then ignore Escape.
            export.setMenu(menu := QMenu(self._stack))
            configure(export, objectName="split", popupMode=QToolButton.ToolButtonPopupMode.MenuButtonPopup)
            menu.addAction("Save without the session…", partial(self._export, format, False))
        return export

    def _export(self, format: str, with_session: bool, *_: object) -> None:
        if self._stack.currentIndex() and (findings := self.comparison.figure(with_session)):
            save_as(self.comparison.status, Path(f"{self._stem()}-changed"), format, findings.save)
        elif scan := self.scanner.scan:
            figure = ScanFigure(scan, Page(with_session=with_session))
            save_as(self.summary.status, Path(f"{self._stem()}-scan"), format, figure.save)
