"""What ``driftlab run`` and ``driftlab sweep`` both take."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from driftlab.charts.page import MAX_DPI, MAX_PIXELS, MIN_DPI, Page
from driftlab.charts.panels import ALL
from driftlab.cli.terminal import print_warning
from driftlab.errors import InputError
from driftlab.session.edits import assign_text
from driftlab.session.examples import load_path_or_example
from driftlab.session.model import Session
from driftlab.session.places import place_of

if TYPE_CHECKING:
    from driftlab.simulation.result import Result
    from driftlab.sweeps.result import SweepResult

OUT = click.Path(dir_okay=False, path_type=Path)
_PIXELS = click.IntRange(1, MAX_PIXELS)
_Command = TypeVar("_Command", bound=Callable[..., Any])

set_option = click.option(
    "--set", "assignments", multiple=True, metavar="PATH=VALUE", help="Change a value, as in run.seed=7."
)


@dataclass(frozen=True)
class FigureRequest:
    """The values of :func:`figure_options`."""

    png: Path | None
    svg: Path | None
    pdf: Path | None
    panel: str
    width: int | None
    height: int | None
    dpi: int
    dark: bool
    no_title: bool

    @property
    def paths(self) -> list[Path]:
        return list(filter(None, (self.png, self.svg, self.pdf)))

    def page(self) -> Page:
        return Page(self.width or 7 * self.dpi, self.height, self.dpi, self.dark, titled=not self.no_title)

    def write(self, result: "Result | SweepResult", page: Page) -> None:
        if self.paths:
            from driftlab.gui.application import export_without_window

            export_without_window(result, self.panel, page, self.png, self.svg, self.pdf)


def figure_options(panels: str) -> Callable[[_Command], _Command]:
    options = (
        click.option("--png", type=OUT, metavar="OUT", help="Write the figure, with its session inside."),
        click.option("--svg", type=OUT, metavar="OUT", help="Write the figure as vectors."),
        click.option("--pdf", type=OUT, metavar="OUT", help="The same as PDF, with its font embedded."),
        click.option("--panel", default=ALL, metavar="NAME", help=f"What to export: {ALL}, {panels}."),
        click.option("--width", type=_PIXELS, metavar="PX", help="The figure's width.  [default: 7 inches]"),
        click.option("--height", type=_PIXELS, metavar="PX", help="The figure's height.  [default: to suit the width]"),
        click.option("--dpi", type=click.IntRange(MIN_DPI, MAX_DPI), default=300, show_default=True, metavar="N"),
        click.option("--dark", is_flag=True, help="Draw the figure on a dark background."),
        click.option("--no-title", is_flag=True, help="Leave the title off the figure, for one that gets a caption."),
    )

    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def session_of(source: str, assignments: Iterable[str]) -> Session:
    session = load_path_or_example(source)
    for assignment in assignments:
        before, session = session.sweep, assign_text(session, assignment)
        place = place_of(assignment.partition("=")[0])
        for axis in before if place != ("sweep",) else ():
            if axis not in session.sweep:
                print_warning(f"after {assignment} there is no {axis.path}, so it is not varied.")
            elif axis.place == place:
                print_warning(f"the sweep varies {axis.path}, so {assignment} changes no cell.")
    return session


def require_outputs(tables: Iterable[Path | None], figures: Iterable[Path | None], coming: Path | None = None) -> None:
    """Find now, not after a long run, what would make an export fail. ``coming`` is a folder about to be made."""
    pictures = list(filter(None, figures))
    for path in filter(None, (*tables, *pictures)):
        folder = path.absolute().parent
        if not folder.is_dir() and not (coming and coming.absolute().is_relative_to(folder)):
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        # A pipe or a device is written to, and needs nothing of its folder.
        if os.path.isfile(path) or not os.path.exists(path):  # noqa: PTH110, PTH113
            folder = Path(os.path.realpath(path)).parent
            if folder.is_dir() and not os.access(folder, os.W_OK):
                raise InputError(f"cannot write {path}: the folder {folder} is read-only")
    if pictures:
        from driftlab.gui.libraries import require_qt

        require_qt(display=False)
