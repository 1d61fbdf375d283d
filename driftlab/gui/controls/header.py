"""Above the plots: the session's title and notes, and what the user should know about the run."""

from functools import partial

from PySide6.QtWidgets import QWidget

from driftlab.core.errors import SuggestedFix
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.widgets import as_sentence, column, label, tooltip
from driftlab.gui.importing.open_preview import apply_remedy
from driftlab.gui.models.document import Document
from driftlab.gui.models.runner import Runner
from driftlab.session.data_files import DataChanged

_LONGEST_NOTES = 600


class Header(QWidget):
    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__()
        self._document, self._runner = document, runner
        self._about_run, self._with_notes = ("", ""), True
        self.title, self.notes = label(style="title", wrap=True), label(style="muted", wrap=True)
        self.message, self.run_message = Banner(), Banner()
        self.setLayout(column(self.title, self.notes, self.message, self.run_message, spacing=2, margins=(2, 5, 6, 6)))
        document.replaced.connect(self.message.hide)
        document.changed.connect(self._show_session)
        runner.status_changed.connect(self._show_run)
        self._show_session()

    def show_notes(self, shown: bool) -> None:
        self._with_notes = shown
        self._show_session()

    def _show_session(self) -> None:
        session = self._document.session
        notes = " ".join(session.notes.split()) if self._with_notes else ""
        self.title.setText(session.title)
        self.notes.setText(notes if len(notes) <= _LONGEST_NOTES else f"{notes[:_LONGEST_NOTES]}…")
        self.notes.setToolTip(tooltip(session.notes) if len(notes) > _LONGEST_NOTES else "")
        for part in (self.title, self.notes):
            part.setVisible(bool(part.text()))

    def _show_run(self) -> None:
        """Each message is said once, so that one that was dismissed stays away."""
        about = self._describe_run()
        if about != self._about_run:
            self._about_run = about
            self.run_message.show_message(*about)
            if (error := self._runner.status.error) and error.fix:
                self.run_message.set_action(error.fix.text, partial(self._apply, error.fix))

    def _apply(self, fix: SuggestedFix) -> None:
        if apply_remedy(self.window(), self._document, fix):
            self._runner.restart()

    def _describe_run(self) -> tuple[str, str]:
        error, result = self._runner.status.error, self._runner.result
        if isinstance(error, DataChanged):
            return error.question, "warning"
        if error:
            where = " ".join(map(str, error.place))
            return as_sentence(f"{where}: {error.reason}") if where else error.reason, "error"
        if result is None:
            return "", ""
        if reason := self._runner.outdated:
            return f"These kept results are stale: {reason}. Press Run (F5) to update them.", "warning"
        if self._runner.stale:
            return "The experiment has changed since these curves were drawn. Press Run (F5) to update them.", "info"
        learners = zip(result.session.names, result.learners, strict=True)
        if failures := [f"{name} failed. {trace.failure}" for name, trace in learners if trace.failure]:
            return "\n".join(failures), "error"
        return " ".join(result.warnings), "warning"
