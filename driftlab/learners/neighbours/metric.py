"""The distance between examples, with each feature in units of its range, weighted by how it parts the classes."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import UNLABELLED, Floats, Integers, Labels
from driftlab.jit import kernel
from driftlab.learners.core.arrays import fill, total, zeros
from driftlab.learners.core.columns import COUNT, MEAN, MIN_VARIANCE, SQUARES, accumulate
from driftlab.learners.core.protocol import BuildContext

_CENTRE, _SCALE, _SPREAD = range(3)
# Values more than five standard deviations from the mean have no say in a scale.
_WILD = 25.0
# A feature that alone says nothing of the class may still matter beside others. Among few examples, any may.
_LEAST_RELEVANCE, _DOUBTFUL_EXAMPLES = 0.01, 10
# The most that one feature adds to a distance, so that a wild value leaves the others some digits.
_FARTHEST = 1e5


@kernel.state
class Metric(NamedTuple):
    arities: Integers
    """Each feature's number of categories, 0 if it is numeric."""
    units: Floats
    """[slot, centre or scale, feature]"""
    class_moments: Floats
    """Scratch: [moment, class], with a last column for all classes."""
    class_tallies: Floats
    """Scratch: [class, category], with a last row for all classes."""
    standardised: bool


def metric(context: BuildContext, standardised: bool) -> Metric:
    arities = np.array([len(feature.categories) for feature in context.schema.features], np.int64)
    units = zeros(context.slots, 3, len(arities))
    units[:, _SCALE] = 1.0
    return Metric(
        arities, units, zeros(3, context.classes + 1), zeros(context.classes + 1, arities.max()), standardised
    )


@kernel.noinline
def measure(metric: Metric, slot: int, x: Floats, points: Floats, start: int, squares: Floats) -> None:
    """Write the squared distances to the examples from ``start`` on, of ``points`` given as [feature, example].

    A feature that ``x`` lacks is left out. One that a stored example lacks counts as a typical difference.
    """
    for index in range(len(squares)):
        squares[index] = 0.0
    for feature in range(len(x)):
        value, scale, stored = x[feature], metric.units[slot, _SCALE, feature], points[feature, start:]
        if value != value:
            continue
        if metric.arities[feature]:
            for index in range(len(squares)):
                squares[index] += 0.0 if stored[index] == value else scale * scale
            continue
        unknown = 0.0
        if metric.standardised:
            unknown = min(abs(value - metric.units[slot, _CENTRE, feature]) * scale, _FARTHEST) ** 2
            unknown += (metric.units[slot, _SPREAD, feature] * scale) ** 2
        farthest = _FARTHEST if metric.standardised else math.inf
        for index in range(len(squares)):
            apart = abs(stored[index] - value) * scale
            apart = farthest if apart > farthest else apart
            squares[index] += apart * apart if apart == apart else unknown


@kernel.noinline
def calibrate(metric: Metric, slot: int, points: Floats, labels: Labels) -> None:
    """Take the scales from the first examples, whose classes are ``labels``. The unlabelled are passed over."""
    for feature in range(len(points) if metric.standardised else 0):
        values, units = points[feature], metric.units[slot]
        if metric.arities[feature]:
            units[_SCALE, feature] = _nominal_scale(values, labels, metric.class_tallies)
        else:
            _fit_numeric(values, labels, metric.class_moments, units[:, feature])


@kernel.inlined
def _fit_numeric(values: Floats, labels: Labels, moments: Floats, units: Floats) -> None:
    """The second pass leaves out the values that the first shows to be wild."""
    whole = moments.shape[1] - 1
    limit = math.inf
    units[_CENTRE] = units[_SCALE] = units[_SPREAD] = 0.0
    for _ in range(2):
        fill(moments, 0.0)
        low, high = math.inf, -math.inf
        for index in range(len(labels)):
            if labels[index] != UNLABELLED and (values[index] - units[_CENTRE]) ** 2 <= limit:
                accumulate(moments, labels[index], values[index], 1.0)
                low, high = min(low, values[index]), max(high, values[index])
        squares, freedom = 0.0, 1.0
        for label in range(whole):
            count, before = moments[COUNT, label], moments[COUNT, whole]
            if count > 0:
                apart = moments[MEAN, label] - moments[MEAN, whole]
                moments[COUNT, whole] += count
                moments[MEAN, whole] = moments[MEAN, label] - apart * (before / (before + count))
                moments[SQUARES, whole] += moments[SQUARES, label] + apart * apart * before * count / (before + count)
                squares, freedom = squares + moments[SQUARES, label], freedom + count - 1
        variance = moments[SQUARES, whole] / max(moments[COUNT, whole], 1.0)
        if variance <= MIN_VARIANCE:
            break
        units[_CENTRE], units[_SPREAD], limit = moments[MEAN, whole], math.sqrt(variance), _WILD * variance
        units[_SCALE] = _emphasis(squares / variance, freedom, moments[COUNT, whole]) / (high - low)
        if max((low - units[_CENTRE]) ** 2, (high - units[_CENTRE]) ** 2) <= limit:
            break


@kernel.inlined
def _nominal_scale(values: Floats, labels: Labels, tallies: Floats) -> float:
    """The same, with Gini impurity for variance, and a range of 1."""
    whole = len(tallies) - 1
    fill(tallies, 0.0)
    for index in range(len(labels)):
        if labels[index] != UNLABELLED and values[index] == values[index]:
            tallies[labels[index], int(values[index])] += 1
            tallies[whole, int(values[index])] += 1
    squares, freedom, overall = 0.0, 1.0, 0.0
    for label in range(whole + 1):
        count, impurity = total(tallies[label]), 1.0
        if count > 0:
            for category in range(tallies.shape[1]):
                impurity -= (tallies[label, category] / count) ** 2
            if label == whole:
                overall = impurity
            else:
                squares, freedom = squares + count * impurity, freedom + count - 1
    return _emphasis(squares / overall, freedom, total(tallies[whole])) if overall > 1e-12 else 0.0


@kernel.inlined
def _emphasis(squares: float, freedom: float, count: float) -> float:
    """The root of the variance between the classes over that within. ``squares`` is in units of the overall one."""
    within = (squares + 1) / freedom
    return math.sqrt((max(1 - within, 0.0) + _LEAST_RELEVANCE + _DOUBTFUL_EXAMPLES / count) / within)


@kernel.inlined
def forget_scales(metric: Metric, slot: int) -> None:
    fill(metric.units[slot], 0.0)
    fill(metric.units[slot, _SCALE], 1.0)
