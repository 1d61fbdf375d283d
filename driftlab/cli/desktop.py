"""``driftlab desktop-entry``"""

import click

from driftlab import desktop
from driftlab.cli.terminal import print_lines, print_warning


@click.command("desktop-entry", short_help="Add driftlab to a Linux desktop's menu, or remove it.")
@click.argument("action", type=click.Choice(["install", "remove"]), default="install")
def desktop_command(action: str) -> None:
    """Put driftlab in the applications menu, with its icon, and let it open .driftlab files; or undo that.

    The files go under XDG_DATA_HOME, by default ~/.local/share.
    """
    home, was_installed = desktop.data_home(), desktop.is_installed()
    for warning in desktop.install() if action == "install" else desktop.remove():
        print_warning(warning)
    if action == "install":
        print_lines([f"Wrote {home / name}" for name in desktop.FILES])
    else:
        print_lines([f"Removed the desktop entry from {home}" if was_installed else f"There is no entry in {home}"])
