"""The menu item that installs or removes the desktop entry."""

import sys

from PySide6.QtWidgets import QMenu

from driftlab import desktop
from driftlab.errors import InputError
from driftlab.gui.banner import Banner
from driftlab.gui.editors.entry import sentence
from driftlab.gui.errands import Errands


def offer_desktop_entry(menu: QMenu, banner: Banner) -> None:
    if sys.platform != "linux":
        return
    errands = Errands(menu)
    action = menu.addAction("Show in the &applications menu")
    action.setCheckable(True)
    menu.aboutToShow.connect(lambda: action.setChecked(desktop.is_installed()))

    def change(wanted: bool) -> None:
        said: list[str] = []

        def work() -> None:
            try:
                warnings = desktop.install() if wanted else desktop.remove()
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
