"""``--plugin``"""

from pathlib import Path

import click

from driftlab.core import stdout
from driftlab.plugins import load_file

_FLAG = "--plugin"


def accept_plugins(command: click.Command) -> None:
    option = click.Option(
        [_FLAG],
        type=click.Path(path_type=Path),
        multiple=True,
        metavar="FILE",
        expose_value=False,
        callback=lambda context, option, paths: [stdout.reserved()(load_file)(path) for path in paths],
        help="Run a Python file that adds learners or streams. May be repeated.",
    )
    command.params.append(option)


def after_plugins(arguments: list[str]) -> int:
    """Where the first argument is that is not one of these options."""
    position = 0
    while position < len(arguments) and arguments[position].partition("=")[0] == _FLAG:
        position += 2 if arguments[position] == _FLAG else 1
    return position
