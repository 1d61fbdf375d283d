"""Every command of the window, in one table that feeds the menus, the toolbar and the shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMenu, QToolBar, QToolButton, QWidget

from driftlab.gui.app.desktop_entry import offer_desktop_entry
from driftlab.gui.app.presentation_mode import PresentationMode
from driftlab.gui.common import focus, theme
from driftlab.gui.common.fields import finish_editing
from driftlab.gui.common.widgets import configure
from driftlab.session.examples import example_groups, examples
from driftlab.session.storage import load
from driftlab.studies.base import Study

if TYPE_CHECKING:
    from driftlab.gui.app.main_window import MainWindow

THEMES = "system", "light", "dark"
DRIFT_SHORTCUT = "Ctrl+D"
# Any other command acts on the open experiment, and so brings that into view.
_BESIDE_THE_GALLERY = "gallery", "new", "open", "quit", "calculator", "about", "explain"
_AFTER_A_START = "stop", "step-back", "pin", "drift-now", "back-to-sweep"


def commands(window: "MainWindow") -> dict[str, QAction]:
    file_actions, document, runner = window.file_actions, window.document, window.runner
    # Whatever is on the workbench is looked up late, since that builds it.
    table: dict[str, tuple[str, str, Callable[[], object]]] = {
        "gallery": ("&Gallery", "Ctrl+Shift+H", window.gallery.toggle),
        "new": ("&New", "Ctrl+N", file_actions.new),
        "open": ("&Open…", "Ctrl+O", file_actions.choose_and_open),
        "save": ("&Save", "Ctrl+S", file_actions.save),
        "save-as": ("Save &as…", "Ctrl+Shift+S", file_actions.save_as),
        "export": ("&Export…", "Ctrl+E", lambda: window.workspace.export()),
        "export-csv": ("Export the stream as &CSV…", "", lambda: window.workspace.export_stream("csv")),
        "export-arff": ("Export the stream as AR&FF…", "", lambda: window.workspace.export_stream("arff")),
        "load-plugin": ("Load &plug-in…", "Ctrl+L", window.plugin_loader.choose),
        "reload-plugins": ("Re&load plug-ins", "Ctrl+Shift+L", window.plugin_loader.reload),
        "quit": ("&Quit", "Ctrl+Q", window.close),
        "undo": ("&Undo", "Ctrl+Z", document.undo),
        "redo": ("&Redo", "Ctrl+Shift+Z; Ctrl+Y", document.redo),
        "copy-figure": ("Copy &figure", "Ctrl+Shift+C", lambda: window.workspace.copy_figure()),
        "run": ("", "F5; Ctrl+R", lambda: window.workspace.sweep_mode.in_charge.run_or_pause()),
        "step": ("S&tep", "F10", runner.step),
        "step-back": ("Step &back", "F9", lambda: window.workspace.area.scrubber.step_back()),
        "pin": ("&Pin as ghost curves", "Ctrl+G", runner.pin),
        "unpin": ("&Clear the pins", "Ctrl+Shift+G", runner.unpin),
        "stop": ("&Stop", "Shift+F5; Ctrl+.", lambda: window.workspace.sweep_mode.in_charge.stop()),
        "restart": ("R&estart", "Ctrl+Shift+R", lambda: window.workspace.sweep_mode.in_charge.restart()),
        "vary": ("&Vary a parameter…", "Ctrl+Shift+V", lambda: window.workspace.sweep_mode.vary()),
        "back-to-sweep": ("&Back to the sweep", "Alt+Left", lambda: window.workspace.sweep_mode.back()),
        "sweep-machine": ("&Where sweeps run…", "", lambda: window.workspace.sweep_mode.progress.choose_machine()),
        "faster": ("&Faster", "Ctrl+]", lambda: window.workspace.change_speed(1)),
        "slower": ("S&lower", "Ctrl+[", lambda: window.workspace.change_speed(-1)),
        "whole-run": ("Show the &whole run", "Ctrl+0", lambda: window.workspace.area.show_whole_run()),
        "reset-layout": ("&Reset layout", "", lambda: window.workspace.arrange()),
        "what-changed": ("&What changed?", "Ctrl+Shift+W", lambda: window.workspace.what_changed.open()),
        "calculator": ("&Calculator", "Ctrl+K", window.show_calculator),
        "next-part": ("Go to the &next panel", "F6", partial(focus.next_part, window, 1)),
        "previous-part": ("Go to the &previous panel", "Shift+F6", partial(focus.next_part, window, -1)),
        "enlarge": ("&Enlarge this panel", "F8", partial(focus.resize_dock, 1)),
        "shrink": ("&Shrink this panel", "F7", partial(focus.resize_dock, -1)),
        "explain": ("&Explain this control", "F1", focus.explain),
        "about": ("&About driftlab", "", window.about),
    }
    actions = {}
    for name, (text, keys, command) in table.items():
        action = actions[name] = QAction(text, window, iconVisibleInMenu=False)
        action.setShortcuts(QKeySequence.listFromString(keys))
        action.setToolTip(f"{action.iconText() or 'Run or pause'} ({action.shortcut().toString()})")
        action.triggered.connect(partial(_perform, command, None if name in _BESIDE_THE_GALLERY else window))
    actions["run"].setText("Run")
    actions["drift-now"] = QAction("&Drift now", window, autoRepeat=False)
    actions["drift-now"].setShortcut(DRIFT_SHORTCUT)
    for name in _AFTER_A_START:
        actions[name].setEnabled(False)
    return actions


def _perform(command: Callable[[], object], to_reveal: "MainWindow | None", *_: object) -> None:
    finish_editing()
    if to_reveal:
        to_reveal.gallery.dismiss()
    command()


def build_menus(window: "MainWindow") -> None:
    def menu(title: str, *names: str) -> QMenu:
        made = window.menuBar().addMenu(title)
        for name in names:
            made.addSeparator() if name == "|" else made.addAction(window.commands[name])
        return made

    file = menu("&File", "new", "open", "|", "save", "save-as", "|", "export", "export-csv", "export-arff", "|", "quit")
    file.insertActions(window.commands["quit"], [window.commands["load-plugin"], window.commands["reload-plugins"]])
    file.insertSeparator(window.commands["quit"])
    recent = QMenu("Open &recent", file)
    file.insertMenu(file.actions()[2], recent)
    studies = QMenu("New s&tudy", file)
    file.insertMenu(window.commands["open"], studies)
    for name, kind in Study.kinds.items():
        studies.addAction(kind.title, partial(window.file_actions.new, name))
    file.insertAction(file.actions()[0], window.commands["gallery"])
    file.insertAction(
        file.actions()[file.actions().index(window.commands["save-as"]) + 1], window.file_actions.results_saver.option
    )
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    menu("&Edit", "undo", "redo", "|", "copy-figure")
    run = menu("&Run", "run", "step", "step-back", "stop", "restart", "|", "faster", "slower", "|", "pin", "unpin")
    run.insertAction(window.commands["faster"], window.commands["drift-now"])
    menu("&Sweep", "vary", "back-to-sweep", "|", "sweep-machine")

    view = menu("&View", "whole-run", "next-part", "previous-part", "enlarge", "shrink", "|", "reset-layout", "|")
    view.setObjectName("view")
    # It lists the docks, so it needs them.
    view.aboutToShow.connect(lambda: window.workspace)
    view.addAction(PresentationMode(window).action)
    themes = QActionGroup(view)
    for name in THEMES:
        action = view.addAction(f"{name.capitalize()} theme", partial(window.set_theme, name))
        action.setCheckable(True)
        action.setChecked(name == window.theme_name)
        themes.addAction(action)

    offer_desktop_entry(menu("&Tools", "what-changed", "calculator"), window.header.message)
    bundled = menu("E&xamples")
    bundled.aboutToShow.connect(partial(_list_examples, window, bundled))
    menu("&Help", "explain", "about")


def list_docks(window: "MainWindow", docks: list[QDockWidget]) -> None:
    if view := window.menuBar().findChild(QMenu, "view"):
        view.insertActions(window.commands["reset-layout"], [dock.toggleViewAction() for dock in docks])


def build_toolbar(window: "MainWindow", run_controls: QWidget) -> None:
    bar = configure(QToolBar("Toolbar", window), objectName="toolbar", movable=False, iconSize=QSize(18, 18))
    bar.toggleViewAction().setVisible(False)
    for name in ("gallery", "open", "save", "undo", "redo", "|", "run", "step", "stop", "restart", "|", "export"):
        if name == "export":
            bar.addWidget(run_controls)
        if name == "|":
            bar.addSeparator()
            continue
        window.commands[name].setIcon(theme.icon(name))
        bar.addAction(window.commands[name])
        button = bar.widgetForAction(window.commands[name])
        if isinstance(button, QToolButton) and name in ("run", "export"):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setObjectName("primary" if name == "run" else "")
    window.addToolBar(bar)
    bar.show()


def _list_recent(window: "MainWindow", menu: QMenu) -> None:
    menu.clear()
    for path in window.file_actions.recent():
        menu.addAction(str(path).replace("&", "&&"), partial(window.file_actions.open, path))
    if menu.isEmpty():
        menu.addAction("No recent files").setEnabled(False)


def _list_examples(window: "MainWindow", menu: QMenu) -> None:
    if menu.isEmpty():
        paths = examples()
        for index, (heading, names) in enumerate(example_groups().items()):
            # The first few are in plain sight.
            place = menu.addMenu(heading) if index else menu
            for name in names:
                place.addAction(load(paths[name]).title, partial(window.file_actions.open_example, name))
            if not index:
                menu.addSeparator()
