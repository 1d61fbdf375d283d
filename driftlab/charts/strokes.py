"""How each line of a chart is drawn, for Qt and matplotlib alike. Lengths are in the units of a figure's layout."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

import numpy as np

from driftlab.charts.chart import Line
from driftlab.charts.palette import Palette, mix, to_grey
from driftlab.core.schema import Floats, Integers
from driftlab.session.figure_style import Dash, Marker

DASHES: dict[Dash, tuple[float, ...]] = {
    "solid": (),
    "dashed": (3.5, 2.2),
    "dash-dot": (5, 1.8, 1.2, 1.8),
    "long-dash": (8, 2.5),
    "dash-dot-dot": (4, 1.4, 1, 1.4, 1, 1.4),
    "dotted": (1, 1.8),
}
MARKERS: tuple[Marker, ...] = get_args(Marker)[1:]
MEASURED_STYLES = "measured", "prediction", "quantity", "points", "bins"
"""Their markers are filled. Those of risks and bounds are hollow."""
_BOUND_DASHES = (4.5, 3), (9, 3), (6, 2.5, 1.5, 2.5), (16, 3), (6, 2, 1.5, 2, 1.5, 2)
_WIDTHS = {
    "measured": 1.7,
    "quantity": 1.9,
    "risk": 1.3,
    "histogram": 1.4,
    "void": 2.4,
    "guide": 0.7,
    "ink": 1.1,
    "bins": 1.5,
    "target": 2.2,
    "prediction": 1.1,
}
_GREY_WIDTHS = _WIDTHS | {"measured": 1.3, "quantity": 1.3, "bins": 1.3, "risk": 0.7, "bound": 2.4}
_FILL_ALPHAS = {"area": 150, "histogram": 80, "target": 24}
# On a dark surface, an area would be about as light as the curves over it.
_DARK_FILL_ALPHAS = _FILL_ALPHAS | {"area": 80}
_Z_ORDER = {"measured": 1, "quantity": 1, "risk": 2, "bins": 1}
# Dashes mean a bound, so pinned runs differ in the width of their lines.
_PINNED_ALPHA, _PINNED_WIDTHS = 85, (3.2, 0.9, 5.5, 2)
_FAINT_ALPHA = 55
# The first colour of a layer is too like the first learner's.
_FIRST_LAYER = 1
_MARKER_SPACING, _MIN_MARKER_SPACING = 58, 11


class Stroke(NamedTuple):
    colour: str
    alpha: int
    """From 0 to 255, as is ``fill_alpha``."""
    width: float
    dashes: tuple[float, ...]
    """In widths of the line. A first length near 0 stands for round dots."""
    marker: Marker | None
    hollow: bool
    fill: str
    """The colour of its band or area."""
    fill_alpha: int
    hatch: str

    @property
    def has_dots(self) -> bool:
        return bool(self.dashes) and self.dashes[0] < 0.1


def line_stroke(line: Line, palette: Palette) -> Stroke:
    width, dashes = _width_and_dashes(line, palette.is_grey)
    is_filled, marker = line.style in ("area", "histogram"), line.look.marker
    # Bands that overlap must not add up to the grey of a curve.
    colour, has_grey_band = _colour(line, palette), palette.is_grey and not is_filled
    fill_alphas = _DARK_FILL_ALPHAS if palette.is_dark else _FILL_ALPHAS
    return Stroke(
        colour,
        _PINNED_ALPHA if line.pinned_run else _FAINT_ALPHA if _is_faint(line) else 255,
        width,
        DASHES[line.look.dash] if line.look.dash else dashes,
        None if marker == "none" or is_filled else marker,
        line.style not in (*MEASURED_STYLES, "events"),
        mix(palette.text, 0.24, palette.surface) if has_grey_band else colour,
        100 if has_grey_band else fill_alphas.get(line.style, 42),
        palette.layer_hatch(line.colour + _FIRST_LAYER) if is_filled else "",
    )


def in_drawing_order(lines: Iterable[Line]) -> list[tuple[Line, float]]:
    """Each line with its opacity. An exact risk lies over the noisy error that estimates it, which is then fainter."""
    lines = sorted(lines, key=lambda line: -line.pinned_run or _Z_ORDER.get(line.style, 0) * (not _is_faint(line)))
    with_risk = {line.colour for line in lines if line.style == "risk" and not _is_faint(line)}
    return [(line, 0.6 if line.style == "measured" and line.colour in with_risk else 1) for line in lines]


def marked_points(line: Line, x: Floats, y: Floats, width: float, phase: float) -> Integers:
    """The points that get a marker, of those at ``x`` across a plot: all of a few, and otherwise evenly spaced ones.

    Each curve has its own ``phase``, from 0 to 1, so that curves which coincide do not hide each other's markers.
    """
    shown = np.flatnonzero((x >= -0.5) & (x <= width + 0.5) & np.isfinite(y))
    if len(shown) <= width / _MIN_MARKER_SPACING or (line.style == "points" and line.sizes is None):
        return shown
    # A curve over a short range still gets two.
    first, last = x[shown[0]], x[shown[-1]]
    count = max(round((last - first) / _MARKER_SPACING), 2)
    wanted = first + (np.arange(count) + phase) / count * (last - first)
    return np.unique(shown[np.searchsorted(x[shown], wanted).clip(max=len(shown) - 1)])


def _colour(line: Line, palette: Palette) -> str:
    if own := line.look.colour:
        return to_grey(own) if palette.is_grey else own
    if line.style == "guide":
        return palette.muted
    if line.style == "ink" or (line.style == "target" and not palette.is_grey):
        return palette.text
    if palette.is_grey and line.style in ("bound", "void", "target"):
        return mix(palette.text, 0.5 if line.style == "void" else 0.38, palette.surface)
    if line.style == "area" or (line.style == "quantity" and not palette.is_grey):
        return mix(palette.layer_colour(line.colour + _FIRST_LAYER), 1 if line.style == "area" else 0.87, "#000000")
    colour = palette.learner_colour(line.colour)
    if line.style == "risk" and not _is_faint(line):
        # Halfway to the colour of text, which stands out from the learner's own on either theme.
        return mix(colour, 0.5, palette.text)
    if line.style in ("bound", "floor"):
        # With five dash patterns, three shades tell fifteen bounds of one learner apart.
        return (colour, mix(colour, 0.4, palette.text), mix(colour, 0.72, palette.surface))[line.variant % 3]
    return colour


def _width_and_dashes(line: Line, is_grey: bool) -> tuple[float, tuple[float, ...]]:
    width = (_GREY_WIDTHS if is_grey else _WIDTHS).get(line.style, 1.2)
    if line.pinned_run:
        return _PINNED_WIDTHS[(line.pinned_run - 1) % len(_PINNED_WIDTHS)], ()
    if line.style == "bound":
        dashes = _BOUND_DASHES[line.variant % len(_BOUND_DASHES)]
        return width, tuple(length * (0.65 if is_grey else 1) for length in dashes)
    if line.style == "void":
        # Round dots, since dashes mean a guarantee.
        return width, (0.01, 2.2 + line.variant)
    if line.style == "ink" and line.variant and is_grey:
        # There the measured curves have dashes.
        return width, DASHES["dotted"]
    if line.style == "guide" and line.variant:
        return 1.6, (1, 2.5)
    return width, _BOUND_DASHES[0] if line.style == "ink" and line.variant else ()


def _is_faint(line: Line) -> bool:
    """A jagged risk would hide every other curve."""
    return line.style == "risk" and line.variant == 1
