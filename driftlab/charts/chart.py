"""The contents of one panel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from driftlab.core.errors import InputError
from driftlab.core.schema import Floats, Integers, Task
from driftlab.metrics.registry import METRICS
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.session.figure_style import CurveStyle, LegendPlace
from driftlab.simulation.result import RunData
from driftlab.simulation.space.scene import Scene
from driftlab.streams.steering import Intervention
from driftlab.tables.time_axis import TimeAxis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_AUTOMATIC = CurveStyle.model_construct()
AWAITING, UNLABELLED = "awaiting labels", "no labels"
WARM_UP_SHARE = 0.01
"""The first errors of a run are extreme. On a linear axis they may leave the plot rather than flatten the rest."""

Style = Literal[
    "measured",
    "risk",
    "bound",
    "void",
    "floor",
    "quantity",
    "guide",
    "area",
    "ink",
    "histogram",
    "points",
    "events",
    "bins",
    "target",
    "prediction",
]
"""How a line is drawn.

"void" is a bound's formula where it is no guarantee.
"floor" is a lower bound at single steps, and "guide" a reference line. "quantity" and "area" belong to no learner and
have their own colours. "ink" has the text colour. "events" are markers: alarms or, as variant 1, warnings.
"bins" are joined points with error bars. "target" and "prediction" are the values of examples, or their means.
"""


@dataclass(frozen=True, eq=False)
class Line:
    """A measured curve with its 95% band, or a bound. A two-sided bound has both edges and no middle."""

    key: str
    """Its name in ``view.hidden``."""
    label: str
    colour: int
    """The index of its learner, which has the same colour everywhere."""
    steps: Integers
    values: Floats | None
    low: Floats | None = None
    high: Floats | None = None
    style: Style = "measured"
    hidden: bool = False
    variant: int = 0
    """Selects a dash pattern and a shade, to distinguish the bounds of one learner. A risk of variant 1 is faint."""
    base: Floats | None = None
    """The lower edge of a stacked area."""
    segment_at: Callable[[int, float], tuple[float, float, str]] | None = None
    """For a point's index and a height within an area: the bottom, top and description of the segment there."""
    pinned_run: int = 0
    """Which pinned run it belongs to, counted from 1."""
    counts: Floats | None = None
    """The number of examples behind each point of "bins"."""
    sizes: Floats | None = None
    """The size of each of its "points", from 0 for the smallest to 1."""
    short_label: str = ""
    """What to write beside the curve or in a crowded legend, if ``label`` says more than is needed to identify it."""
    look: CurveStyle = _AUTOMATIC
    """What a figure's style changes in how it is drawn."""

    def curves(self) -> dict[str, Floats]:
        """Its columns of numbers, by name."""
        columns = {self.label: self.values, f"{self.label} (low)": self.low, f"{self.label} (high)": self.high}
        return {name: values for name, values in columns.items() if values is not None}


@dataclass(frozen=True, eq=False)
class MemberWeights:
    """One member of an ensemble, at the steps of its ``WeightLayers``."""

    number: int
    label: str
    shares: Floats
    levels: Floats


@dataclass(frozen=True, eq=False)
class WeightLayers:
    """Shares of a whole over time, as [layer, step]; NaN where a layer does not exist. They may be negative."""

    labels: tuple[str, ...]
    steps: Integers
    shares: Floats
    style: Literal["stacked", "heat-map"]
    named: bool
    """Whether the layers are few and have names that are worth a legend."""
    span: int
    """How many consecutive members each layer combines."""
    levels: Floats
    """What a heat map shows: the shares if the layers are named, and otherwise each weight over the mean size."""
    max_level: float
    """The level at the end of the colour scale."""
    member_count: int
    member_weights: Callable[[int], MemberWeights]
    """Gives the weights of one member by its number, from 1."""
    selected: MemberWeights | None


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    learner: str
    classes: tuple[str, ...]
    counts: Floats
    """[true class, predicted class]"""

    @property
    def row_shares(self) -> Floats:
        return divide_or_nan(self.counts, self.counts.sum(axis=1, keepdims=True))


class ViewState(NamedTuple):
    """What a run's charts depend on besides its data and its session's saved ``view``."""

    scene: Scene | str | None = None
    """The contents of the space panel, or the reason why there are none."""
    pinned_runs: tuple[RunData, ...] = ()
    """Other runs, drawn faintly behind this one."""
    draft: bool = False
    """Whether the chart is on screen for one frame only, and so needs no more points than there are pixels."""


NO_VIEW_STATE = ViewState()


