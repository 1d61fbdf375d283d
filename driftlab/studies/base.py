"""The study family."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol

from numpy.typing import NDArray

from driftlab.core.component import Component, any_of

Tables = dict[str, dict[str, NDArray[Any]]]
"""Columns of numbers or text by name, in tables by name. The first table is the summary that is printed."""


class Series(NamedTuple):
    column: str
    label: str
    colour: int
    style: Literal["measured", "bound", "histogram", "points", "ink", "guide"] = "measured"
    """Ink is the colour of text, as for what is exact or true. A guide is a thin grey level to go by."""
    variant: int = 0
    """The pattern of a bound's dashes. Above 0, ink is dashed too."""
    low: str = ""
    """With ``high``, the columns of its band."""
    high: str = ""
    table: str = ""
    """With ``x``, where it is, if not where its sketch says."""
    x: str = ""

    @classmethod
    def banded(cls, column: str, label: str, colour: int) -> "Series":
        """A mean whose band is in the columns of the same name that end in ``_low`` and ``_high``."""
        return cls(column, label, colour, low=f"{column}_low", high=f"{column}_high")


class PlotSpec(NamedTuple):
    """One plot, as columns of a table. So a figure shows nothing that the tables lack."""

    title: str
    table: str
    x: str
    """The column that runs across. It is sorted, and whole from the start."""
    across: str
    """The title of the horizontal axis, as ``axis`` is of the vertical one."""
    axis: str
    series: tuple[Series, ...]
    log_x: bool = False
    is_rate: bool = False
    log_y: bool = False
    limits: tuple[float, float] | None = None
    """The vertical range, if it should not follow the curves."""


class StudyState(Protocol):
    """A study under way."""

    def advance(self, start: int, count: int) -> None:
        """Do the next trials. How they are cut into blocks changes nothing."""

    def tables(self) -> Tables:
        """What the trials so far have shown, in arrays that never change again."""


class Study(Component):
    """A question with its own simulation, made of trials."""

    group: ClassVar[str] = "Studies"
    percent_columns: ClassVar[tuple[str, ...]] = ()
    """The columns of its summary that are shown in percent."""

    @property
    def length(self) -> int:
        """The number of trials."""
        raise NotImplementedError

    def start(self, seed: int) -> StudyState:
        raise NotImplementedError

    def warnings(self) -> tuple[str, ...]:
        """What a reader must know of these settings, such as a guarantee that they lose."""
        return ()

    def plot_specs(self) -> dict[str, PlotSpec]:
        """Its plots, by the names that ``--panel`` takes."""
        raise NotImplementedError


AnyStudy = Annotated[Study, *any_of(Study)]
