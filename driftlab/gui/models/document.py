"""The open session, its file and its history."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from driftlab.core.errors import SessionPath
from driftlab.session import edits, storage, task_change
from driftlab.session.data_files import with_checksums_of
from driftlab.session.examples import blank
from driftlab.session.model import Session
from driftlab.session.task_lookup import without_reading


class _State(NamedTuple):
    """What is stored of a sweep's document while one of its cells is open."""

    session: Session
    saved: Session | None
    example: Session | None
    path: Path | None
    undo_stack: list[Session]
    redo_stack: list[Session]
    modified: bool = False


class Document(QObject):
    """Sessions are immutable, so the undo and redo stacks are lists of sessions."""

    changed = Signal()
    replaced = Signal()
    """Another experiment was opened. ``changed`` follows."""
    about_to_undo = Signal()
    """Or to redo. An edit that was held back can still be made."""
    inspection_requested = Signal(int)
    """The user asked to inspect the bound with this index."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.session = blank()
        self._saved: Session | None = self.session
        self.path: Path | None = None
        self.source: Path | None = None
        """The picture or the example that it was opened from, which is never saved back to."""
        self._example: Session | None = None
        self.undo_stack: list[Session] = []
        self.redo_stack: list[Session] = []
        self._parents: list[_State] = []

    @property
    def modified(self) -> bool:
        if self._example and not self.path:
            # In a bundled example, a change of view alone is not a modification.
            return self.session.model_copy(update={"view": self._example.view}) != self._example
        return self.session != self._saved

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.session.title or "Untitled"

    def start(self, session: Session, path: Path | None = None, example: bool = False, unsaved: bool = False) -> None:
        """Replace the document, and clear its history."""
        self.source, self._parents = None, []
        self._switch(_State(session, None if unsaved else session, session if example else None, path, [], []))

    @property
    def parent_sweeps(self) -> list[Session]:
        """The sweeps from which the open cell was opened, the innermost first."""
        return [state.session for state in reversed(self._parents)]

    @property
    def paths(self) -> list[Path]:
        """The document's file, and those of its parent sweeps."""
        return list(filter(None, (self.path, *(state.path for state in self._parents))))

    @property
    def unsaved_sweep(self) -> tuple[Session, Path | None] | None:
        return next(((state.session, state.path) for state in self._parents if state.modified), None)

    def open_cell(self, session: Session) -> None:
        """Open a sweep's cell as an example, and store the sweep's file and history until ``return_to_sweep``."""
        current = self.session, self._saved, self._example, self.path, self.undo_stack, self.redo_stack, self.modified
        self._parents.append(_State(*current))
        self._switch(_State(session, session, session, None, [], []))

    def return_to_sweep(self) -> None:
        self._switch(self._parents.pop())

    def _switch(self, state: _State) -> None:
        self.session, self._saved, self._example, self.path, self.undo_stack, self.redo_stack, _ = state
        self.replaced.emit()
        self.changed.emit()

    def replace_classes(self, session: Session, modified: bool) -> None:
        """Switch to the same session built from a reloaded plug-in's classes, keeping the file and history."""
        self.session = session
        self._saved = self._saved if modified else session
        self.changed.emit()

    def apply(self, session: Session) -> None:
        """Make an edited session the current one, as one step to undo."""
        example = self._example
        with without_reading():
            session = task_change.follow_task(self.session, session)
        if session.stream.caption != self.session.stream.caption:
            # A zoom chosen for one stream would hide most of the next.
            for setting in ("zoom", "space_zoom", "space_features"):
                session = edits.assign(session, ("view", setting), None)
        if (session.stream.caption, session.view.metric) != (self.session.stream.caption, self.session.view.metric):
            session = edits.without_outdated_axes(
                session, of_stream=session.stream.caption != self.session.stream.caption
            )
        if example and session.stream.caption != example.stream.caption:
            # An example's title and notes would be wrong for another stream, and would end up on its figures.
            inherited = (key for key in ("title", "notes") if getattr(session, key) == getattr(example, key))
            session = session.model_copy(update=dict.fromkeys(inherited, ""))
        if session != self.session:
            self.redo_stack.clear()
            self._push(self.undo_stack, session)

    def value_at(self, place: SessionPath) -> Any:
        """The component or value at a place in the session."""
        value: Any = self.session
        for key in place:
            value = value[key] if isinstance(key, int) else getattr(value, key)
        return value

    def assign(self, place: SessionPath, value: Any) -> None:
        """Set a value in the session. If it is invalid, raise ``InputError`` and change nothing."""
        self.apply(self.edited(task_change.assign, place, value))

    def edited(self, edit: Callable[..., Session], *args: Any) -> Session:
        """Return ``edit(session, *args)``. While its file is unread, the task is taken from its learners."""
        with without_reading(task_change.implied_task(self.session)):
            return edit(self.session, *args)

    def toggle(self, setting: str, key: str) -> None:
        """Add a key to one of the view's lists, or remove it."""
        self.assign(("view", setting), sorted(set(getattr(self.session.view, setting)) ^ {key}))

    def undo(self) -> None:
        self.about_to_undo.emit()
        if self.undo_stack:
            self._push(self.redo_stack, self.undo_stack.pop())

    def redo(self) -> None:
        self.about_to_undo.emit()
        if self.redo_stack:
            self._push(self.undo_stack, self.redo_stack.pop())

    def save(self, path: Path) -> None:
        storage.save(self.session, path)
        self.session = self._saved = storage.prepare_for_saving(self.session)
        self.path = path
        # An undo would otherwise bring back the warning that a file has changed since the session was saved.
        for history in (self.undo_stack, self.redo_stack):
            history[:] = (with_checksums_of(session, self.session) for session in history)
        self.changed.emit()

    def _push(self, history: list[Session], session: Session) -> None:
        history.append(self.session)
        self.session = session
        self.changed.emit()
