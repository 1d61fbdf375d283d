"""Tables and progress in the terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from driftlab.charts.tables import Column
from driftlab.streams.base import Report
from driftlab.tables.table import unreported

_UNLIMITED_WIDTH = 10_000


def print_table(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> None:
    """Print the columns that are not empty throughout. Only text is ever wrapped, and only on a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    used = [index for index in range(len(columns)) if any(row[index] not in ("", "–") for row in rows)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in (columns[index] for index in used):
        table.add_column(column.title, justify="right" if column.numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(row[index])) for index in used))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as capture:
        console.print(table)
    _write(capture.get().splitlines())


def print_lines(lines: Sequence[str]) -> None:
    _write([printable(line) for line in lines])


def print_warning(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def print_error(text: str) -> None:
    click.echo(f"Error: {printable(text)}", err=True)


def _write(lines: Sequence[str]) -> None:
    text, encoding = "".join(f"{line.rstrip()}\n" for line in lines), sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "replace").decode(encoding))


def printable(text: str) -> str:
    """A name from a session must not be able to send the terminal commands."""
    return "".join(character if character.isprintable() else " " for character in text)


@contextmanager
def progress() -> Iterator[Report]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield unreported
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda activity, share: bar.update(task, description=printable(activity), completed=share or 0)
