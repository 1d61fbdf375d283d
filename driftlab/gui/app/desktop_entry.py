"""The menu item that installs or removes the desktop entry."""

import sys

from PySide6.QtWidgets import QMenu

from driftlab.core import desktop_entry
from driftlab.core.errors import InputError
from driftlab.gui.common.banner import Banner
from driftlab.gui.common.tasks import TaskRunner
from driftlab.gui.editors.session_field import sentence


def offer_desktop_entry(menu: QMenu, banner: Banner) -> None:
    if sys.platform != "linux":
        return
    errands = TaskRunner(menu)
    action = menu.addAction("Show in the &applications menu")
    action.setCheckable(True)
    menu.aboutToShow.connect(lambda: action.setChecked(desktop_entry.is_installed()))

    def change(wanted: bool) -> None:
        said: list[str] = []

        def work() -> None:
            try:
                warnings = desktop_entry.install() if wanted else desktop_entry.remove()
            except InputError as error:
                said.extend([sentence(str(error)), "bad"])
                return
            done = "is in the applications menu, and opens .driftlab files" if wanted else "has left the menu"
            said.extend([" ".join([f"driftlab {done}.", *warnings]), "caution" if warnings else "plain"])

        def report() -> None:
            action.setEnabled(True)
            if said:
                banner.say(said[0], said[1])

        action.setEnabled(False)
        errands.start(work, report)

    action.triggered.connect(lambda: change(action.isChecked()))
