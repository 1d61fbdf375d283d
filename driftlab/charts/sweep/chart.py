"""What a chart of a sweep holds beyond its lines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from driftlab.charts.chart import Chart

State = Literal["done", "pending", "failed"]
Ticks = tuple[tuple[float, str], ...]


class CellPoint(NamedTuple):
    """Where a cell of the grid is on a chart. A failed or pending one has no height on a line plot."""

    cell: int
    x: float
    y: float
    state: State
    about: Callable[[], str]
    """What pointing at it reads out."""
    text: str = ""
    level: float = float("nan")
    """Its place on a heat map's scale of colours, from 0 to 1."""
    best: bool = False


class Mark(NamedTuple):
    """A value that falls between the cells of a heat map."""

    x: float
    y: float
    text: str
    beyond: int
    """The side on which it lies outside the grid, or 0."""


@dataclass(frozen=True)
class Heat:
    rows: Ticks
    scale: Ticks
    """Levels of colour, and the values that they stand for."""
    best: str = ""
    """What the cells that are marked as best are best of."""
    marks: tuple[Mark, ...] = ()
    marks_across: bool = True
    """Whether the marks are values of the horizontal parameter."""


class Place(NamedTuple):
    name: str
    colour: int
    rank: float


@dataclass(frozen=True)
class Diagram:
    """A critical-difference diagram."""

    places: tuple[Place, ...]
    """From the best."""
    groups: tuple[tuple[int, int], ...]
    difference: float
    verdict: str


@dataclass(frozen=True, eq=False)
class SweepChart(Chart):
    """Its titles are plain text."""

    columns: Ticks = ()
    spots: tuple[CellPoint, ...] = ()
    heat: Heat | None = None
    diagram: Diagram | None = None
