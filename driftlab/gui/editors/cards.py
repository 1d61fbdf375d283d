"""Lists of learners and bounds, each entry a card that opens in place."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QSizePolicy, QWidget

from driftlab.bounds.base import Bound
from driftlab.catalog import FAMILIES
from driftlab.core.component import Component
from driftlab.core.errors import SessionPath
from driftlab.core.parameters import Parameter, parameters
from driftlab.gui.common import theme
from driftlab.gui.common.widgets import (
    button,
    column,
    configure,
    delete_widget,
    dot_icon,
    label,
    message_label,
    repolish,
    row,
    scroll_to,
    set_message,
    tooltip,
)
from driftlab.gui.editors.chooser import Choice, Chooser, by_family
from driftlab.gui.editors.form import ComponentEditor, Editor, attempt
from driftlab.gui.editors.remove_buttons import CLEARANCE, REMOVE_COLUMN, RemoveButton
from driftlab.gui.editors.session_field import Entry
from driftlab.gui.models.document import Document
from driftlab.gui.panels.bound_inspector import TONES
from driftlab.learners.core.base import Learner
from driftlab.session import edits


def nest(document: Document, place: SessionPath, parameter: Parameter) -> tuple[Editor, QLayout]:
    if parameter.shape in FAMILIES:
        one = Nested(document, place, FAMILIES[parameter.shape], parameter.title)
        return one, column(one)
    many = Cards(document, place, Learner)
    return many, column(row(label(parameter.title, "muted"), None, many.add_button, REMOVE_COLUMN), many, spacing=2)


class Nested(QFrame):
    def __init__(self, document: Document, place: SessionPath, family: type[Component], title: str) -> None:
        super().__init__()
        configure(self, objectName="card")
        self._editor = ComponentEditor(document, place, family, nest, title)
        self.setLayout(column(self._editor, margins=(6, 5, 3, 5)))

    def show_value(self, value: Any) -> None:
        self._editor.show_value(value)


class Cards(QWidget):
    def __init__(self, document: Document, place: SessionPath, family: type[Component]) -> None:
        super().__init__()
        self.document, self.place, self.family = document, place, family
        self.cards: list[Card] = []
        self._values: list[Any] = []
        self._problem = message_label()
        self._layout = column(self._problem)
        self.setLayout(self._layout)
        self.add_button = button("add", f"Add a {family.family}", self._offer)
        self.add_button.setText("Add")
        self.add_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.controls = self.add_button, REMOVE_COLUMN

    def show_value(self, values: list[Any]) -> None:
        self._problem.hide()
        if len(values) != len(self.cards):
            opened = {new for old, new in _survivors(self._values, values) if self.cards[old].opener.isChecked()}
            for card in self.cards:
                delete_widget(card)
            kind = LearnerCard if self.family is Learner else BoundCard
            self.cards = [kind(self, index) for index in range(len(values))]
            for index, card in enumerate(self.cards):
                card.opener.setChecked(index in opened)
                self._layout.addWidget(card)
        self._values = values
        for value, card in zip(values, self.cards, strict=True):
            card.show_value(value)
            card.show()

    def change(self, edit: Any, *arguments: Any) -> bool:
        """Apply a function of ``edits``, or say here why not."""
        if problem := attempt(lambda: self.document.apply(edit(self.document.session, *arguments))):
            set_message(self._problem, problem)
        return not problem

    def add(self, entry: dict[str, Any]) -> None:
        if self.change(edits.append, self.place, entry):
            self.cards[-1].opener.setChecked(True)
            scroll_to(self.cards[-1])

    def remove(self, index: int) -> None:
        # Of equal neighbours, the values alone do not tell which one went.
        opened = [card.opener.isChecked() for card in self.cards if card is not self.cards[index]]
        if self.change(edits.remove, (*self.place, index)):
            for card, state in zip(self.cards, opened, strict=True):
                card.opener.setChecked(state)

    def _offer(self) -> None:
        choices = by_family(self.family)
        if self.family is Bound:
            choices = sorted(map(self._place_bound, Bound.kinds.values()), key=lambda choice: choice.group)
        Chooser(self.add_button, choices, lambda choice: self.add({"kind": choice.name, **(choice.settings or {})}))

    def _place_bound(self, kind: type[Bound]) -> Choice:
        """A new bound goes on the first learner that it applies to."""
        session, bound = self.document.session, kind.model_validate({})
        for index, name in enumerate(session.names):
            if bound.applicability(session.bound_context(index)).status != "not-applicable":
                return Choice("Apply here", kind, {"learner": name})
        return Choice("Do not apply here", kind, remark=bound.applicability(session.bound_context(0)).reason)


def _survivors(old: list[Any], new: list[Any]) -> list[tuple[int, int]]:
    """The old and new position of each entry that is in both lists. Equal entries pair off in order."""
    pairs, start = [], 0
    for position, value in enumerate(old):
        if value in new[start:]:
            start = new.index(value, start) + 1
            pairs.append((position, start - 1))
    return pairs


class Card(QFrame):
    def __init__(self, cards: Cards, index: int, *head: QWidget | int) -> None:
        super().__init__()
        configure(self, objectName="card")
        self._cards, self._place = cards, (*cards.place, index)
        self._value: Any = None
        self.editor: ComponentEditor | None = None
        self.opener = button("closed-section", "Show or hide the settings")
        self.opener.setObjectName("quiet")
        self.opener.setCheckable(True)
        self.opener.toggled.connect(self._toggle)
        self.remove_button = RemoveButton("Remove", lambda: cards.remove(index), self)
        self.swatch = label()
        self.body = column(margins=(7, 0, 3, 0))
        top = row(self.opener, self.swatch, *head, self.remove_button, spacing=1)
        self.setLayout(column(top, self.body, spacing=0, margins=(1, 1, 0, 1)))

    def show_value(self, value: Any) -> None:
        self._value = value
        self._open()

    def show_colour(self, learner: int) -> None:
        self.swatch.setPixmap(dot_icon(theme.current().learner(learner)).pixmap(16, 16))

    def _toggle(self) -> None:
        if self._value is not None:
            self._open()

    def _open(self) -> None:
        opened = self.opener.isChecked()
        self.opener.setIcon(theme.icon("open-section" if opened else "closed-section"))
        if opened and self.editor is None:
            self.editor = ComponentEditor(self._cards.document, self._place, self._cards.family, nest)
            self.editor.setContentsMargins(0, 3, 0, 6)
            self.body.addWidget(self.editor)
        if self.editor:
            self.editor.show_value(self._value)
            self.editor.setVisible(opened)


class LearnerCard(Card):
    def __init__(self, cards: Cards, index: int) -> None:
        place = (*cards.place, index)
        self._name = Entry(cards.document, (*place, "name"), parameters(Learner)[0])
        self._name.field.setObjectName("name")
        self._kind = label(style="muted")
        self.duplicate_button = button("duplicate", "Duplicate", lambda: cards.change(edits.duplicate, place))
        super().__init__(cards, index, self._name.field, self._kind, self.duplicate_button, CLEARANCE)
        self.body.addWidget(self._name.problem)

    def show_value(self, value: Any) -> None:
        super().show_value(value)
        self._name.show_value(value["name"])
        # A screen reader says it on the way in, which tells one card's buttons from another's.
        self.setAccessibleName(value["name"])
        # The kind is worth its room only where the name does not give it away.
        squeeze = "".join(filter(str.isalnum, value["name"].lower()))
        telling = squeeze.startswith(value["kind"].replace("-", "")) or len(value["name"] + value["kind"]) > 21
        self._kind.setText("" if telling or len(self._place) > 2 else f"{value['kind']} ")
        if self._place[:-1] == ("learners",):
            self.show_colour(int(self._place[-1]))


class BoundCard(Card):
    def __init__(self, cards: Cards, index: int) -> None:
        self._title, self.reason = label(wrap=True), label(style="muted", wrap=True)
        self.status = button("help", "Inspect", lambda: cards.document.inspection_requested.emit(index))
        self.status.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self._title.setContentsMargins(5, 2, 4, 2)
        self._title.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        super().__init__(cards, index, self._title, self.status)
        self.reason.setContentsMargins(0, 0, 0, 4)
        self.body.addWidget(self.reason)

    def show_value(self, value: Any) -> None:
        session = self._cards.document.session
        bound = session.bounds[int(self._place[-1])]
        verdict = session.applicability(bound)
        self._applies = verdict.status != "not-applicable"
        self._title.setText(bound.title)
        self.setAccessibleName(bound.title)
        self.show_colour(session.learner_index(bound))
        self.status.setText(verdict.status_text.replace("-", " "))
        self.status.setObjectName(TONES[verdict.status])
        self.status.setToolTip(tooltip(f"{verdict.reason} Click for its formula and assumptions."))
        repolish(self.status)
        self.reason.setText(verdict.reason)
        super().show_value(value)

    def _open(self) -> None:
        super()._open()
        self.reason.setVisible(self.opener.isChecked() or not self._applies)
