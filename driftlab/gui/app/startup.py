"""The order of a launch: the start page, then what was asked for, then what the first run will need."""

import gc
import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import Popen

from PySide6.QtCore import QObject

from driftlab.gui.app.idle_queue import IdleQueue
from driftlab.gui.app.main_window import MainWindow
from driftlab.gui.common.tasks import TaskRunner
from driftlab.simulation.live.warmup import warm_up, warm_up_in_subprocess

_WORKBENCH = "driftlab.gui.app.workspace"


class Startup(QObject):
    def __init__(
        self, window: MainWindow, source: str | None, open_first: Callable[[MainWindow, str | None], None]
    ) -> None:
        super().__init__(window)
        self._window, self._source, self._open_first = window, source, open_first
        self._process: Popen[bytes] | None = None
        self._tasks = TaskRunner(self, "warm-up")
        window.gallery.show(way_back=False)
        if source is not None:
            window.header.message.show_message(f"Opening {Path(source).name}…")
        window.show()
        # In this thread, since they set up Qt's classes. One at a time, so that no pause is long.
        imports = (partial(self._load, module) for module in ("pyqtgraph", _WORKBENCH))
        self._lull = IdleQueue(window, self._go_on, *imports, self._rehearse)
        window.closing.connect(self._shut_down)

    def _go_on(self) -> None:
        self._process = warm_up_in_subprocess()
        self._window.plugin_loader.find_installed()
        if self._source is not None:
            self._load(_WORKBENCH)
        self._open_first(self._window, self._source)

    def _load(self, module: str) -> None:
        if not self._window.has_workspace:
            importlib.import_module(module)
            # Modules last, so the collector need not go through them again.
            gc.freeze()

    def _rehearse(self) -> None:
        if not self._window.has_workspace:
            self._tasks.start(lambda _: warm_up())

    def _shut_down(self) -> None:
        self._lull.cancel()
        if self._process:
            self._process.kill()
            self._process.wait()
        self._tasks.shut_down()
