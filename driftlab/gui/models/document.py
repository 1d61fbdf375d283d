"""The open session, its file and its history."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from driftlab.core.errors import SessionPath
from driftlab.session import edits, storage
from driftlab.session.examples import blank
from driftlab.session.model import Session


class _SetAside(NamedTuple):
    session: Session
    saved: Session | None
    example: Session | None
    path: Path | None
    undo_stack: list[Session]
    redo_stack: list[Session]
    modified: bool


class Document(QObject):
    """Sessions are immutable, so history is two lists of them."""

    changed = Signal()
    replaced = Signal()
    """Another experiment was opened. ``changed`` follows."""
    inspection_requested = Signal(int)
    """Somebody wants to look into the bound at this position."""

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
        self._aside: list[_SetAside] = []

    @property
    def modified(self) -> bool:
        if self._example and not self.path:
            # Looking around in a bundled example is no work to be saved.
            return self.session.model_copy(update={"view": self._example.view}) != self._example
        return self.session != self._saved

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.session.title or "Untitled"

    def start(self, session: Session, path: Path | None = None, example: bool = False, unsaved: bool = False) -> None:
        self._example = session if example else None
        self.session, self._saved = session, None if unsaved else session
        self.path, self.source, self.undo_stack, self.redo_stack, self._aside = path, None, [], [], []
        self.replaced.emit()
        self.changed.emit()

    @property
    def behind(self) -> list[Session]:
        """The sweeps whose cells were visited, the latest first."""
        return [one.session for one in reversed(self._aside)]

    @property
    def paths(self) -> list[Path]:
        """Its own file, and those of the sweeps behind it."""
        return list(filter(None, (self.path, *(one.path for one in self._aside))))

    @property
    def unsaved_behind(self) -> tuple[Session, Path | None] | None:
        return next(((one.session, one.path) for one in self._aside if one.modified), None)

    def visit(self, session: Session) -> None:
        """Open a sweep's cell as an example, and set the sweep aside with its file and history until ``leave``."""
        here = self.session, self._saved, self._example, self.path, self.undo_stack, self.redo_stack, self.modified
        self._aside.append(_SetAside(*here))
        self._switch(_SetAside(session, session, session, None, [], [], modified=False))

    def leave(self) -> None:
        self._switch(self._aside.pop())

    def _switch(self, to: _SetAside) -> None:
        self.session, self._saved, self._example, self.path, self.undo_stack, self.redo_stack, _ = to
        self.replaced.emit()
        self.changed.emit()

    def renew(self, session: Session, modified: bool) -> None:
        """Take the same experiment, made of a plug-in's new classes. Its file and history stay."""
        self.session = session
        self._saved = self._saved if modified else session
        self.changed.emit()

    def apply(self, session: Session) -> None:
        example = self._example
        if session.stream.caption != self.session.stream.caption:
            # A zoom chosen for one stream would hide most of the next.
            for setting in ("zoom", "space_zoom", "space_features"):
                session = edits.assign(session, ("view", setting), None)
        if example and session.stream.caption != example.stream.caption:
            # An example's title and notes would be untrue of another stream, and would end up on its figures.
            untrue = (key for key in ("title", "notes") if getattr(session, key) == getattr(example, key))
            session = session.model_copy(update=dict.fromkeys(untrue, ""))
        if session != self.session:
            self.redo_stack.clear()
            self._move(self.undo_stack, session)

    def part(self, place: SessionPath) -> Any:
        """The component or value at a place in the session."""
        found: Any = self.session
        for key in place:
            found = found[key] if isinstance(key, int) else getattr(found, key)
        return found

    def assign(self, place: SessionPath, value: Any) -> None:
        """Raises ``InputError``, and changes nothing, if the value will not do."""
        self.apply(edits.assign(self.session, place, value))

    def toggle(self, setting: str, key: str) -> None:
        """Put a key in one of the view's lists, or take it out."""
        self.assign(("view", setting), sorted(set(getattr(self.session.view, setting)) ^ {key}))

    def undo(self) -> None:
        if self.undo_stack:
            self._move(self.redo_stack, self.undo_stack.pop())

    def redo(self) -> None:
        if self.redo_stack:
            self._move(self.undo_stack, self.redo_stack.pop())

    def save(self, path: Path) -> None:
        storage.save(self.session, path)
        self.session = self._saved = storage.prepare_for_saving(self.session)
        self.path = path
        self.changed.emit()

    def _move(self, history: list[Session], session: Session) -> None:
        history.append(self.session)
        self.session = session
        self.changed.emit()
