"""The left dock."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from driftlab.bounds.base import Bound
from driftlab.gui.common import theme
from driftlab.gui.common.dock import Dock
from driftlab.gui.common.widgets import column, configure, row
from driftlab.gui.editors.cards import Cards, nest
from driftlab.gui.editors.form import ComponentEditor, Form
from driftlab.gui.editors.interventions import Interventions
from driftlab.gui.editors.remove_buttons import REMOVE_COLUMN, FormArea
from driftlab.gui.models.document import Document
from driftlab.gui.sweep.editor import SweepEditor
from driftlab.learners.core.base import Learner
from driftlab.session.model import Session
from driftlab.session.run import Run
from driftlab.streams.base import Stream
from driftlab.studies.base import Study


class Experiment(Dock):
    def __init__(self, document: Document) -> None:
        self._document = document
        self._editors: dict[str, ComponentEditor | Cards | Form | Interventions] = {}
        self._scroller = FormArea()
        super().__init__("experiment", self._scroller)
        self._build()
        self.refresh()
        document.replaced.connect(self._build)
        document.changed.connect(self.refresh)

    def refresh(self) -> None:
        self._scroller.follow_edit()
        raw = self._document.session.to_dict()
        self._about.show_value(raw)
        self.sweep.refresh()
        for key, editor in self._editors.items():
            editor.show_value(raw[key])

    def vary_parameter(self) -> None:
        self.show()
        self.sweep.offer()

    def _build(self) -> None:
        """Start afresh, with every card closed and no message left from another experiment."""
        document = self._document
        if document.session.study:
            seed_only = Form(document, ("run",), Run, nest, skip=Run.model_fields.keys() - {"seed"})
            self._editors = {"study": ComponentEditor(document, ("study",), Study, nest), "run": seed_only}
        else:
            self._editors = {
                "stream": ComponentEditor(document, ("stream",), Stream, nest),
                "learners": Cards(document, ("learners",), Learner),
                "bounds": Cards(document, ("bounds",), Bound),
                "run": Form(document, ("run",), Run, nest, columns=2),
                "interventions": Interventions(document),
            }
        self._about = Form(document, (), Session, nest)
        sections = [
            _Section(key.capitalize(), editor, *getattr(editor, "controls", ()))
            for key, editor in self._editors.items()
        ]
        self.sweep = SweepEditor(document)
        sweep = _Section("Sweep", self.sweep, self.sweep.add_button, REMOVE_COLUMN)
        sections.insert(0 if document.session.sweep else len(sections), sweep)
        page = configure(QFrame(), objectName="surface")
        page.setLayout(column(*sections, _Section("Title and notes", self._about, opened=False), None, spacing=0))
        self._scroller.setWidget(page)
        sweep.setHidden(document.session.study is not None and not document.session.sweep)


class _Section(QFrame):
    def __init__(self, title: str, body: QWidget, *controls: QWidget | int, opened: bool = True) -> None:
        super().__init__()
        configure(self, objectName="rule")
        self._body = body
        self._opener = configure(QToolButton(), text=title, objectName="section", checkable=True, checked=opened)
        self._opener.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._opener.toggled.connect(self._open)
        body.setContentsMargins(4, 0, 0, 4)
        self.setLayout(column(row(self._opener, None, *controls), body, spacing=2, margins=(6, 3, 8, 3)))
        self._open(opened)

    def _open(self, opened: bool) -> None:
        self._opener.setIcon(theme.icon("open-section" if opened else "closed-section"))
        self._body.setVisible(opened)
