"""The preview's tables: columns, first rows and classes. A cell is worked out only when it comes into view."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import configure, tooltip
from driftlab.gui.models.table import Index, Role, alignment

_ROOT = QModelIndex()
_STYLE = """
QTableCornerButton::section { background: transparent; border: none; }
"""
_ROW_HEIGHT, _LONGEST_TEXT = 23, 300


class Cell(NamedTuple):
    text: str
    colour: str = "text"
    """A colour of the theme, by name."""


class Heading(NamedTuple):
    text: str
    numeric: bool = False


class Contents(NamedTuple):
    headings: Sequence[Heading] = ()
    rows: int = 0
    cell: Callable[[int, int], Cell] = lambda row, column: Cell("")
    row_name: Callable[[int], str] = str


class _Model(QAbstractTableModel):
    contents = Contents()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.contents.rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.contents.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return self.contents.row_name(section) if role == Role.DisplayRole and section < self.rowCount() else None
        if not 0 <= section < self.columnCount():
            return None
        return self._look(Cell(self.contents.headings[section].text, "muted"), section, role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        shown = role in (Role.DisplayRole, Role.ToolTipRole, Role.ForegroundRole, Role.TextAlignmentRole)
        if not shown or not index.isValid():
            return None
        return self._look(self.contents.cell(index.row(), index.column()), index.column(), role)

    def _look(self, cell: Cell, column: int, role: int) -> Any:
        if role == Role.TextAlignmentRole:
            return alignment(self.contents.headings[column].numeric)
        if role == Role.ForegroundRole:
            return QColor(getattr(theme.current(), cell.colour))
        text = cell.text[:_LONGEST_TEXT]
        return text if role == Role.DisplayRole else tooltip(text) if role == Role.ToolTipRole and text else None


class Grid(QTableView):
    def __init__(self, name: str, numbered: bool = False) -> None:
        super().__init__()
        configure(self, accessibleName=name, showGrid=False, wordWrap=False, alternatingRowColors=True)
        configure(self, cornerButtonEnabled=False, tabKeyNavigation=False)
        self.setStyleSheet(_STYLE)
        self._model = _Model(self)
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        configure(self.horizontalHeader(), highlightSections=False, textElideMode=Qt.TextElideMode.ElideRight)
        configure(self.verticalHeader(), visible=numbered, highlightSections=False, defaultSectionSize=_ROW_HEIGHT)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def show_contents(self, contents: Contents) -> None:
        """In place if the shape is the same, so that the selection and the scrolling stay."""
        model, old = self._model, self._model.contents
        if (old.rows, len(old.headings)) == (contents.rows, len(contents.headings)):
            model.contents = contents
            for part in (self, self.horizontalHeader(), self.verticalHeader()):
                part.viewport().update()
        else:
            model.beginResetModel()
            model.contents = contents
            model.endResetModel()

    def fit_columns(self, most: int, widest: int) -> None:
        """Size the first columns to their first cells. Qt's own way is too slow for thousands."""
        contents, metrics = self._model.contents, self.fontMetrics()
        for column, heading in enumerate(contents.headings[:most]):
            texts = (heading.text, *(contents.cell(row, column).text for row in range(min(contents.rows, 30))))
            self.setColumnWidth(column, min(max(metrics.horizontalAdvance(text[:60]) for text in texts) + 28, widest))

    def selected(self) -> list[int]:
        spans = self.selectionModel().selection()
        return sorted({row for span in spans.toList() for row in range(span.top(), span.bottom() + 1)})
