"""``driftlab export``"""

from pathlib import Path

import click

from driftlab.charts.stream_export import FORMATS, Format, export_stream, stream_text
from driftlab.cli.options import STDOUT, SessionRequest, inputs_of, session_options
from driftlab.cli.terminal import progress
from driftlab.core import stdout
from driftlab.core.errors import InputError
from driftlab.core.files import check_outputs
from driftlab.core.progress import no_progress


@click.command("export")
@click.argument("source", metavar="SESSION")
@click.argument("out", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--format", type=click.Choice(FORMATS), help="[default: by the extension of OUT]")
@session_options
def export_command(source: str, out: Path, format: Format | None, request: SessionRequest) -> None:
    """Write the examples of SESSION's first repeat to OUT, as CSV or as ARFF. With - they go to standard output."""
    session = request.load(source)
    check_outputs([STDOUT if out == Path("-") else out], inputs_of([source], session))
    if out == Path("-"):
        stdout.stream().buffer.writelines(stream_text(session, format or "csv", no_progress))
        return
    format = format or next((known for known in FORMATS if out.suffix.lower() == f".{known}"), None)
    if format is None:
        raise InputError(f"{out} ends in neither .csv nor .arff; rename it, or give --format")
    with progress() as report:
        export_stream(session, out, format, report)
