"""The ``driftlab`` command."""

import json
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from driftlab import logbook
from driftlab.cli.auditing import audit_command
from driftlab.cli.calculating import bound_command, plan_command
from driftlab.cli.desktop import desktop_command
from driftlab.cli.diagnosing import changed_command
from driftlab.cli.exporting import export_command
from driftlab.cli.inspecting import inspect_command
from driftlab.cli.listing import list_command
from driftlab.cli.plugging import accept_plugins, after_plugins
from driftlab.cli.reproducing import reproduce_command
from driftlab.cli.running import run_command
from driftlab.cli.sweeping import sweep_command
from driftlab.component import nearest
from driftlab.errors import InputError
from driftlab.session.places import path_of

_FAULT = 1
_BAD_INPUT = 2
_INTERRUPTED = 130
_WITHOUT_KINDS = {"inspect", "bound", "plan", "audit", "reproduce", "desktop-entry"}


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, subcommand_metavar="[FILE | COMMAND ...]")
@click.version_option(package_name="driftlab")
def _driftlab() -> None:
    """A lab for learning under drift.

    With no command it opens the window: on FILE, if given, which is a session, a data file, an exported PNG or
    the name of an example.
    """


@_driftlab.command("open", hidden=True)
@click.argument("file", required=False)
def _open_command(file: str | None) -> int:
    from driftlab.gui.libraries import require_qt
    from driftlab.session.examples import examples

    if file is not None and not os.path.lexists(file) and file not in examples():
        hint = f"; {nearest(file, [*_driftlab.commands, *examples()])}" if Path(file).stem == file else ""
        raise InputError(f"there is no file, example or command called {file!r}{hint}")
    require_qt(display=True)
    from driftlab.gui.application import open_window

    return open_window(file)


_driftlab.add_command(run_command)
_driftlab.add_command(sweep_command)
_driftlab.add_command(changed_command)
_driftlab.add_command(export_command)
_driftlab.add_command(list_command)
_driftlab.add_command(inspect_command)
_driftlab.add_command(bound_command)
_driftlab.add_command(plan_command)
_driftlab.add_command(audit_command)
_driftlab.add_command(reproduce_command)
_driftlab.add_command(desktop_command)
accept_plugins(_driftlab)
for _name in _driftlab.commands.keys() - _WITHOUT_KINDS:
    accept_plugins(_driftlab.commands[_name])


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    if arguments is None:
        logbook.watch_for_crashes()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    position = after_plugins(arguments)
    first = "".join(arguments[position : position + 1])
    if position <= len(arguments) and not (first in _driftlab.commands or first.startswith("-")):
        arguments.insert(position, "open")
    try:
        return _driftlab.main(arguments, "driftlab", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return _BAD_INPUT
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        if remedy := error.remedy:
            value = remedy.value if isinstance(remedy.value, str) else json.dumps(remedy.value)
            click.echo(f"{remedy.text} with --set {shlex.quote(f'{path_of(remedy.place)}={value}')}", err=True)
        return _BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return _INTERRUPTED
    except Exception as error:
        details = logbook.details(error)
        path = logbook.write(details)
        click.echo(f"Something went wrong in driftlab or a plug-in. {logbook.summary(error)}", err=True)
        click.echo(f"The details are in {path}" if path else details, err=True)
        return _FAULT
