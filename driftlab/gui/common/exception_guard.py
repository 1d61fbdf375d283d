"""Keeping exceptions out of Qt.

When Python calls Qt, and Qt calls a Python override that raises, PySide leaves the exception pending while Qt goes on.
The next override then runs with an error set, and the process dies. One failing ``paint`` in a plot is enough. So every
override, pyqtgraph's included, catches its own exceptions, and gives Qt a harmless answer.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from PySide6.QtCore import QModelIndex, QObject, QRectF, QSize, Qt
from PySide6.QtGui import QPainterPath

_WITHOUT_ANSWER = "paint", "showPopup", "accept", "reject", "done", "data", "headerData"
_ANSWERS: dict[str, Callable[..., object]] = {
    **dict.fromkeys(_WITHOUT_ANSWER, lambda *_: None),
    **dict.fromkeys(("event", "eventFilter", "viewportEvent", "sceneEvent", "focusNextPrevChild"), lambda *_: False),
    **dict.fromkeys(("rowCount", "columnCount", "heightForWidth"), lambda *_: 0),
    **dict.fromkeys(("sizeHint", "minimumSizeHint"), lambda *_: QSize()),
    "boundingRect": lambda *_: QRectF(),
    "shape": lambda *_: QPainterPath(),
    "moveCursor": lambda *_: QModelIndex(),
    "flags": lambda *_: Qt.ItemFlag.NoItemFlags,
    "itemChange": lambda item, change, value: value,
}

_collecting: list[list[Exception]] = []


@functools.cache
def install() -> None:
    """Shield the classes that there are, and those that are imported later. Call it before any is used."""
    waiting = [QObject]
    while waiting:
        waiting += (kind := waiting.pop()).__subclasses__()
        _shield(kind)
    QObject.__init_subclass__ = classmethod(_shield)  # type: ignore[assignment,method-assign]


@contextmanager
def reraise_caught() -> Iterator[None]:
    """Raise, afterwards, the first exception that was caught. For work that is no use if a part is missing."""
    install()
    _collecting.append(caught := list[Exception]())
    try:
        yield
    finally:
        _collecting.pop()
    if caught:
        raise caught[0]


def _shield(kind: type) -> None:
    if kind.__module__.partition(".")[0] not in ("driftlab", "pyqtgraph"):
        return
    for name in {name for base in kind.__mro__ for name in vars(base) if name in _ANSWERS or name.endswith("Event")}:
        # The method may come from a mixin that is no QObject.
        method = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
        if isinstance(method, FunctionType) and not hasattr(method, "shielded"):
            setattr(kind, name, _shielded(method, _ANSWERS.get(name, _ANSWERS["paint"])))


def _shielded(method: Callable[..., Any], answer: Callable[..., object]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return method(*arguments, **named)
        except Exception as error:
            if _collecting:
                _collecting[-1].append(error)
            else:
                sys.excepthook(type(error), error, error.__traceback__)
            return answer(*arguments)

    vars(call)["shielded"] = True
    return call
