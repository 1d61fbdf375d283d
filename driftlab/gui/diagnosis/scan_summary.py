"""A scan's sentences, its progress, and the buttons for what to do next."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from driftlab.charts.captions import optional_stream_caption
from driftlab.charts.scan.sentences import scan_headline, scan_paragraphs
from driftlab.diagnosis.scan.result import Scan
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import (
    LayoutItem,
    as_sentence,
    column,
    frame,
    label,
    link_button,
    push_button,
    replace_page,
    row,
    scroll_area,
    tooltip,
)
from driftlab.gui.diagnosis.scanner import Scanner

_NEXT_STEPS = {
    "plan-retraining": ("Plan retraining", "Backtest how often to retrain on this stream, and on how much history."),
    "export-report": ("Save report", "Save the scan and all other current results as one HTML file."),
}


class ScanSummary(QWidget):
    change_chosen = Signal(int)

    def __init__(self, scanner: Scanner, commands: dict[str, QAction], compare: Callable[[], object]) -> None:
        super().__init__()
        self._scanner, self.status = scanner, Banner()
        self._state: object = None
        self._area = scroll_area("Summary of the scan", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self._next_steps = [
            push_button(text, commands[name].trigger, toolTip=tooltip(help))
            for name, (text, help) in _NEXT_STEPS.items()
        ]
        buttons = row(*self._next_steps, spacing=6)
        below = column(buttons, row(link_button("Compare two periods…", compare), None), margins=(10, 6, 10, 4))
        self.setLayout(column(row(self.status, margins=(10, 4, 10, 0)), self._area, below, stretch=self._area))
        scanner.changed.connect(self._refresh)

    def _refresh(self) -> None:
        scanner, scan = self._scanner, self._scanner.scan
        if (state := (scan, scanner.busy, scanner.error, scanner.cancelled)) != self._state:
            self._state = state
            texts = column(*self._texts(scan), None, spacing=2, margins=(10, 0, 10, 8))
            replace_page(self._area, frame(texts, "surface"))
            self._show_status()
        if scanner.busy:
            self.status.message.setText(scanner.progress_text)

    def _show_status(self) -> None:
        scanner = self._scanner
        if scanner.busy:
            self.status.show_message(scanner.progress_text)
            self.status.set_action("Cancel", scanner.cancel)
        elif scanner.error or scanner.cancelled:
            self.status.show_message(as_sentence(scanner.error or "cancelled"), "error" if scanner.error else "info")
            self.status.set_action("Scan", scanner.restart)
        else:
            self.status.show_message("" if scanner.scan else "Open an experiment on a stream, and it is scanned here.")

    def _texts(self, scan: Scan | None) -> list[LayoutItem]:
        if scan is None:
            return []
        items: list[LayoutItem] = [label(scan_headline(scan), "title", wrap=True)]
        if caption := optional_stream_caption(scan.session.stream, scan.label):
            items.append(label(caption, "muted", wrap=True))
        for heading, text, change in scan_paragraphs(scan):
            items += [7, label(heading, "heading", wrap=True), label(text, wrap=True)]
            if change is not None:
                name, choose = f"Compare before and after change {change + 1}", partial(self.change_chosen.emit, change)
                items.append(row(link_button("Compare before and after", choose, accessibleName=name), None))
        return items + ([7, label(" ".join(scan.warnings), "warning", wrap=True)] if scan.warnings else [])
