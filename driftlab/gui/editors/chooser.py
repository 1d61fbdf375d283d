"""Choosing among many kinds: a grouped list with a search field."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from driftlab.catalog import START_HERE
from driftlab.core.component import Component
from driftlab.core.schema import Task
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import ComboBox, column, configure, label
from driftlab.gui.editors.remove_buttons import popup_geometry
from driftlab.learners.core.base import Learner

_SIZE = 340, 520
_NAVIGATION_KEYS = Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


class Choice(NamedTuple):
    """One entry of a ``Chooser``. A search ranks matches in ``keywords`` with its names, and in ``details`` last."""

    group: str
    name: str
    title: str
    description: str
    value: Any
    keywords: str = ""
    details: str = ""

    def rank(self, words: Sequence[str]) -> int | None:
        """0 for its exact name, 1 if its names contain all the words, 2 if its help does, and otherwise None."""
        names = f"{self.name} {self.title} {self.keywords}".casefold()
        if not all(word in f"{names} {self.group} {self.description} {self.details}".casefold() for word in words):
            return None
        is_exact = "-".join(words) == self.name or " ".join(words) == self.title.casefold()
        return 0 if is_exact else 1 if all(word in names for word in words) else 2


def kind_choice(group: str, kind: type[Component], description: str = "", **settings: Any) -> Choice:
    """The choice of a kind. Its value is the new component's JSON."""
    name, details = kind.kind_name(), " ".join([*kind.help(), kind.citation])
    value = {"kind": name, **settings}
    return Choice(group, name, kind.title or name, description or kind.help()[0], value, details=details)


def offered_kinds(family: type[Component], task: Task | None) -> dict[str, type[Component]]:
    """Of learners, only those that serve the task, if it is known."""
    return {name: kind for name, kind in family.kinds.items() if not (task and family is Learner) or task in kind.tasks}


def kind_choices(family: type[Component], task: Task | None = None) -> list[Choice]:
    """A few kinds to start with, then every kind in its group."""
    kinds = offered_kinds(family, task)
    first = [kind_choice("Start here", kinds[name]) for name in START_HERE.get(family.family, ()) if name in kinds]
    return first + [kind_choice(kind.group, kind) for kind in kinds.values()]


class Chooser(QFrame):
    """A popup that opens at once, and calls ``on_chosen`` with the value of the entry that is picked."""

    def __init__(
        self,
        anchor: QWidget,
        choices: Sequence[Choice],
        on_chosen: Callable[[Any], object],
        takes_several: bool = False,
    ) -> None:
        super().__init__(anchor.window(), Qt.WindowType.Popup)
        configure(self, objectName="chooser")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # A plug-in that was still being reloaded may replace the form that a choice was meant for.
        anchor.destroyed.connect(self.close)
        self._choices, self._on_chosen, self._takes_several = choices, on_chosen, takes_several
        self.rows: list[Choice | str] = []
        """What each row of the list is: a choice, or the heading of a group."""
        self.search = configure(QLineEdit(), placeholderText="Search by name, idea or author", accessibleName="Search")
        self.entries = configure(QListWidget(), accessibleName="Kinds", focusPolicy=Qt.FocusPolicy.NoFocus)
        self.entries.setMouseTracking(True)
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._description = configure(label(style="muted", wrap=True), alignment=Qt.AlignmentFlag.AlignTop)
        self._description.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 2)
        hints = [label("Hold Ctrl to add several.", "muted")] if takes_several else []
        self.setLayout(column(self.search, *hints, self.entries, self._description, spacing=6, margins=(8, 8, 8, 6)))
        self.search.textChanged.connect(self._filter)
        self.entries.itemEntered.connect(self._on_hover)
        self.entries.itemClicked.connect(lambda item: self._accept(self.entries.row(item)))
        self.entries.currentRowChanged.connect(self._show_description)
        self._filter("")

        self.setGeometry(popup_geometry(anchor, QSize(*_SIZE)))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _NAVIGATION_KEYS:
            # Called directly: with sendEvent, a key that the list ignores would propagate back here.
            self.entries.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._accept(self.entries.currentRow())
        else:
            super().keyPressEvent(event)

    def _filter(self, query: str) -> None:
        choices = self._choices
        if words := query.casefold().split():
            ranked = {choice.name: (rank, choice) for choice in choices if (rank := choice.rank(words)) is not None}
            choices = [
                choice._replace(group="Mentioned in the help") if rank == 2 else choice
                for rank, choice in sorted(ranked.values(), key=lambda pair: pair[0])
            ]
        self.entries.clear()
        self.rows = []
        for group in dict.fromkeys(choice.group for choice in choices):
            self.rows += [group, *(choice for choice in choices if choice.group == group)]
        for row in self.rows:
            item = QListWidgetItem(row if isinstance(row, str) else f"   {row.title}", self.entries)
            if isinstance(row, str):
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setFont(theme.font(12, bold=True))
        self.entries.setCurrentRow(1)
        self._show_description(self.entries.currentRow())

    def _on_hover(self, item: QListWidgetItem) -> None:
        if item.flags():
            self.entries.setCurrentItem(item)

    def _show_description(self, row: int) -> None:
        choice = self._choice_at(row)
        self._description.setText(f"{choice.name}: {choice.description}" if choice else "Nothing matches.")

    def _accept(self, row: int) -> None:
        if choice := self._choice_at(row):
            if self._takes_several and QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier:
                self.search.selectAll()
            else:
                self.close()
            self._on_chosen(choice.value)

    def _choice_at(self, row: int) -> Choice | None:
        entry = self.rows[row] if 0 <= row < len(self.rows) else None
        return None if isinstance(entry, str) else entry


class KindComboBox(ComboBox):
    """Shows the current kind, and opens a chooser where a plain list would be long."""

    def __init__(self, family: type[Component], on_chosen: Callable[[str], object]) -> None:
        super().__init__(f"{family.family} kind", on_chosen)
        self._family, self._on_chosen = family, on_chosen
        self._task: Task | None = None

    def show_kind(self, current: str, task: Task | None) -> None:
        self._task, offered = task, {*offered_kinds(self._family, task), current}
        titles = {name: kind.title or name for name, kind in self._family.kinds.items() if name in offered}
        self.set_options(titles, current)

    def showPopup(self) -> None:
        if self.count() <= 10:
            super().showPopup()
        else:
            Chooser(self, kind_choices(self._family, self._task), lambda value: self._on_chosen(value["kind"]))
