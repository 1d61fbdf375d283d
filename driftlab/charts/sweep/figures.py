"""The charts of a sweep, and those that make up its figure."""

from collections.abc import Callable, Iterable

import numpy as np

from driftlab.charts.chart import Chart
from driftlab.charts.panels import ALL
from driftlab.charts.sweep.axes import Dimension
from driftlab.charts.sweep.chart import SweepChart
from driftlab.charts.sweep.heat import heat_chart
from driftlab.charts.sweep.lines import differences_chart, lines_chart, series_dimension
from driftlab.charts.sweep.ranks import ranked_dimensions, ranks_chart, why_no_ranks
from driftlab.charts.sweep.slice import SweepSlice
from driftlab.core.errors import InputError
from driftlab.session.model import Session
from driftlab.sweeps.result import SweepResult

SWEEP_PANELS: dict[str, Callable[[SweepSlice], SweepChart]] = {
    "heat-map": heat_chart,
    "lines": lines_chart,
    "differences": differences_chart,
    "ranks": ranks_chart,
}


def available_panels(sweep: SweepSlice) -> list[str]:
    """The charts that this sweep can fill."""
    available = {
        "heat-map": sweep.y_dimension,
        "lines": True,
        "differences": len(sweep.names) > 1,
        "ranks": not why_no_ranks(sweep),
    }
    return [name for name in SWEEP_PANELS if sweep.names and available[name]]


def selected_panel(sweep: SweepSlice) -> str:
    names, requested = available_panels(sweep) or ["lines"], sweep.result.session.view.sweep.chart
    return requested if requested in names else names[0]


def plotted_dimensions(sweep: SweepSlice, panel: str) -> list[Dimension]:
    """The dimensions whose values a chart shows. Each of the others is fixed at one value."""
    if panel == "ranks":
        return ranked_dimensions(sweep)
    second_dim = {"heat-map": sweep.y_dimension, "lines": series_dimension(sweep)}.get(panel)
    return [sweep.x_dimension, second_dim] if second_dim else [sweep.x_dimension]


def sweep_chart(sweep: SweepSlice, panel: str) -> SweepChart:
    if not sweep.names:
        return SweepChart("Sweep", note="A study has no one figure to draw. Open a cell to see its own.")
    return SWEEP_PANELS[panel](sweep)


def require_sweep_panel(session: Session, panel: str) -> None:
    """Refuse, before it has run, a chart that a sweep could not fill."""
    sweep = SweepSlice(SweepResult.pending(session))
    if panel not in (ALL, *SWEEP_PANELS):
        raise InputError(f"a sweep has no panel {panel!r}; choose one of {', '.join([ALL, *SWEEP_PANELS])}")
    if (name := selected_panel(sweep) if panel == ALL else panel) not in available_panels(sweep):
        raise InputError(f"the {name} panel is empty. {sweep_chart(sweep, name).note}")


def sweep_figure(result: SweepResult, panel: str = ALL) -> dict[str, SweepChart]:
    """One chart; or the one in view, with the ranks under it where whole streams are compared."""
    require_sweep_panel(result.session, panel)
    sweep = SweepSlice(result)
    names = [selected_panel(sweep) if panel == ALL else panel]
    if panel == ALL and "ranks" in available_panels(sweep) and any(axis.scope == ("stream",) for axis in result.axes):
        names = ["lines" if names == ["ranks"] else names[0], "ranks"]
    return {name: sweep_chart(sweep, name) for name in names}


def sweep_caption(result: SweepResult, charts: Iterable[Chart]) -> str:
    """The caption: the stream, the repeats, and whether the sweep is complete."""
    session, scopes = result.session, {axis.scope for axis in result.axes}
    replaced = scopes & {("stream",), ("stream", "path"), ("stream", "name")}
    notes = [] if replaced else [f"Stream: {session.stream.caption}."]
    if session.run.repeats > 1 and not scopes & {("run",), ("run", "repeats")}:
        notes.append(f"Means of {session.run.repeats:,} repeats.")
    if any(line.low is not None and np.isfinite(line.low).any() for chart in charts for line in chart.lines):
        notes.append("The intervals are 95% ones, over the repeats.")
    if result.done < len(result.cells):
        notes.append(f"Stopped after {result.done:,} of {len(result.cells):,} cells.")
    return " ".join(notes)
