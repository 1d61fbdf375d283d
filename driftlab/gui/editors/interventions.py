"""The list of a session's interventions."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from driftlab.core.parameters import parameters
from driftlab.gui.common.widgets import (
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
from driftlab.gui.editors.form import attempt
from driftlab.gui.editors.remove_buttons import REMOVE_COLUMN, RemoveButton, popup_box
from driftlab.gui.editors.session_field import Entry
from driftlab.gui.models.document import Document
from driftlab.session import edits
from driftlab.streams.steering import INTERVENTION_KINDS, Intervention, InterventionKind

_PLACE = ("interventions",)
_FIRST_VALUES: dict[InterventionKind, float | None] = {"drift": None, "noise": 0.2, "speed": 2}
_UNKNOWN_LENGTH = 2000
_CLEAR_WIDTH = 44


class Interventions(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._rows: list[_Row] = []
        self._problem = label(style="error", wrap=True)
        self._layout = column(self._problem, spacing=2)
        self.setLayout(self._layout)
        self.add_button = button("add", "Add an intervention")
        configure(self.add_button, text="Add", toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        menu = QMenu(self.add_button, toolTipsVisible=True)
        self.offers = {kind: menu.addAction(kind.capitalize(), partial(self._add, kind)) for kind in INTERVENTION_KINDS}
        self.add_button.clicked.connect(lambda: menu.popup(popup_box(self.add_button, menu.sizeHint()).topLeft()))
        self.clear_button = RemoveButton("Clear the interventions", lambda: self._change(edits.assign, _PLACE, []))
        configure(self.clear_button, text="Clear", toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.clear_button.setFixedWidth(_CLEAR_WIDTH)
        self.controls = self.add_button, REMOVE_COLUMN - _CLEAR_WIDTH - 4, self.clear_button

    def show_value(self, values: list[Any]) -> None:
        self._problem.hide()
        self.clear_button.setEnabled(bool(values))
        for kind, offer in self.offers.items():
            refusal = self._document.session.stream.unsupported_reason(kind)
            offer.setEnabled(not refusal)
            offer.setToolTip(refusal and tooltip(refusal))
        while len(self._rows) > len(values):
            delete_widget(self._rows.pop())
        for index in range(len(self._rows), len(values)):
            self._rows.append(_Row(self._document, index, partial(self._change, edits.remove, (*_PLACE, index))))
            self._layout.addWidget(self._rows[-1])
        for one in self._rows:
            one.refresh()

    def _add(self, kind: InterventionKind) -> None:
        """Half way from the last one to the end of the run."""
        session = self._document.session
        last = max((one.at for one in session.interventions), default=0)
        at = max((last + (session.run.length or last + _UNKNOWN_LENGTH)) // 2, last + 1)
        if self._change(edits.append, _PLACE, {"at": at, "kind": kind, "value": _FIRST_VALUES[kind]}):
            scroll_to(self._rows[-1])

    def _change(self, edit: Any, *arguments: Any) -> bool:
        problem = attempt(lambda: self._document.apply(edit(self._document.session, *arguments)))
        set_message(self._problem, problem)
        return not problem


class _Row(QWidget):
    def __init__(self, document: Document, index: int, remove: "partial[bool]") -> None:
        super().__init__()
        self._document, self._index = document, index
        declared = {parameter.name: parameter for parameter in parameters(Intervention)}
        self._at, self._value = (Entry(document, (*_PLACE, index, name), declared[name]) for name in ("at", "value"))
        self._kind, self._to = configure(label(), minimumWidth=42), label("to", "muted")
        self._remark = label(style="warning", wrap=True)
        for part in (self._to, self._value.field):
            policy = part.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            part.setSizePolicy(policy)
        fields = self._kind, label("at", "muted"), self._at.field, self._to, self._value.field
        line = row(*fields, RemoveButton("Remove the intervention", remove, self), spacing=5)
        self.setLayout(column(line, self._at.problem, self._value.problem, self._remark, spacing=0))

    def refresh(self) -> None:
        session = self._document.session
        one, length = session.interventions[self._index], session.run.length
        self._kind.setText(one.kind.capitalize())
        self._at.show_value(one.at)
        self._value.show_value(one.value)
        for part in (self._to, self._value.field):
            part.setVisible(one.value is not None)
        late = "The run ends before it." if length and one.at >= length else ""
        set_message(self._remark, session.stream.unsupported_reason(one.kind) or late)
