"""Starting Qt, with a window or without."""

import gc
import os
import signal
import sys

from PySide6.QtCore import QMessageLogContext, QSettings, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from driftlab.core.allocator import use_one_arena
from driftlab.gui.app.error_dialog import ExceptionHandler
from driftlab.gui.app.main_window import MainWindow
from driftlab.gui.app.startup import Startup
from driftlab.gui.common import exception_guard
from driftlab.gui.common.widgets import configure

_SIGINT_STATUS = 130


def create_application() -> QApplication:
    """Set up the process for a window."""
    use_one_arena()
    exception_guard.install()
    return configure(QApplication(["driftlab"]), applicationName="driftlab", desktopFileName="driftlab")


def open_window(source: str | None) -> int:
    """Run the window until it is closed, and return the exit status."""
    qInstallMessageHandler(_on_qt_message)
    application = create_application()
    gc.freeze()
    window = MainWindow(QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "driftlab", "driftlab"))
    ExceptionHandler(window)
    Startup(window, source)
    signal.signal(signal.SIGINT, lambda *_: window.close() and application.exit(_SIGINT_STATUS))
    return application.exec()


def start_without_display() -> None:
    if QApplication.instance() is None:
        # Elsewhere the usual platform needs no display either, and unlike this one it knows the system's fonts.
        QApplication(["driftlab", "-platform", "offscreen"] if sys.platform == "linux" else ["driftlab"])


def _on_qt_message(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    print(message, file=sys.stderr, flush=True)
    if kind == QtMsgType.QtFatalMsg:
        # Qt would abort, as it does when the display cannot be reached.
        print("Error: the window cannot open. `driftlab run SESSION` needs no display.", file=sys.stderr, flush=True)
        os._exit(2)
