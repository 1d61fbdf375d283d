"""The tables of a sweep, for the window, the terminal and files alike."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from driftlab.charts.sweep.axes import Dimension
from driftlab.charts.sweep.heat import optima, tuned
from driftlab.charts.sweep.ranks import contest, obstacle, ranked_over
from driftlab.charts.sweep.slice import MEASURES, Measure, SweepSlice
from driftlab.charts.tables import LEARNER_COLUMNS, Cell, Column, Row
from driftlab.core.errors import InputError
from driftlab.simulation.metrics.classification import finite_or_none

_WIDEST_GRID = 50
_LEARNER, _NOTE = LEARNER_COLUMNS[0], Column("Note", "Why a figure is missing.", numeric=False)
_LOW, _HIGH = (
    Column(f"95% {end}", f"The {end} end of Student's interval for the mean over repeats.", optional=True)
    for end in ("low", "high")
)


class SweepTable(NamedTuple):
    title: str
    columns: list[Column]
    rows: Iterator[tuple[int | None, Row]]
    """Each with the cell that it speaks of. They are made as they are read, since there may be millions."""
    note: str = ""


def cells_table(part: SweepSlice) -> SweepTable:
    error, *others = MEASURES.values()

    def rows() -> Iterator[tuple[int, Row]]:
        for cell, learner in itertools.product(range(len(part.result.cells)), range(len(part.names) or 1)):
            state, name = part.state(cell, learner), (part.names or ["–"])[learner]
            cells = (
                *_settings(part, cell, part.dimensions),
                Cell(name),
                *(_figure(error, value) for value in part.estimate(cell, learner, error)),
                *(_figure(measure, part.value(cell, learner, measure)) for measure in others),
                Cell(_missing(part, cell, learner)),
            )
            yield cell, Row(cells, None, state == "failed")

    first, *rest = (Column(part.title(one), "", optional=one is not error) for one in MEASURES.values())
    return SweepTable("Cells", [*map(_column, part.dimensions), _LEARNER, first, _LOW, _HIGH, *rest, _NOTE], rows())


def grid_table(part: SweepSlice) -> SweepTable:
    """The heat map in figures."""
    across, up = part.x_dimension, part.y_dimension
    assert up is not None

    def rows() -> Iterator[tuple[None, Row]]:
        for level in up.order:
            cells = [part.cell({across: at, up: level}) for at in across.order]
            figures = (_figure(part.measure, part.value(cell, part.learner, part.measure)) for cell in cells)
            note = next(filter(None, (_missing(part, cell, part.learner) for cell in cells)), "")
            yield None, Row((*_settings(part, cells[0], [up]), *figures, Cell(note)), None)

    columns = [_column(up), *(Column(across.setting(at), across.axis.path) for at in across.order), _NOTE]
    title = f"{part.title(part.measure)} of {part.names[part.learner]}{part.holding([across, up])}"
    return SweepTable(title, columns, rows())


def differences_table(part: SweepSlice) -> SweepTable:
    def rows() -> Iterator[tuple[int, Row]]:
        pairs = list(itertools.combinations(range(len(part.names)), 2))
        for cell, (other, one) in itertools.product(range(len(part.result.cells)), pairs):
            figures, verdict = [Cell("–")] * 3, _missing(part, cell, one) or _missing(part, cell, other)
            if found := part.difference(cell, one, other):
                known = [Cell(f"{value:+.2%}", value) for value in (found.mean, *(found.interval or ()))]
                figures[: len(known)] = known
                better = f"{part.names[one if found.sign < 0 else other]} is better"
                verdict = found.caveat.capitalize() or (better if found.sign else "Not told apart")
            names = Cell(part.names[one]), Cell(part.names[other])
            cells = *_settings(part, cell, part.dimensions), *names, *figures, Cell(verdict)
            yield cell, Row(cells, None, part.state(cell, one, other) == "failed")

    measure = part.title(part.paired_measure).lower()
    columns = [
        *map(_column, part.dimensions),
        _LEARNER,
        Column("Against", "The learner whose figure is subtracted.", numeric=False),
        Column("Difference", f"In {measure}, taken repeat by repeat and averaged."),
        _LOW,
        _HIGH,
        Column("Verdict", "Whether the interval leaves out 0.", numeric=False),
    ]
    note = "Each interval stands alone: where learners are equal, one in twenty still leaves out 0."
    return SweepTable(f"Paired differences in {measure}", columns, rows(), note)


def best_table(part: SweepSlice) -> SweepTable:
    own = tuned(part)
    assert own is not None
    others = [one for one in (part.x_dimension, part.y_dimension) if one and one is not own]

    def rows() -> Iterator[tuple[int, Row]]:
        for cells, best, minimiser in optima(part, own):
            cell, found = cells[best[0] if best else 0], [Cell("–")] * 2
            if best:
                value = part.value(cell, part.learner, part.measure)
                found = [*_settings(part, cell, [own]), _figure(part.measure, value)]
            edge = best and own.numbers is not None and best[0] in (own.order[0], own.order[-1])
            note = "One of several that tie" if len(best) > 1 else "At the edge of the grid" if edge else ""
            theory = Cell("–" if minimiser is None else f"{minimiser:,.6g}", minimiser)
            yield cell, Row((*_settings(part, cell, others), *found, theory, Cell(note)), None)

    columns = [
        *map(_column, others),
        Column("Measured best", f"{own.title}, of the values tried.", own.numbers is not None),
        Column(part.title(part.measure), "At the measured best."),
        Column("Bound's minimiser", "The value at which the learner's bound is least.", optional=True),
        _NOTE,
    ]
    return SweepTable(f"The best of {own.title}{part.holding([own, *others])}", columns, rows())


def streams_table(part: SweepSlice) -> SweepTable:
    title = f"{part.title(part.measure)} and rank on each stream{part.holding(ranked_over(part))}"
    if (found := contest(part)) is None:
        return SweepTable(title, [_NOTE], iter(()))

    def rows() -> Iterator[tuple[int, Row]]:
        for name, cell, *figures in zip(found.streams, found.cells, found.values, found.ranking.ranks, strict=True):
            pairs = zip(*(one.tolist() for one in figures), strict=True)
            cells = (Cell(f"{part.measure.spell(value)} ({place:g})", value) for value, place in pairs)
            yield cell, Row((Cell(name), *cells, Cell("")), None)

    columns = [Column("Stream", "", numeric=False), *(Column(one.name, "") for one in found.entrants), _NOTE]
    return SweepTable(title, columns, rows())


def ranks_table(part: SweepSlice) -> SweepTable:
    title = f"Mean rank by {part.title(part.measure).lower()}{part.holding(ranked_over(part))}"
    columns = [
        _LEARNER,
        Column("Mean rank", "Over the streams, from 1 for the best. Learners that tie share their places."),
        Column("Better than", "The learners behind it by the critical difference or more.", numeric=False),
    ]
    if (found := contest(part)) is None:
        return SweepTable(title, columns, iter(()))
    order, means, rows = found.ranking.order, found.ranking.means.tolist(), []
    for place, index in enumerate(order):
        beaten = [
            found.entrants[other].name for other in order[place + 1 :] if found.ranking.pair_differs(index, other)
        ]
        cells = Cell(found.entrants[index].name), Cell(f"{means[index]:.2f}", means[index]), Cell("; ".join(beaten))
        rows.append((None, Row(cells, found.entrants[index].learner)))
    return SweepTable(title, columns, iter(rows), found.verdict)


TABLES: dict[str, Callable[[SweepSlice], SweepTable]] = {
    "cells": cells_table,
    "grid": grid_table,
    "best": best_table,
    "differences": differences_table,
    "streams": streams_table,
    "ranks": ranks_table,
}


def available_tables(part: SweepSlice) -> list[str]:
    ranked = not obstacle(part)
    fits = {"cells": True, "best": tuned(part), "differences": len(part.names) > 1, "streams": ranked, "ranks": ranked}
    fits["grid"] = bool(part.y_dimension and part.names) and len(part.x_dimension.labels) <= _WIDEST_GRID
    return [name for name in TABLES if fits[name]]


def sweep_table(part: SweepSlice, name: str) -> SweepTable:
    if name not in (names := available_tables(part)):
        raise InputError(f"this sweep has no table {name!r}; choose one of {', '.join(names)}")
    return TABLES[name](part)


def _column(dimension: Dimension) -> Column:
    return Column(dimension.title, dimension.axis.path, dimension.numbers is not None)


def _settings(part: SweepSlice, cell: int, shown: Sequence[Dimension]) -> Iterator[Cell]:
    position = part.result.grid.position(cell)
    for one in shown:
        at = position[one.number]
        yield Cell(one.labels[at], None if one.numbers is None else one.axis.values[at])


def _figure(measure: Measure, value: float) -> Cell:
    return Cell(measure.spell(value), finite_or_none(value))


def _missing(part: SweepSlice, cell: int, learner: int) -> str:
    state = part.state(cell, learner)
    if state == "failed":
        return f"Failed: {part.without_folders(str(part.failure(cell, learner)))}"
    return "Not run yet" if state == "pending" else ""
