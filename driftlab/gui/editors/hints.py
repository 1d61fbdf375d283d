"""What theory says of a learner's parameter, shown under its field."""

from typing import Any

from PySide6.QtWidgets import QToolButton, QWidget

from driftlab.core.errors import SessionPath
from driftlab.gui.common.widgets import configure, label, row, tooltip
from driftlab.gui.models.document import Document
from driftlab.learners.core.base import Hint


class HintLine(QWidget):
    def __init__(self, document: Document, place: SessionPath) -> None:
        super().__init__()
        self._document, self._place = document, place
        self._text = label(style="muted", wrap=True)
        self._use = configure(QToolButton(), text="Use", objectName="link")
        self._use.clicked.connect(self._take)
        layout = row(self._text, self._use)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def show_value(self, value: Any) -> None:
        hint = self._hint()
        if hint:
            self._text.setText(hint.text)
            self._use.setEnabled(hint.value != value)
            self.setToolTip(tooltip(hint.help))
        self.setVisible(hint is not None)

    def _hint(self) -> Hint | None:
        session, index = self._document.session, int(self._place[1])
        learner = dict(session.learners[index].tree(self._place[:2]))[self._place[:-1]]
        return learner.hints(session.hint_context(index)).get(str(self._place[-1]))

    def _take(self) -> None:
        if hint := self._hint():
            self._document.assign(self._place, hint.value)
