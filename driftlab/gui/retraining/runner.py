"""Running the backtest of the open session in the background, and keeping it only while it is current."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from driftlab.core.errors import InputError
from driftlab.gui.common.tasks import TaskRunner, error_reason
from driftlab.gui.models.document import Document
from driftlab.retraining.backtest import backtest, resolved_settings
from driftlab.retraining.recommendation import with_cost
from driftlab.retraining.result import Backtest
from driftlab.session.checksums import references, without_outdated_warnings
from driftlab.session.edits import same_examples
from driftlab.session.model import Session
from driftlab.session.retraining import Retraining
from driftlab.streams.table_cache import file_stamp


class BacktestRunner(QObject):
    """An edit of the cost is applied to the result, and any other edit that would change it drops it."""

    changed = Signal()
    settings_edited = Signal()
    """The result was dropped for an edit of the retraining settings alone."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._session = document, document.session
        self._stamps: Sequence[object] = ()
        self.result: Backtest | None = None
        self.chosen: Retraining | None = None
        """The settings with those that were chosen for the data, once they are known."""
        self.why_missing = ""
        """Why there is no result, if one was asked for."""
        self.error: Exception | None = None
        self.tasks = TaskRunner(self, "retraining")
        # Work starts once a series of edits pauses.
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._start_tasks)
        document.replaced.connect(self._on_document_replaced)
        document.changed.connect(self.update)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self.tasks.busy

    def start(self, delay_milliseconds: int = 0) -> None:
        self.update()
        self._drop("")
        self._timer.start(delay_milliseconds)
        self.changed.emit()

    def cancel(self) -> None:
        if self.busy:
            self._drop("it was cancelled")
            self.changed.emit()

    def shut_down(self) -> None:
        self._timer.stop()
        self.tasks.shut_down()

    def _start_tasks(self) -> None:
        self.tasks.start(partial(resolved_settings, self._session), self._on_resolved, self._on_error, "Starting")

    def _on_resolved(self, chosen: Retraining) -> None:
        self.chosen = chosen
        self.tasks.start(partial(backtest, self._session), self._on_result, self._on_error, "Starting")
        self.changed.emit()

    def _on_result(self, result: Backtest) -> None:
        self.result, self.chosen = self._for_session(result), result.settings
        self.changed.emit()

    def _on_error(self, error: Exception) -> None:
        self._drop(f"it failed: {error if isinstance(error, InputError) else error_reason(error)}")
        self.error = error
        self.changed.emit()

    def _drop(self, reason: str) -> None:
        self._timer.stop()
        self.tasks.abandon()
        self.result, self.error, self.why_missing = None, None, reason

    def _for_session(self, result: Backtest) -> Backtest:
        """The result with the session's present cost, title and names."""
        if (cost := (self._session.retraining or Retraining()).cost) != result.settings.cost:
            result = with_cost(result, cost)
        session = self._session.model_copy(update={"retraining": result.settings})
        if session == result.session:
            return result
        pairs = zip(result.session.logged_learners, session.logged_learners, strict=True)
        names = {old.label: new.label for old, new in pairs}
        logged = tuple(entry._replace(name=names.get(entry.name, entry.name)) for entry in result.logged)
        return without_outdated_warnings(replace(result, session=session, logged=logged), session.stream)

    def _on_document_replaced(self) -> None:
        self._drop("")
        self._session, self.chosen = self._document.session, None

    def update(self) -> None:
        """Check that the result is still of the session and its files."""
        before, self._session = self._session, self._document.session
        old_stamps, self._stamps = self._stamps, [file_stamp(each.path) for each in references(self._session.stream)]
        was_asked = bool(self.result or self.busy or self.why_missing)
        if self._stamps != old_stamps or not _same_data(before, self._session):
            self._drop("the stream or its labels have changed since it was made" * was_asked)
            self.chosen = None
        elif not self._same_policies(before, self._session):
            self._drop("its settings have been edited since it was made" * was_asked)
            self.settings_edited.emit()
        elif self.result:
            self.result = self._for_session(self.result)
        self.changed.emit()

    def _same_policies(self, before: Session, after: Session) -> bool:
        """Writing a default into the session changes nothing, but unsetting a value may."""
        old, new, chosen = (each or Retraining() for each in (before.retraining, after.retraining, self.chosen))
        if new.metric is None and before.view.metric != after.view.metric:
            return False
        return all(
            value == getattr(old, name) or (getattr(old, name) is None and value == getattr(chosen, name))
            for name, value in new
            if name != "cost"
        )


def _same_data(first: Session, second: Session) -> bool:
    """Whether the examples, the arrival of their labels and the logged models are the same."""

    def settings(session: Session) -> object:
        logged = [learner.model_dump(exclude={"name"}) for learner in session.logged_learners]
        return session.run.delay, session.run.batch, session.run.budget, logged

    return same_examples(first, second) and settings(first) == settings(second)
