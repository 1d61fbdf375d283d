"""Choosing among many kinds: a list in groups, narrowed by typing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from driftlab.catalog import START_HERE
from driftlab.core.component import Component
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import ComboBox, column, configure, label
from driftlab.gui.editors.remove_buttons import popup_box

_SIZE = 340, 520
_MOVES = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


class Option(Protocol):
    @property
    def group(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def about(self) -> str: ...

    def rank(self, words: Sequence[str]) -> int | None: ...


class Choice(NamedTuple):
    group: str
    kind: type[Component]
    settings: dict[str, Any] | None = None
    remark: str = ""

    @property
    def name(self) -> str:
        return self.kind.kind_name()

    @property
    def title(self) -> str:
        return self.kind.title or self.name

    @property
    def about(self) -> str:
        return self.remark or self.kind.help()[0]

    def rank(self, words: Sequence[str]) -> int | None:
        """0 for its very name, more the further down its help the words are, and None if one is not there."""
        names = f"{self.name} {self.kind.title}".casefold()
        everything = " ".join([names, self.group, *self.kind.help(), self.kind.citation]).casefold()
        if not all(word in everything for word in words):
            return None
        return 0 if "-".join(words) == self.name else 1 if all(word in names for word in words) else 2


def by_family(family: type[Component]) -> list[Choice]:
    """A few to start with, then every kind in its group."""
    first = [Choice("Start here", family.kinds[name]) for name in START_HERE.get(family.family, ())]
    return first + [Choice(kind.group, kind) for kind in family.kinds.values()]


class Chooser(QFrame):
    def __init__(self, anchor: QWidget, choices: Sequence[Option], chosen: Callable[[Any], object]) -> None:
        super().__init__(anchor.window(), Qt.WindowType.Popup)
        configure(self, objectName="chooser")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._choices, self._chosen = choices, chosen
        self.rows: list[Option | str] = []
        """What each row of the list is: a choice, or the heading of a group."""
        self.search = configure(QLineEdit(), placeholderText="Search by name, idea or author", accessibleName="Search")
        self.entries = configure(QListWidget(), accessibleName="Kinds", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.entries.setMouseTracking(True)
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._about = configure(label(style="muted", wrap=True), alignment=Qt.AlignmentFlag.AlignTop)
        self._about.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 2)
        self.setLayout(column(self.search, self.entries, self._about, spacing=6, margins=(8, 8, 8, 6)))
        self.search.textChanged.connect(self._narrow)
        self.entries.itemEntered.connect(self._point_at)
        self.entries.itemClicked.connect(lambda item: self._take(self.entries.row(item)))
        self.entries.currentRowChanged.connect(self._describe)
        self._narrow("")

        self.setGeometry(popup_box(anchor, QSize(*_SIZE)))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES:
            # Not sent, since a key that the list has no use for would come back here.
            self.entries.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._take(self.entries.currentRow())
        else:
            super().keyPressEvent(event)

    def _narrow(self, query: str) -> None:
        groups: dict[str, list[Option]] = {}
        if words := query.casefold().split():
            ranks = {choice.name: (choice.rank(words), choice) for choice in self._choices}.values()
            found = sorted((pair for pair in ranks if pair[0] is not None), key=lambda pair: pair[0] or 0)
            for rank, choice in found:
                groups.setdefault("Mentioned in the help" if rank == 2 else choice.group, []).append(choice)
        else:
            for choice in self._choices:
                groups.setdefault(choice.group, []).append(choice)
        self.entries.clear()
        self.rows = []
        for group, members in groups.items():
            self.rows += [group, *members]
        for row in self.rows:
            item = QListWidgetItem(row if isinstance(row, str) else f"   {row.title}", self.entries)
            if isinstance(row, str):
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setFont(theme.font(12, bold=True))
        self.entries.setCurrentRow(1)
        self._describe(self.entries.currentRow())

    def _point_at(self, item: QListWidgetItem) -> None:
        if item.flags():
            self.entries.setCurrentItem(item)

    def _describe(self, row: int) -> None:
        choice = self._at(row)
        about = f"{choice.name}: {choice.about}" if choice else "Nothing matches."
        self._about.setText(about)

    def _take(self, row: int) -> None:
        if choice := self._at(row):
            self.close()
            self._chosen(choice)

    def _at(self, row: int) -> Option | None:
        found = self.rows[row] if 0 <= row < len(self.rows) else None
        return None if isinstance(found, str) else found


class KindPicker(ComboBox):
    """Shows the present kind, and opens a chooser where a plain list would be long."""

    def __init__(self, family: type[Component], chosen: Callable[[str], object]) -> None:
        super().__init__(f"{family.family} kind", chosen)
        self._family, self._chosen = family, chosen

    def showPopup(self) -> None:
        if self.count() <= 10:
            super().showPopup()
        else:
            Chooser(self, by_family(self._family), lambda choice: self._chosen(choice.name))
