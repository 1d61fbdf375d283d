"""``driftlab desktop-entry``"""

import click

from driftlab.cli.terminal import print_lines, print_warning
from driftlab.core import desktop_entry


@click.command("desktop-entry", short_help="Add driftlab to a Linux desktop's menu, or remove it.")
@click.argument("action", type=click.Choice(["install", "remove"]), default="install")
def desktop_command(action: str) -> None:
    """Put driftlab in the applications menu, with its icon, and let it open .driftlab files; or undo that.

    The files go under XDG_DATA_HOME, by default ~/.local/share.
    """
    home, was_installed = desktop_entry.data_home(), desktop_entry.is_installed()
    for warning in desktop_entry.install() if action == "install" else desktop_entry.remove():
        print_warning(warning)
    if action == "install":
        print_lines([f"Wrote {home / name}" for name in desktop_entry.FILES])
    else:
        print_lines([f"Removed the desktop entry from {home}" if was_installed else f"There is no entry in {home}"])
