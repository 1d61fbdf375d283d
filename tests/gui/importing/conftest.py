import pytest
from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QApplication

from driftlab.gui.importing.preview import PreviewDialog


class PreviewUser:
    """Operates the preview that is open."""

    def __init__(self, user):
        self.user = user

    @property
    def open(self):
        QApplication.processEvents()
        return [dialog for dialog in self.user.window.findChildren(PreviewDialog) if dialog.isVisible()]

    @property
    def dialog(self):
        (dialog,) = self.open
        self.user.wait(lambda: not dialog.busy)
        return dialog

    @property
    def roles(self):
        table = self.dialog.columns
        return dict(zip(self.user.column("Column", table), self.user.column("Use", table), strict=True))

    @property
    def texts(self):
        return self.user.texts(self.dialog)

    def set_role(self, button, *names):
        table, flag = self.dialog.columns, QItemSelectionModel.SelectionFlag
        table.clearSelection()
        for name in names:
            table.selectionModel().select(table.model().index(list(self.roles).index(name), 0), flag.Select | flag.Rows)
        self.click(button)

    def click(self, button):
        self.user.click(button, self.dialog)
        QApplication.processEvents()


@pytest.fixture
def preview(user):
    return PreviewUser(user)
