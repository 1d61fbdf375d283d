"""``python scripts/screenshot.py [OUT]`` draws the README's picture: the first example, run to its end.

Panels that have nothing to show for it are closed.
"""

import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from driftlab.gui.application import open_first
from driftlab.gui.window import Window
from driftlab.session.examples import FIRST_EXAMPLE

_PICTURE = Path(__file__).resolve().parents[1] / "docs" / "window.png"
_SIZE = 1440, 860
_SETTLING_MILLISECONDS = 300


def main(destination: Path) -> None:
    application = QApplication(["driftlab", "-platform", "offscreen"])
    # Settings of its own, so that the user's neither show nor change.
    with tempfile.TemporaryDirectory() as folder:
        window = Window(QSettings(str(Path(folder) / "settings.ini"), QSettings.Format.IniFormat))
        window.resize(*_SIZE)
        window.show()
        open_first(window, FIRST_EXAMPLE)

        def leave_when_done() -> None:
            if not window.runner.status.active:
                QTimer.singleShot(_SETTLING_MILLISECONDS, application.exit)

        window.runner.status_changed.connect(leave_when_done)
        application.exec()
        status, picture = window.runner.status, window.grab()
        window.close()
    if status.phase != "finished":
        sys.exit(f"The example did not finish: {status.error}")
    if not picture.save(str(destination)):
        sys.exit(f"Cannot write {destination}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else _PICTURE)
