"""The menu item that installs or removes the desktop entry."""

import sys

from PySide6.QtWidgets import QMenu

from driftlab.core import desktop_entry
from driftlab.core.errors import error_message
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import TaskRunner
from driftlab.gui.common.widgets import as_sentence


def offer_desktop_entry(menu: QMenu, banner: Banner) -> None:
    if sys.platform != "linux":
        return
    tasks = TaskRunner(menu, "desktop-entry", daemon=True)
    action = menu.addAction("Show in the &applications menu")
    action.setCheckable(True)
    menu.aboutToShow.connect(lambda: action.setChecked(desktop_entry.is_installed()))

    def finish(text: str, level: str) -> None:
        action.setEnabled(True)
        banner.show_message(text, level)

    def toggle() -> None:
        install = action.isChecked()
        outcome = "is in the applications menu, and opens .driftlab files" if install else "has left the menu"
        action.setEnabled(False)
        tasks.start(
            lambda _: desktop_entry.install() if install else desktop_entry.remove(),
            lambda warnings: finish(" ".join([f"driftlab {outcome}.", *warnings]), "warning" if warnings else "info"),
            lambda error: finish(as_sentence(error_message(error)), "error"),
        )

    action.triggered.connect(toggle)