@dataclass(frozen=True, eq=False)
class SpaceContents:
    """The scene of the space panel, with its names and caption."""

    scene: Scene
    names: tuple[str, ...]
    """The names of all the run's learners."""
    hidden: frozenset[str]
    caption: str


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    y_label: str = ""
    length: int = 1
    lines: tuple[Line, ...] = ()
    layers: WeightLayers | None = None
    zoom: tuple[int, int] | None = None
    """The steps in view, if not all."""
    drifts: tuple[int, ...] = ()
    spans: tuple[tuple[int, int], ...] = ()
    """The start and end of each change that takes time."""
    unlabelled: tuple[tuple[int, int], ...] = ()
    """The start and end of each long range without labels, before the last label."""
    awaiting: tuple[int, int] | None = None
    """The range after the last label."""
    interventions: tuple[Intervention, ...] = ()
    task: Task = "classification"
    """That of the run, which says what the noise of an intervention means."""
    drifts_in_legend: bool = False
    """Whether its legend says what the drift marks are. One panel is enough."""
    is_rate: bool = False
    """Whether the values are probabilities, shown in percent."""
    is_amount: bool = False
    """Whether the values are small sizes, shown from 0 up. Otherwise they are counts."""
    any_scale: bool = False
    """Whether the values may be of any size, as those of a numeric target are."""
    digits: int | None = None
    """How many significant digits tell its values apart, if they are a target's."""
    y_offset: float = 0
    """What is subtracted from the labels of the vertical axis, where they would otherwise be too long."""
    fit_limits: tuple[float, float] | None = None
    """Values beyond these do not stretch the vertical axis."""
    log_x: bool = False
    log_y: bool = False
    x_label: str = ""
    """The title of a horizontal axis that is not time. Such a chart has an ``x_range``, and floats for steps."""
    x_range: tuple[float, float] | None = None
    x_values: tuple[float, ...] = ()
    """The values to label on that axis, if not round numbers."""
    y_range: tuple[float, float] | None = None
    """The vertical range, if it is fixed."""
    time_axis: TimeAxis | None = None
    """The time of each example, where the axis shows that in place of their number."""
    note: str = ""
    """If there is nothing to draw, the reason."""
    space: SpaceContents | None = None
    """If set, it is drawn in place of lines and axes."""
    confusion: ConfusionMatrix | None = None
    window: tuple[int, int] | None = None
    """For a chart of one window: the numbers of examples before it and at its end."""
    metric: str = ""
    """The key of the metric that its values are, or are differences in."""
    smoothing: int | str | None = None
    """The window that its curves really use, if they use one."""
    limits: tuple[float, float] | None = None
    """The lowest and highest value that the metric can have."""
    remarks: tuple[str, ...] = ()
    """Text for the legend, on what is shown or left out."""
    legend: LegendPlace = "auto"
    short_title: str = ""
    """The title without the learner's name, for a panel that shows that beside it."""
    x_title: str | None = None
    """What a figure's style calls the horizontal axis."""
    draft: bool = False
    """Whether it is one frame of a run that is under way."""

    @property
    def x_axis_title(self) -> str:
        if self.x_title is not None:
            return self.x_title
        return self.time_axis.title if self.time_axis else self.x_label or "Examples"

    @property
    def is_count(self) -> bool:
        return not (self.is_rate or self.is_amount or self.metric or self.any_scale)

    def format_step(self, step: float) -> str:
        time = self.time_axis.label(step) if self.time_axis else ""
        return f"{time}, after {step:,} examples" if time else f"After {step:,} examples"

    def missing_labels_text(self, step: float) -> str:
        """The tooltip's text for a step in a range without labels, or an empty string."""
        if self.awaiting and self.awaiting[0] < step <= self.awaiting[1]:
            return AWAITING
        return UNLABELLED if any(start < step <= end for start, end in self.unlabelled) else ""

    def format_value(self, value: float) -> str:
        if self.metric and not self.is_rate and value == value:
            return METRICS[self.metric].format(value)
        if self.digits and value == value:
            return f"{value:,.0f}" if 10 ** (self.digits - 1) <= abs(value) < 1e17 else f"{value:,.{self.digits}g}"
        return format_value(value, self.is_rate)


def as_note(error: InputError) -> str:
    """Why a panel is empty, as a sentence."""
    return f"{error.reason[0].upper()}{error.reason[1:]}."


def format_value(value: float | None, is_rate: bool) -> str:
    if value is None or value != value:
        return "–"
    if is_rate:
        return f"{value:.2%}" if value == 0 or abs(value) >= 0.001 else f"{100 * value:.2g}%"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def format_count(count: float) -> str:
    """A mean over repeats need not be whole."""
    return f"{count:,.0f}" if count >= 100 else f"{count:.3g}"


def format_share(share: float) -> str:
    """Short, but never rounded to none or all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.0%}" if 0.1 <= share <= 0.99 or share in (0, 1) else f"{share:.1%}"


def format_step(step: int, time_axis: TimeAxis | None, is_start: bool = False) -> str:
    """A step with its time. What starts after so many examples has the time of the next one."""
    time = time_axis.label(step + is_start) if time_axis else ""
    return f"{step:,} ({time})" if time else f"{step:,}"


def power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPTS)}"
