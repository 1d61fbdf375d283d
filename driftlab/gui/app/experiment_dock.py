"""The experiment dock: the forms of the stream, learners, bounds, run and sweep."""

from PySide6.QtWidgets import QFrame, QWidget

from driftlab.bounds.base import Bound
from driftlab.core.schema import Task
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.widgets import column, configure, frame, row, section_button
from driftlab.gui.editors.cards import CardList, nested_editor
from driftlab.gui.editors.form import ComponentEditor, Form
from driftlab.gui.editors.interventions import InterventionList
from driftlab.gui.editors.remove_buttons import REMOVE_COLUMN, FormArea
from driftlab.gui.models.document import Document
from driftlab.gui.sweep.editor import SweepEditor
from driftlab.learners.core.base import Learner
from driftlab.session.model import Session
from driftlab.session.run import Run
from driftlab.streams.base import Stream
from driftlab.streams.steering import INTERVENTION_KINDS
from driftlab.studies.base import Study


class ExperimentDock(Dock):
    def __init__(self, document: Document) -> None:
        self._document = document
        self._editors: dict[str, ComponentEditor | CardList | Form | InterventionList] = {}
        self._stream_findings: tuple[bool, Task | None] = False, None
        self._scroll_area = FormArea()
        super().__init__("experiment", self._scroll_area)
        self._build()
        self.refresh()
        document.replaced.connect(self._build)
        document.changed.connect(self.refresh)

    def refresh_findings(self) -> None:
        """A run finds its file's task and any label times, which decide what is offered and which bounds apply."""
        session = self._document.session
        # The runner hears of a new experiment before the forms are built for it.
        has_forms = "stream" in self._editors and session.study is None
        if has_forms and (session.stream.has_label_times, session.stream.known_task) != self._stream_findings:
            self.refresh()

    def refresh(self) -> None:
        stream = self._document.session.stream
        self._stream_findings = stream.has_label_times, stream.known_task
        self._scroll_area.on_document_changed()
        raw = self._document.session.to_dict()
        self._notes_form.show_value(raw)
        self.sweep.refresh()
        for key, editor in self._editors.items():
            editor.show_value(raw[key])
        if section := self._sections.get("interventions"):
            can_steer = not all(map(stream.unsupported_reason, INTERVENTION_KINDS))
            section.setVisible(can_steer or bool(raw["interventions"]))

    def vary_parameter(self) -> None:
        self.show()
        self.raise_()
        self.sweep.open_chooser()

    def _build(self) -> None:
        """Rebuild the dock, with every card collapsed and no message left from another experiment."""
        document = self._document
        if document.session.study:
            seed_only = Form(document, ("run",), Run, nested_editor, skip=Run.model_fields.keys() - {"seed"})
            self._editors = {"study": ComponentEditor(document, ("study",), Study, nested_editor), "run": seed_only}
        else:
            self._editors = {
                "stream": ComponentEditor(document, ("stream",), Stream, nested_editor),
                "learners": CardList(document, ("learners",), Learner),
                "bounds": CardList(document, ("bounds",), Bound),
                "run": Form(document, ("run",), Run, nested_editor, columns=2),
                "interventions": InterventionList(document),
            }
        self._notes_form = Form(document, (), Session, nested_editor)
        self._sections = {
            key: _Section(key.capitalize(), editor, *getattr(editor, "controls", ()))
            for key, editor in self._editors.items()
        }
        sections = list(self._sections.values())
        self.sweep = SweepEditor(document)
        sweep = _Section("Sweep", self.sweep, self.sweep.add_button, REMOVE_COLUMN)
        sections.insert(0 if document.session.sweep else len(sections), sweep)
        sections.append(_Section("Title and notes", self._notes_form, expanded=False))
        # The old form is deleted at once, so that text still typed in it cannot be committed to this experiment.
        self._scroll_area.setWidget(frame(column(*sections, None, spacing=0), "surface"))
        sweep.setHidden(document.session.study is not None and not document.session.sweep)


class _Section(QFrame):
    def __init__(self, title: str, body: QWidget, *controls: QWidget | int, expanded: bool = True) -> None:
        super().__init__()
        configure(self, objectName="rule")
        heading = section_button(title, body.setVisible)
        body.setContentsMargins(4, 0, 0, 4)
        self.setLayout(column(row(heading, None, *controls), body, spacing=2, margins=(6, 3, 8, 3)))
        body.hide()
        heading.setChecked(expanded)
