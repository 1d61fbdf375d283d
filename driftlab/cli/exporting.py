"""``driftlab export``"""

import sys
from pathlib import Path

import click

from driftlab.charts.rows import FORMATS, Format, export_stream, stream_text
from driftlab.cli.options import set_option
from driftlab.cli.terminal import progress
from driftlab.errors import InputError
from driftlab.session.edits import assign_text
from driftlab.session.examples import load_path_or_example
from driftlab.tables.table import unreported


@click.command("export")
@click.argument("source", metavar="SESSION")
@click.argument("out", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--format", type=click.Choice(FORMATS), help="[default: by the extension of OUT]")
@set_option
def export_command(source: str, out: Path, format: Format | None, assignments: tuple[str, ...]) -> None:
    """Write the examples of SESSION's first repeat to OUT, as CSV or as ARFF. With - they go to standard output."""
    session = load_path_or_example(source)
    for assignment in assignments:
        session = assign_text(session, assignment)
    if out == Path("-"):
        sys.stdout.buffer.writelines(stream_text(session, format or "csv", unreported))
        return
    format = format or next((known for known in FORMATS if out.suffix.lower() == f".{known}"), None)
    if format is None:
        raise InputError(f"{out} ends in neither .csv nor .arff; rename it, or give --format")
    with progress() as report:
        export_stream(session, out, format, report)
