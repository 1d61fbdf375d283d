"""Forms made from declarations. They nest as learners do."""

from collections.abc import Callable, Collection
from typing import Any, Protocol

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from driftlab.core.component import Component, Settings
from driftlab.core.errors import InputError, SessionPath
from driftlab.core.parameters import Parameter, parameters
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.widgets import (
    as_sentence,
    button,
    column,
    delete_widget,
    label,
    message_label,
    row,
    set_message,
    tooltip,
)
from driftlab.gui.editors.chooser import KindPicker
from driftlab.gui.editors.help import Help
from driftlab.gui.editors.hints import HintLine
from driftlab.gui.editors.schedule import ScheduleEditor, schedule_of
from driftlab.gui.editors.session_field import Entry
from driftlab.gui.importing.open_preview import IN_PREVIEW, PreviewLine
from driftlab.gui.models.document import Document
from driftlab.learners.core.base import Learner
from driftlab.session.paths import dotted_path
from driftlab.streams.base import Stream
from driftlab.streams.file import File

_LABEL_WIDTH = 62


class Editor(Protocol):
    def show_value(self, value: Any) -> None:
        """Show the JSON value at this editor's place."""


Nest = Callable[[Document, SessionPath, Parameter], tuple[Editor, QLayout]]
"""Makes the editor of a parameter that holds components. It is itself made of forms, so it is passed in."""


class Form(QWidget):
    def __init__(
        self,
        document: Document,
        place: SessionPath,
        settings: type[Settings],
        nest: Nest,
        skip: Collection[str] = (),
        columns: int = 1,
    ) -> None:
        super().__init__()
        self._document, self._place = document, place
        self._has_hints = issubclass(settings, Learner) and place[0] == "learners"
        self._editors: list[tuple[tuple[str, ...], Editor]] = []
        self._of_stream = issubclass(settings, Stream)
        self._rows: dict[str, tuple[QWidget, Entry]] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(8)
        self._grid.setVerticalSpacing(4)
        self._columns, self._cells = columns, 0
        for index in range(columns):
            self._grid.setColumnStretch(2 * index + 1, 1)
        self._grid.setColumnMinimumWidth(0, _LABEL_WIDTH)
        skip = IN_PREVIEW if settings is File else skip
        shown = [parameter for parameter in parameters(settings) if parameter.name not in skip]
        schedule = schedule_of(settings)
        for parameter in (one for one in shown if not (schedule and one.name == "drift")):
            if parameter.shape == "group":
                group: Any = settings.model_fields[parameter.name].annotation
                for part in parameters(group):
                    self._add_field((parameter.name, part.name), part, parameter.title if part.name == "kind" else "")
            elif parameter.shape in ("learner", "learners", "detector", "stream"):
                self._add_learners(parameter, nest)
            else:
                self._add_field((parameter.name,), parameter)
        if settings is File:
            preview = PreviewLine(document, place)
            self._grid.addWidget(preview, 2 * self._cells, 0, 1, -1)
            self._editors.append(((), preview))
        if schedule:
            editor = ScheduleEditor(document, place, schedule, self._grid, 2 * self._cells + 1)
            self._editors.append((("drift",), editor))
        if not shown:
            self.hide()

    def show_value(self, value: Any) -> None:
        for path, editor in self._editors:
            part = value
            for key in path:
                part = part[key]
            editor.show_value(part)
        if self._of_stream:
            unused = self._document.value_at(self._place).unused_parameters()
            for name, (caption, entry) in self._rows.items():
                entry.set_visible(caption, name not in unused)

    def _add_field(self, path: tuple[str, ...], parameter: Parameter, title: str = "") -> None:
        entry = Entry(self._document, self._place + path, parameter)
        caption = label(title or parameter.title, "muted")
        caption.setToolTip(tooltip(parameter.explanation))
        caption.setBuddy(entry.field)
        line, side = divmod(self._cells, self._columns)
        line *= self._columns + 1
        top = Qt.AlignmentFlag.AlignTop if parameter.shape == "prose" else Qt.AlignmentFlag.AlignVCenter
        self._grid.addWidget(caption, line, 2 * side, top)
        self._grid.addWidget(entry.field, line, 2 * side + 1)
        below = column(entry.problem, spacing=0)
        self._grid.addLayout(below, line + 1 + side, 0, 1, -1)
        if self._has_hints:
            hint = HintLine(self._document, self._place + path)
            below.addWidget(hint)
            self._editors.append((path, hint))
        self._cells += 1
        self._editors.append((path, entry))
        self._rows[".".join(path)] = caption, entry

    def _add_learners(self, parameter: Parameter, nest: Nest) -> None:
        editor, layout = nest(self._document, (*self._place, parameter.name), parameter)
        self._grid.addLayout(layout, 2 * self._cells, 0, 1, -1)
        self._cells += 1
        self._editors.append(((parameter.name,), editor))


class ComponentEditor(QWidget):
    """The choice of a kind, its help, and its form."""

    def __init__(
        self, document: Document, place: SessionPath, family: type[Component], nest: Nest, title: str = ""
    ) -> None:
        super().__init__()
        self._document, self._place, self._family, self._nest = document, place, family, nest
        self._kind, self._declared = "", family
        self._form: Form | None = None
        self._help: Help | None = None
        self.picker = KindPicker(family, self._choose)
        self.picker.setProperty("place", dotted_path((*place, "kind")))
        self.help_button = button("help", "Help, formula and citation", self._show_help)
        self.help_button.setCheckable(True)
        self._problem = message_label()
        head = row(*([label(title, "muted")] if title else []), spacing=6)
        head.addWidget(self.picker, 1)
        head.addWidget(self.help_button)
        self._layout = column(head, self._problem)
        self.setLayout(self._layout)

    def show_value(self, value: Any) -> None:
        kinds = self._family.kinds
        self.picker.set_options({name: kind.title or name for name, kind in kinds.items()}, value["kind"])
        self._problem.hide()
        # By class, since a plug-in that is loaded again has new ones under the old names.
        declared = type(self._document.value_at(self._place))
        if self._form is None or declared is not self._declared:
            self._kind, self._declared = value["kind"], declared
            if self._form:
                delete_widget(self._form)
            skip = ("name",) if self._family is Learner else ()
            self._form = Form(self._document, self._place, declared, self._nest, skip)
            self._layout.addWidget(self._form)
            self.picker.setToolTip(tooltip(declared.help()[0]))
            self._show_help()
        self._form.show_value(value)

    def _choose(self, kind: str) -> None:
        if problem := attempt(lambda: self._document.assign((*self._place, "kind"), kind)):
            self.picker.setCurrentIndex(self.picker.findData(self._kind))
            set_message(self._problem, problem)

    def _show_help(self) -> None:
        if self._help:
            delete_widget(self._help)
        self._help = Help(self._declared) if self.help_button.isChecked() else None
        if self._help:
            self._layout.insertWidget(2, self._help)


def attempt(edit: Callable[[], None]) -> str:
    """Make an edit that may move other fields, and return the reason if it is refused."""
    finish_editing()
    try:
        edit()
    except InputError as error:
        return as_sentence(str(error))
    return ""
