"""``driftlab run``"""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from driftlab.charts import tables
from driftlab.charts.changes import CHANGE_COLUMNS, change_rows
from driftlab.charts.ghosts import require_ghosts
from driftlab.charts.panels import ALL, PANELS, figure, relevant, require_panel
from driftlab.charts.sheet import curves_csv
from driftlab.charts.space import SPACE
from driftlab.charts.study import summary
from driftlab.cli.explaining import explain_bounds
from driftlab.cli.keeping import kept_files, recalled, store
from driftlab.cli.options import (
    OUT,
    FigureRequest,
    SessionRequest,
    figure_options,
    inputs_of,
    require_outputs,
    session_options,
)
from driftlab.cli.sweeping import sweep_instead
from driftlab.cli.terminal import echo, print_error, print_json, print_table, print_warning, progress
from driftlab.files import write_atomically
from driftlab.results.kept import beside
from driftlab.simulation.crew import MOST_WORKERS
from driftlab.simulation.loop import run
from driftlab.simulation.result import Result
from driftlab.simulation.space.lens import run_and_look


@click.command("run")
@click.argument("source", metavar="SESSION")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--explain", is_flag=True, help="Also print each bound's formula, numbers and assumptions.")
@click.option("--csv", type=OUT, metavar="OUT", help="Write the curves.")
@figure_options(f"{', '.join(PANELS)}, or a study's plot")
@session_options
@click.option("--until", type=click.IntRange(1), metavar="STEP", help="Stop at this step, as the scrubber does.")
@click.option("--ghost", "ghosts", multiple=True, metavar="SESSION", help="Also run this, and draw its curves behind.")
@click.option("--workers", type=click.IntRange(1, MOST_WORKERS), metavar="N", help="Cores to use.  [default: all]")
@click.option("--keep", is_flag=True, help="Keep the results beside the session file.")
@click.option("--keep-as", type=OUT, metavar="OUT", help="Save the session as run, and keep the results beside that.")
@click.option("--kept", is_flag=True, help="Use the results that are kept beside the session file, and run nothing.")
def run_command(
    source: str,
    as_json: bool,
    explain: bool,
    csv: Path | None,
    assignments: tuple[str, ...],
    locations: tuple[Path, ...],
    accept_changed_data: bool,
    until: int | None,
    ghosts: tuple[str, ...],
    workers: int | None,
    keep: bool,
    keep_as: Path | None,
    kept: bool,
    **figure_values: Any,
) -> int:
    """Run SESSION without a window: a session file, an exported PNG, a data file or the name of an example."""
    request = SessionRequest(assignments, locations, accept_changed_data)
    session = request.load(source)
    if session.sweep:
        return sweep_instead(session)
    wanted = FigureRequest(**figure_values)
    page, panel = wanted.page(), wanted.panel
    # What would make the export fail is found now, not after a long run.
    require_panel(session, panel)
    others = [request.load(ghost, edited=False) for ghost in ghosts]
    require_ghosts(session, others)
    inputs = inputs_of((source, *ghosts), session, *others)
    if keep:
        inputs.pop(beside(Path(source)), None)
    require_outputs((csv, *kept_files(session, source, keep, keep_as, kept, until)), wanted.paths, inputs)

    with progress() as report:
        shows_space = (csv or wanted.paths) and SPACE in (relevant(session) if panel == ALL else [panel])
        runner = run_and_look if shows_space else run
        result = recalled(session, source) if kept else runner(session, workers, report=report, until=until)
        result = replace(result, ghosts=tuple(run(other, workers, report=report) for other in others))
    for warning in result.warnings:
        print_warning(warning)
    # Files come first, since a reader that closes the pipe ends the program. A failure must not lose the figures.
    with ExitStack() as afterwards:
        afterwards.callback(_print, result, as_json, explain)
        if keep or keep_as:
            afterwards.callback(store, result, source, keep_as)
        if csv:
            write_atomically(csv, curves_csv(figure(result, panel)).encode(), inputs)
        wanted.write(result, page)
    failures = [pair for pair in zip(result.session.names, result.traces, strict=True) if pair[1].failure]
    for name, trace in failures:
        print_error(f"{name} failed: {trace.failure}")
    return 1 if failures else 0


def _print(result: Result, as_json: bool, explain: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        _print_tables(result)
        if explain:
            explain_bounds(result)


def _print_tables(result: Result) -> None:
    if result.session.study:
        echo(f"{result.examples:,} trials\n")
        headings, figures = summary(result)
        print_table(headings, [[cell.text for cell in row.cells] for row in figures])
        return
    repeats = result.session.run.repeats
    echo(f"{result.examples:,} examples" + (f", {repeats:,} repeats" if repeats > 1 else ""))
    for columns, rows in (
        (tables.LEARNER_COLUMNS, tables.learner_rows(result)),
        (CHANGE_COLUMNS, change_rows(result)),
        (tables.BOUND_COLUMNS, tables.bound_rows(result)),
    ):
        if rows:
            echo()
            print_table(columns, [[cell.text for cell in row.cells] for row in rows])
