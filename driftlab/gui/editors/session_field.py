"""A field tied to its place in the session."""

from typing import Any

from PySide6.QtWidgets import QWidget

from driftlab.core.errors import InputError, SessionPath
from driftlab.core.parameters import Parameter
from driftlab.gui.common.fields import ChoiceField, create_field
from driftlab.gui.common.widgets import as_sentence, message_label, repolish, set_message, tooltip
from driftlab.gui.models.document import Document
from driftlab.session.paths import dotted_path

_NOTHING = object()


class Entry:
    """A value that will not do stays in the field with the reason beside it, and out of the session."""

    def __init__(self, document: Document, place: SessionPath, parameter: Parameter) -> None:
        self._document, self._place, self._parameter = document, place, parameter
        self._shown: Any = _NOTHING
        self.field = create_field(parameter, self._commit)
        self.field.setAccessibleName(parameter.title)
        self.field.setToolTip(tooltip(parameter.explanation))
        self.field.setProperty("place", dotted_path(place))
        self.problem = message_label()

    def show_value(self, value: Any) -> None:
        if isinstance(self.field, ChoiceField) and not self._parameter.choices:
            self.field.choices = tuple(self._document.session.names)
        elif value == self._shown:
            return
        self._shown = value
        self.field.show_value(value)
        self._explain("")

    def set_visible(self, caption: QWidget, visible: bool) -> None:
        caption.setVisible(visible)
        self.field.setVisible(visible)
        self.problem.setVisible(visible and bool(self.problem.text()))

    def _commit(self, value: Any) -> None:
        try:
            self._document.assign(self._place, value)
        except InputError as error:
            self._explain(as_sentence(error.reason))
        else:
            shown, self._shown = self._shown, _NOTHING
            self.show_value(shown)

    def _explain(self, problem: str) -> None:
        if problem != self.problem.text():
            set_message(self.problem, problem)
            _mark(self.field, bool(problem))


def _mark(field: QWidget, wrong: bool) -> None:
    field.setProperty("wrong", wrong)
    repolish(field)
