"""The side of the start page: ways to begin, the topics, and recent files."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from driftlab.gui.common import theme
from driftlab.gui.common.widgets import column, configure, label, row, tooltip
from driftlab.gui.documents.file_actions import FileActions

_WIDTH, _ROW, _MOST_RECENT = 256, 26, 5
_VALUE, _COUNT = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class Sidebar(QFrame):
    def __init__(self, file_actions: FileActions, topics: list[str], go_back: Callable[[], object]) -> None:
        super().__init__()
        configure(self, objectName="sidebar")
        self.setFixedWidth(_WIDTH)
        self._filing = file_actions
        emblem = label()
        emblem.setPixmap(theme.icon("driftlab").pixmap(QSize(36, 36)))
        name = column(label("driftlab", "brand"), label("A lab for learning under drift", "muted"), spacing=0)
        self.back = _entry("back", "Back to the experiment", go_back)
        starts = (
            _entry("add", "New experiment", file_actions.new),
            _entry("open", "Open a session…", file_actions.choose_and_open),
            _entry("table", "Open a data file…", file_actions.choose_data),
        )
        self.recent, self.topics = _List("Recent files"), _List("Topics")
        self.topics.setItemDelegate(_Counted(self))
        for topic in ("", *dict.fromkeys(topics)):
            self.topics.add(topic or "All examples", topic)
        self.topics.setCurrentRow(0)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.itemClicked.connect(lambda item: file_actions.open(Path(item.data(_VALUE))))
        self._recent_heading = label("Recent files", "section")
        parts = self.back, *starts, self._recent_heading, self.recent, label("Topics", "section"), self.topics
        layout = column(row(emblem, name, None, spacing=9, margins=(6, 0, 0, 14)), *parts, spacing=1)
        layout.setContentsMargins(10, 18, 10, 8)
        layout.setStretchFactor(self.topics, 1)
        self.setLayout(layout)

    @property
    def topic(self) -> str:
        """Empty for all of them."""
        return self.topics.currentItem().data(_VALUE)

    def show_counts(self, topics: Counter[str]) -> None:
        for item in map(self.topics.item, range(self.topics.count())):
            item.setData(_COUNT, topics[item.data(_VALUE)] if item.data(_VALUE) else topics.total())

    def list_recent(self) -> None:
        self.recent.clear()
        for path in self._filing.recent()[:_MOST_RECENT]:
            self.recent.add(path.name, str(path)).setToolTip(tooltip(str(path)))
        self.recent.setFixedHeight(_ROW * self.recent.count())
        for part in (self._recent_heading, self.recent):
            part.setVisible(self.recent.count() > 0)


class _List(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        configure(self, accessibleName=name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(2 * _ROW)

    def add(self, text: str, value: str) -> QListWidgetItem:
        item = QListWidgetItem(text, self)
        item.setData(_VALUE, value)
        item.setSizeHint(QSize(0, _ROW))
        return item

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentItem():
            self.itemClicked.emit(self.currentItem())
        else:
            super().keyPressEvent(event)


class _Counted(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        painter.setPen(QColor(theme.current().muted))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(option.rect.adjusted(0, 0, -9, 0), right, str(index.data(_COUNT) or ""))


def _entry(icon: str, text: str, action: Callable[[], object]) -> QPushButton:
    # With that, Enter presses it too.
    button = configure(QPushButton(theme.icon(icon), f" {text}"), accessibleName=text, autoDefault=True)
    button.clicked.connect(lambda: action())
    return configure(button, iconSize=QSize(16, 16), objectName="back" if icon == "back" else "")
