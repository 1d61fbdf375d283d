"""The field for a column of the stream's file: a name to type, or to pick from a menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from driftlab.core.parameters import Parameter
from driftlab.gui.common.fields import Commit, TextField
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.common.widgets import as_sentence
from driftlab.gui.models.document import Document
from driftlab.streams.table_stream import TableStream
from driftlab.tables.table import NO_FEATURES, Table


class ColumnField(TextField):
    def __init__(self, parameter: Parameter, commit: Commit, document: Document) -> None:
        super().__init__(parameter, commit)
        self._document = document
        self._tasks = TaskRunner(self, "columns", daemon=True)
        self._add_button("table", "Choose a column", "F4", self._read_columns)

    def _read_columns(self) -> None:
        stream = self._document.session.stream
        if not isinstance(stream, TableStream):
            self._show_menu([], "A generated stream has no columns of predictions.")
        elif not self._tasks.busy:
            self._tasks.start(stream.table, self._show_columns, lambda error: self._show_menu([], error_reason(error)))

    def _show_columns(self, table: Table) -> None:
        """Those known to be predictions come first."""
        features = [feature.name for feature in table.schema.features if feature is not NO_FEATURES]
        self._show_menu([list(table.predictions), features])

    def _show_menu(self, groups: list[list[str]], problem: str = "") -> None:
        if not self.isEnabled():
            # The gallery has covered the field while the file was being read.
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if problem:
            menu.addAction(as_sentence(problem)[:100].replace("&", "&&")).setEnabled(False)
        for names in groups:
            menu.addSeparator()
            for name in names:
                menu.addAction(name.replace("&", "&&"), partial(self._commit, name))
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
