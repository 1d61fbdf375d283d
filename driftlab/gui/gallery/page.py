"""The start page: the examples by topic, with search."""

from collections import Counter

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QWidget

from driftlab.gui.common import theme
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import column, configure, label, row
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.gallery.card_grid import MARGIN, CardGrid
from driftlab.gui.gallery.sidebar import Sidebar
from driftlab.session.examples import list_example_info


class Gallery(QWidget):
    left = Signal()
    """The user wants the open experiment back."""

    def __init__(self, file_actions: FileActions, parent: QWidget) -> None:
        super().__init__(parent)
        configure(self, autoFillBackground=True, accessibleName="Gallery")
        self._synopses = list_example_info()
        self.sidebar = Sidebar(file_actions, [one.topic for one in self._synopses], self.left.emit)
        self.search = configure(QLineEdit(), objectName="search", accessibleName="Search the examples")
        self.search.setPlaceholderText("Search by question, learner, stream or bound")
        find = self.search.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        find.setText("Search")
        find.setShortcut(QKeySequence("Ctrl+F"))
        find.triggered.connect(self._start_search)
        self.search.setMaximumWidth(400)
        self.message, self._nothing = Banner(), label(style="muted", wrap=True)
        self.card_grid = CardGrid(self._synopses, file_actions.open_example)

        lead = "Open one to watch it run, and then change anything in it."
        top = row(
            column(label("Examples", "brand"), label(lead, "muted", wrap=True), spacing=0), self.search, spacing=20
        )
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        self.notices = column(top, self.message, self._nothing, spacing=12, margins=(MARGIN, 18, MARGIN + 9, 16))
        main = column(self.notices, self.card_grid, spacing=0)
        main.setStretch(1, 1)
        self.setLayout(row(self.sidebar, main, spacing=0))

        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._open_first)
        self.sidebar.topics.currentRowChanged.connect(self._filter)
        self.card_grid.left_upwards.connect(self.search.setFocus)
        self._filter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys that the part with the focus had no use for."""
        if event.key() == Qt.Key.Key_Escape:
            if self.search.text():
                self.search.clear()
            elif self.sidebar.back.isVisible():
                self.left.emit()
        elif self.search.hasFocus():
            if event.key() == Qt.Key.Key_Down and self.card_grid.shown:
                self.card_grid.go_to(self.card_grid.shown[0])
        elif event.key() == Qt.Key.Key_Backspace or (event.text().strip() and event.text().isprintable()):
            self.search.setFocus()
            self.search.keyPressEvent(event)

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _search(self) -> None:
        # A search is of all the examples. A topic can narrow it afterwards.
        self.sidebar.topics.setCurrentRow(0)
        self._filter()

    def _filter(self) -> None:
        query, topic = self.search.text(), self.sidebar.topic
        found = [one for one in self._synopses if one.matches(query)]
        self.sidebar.show_counts(Counter(one.topic for one in found))
        self.card_grid.show_only(lambda one: one in found and topic in ("", one.topic))
        self._nothing.setText(f"No example{' on this topic' * bool(topic)} mentions “{query.strip()[:100]}”.")
        self._nothing.setHidden(bool(self.card_grid.shown))

    def _open_first(self) -> None:
        if self.card_grid.shown:
            self.card_grid.shown[0].click()
