"""The charts of a sweep, and those that make up its figure."""

from collections.abc import Callable, Iterable

import numpy as np

from driftlab.charts.chart import Chart
from driftlab.charts.panels import ALL
from driftlab.charts.sweep.axes import Dimension
from driftlab.charts.sweep.chart import SweepChart
from driftlab.charts.sweep.heat import heat_chart
from driftlab.charts.sweep.lines import differences_chart, fanned, lines_chart
from driftlab.charts.sweep.ranks import obstacle, ranked_over, ranks_chart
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


def available_panels(part: SweepSlice) -> list[str]:
    """The charts that this sweep can fill."""
    fits = {
        "heat-map": part.y_dimension,
        "lines": True,
        "differences": len(part.names) > 1,
        "ranks": not obstacle(part),
    }
    return [name for name in SWEEP_PANELS if part.names and fits[name]]


def selected_panel(part: SweepSlice) -> str:
    names, asked = available_panels(part) or ["lines"], part.result.session.view.sweep.chart
    return asked if asked in names else names[0]


def plotted_dimensions(part: SweepSlice, panel: str) -> list[Dimension]:
    """The paths that a chart shows whole. It holds each of the others at one value."""
    if panel == "ranks":
        return ranked_over(part)
    second = {"heat-map": part.y_dimension, "lines": fanned(part)}.get(panel)
    return [part.x_dimension, second] if second else [part.x_dimension]


def sweep_chart(part: SweepSlice, panel: str) -> SweepChart:
    if not part.names:
        return SweepChart("Sweep", note="A study has no one figure to draw. Open a cell to see its own.")
    return SWEEP_PANELS[panel](part)


def require_sweep_panel(session: Session, panel: str) -> None:
    """Refuse, before it has run, a chart that a sweep could not fill."""
    part = SweepSlice(SweepResult.pending(session))
    if panel not in (ALL, *SWEEP_PANELS):
        raise InputError(f"a sweep has no panel {panel!r}; choose one of {', '.join([ALL, *SWEEP_PANELS])}")
    if (name := selected_panel(part) if panel == ALL else panel) not in available_panels(part):
        raise InputError(f"the {name} panel is empty. {sweep_chart(part, name).note}")


def sweep_figure(result: SweepResult, panel: str = ALL) -> dict[str, SweepChart]:
    """One chart; or the one in view, with the ranks under it where whole streams are compared."""
    require_sweep_panel(result.session, panel)
    part = SweepSlice(result)
    names = [selected_panel(part) if panel == ALL else panel]
    if panel == ALL and "ranks" in available_panels(part) and any(axis.scope == ("stream",) for axis in result.axes):
        names = ["lines" if names == ["ranks"] else names[0], "ranks"]
    return {name: sweep_chart(part, name) for name in names}


def sweep_caption(result: SweepResult, charts: Iterable[Chart]) -> str:
    """What a reader must know to trust the figure."""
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
