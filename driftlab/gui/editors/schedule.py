"""The part of a stream's form that says when and how it changes."""

from typing import Any

from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from driftlab.core.component import Settings
from driftlab.core.errors import InputError, SessionPath, SuggestedFix
from driftlab.core.parameters import parameters
from driftlab.gui.common.fields import ChoiceField
from driftlab.gui.common.widgets import as_sentence, button, column, configure, label, row, set_message, tooltip
from driftlab.gui.editors.remove_buttons import CLEARANCE, RemoveButton
from driftlab.gui.editors.session_field import Entry
from driftlab.gui.editors.timeline import TimelineView
from driftlab.gui.models.document import Document
from driftlab.session.model import Session
from driftlab.simulation.result import RunData
from driftlab.streams.schedule import Schedule

_FIRST = "kind", "what"


def schedule_of(settings: type[Settings]) -> type[Schedule] | None:
    field = settings.model_fields.get("drift")
    return type(field.default) if field and isinstance(field.default, Schedule) else None


class ScheduleEditor(QWidget):
    """Its fields go into the form's own grid, so that they line up with the others. It is itself the timeline."""

    def __init__(
        self, document: Document, place: SessionPath, schedule: type[Schedule], grid: QGridLayout, line: int
    ) -> None:
        super().__init__()
        self._document, self._place = document, place
        self._measured: tuple[object, int] | None = None
        self._remedy: SuggestedFix | None = None
        self.view = TimelineView(self._commit)
        self.view.shown.connect(self._describe)
        self._caption, self._problem = label(style="muted", wrap=True), label(style="error", wrap=True)
        self._add = button("add", "Add a change", self.view.add)
        self._remove = RemoveButton("Remove the change", self.view.remove)
        self._mend = configure(QToolButton(), objectName="link")
        self._mend.clicked.connect(self._take_remedy)
        foot = row(self._caption, self._add, CLEARANCE, self._remove, spacing=0, margins=(7, 0, 0, 0))
        foot.setStretch(0, 1)
        self.setLayout(column(self._problem, row(self._mend, None), self.view, foot, spacing=0))

        self._fields: dict[str, tuple[QWidget, Entry]] = {}
        declared = {parameter.name: parameter for parameter in parameters(schedule)}
        for name in dict.fromkeys([*_FIRST, *schedule.model_fields]):
            parameter = declared[name]
            entry = Entry(document, (*place, "drift", name), parameter)
            caption = label("Drift" if name == "kind" else parameter.title, "muted")
            caption.setToolTip(tooltip(parameter.explanation))
            caption.setBuddy(entry.field)
            entry.field.setAccessibleName(caption.text())
            grid.addWidget(caption, line, 0)
            grid.addWidget(entry.field, line, 1)
            grid.addWidget(entry.problem, line + 1, 0, 1, -1)
            self._fields[name] = caption, entry
            line += 2
            if name == _FIRST[-1]:
                grid.addWidget(self, line, 0, 1, -1)
                line += 1

    def show_value(self, value: Any) -> None:
        stream = self._document.value_at(self._place)
        unused = stream.drift.unused_parameters() | stream.unused_parameters()
        for name, (caption, entry) in self._fields.items():
            entry.show_value(value[name])
            if isinstance(entry.field, ChoiceField):
                entry.field.titles = stream.drift_titles()
                entry.field.show_value(value[name])
            entry.set_visible(caption, name not in unused)
        self.setVisible("at" not in unused)
        self._show_timeline()

    def show_result(self, result: RunData) -> None:
        """How long a file is shows only in a run."""
        if self._measured != (measured := (_extent(result.session), result.length)):
            self._measured = measured
            self._show_timeline()

    def _show_timeline(self) -> None:
        session = self._document.session
        stream, length = self._document.value_at(self._place), session.run.length
        if len(self._place) > 1:
            length = self._document.value_at(self._place[:-1]).source_length
        elif self._measured and self._measured[0] == _extent(session):
            length = self._measured[1]
        for part in (self.view, self._add, self._remove):
            part.setVisible(length is not None)
        if length is None:
            self._caption.setText("Run once to see the timeline.")
        else:
            self.view.show_stream(stream, length)
        try:
            stream.check()
            problem, self._remedy = "", None
        except InputError as error:
            problem, self._remedy = as_sentence(error.reason), error.fix
        set_message(self._problem, problem)
        self._mend.setText(self._remedy.text if self._remedy else "")
        self._mend.setVisible(self._remedy is not None)

    def _describe(self) -> None:
        view = self.view
        count, width = len(view.starts), view.timeline.width
        if view.selected is None:
            text = f"{count:,} change{'s' * (count != 1)} in {view.timeline.length:,} examples"
        else:
            start = view.starts[view.selected]
            text = f"Change {view.selected + 1}: " + (f"{start:,} to {start + width:,}" if width else f"at {start:,}")
        self._caption.setText(text)
        self._remove.setEnabled(view.selected is not None)

    def _commit(self, schedule: Schedule) -> None:
        self._document.assign((*self._place, "drift"), schedule.model_dump(mode="json"))

    def _take_remedy(self) -> None:
        if self._remedy:
            self._document.assign(self._place + self._remedy.place[1:], self._remedy.value)


def _extent(session: Session) -> object:
    """All that the length of a run depends on."""
    return session.stream.model_dump(exclude={"drift", "order"}), session.run.length
