"""The Sweep section of the experiment: a card for each path that varies."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from driftlab.charts.sweep.axes import path_title
from driftlab.core.errors import InputError
from driftlab.core.parameters import Parameter
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.widgets import (
    ElidedLabel,
    as_sentence,
    button,
    column,
    configure,
    delete_widget,
    label,
    row,
    scroll_to,
    set_message,
    tooltip,
)
from driftlab.gui.editors.chooser import Chooser
from driftlab.gui.editors.form import attempt
from driftlab.gui.editors.remove_buttons import RemoveButton
from driftlab.gui.models.document import Document
from driftlab.gui.sweep.parse_values import describe
from driftlab.gui.sweep.values import Ticks, Typed, values_editor
from driftlab.gui.sweep.variables import Variable, first_values, parameter_at, present_value, variables, with_values
from driftlab.session.axes import Axis
from driftlab.session.edits import with_sweep


class SweepEditor(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.cards: dict[str, AxisCard] = {}
        self._size, self._problem = label(style="muted", wrap=True), label(style="error", wrap=True)
        self._cards = column()
        self.setLayout(column(self._cards, self._size, self._problem))
        self.add_button = button("add", "Vary a parameter", self.offer)
        self.add_button.setText("Vary")
        self.add_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def refresh(self) -> None:
        session = self._document.session
        wanted = [(axis.path, parameter_at(session, axis.path)) for axis in session.sweep]
        if wanted != [(path, card.parameter) for path, card in self.cards.items()]:
            for card in self.cards.values():
                delete_widget(card)
            pairs = zip(session.sweep, wanted, strict=True)
            self.cards = {path: AxisCard(self._document, axis, parameter) for axis, (path, parameter) in pairs}
            for card in self.cards.values():
                self._cards.addWidget(card)
        for axis in session.sweep:
            self.cards[axis.path].show_axis(axis)
        sizes = [len(axis.values) for axis in session.sweep]
        product = f"{' × '.join(f'{size:,}' for size in sizes)} = " if len(sizes) > 1 else ""
        cells = "1 cell" if math.prod(sizes) == 1 else f"{math.prod(sizes):,} cells"
        size = f"{product}{cells}. These values override the form's."
        self._size.setText(size if sizes else "Run it once for each value of a parameter.")
        self._problem.hide()

    def offer(self) -> None:
        session = self._document.session
        varied = {axis.place for axis in session.sweep}
        scroll_to(self.add_button)
        Chooser(self.add_button, [one for one in variables(session) if one.place not in varied], self._add)

    def _add(self, variable: Variable) -> None:
        def add() -> None:
            session = self._document.session
            sweep = {axis.path: list(axis.values) for axis in session.sweep}
            self._document.apply(with_sweep(session, sweep | {variable.name: first_values(session, variable)}))

        if problem := attempt(add):
            set_message(self._problem, problem)
        else:
            # All the cards are new, and take no room until they are shown.
            for card in self.cards.values():
                card.show()
            scroll_to(self._size)


class AxisCard(QFrame):
    """Values that will not do stay in the editor with the reason under them, and out of the session."""

    def __init__(self, document: Document, axis: Axis, parameter: Parameter | None) -> None:
        super().__init__()
        configure(self, objectName="card")
        self._document, self._path, self.parameter = document, axis.path, parameter
        self._shown: Axis | None = None
        self._title, self.problem = ElidedLabel(style=""), label(style="error", wrap=True)
        self._title.setToolTip(tooltip(f"{axis.path}. {parameter.explanation}" if parameter else axis.path))
        self.values = values_editor(axis, parameter, self._commit, lambda: present_value(document.session, axis.place))
        self._remove = RemoveButton("Stop varying it", lambda: self._commit(lambda: None), self)
        spacing = [self.values.spacing] if isinstance(self.values, Typed) and self.values.is_numeric else []
        head = row(self._title, *spacing, self._remove, spacing=0)
        self.setLayout(column(head, self.values, self.problem, spacing=1, margins=(7, 1, 4, 5)))

    def show_axis(self, axis: Axis) -> None:
        self._title.setText(path_title(self._document.session, axis.place))
        self._remove.setAccessibleName(f"Stop varying {self._title.text()}")
        if axis != self._shown:
            self._shown = axis
            self.values.show_axis(axis)
            self.problem.hide()

    def _commit(self, make: Callable[[], Sequence[Any] | None]) -> None:
        finish_editing()
        try:
            session = with_values(self._document.session, self._path, make())
        except InputError as error:
            set_message(self.problem, as_sentence(describe(error)))
            if isinstance(self.values, Ticks) and self._shown:
                self.values.show_axis(self._shown)
        else:
            self.problem.hide()
            self._document.apply(session)
