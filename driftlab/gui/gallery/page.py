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
    closed = Signal()
    """The user asked to go back to the open experiment."""

    def __init__(self, file_actions: FileActions, parent: QWidget) -> None:
        super().__init__(parent)
        configure(self, autoFillBackground=True, accessibleName="Gallery")
        self._examples = list_example_info()
        self.sidebar = Sidebar(file_actions, [example.topic for example in self._examples], self.closed.emit)
        self.search = configure(QLineEdit(), objectName="search", accessibleName="Search the examples")
        self.search.setPlaceholderText("Search by question, learner, stream or bound")
        find = self.search.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        find.setText("Search")
        find.setShortcut(QKeySequence("Ctrl+F"))
        find.triggered.connect(self._focus_search)
        self.search.setMaximumWidth(400)
        self.message, self._no_matches = Banner(), label(style="muted", wrap=True)
        self.card_grid = CardGrid(self._examples, file_actions.open_example)

        subtitle = "Open one to watch it run, and then change anything in it."
        heading = column(label("Examples", "brand"), label(subtitle, "muted", wrap=True), spacing=0)
        top = row(heading, self.search, spacing=20, stretch=heading)
        top.setStretch(1, 1)
        self.notices = column(top, self.message, self._no_matches, spacing=12, margins=(MARGIN, 18, MARGIN + 9, 16))
        main = column(self.notices, self.card_grid, spacing=0, stretch=self.card_grid)
        self.setLayout(row(self.sidebar, main, spacing=0))

        self.search.textChanged.connect(self._on_search_changed)
        self.search.returnPressed.connect(self._open_first)
        self.sidebar.topics.currentRowChanged.connect(self._filter)
        self.card_grid.exited_at_top.connect(self.search.setFocus)
        self._filter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the focused widget ignored."""
        if event.key() == Qt.Key.Key_Escape:
            if self.search.text():
                self.search.clear()
            elif self.sidebar.back.isVisible():
                self.closed.emit()
        elif self.search.hasFocus():
            if event.key() == Qt.Key.Key_Down and self.card_grid.shown:
                self.card_grid.focus_card(self.card_grid.shown[0])
        elif event.key() == Qt.Key.Key_Backspace or (event.text().strip() and event.text().isprintable()):
            self.search.setFocus()
            self.search.keyPressEvent(event)

    def _focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _on_search_changed(self) -> None:
        # A search covers all topics. Choosing one can narrow it afterwards.
        self.sidebar.topics.setCurrentRow(0)
        self._filter()

    def _filter(self) -> None:
        query, topic = self.search.text(), self.sidebar.topic
        matches = [example for example in self._examples if example.matches(query)]
        self.sidebar.show_counts(Counter(example.topic for example in matches))
        self.card_grid.show_only(lambda example: example in matches and topic in ("", example.topic))
        self._no_matches.setText(f"No example{' on this topic' * bool(topic)} mentions “{query.strip()[:100]}”.")
        self._no_matches.setHidden(bool(self.card_grid.shown))

    def _open_first(self) -> None:
        if self.card_grid.shown:
            self.card_grid.shown[0].click()
