"""The tables under a sweep's chart."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QTabBar, QToolButton

from driftlab.charts.sweep.formats import FORMATS
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.charts.sweep.tables import TABLES, available_tables, sweep_table
from driftlab.core.errors import InputError
from driftlab.core.files import write_atomically
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.dialogs import ask_save_path
from driftlab.gui.common.widgets import ElidedLabel, column, configure, row, tooltip
from driftlab.gui.panels.tables import Table

_MAX_ROWS = 1000
_FORMAT_NAMES = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}


class SweepTables(QFrame):
    opened = Signal(int)

    def __init__(self, banner: Banner, stem: Callable[[], Path]) -> None:
        super().__init__()
        configure(self, objectName="surface")
        self._banner, self._stem = banner, stem
        self._slice: SweepSlice | None = None
        self._cells: list[int | None] = []
        self.tabs = configure(QTabBar(), expanding=False, accessibleName="Sweep tables")
        for name in TABLES:
            self.tabs.addTab(name.capitalize())
        self.table = Table("Sweep table", ())
        self.table.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self.table.doubleClicked.connect(self._open_row)
        self.table.add_context_action("Open the row's run", "Return; Enter", self._open_row)
        self.note = ElidedLabel(style="muted")
        self.menu = QMenu(self)
        for verb, handler in (("Save as {}…", self._save), ("Copy as {}", self._copy)):
            for suffix, name in _FORMAT_NAMES.items():
                self.menu.addAction(verb.format(name), partial(handler, suffix))
            self.menu.addSeparator()
        export = configure(QToolButton(), text="Export table", objectName="link")
        export.setMenu(self.menu)
        export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        top = row(self.tabs, self.note, export, spacing=10, margins=(0, 2, 4, 0))
        self.setLayout(column(top, self.table, spacing=0))
        self.tabs.currentChanged.connect(self._on_tab_changed)

    @property
    def name(self) -> str:
        return list(TABLES)[self.tabs.currentIndex()]

    def show_slice(self, view: SweepSlice) -> None:
        self._slice, names = None, available_tables(view)
        if self.name not in names:
            self.tabs.setCurrentIndex(0)
        for index, name in enumerate(TABLES):
            if self.tabs.isTabVisible(index) != (name in names):
                self.tabs.setTabVisible(index, name in names)
        self._slice = view
        self._fill()

    def _on_tab_changed(self) -> None:
        self.table.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        self._fill()

    def _fill(self) -> None:
        if self._slice is None:
            return
        table = sweep_table(self._slice, self.name)
        rows = list(itertools.islice(table.rows, _MAX_ROWS))
        self._cells = [cell for cell, _ in rows]
        self.table.source_model.set_columns(table.columns)
        self.table.show_rows([table_row for _, table_row in rows])
        self.table.setColumnHidden(len(table.columns) - 1, False)
        truncated = f"The first {_MAX_ROWS:,} rows. An export has them all." if next(table.rows, None) else ""
        default_note = "Enter opens a row's run." if self.name == "cells" else table.title
        self.note.setText(truncated or table.note or default_note)
        self.note.setToolTip(tooltip(f"{table.title}. {table.note}"))

    def _open_row(self, index: QModelIndex) -> None:
        if index.isValid() and (cell := self._cells[self.table.proxy_model.mapToSource(index).row()]) is not None:
            self.opened.emit(cell)

    def _text(self, suffix: str) -> str:
        assert self._slice is not None
        return FORMATS[suffix](sweep_table(self._slice, self.name))

    def _copy(self, suffix: str) -> None:
        QApplication.clipboard().setText(self._text(suffix))
        self._banner.show_message("The table is on the clipboard.", transient=True)

    def _save(self, suffix: str) -> None:
        try:
            if path := ask_save_path(self, "Save the table", Path(f"{self._stem()}-{self.name}"), suffix):
                write_atomically(path, self._text(suffix).encode())
                self._banner.show_message(f"Saved {path.name}.", transient=True)
        except InputError as error:
            self._banner.show_message(f"The table was not saved: {error}.", "error")
