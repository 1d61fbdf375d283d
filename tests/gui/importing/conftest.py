import pytest
from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QApplication

from driftlab.gui.importing.preview import PreviewDialog


class Previewing:
    """Works the preview that is open."""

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
    def uses(self):
        grid = self.dialog.columns
        return dict(zip(self.user.column("Column", grid), self.user.column("Use", grid), strict=True))

    @property
    def texts(self):
        return self.user.texts(self.dialog)

    def use(self, button, *names):
        grid, flag = self.dialog.columns, QItemSelectionModel.SelectionFlag
        grid.clearSelection()
        for name in names:
            grid.selectionModel().select(grid.model().index(list(self.uses).index(name), 0), flag.Select | flag.Rows)
        self.click(button)

    def click(self, button):
        self.user.click(button, self.dialog)
        QApplication.processEvents()


@pytest.fixture
def preview(user):
    return Previewing(user)


@pytest.fixture
def write(tmp_path):
    def write(text, name="pumps.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
