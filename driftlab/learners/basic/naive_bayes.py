import math
from typing import NamedTuple

from driftlab.core.schema import Floats, Schema
from driftlab.jit import kernel
from driftlab.jit.simd import LANES, Vec4, any_lane, gather, load, store, where
from driftlab.learners.core.arrays import append, extend_rows, fill, padded, softmax, total, zeros
from driftlab.learners.core.base import Learner
from driftlab.learners.core.columns import (
    COUNT,
    MEAN,
    MIN_REMAINDER,
    MIN_VARIANCE,
    MIN_WEIGHT,
    PRECISION,
    SQUARES,
    Columns,
    accumulate,
    accumulate_vec4,
    columns_of,
    fade,
    remove_value,
)
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.core.ring_buffer import RingBuffer

# What is kept of each numeric feature over all classes.
_CENTRE, _VARIANCE = range(2)
# A class's peak, which its height is the logarithm of: as it is now, and as it was when that was taken.
_LATEST, _LOGGED = range(2)
# The next prediction would have to wait for that logarithm, so it is put off until the peak moves by this share.
_LAG = 1 / 64
# A value this many variances from the centre shows that they are out of date.
_SURPRISING = 1e4
# Taking back a weight may leave this share of it behind, by rounding.
_RESIDUE = 1e-9


class NaiveBayes(Learner):
    """Treats the features as independent within each class, and never forgets.

    A numeric feature is Gaussian within a class. Its variance there counts one extra example's worth of the
    feature's overall variance, so that a new class, or a feature that is constant within one, needs no special
    case. A nominal feature uses add-one counts, over the categories that are declared or else those seen so far. A
    missing value is left out of the product.
    """

    title = "Naive Bayes"
    group = "Single models"
    formula = (r"\hat{y} = \operatorname{argmax}_c \; P(c) \prod_j p(x_j \mid c)",)
    citation = "John and Langley (1995), Uncertainty in Artificial Intelligence."

    kind: str = "naive-bayes"

    def build(self, context: BuildContext) -> "NaiveBayesState":
        return create_naive_bayes(context.schema, context.slots)


@kernel.state
class NaiveBayesState(NamedTuple):
    """The overall variances are refreshed only as the examples double, so an example changes one class alone."""

    columns: Columns
    prior: Floats
    """[slot, class]"""
    log_constants: Floats
    """[slot, class]: twice the log of the prior times the Gaussians' peaks, in units of the overall spread."""
    peaks: Floats
    """[slot, class, latest or logged]. Both are 0 if the height was not the logarithm of one number."""
    moments_by_class: Floats
    """[slot, class, moment, numeric feature], padded to whole quads with features that are always missing."""
    overall: Floats
    """[slot, centre or variance, numeric feature]"""
    fresh_for: Floats
    """[slot]: the weight still to come before the next refresh."""
    category_counts: Floats
    """[slot, class, category], followed by each nominal feature's total."""
    distinct: Floats
    """[slot, nominal feature]: how many of its categories have any weight. Empty if all are declared."""

    def predict(self, slot: int, x: Floats) -> int:
        while True:
            best, first, second = 0, -math.inf, -math.inf
            for label in range(self.prior.shape[1]):
                if self.prior[slot, label] > 0:
                    score = self.evidence(slot, label, x)
                    best = where(score > first, label, best)
                    first, second = max(first, score), max(second, min(score, first))
            # Only a close call can depend on how far the two heights lag, or on how that is rounded.
            if first - second > 2.1 * _LAG + 1e-9 * abs(first) or not _catch_up(self, slot):
                return best

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        for label in range(len(out)):
            self.refresh_log_constant(slot, label)
            out[label] = self.evidence(slot, label, x) / 2 if self.prior[slot, label] > 0 else -math.inf
        return softmax(out)

    def refresh_log_constant(self, slot: int, label: int) -> bool:
        """Take the logarithm that was put off, if there is one."""
        peak = self.peaks[slot, label, _LATEST]
        if not abs(peak - self.peaks[slot, label, _LOGGED]) > 0:
            return False
        self.log_constants[slot, label], self.peaks[slot, label, _LOGGED] = math.log(peak), peak
        return True

    def evidence(self, slot: int, label: int, x: Floats) -> float:
        """Twice the log of a class's joint density, up to a term that all classes share."""
        score, moments = self.log_constants[slot, label], self.moments_by_class[slot, label]
        for feature in range(0, moments.shape[1], LANES):
            values, precision = gather(x, self.columns.numeric, feature), load(moments, PRECISION, feature)
            deviation = values - load(moments, MEAN, feature)
            terms = where(values == values, deviation * deviation * precision, 0.0)
            lacking = (values != values) & (precision > 0)
            if any_lane(lacking):
                score = _less_lacking(score, terms, lacking, precision * load(self.overall, slot, _VARIANCE, feature))
            else:
                score = score - terms[0] - terms[1] - terms[2] - terms[3]
        if self.columns.nominal.size:
            return _with_shares(self.columns, self.category_counts[slot, label], self.distinct[slot], x, score)
        return score

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.prior[slot, y] += weight
        self.fresh_for[slot] -= weight
        moments, overall = self.moments_by_class[slot, y], self.overall[slot]
        stale = self.fresh_for[slot] <= 0
        for feature in range(0, moments.shape[1], LANES):
            values = gather(x, self.columns.numeric, feature)
            accumulate_vec4(moments, feature, values, weight)
            deviation = values - load(overall, _CENTRE, feature)
            stale |= any_lane(deviation * deviation > _SURPRISING * load(overall, _VARIANCE, feature))
        _tally(self, slot, x, y, weight)
        _refresh(self, slot, y, stale)

    def unlearn(self, slot: int, x: Floats, y: int, weight: float, rest: RingBuffer) -> bool:
        if self.prior[slot, y] - weight <= MIN_REMAINDER * self.prior[slot, y]:
            return False
        self.prior[slot, y] -= weight
        self.fresh_for[slot] -= weight
        stale = self.fresh_for[slot] <= 0
        for feature in range(self.columns.numeric.size):
            value = x[self.columns.numeric[feature]]
            if value == value and not remove_value(self.moments_by_class[slot, y], feature, value, weight):
                _recount(self, slot, y, feature, rest)
                stale = True
        _tally(self, slot, x, y, -weight)
        _refresh(self, slot, y, stale)
        return True

    def decay(self, slot: int, factor: float) -> None:
        self.fresh_for[slot] *= factor
        fade(self.prior[slot], factor, MIN_WEIGHT)
        for label in range(self.prior.shape[1]):
            moments = self.moments_by_class[slot, label]
            fade(self.category_counts[slot, label], factor, MIN_WEIGHT)
            fade(moments[COUNT], factor, MIN_WEIGHT)
            fade(moments[SQUARES], factor, MIN_WEIGHT * MIN_VARIANCE)
            if self.prior[slot, label] > 0:
                _fit(self, slot, label)
        for feature in range(self.distinct.shape[1]):
            self.distinct[slot, feature] = 0.0
            for category in range(self.columns.offsets[feature], self.columns.offsets[feature + 1]):
                self.distinct[slot, feature] += _occurs(self.category_counts[slot], category)

    def set_prior(self, slot: int, label: int, weight: float) -> None:
        """Give a class a prior weight in a slot that has seen nothing."""
        self.prior[slot, label] = weight
        self.log_constants[slot, label] = 2 * math.log(weight) if weight > 0 else 0.0

    def reset(self, slot: int) -> None:
        self.fresh_for[slot] = 0.0
        fill(self.prior[slot], 0.0)
        fill(self.peaks[slot], 0.0)
        fill(self.overall[slot], 0.0)
        fill(self.category_counts[slot], 0.0)
        fill(self.distinct[slot], 0.0)
        fill(self.moments_by_class[slot], 0.0)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        """Where two classes' scores, each a parabola, are equal."""
        _catch_up(self, slot)
        moments = self.moments_by_class[slot]
        for one in range(len(moments)):
            for other in range(one):
                if self.prior[slot, one] > 0 and self.prior[slot, other] > 0:
                    origin = moments[one, MEAN, 0]
                    apart, steepness = moments[other, MEAN, 0] - origin, moments[other, PRECISION, 0]
                    square = steepness - moments[one, PRECISION, 0]
                    constant = (
                        self.log_constants[slot, one] - self.log_constants[slot, other] + steepness * apart * apart
                    )
                    discriminant = (steepness * apart) ** 2 - square * constant
                    # This form of the roots loses no digits when the two variances are nearly equal.
                    pivot = steepness * apart + math.copysign(math.sqrt(max(discriminant, 0.0)), apart)
                    if discriminant > 0:
                        count = append(found, count, origin + constant / pivot)
                        if square != 0:
                            count = append(found, count, origin + pivot / square)
        return count

    def memory_bytes(self, slot: int) -> float:
        # A tree's size at its memory cap follows from this, so it counts the model, and not how it is laid out.
        padding = self.overall.shape[2] - len(self.columns.numeric)
        unused = self.moments_by_class[slot, ..., :padding].nbytes + self.overall[slot, :, :padding].nbytes
        return sum(array[slot].nbytes for array in self[1:]) - unused - self.peaks[slot].nbytes

    def with_slots(self, slots: int) -> "NaiveBayesState":
        return NaiveBayesState(self.columns, *(extend_rows(array, slots) for array in self[1:]))


@kernel.noinline
def _less_lacking(score: float, terms: Vec4, lacking: Vec4, peaks: Vec4) -> float:
    """Subtract the terms, and take the peak of each missing feature out of the height again."""
    for lane in range(LANES):
        score -= math.log(peaks[lane]) if lacking[lane] else terms[lane]
    return score


@kernel.noinline
def _with_shares(columns: Columns, category_counts: Floats, distinct: Floats, x: Floats, score: float) -> float:
    """Add the nominal features to a class's score."""
    totals, product = category_counts[columns.offsets[-1] :], 1.0
    for feature in range(columns.nominal.size):
        category = columns.category(x, feature)
        if category >= 0:
            known = float(columns.declared_counts[feature]) or max(distinct[feature], 2.0)
            product *= (category_counts[category] + 1) / (totals[feature] + known)
            if product < 1e-100:
                score, product = score + 2 * math.log(product), 1.0
    return score + 2 * math.log(product)


@kernel.inlined
def _tally(model: NaiveBayesState, slot: int, x: Floats, y: int, weight: float) -> None:
    for feature in range(model.columns.nominal.size):
        category = model.columns.category(x, feature)
        if category >= 0:
            before = model.category_counts[slot, y, category]
            model.category_counts[slot, y, category] += weight
            model.category_counts[slot, y, model.columns.offsets[-1] + feature] += weight
            if not model.columns.declared_counts[feature] and min(before, before + weight) <= _RESIDUE * abs(weight):
                _count_category(model.category_counts[slot], model.distinct[slot], y, feature, category, before, weight)


@kernel.noinline
def _count_category(
    category_counts: Floats, distinct: Floats, y: int, feature: int, category: int, before: float, weight: float
) -> None:
    """Keep the number of categories true when a class has gained its first example of one, or lost its last."""
    category_counts[y, category] = before
    distinct[feature] -= _occurs(category_counts, category)
    category_counts[y, category] = before + weight if weight > 0 else 0.0
    distinct[feature] += _occurs(category_counts, category)


@kernel.inlined
def _occurs(category_counts: Floats, category: int) -> float:
    for label in range(len(category_counts)):
        if category_counts[label, category] > 0:
            return 1.0
    return 0.0


@kernel.inlined
def _refresh(model: NaiveBayesState, slot: int, y: int, stale: bool) -> None:
    """Fit the class that has changed, or all of them if the overall variances are stale."""
    if stale:
        _refit(model, slot)
    else:
        _fit(model, slot, y)


@kernel.noinline
def _refit(model: NaiveBayesState, slot: int) -> None:
    model.fresh_for[slot] = _pool(model.moments_by_class[slot], model.prior[slot], model.overall[slot])
    for label in range(model.prior.shape[1]):
        if model.prior[slot, label] > 0:
            _fit(model, slot, label)


@kernel.noinline
def _catch_up(model: NaiveBayesState, slot: int) -> bool:
    """Bring all heights up to date. False if they were."""
    lagged = False
    for label in range(model.prior.shape[1]):
        lagged |= model.refresh_log_constant(slot, label)
    return lagged


@kernel.noinline
def _recount(model: NaiveBayesState, slot: int, y: int, feature: int, rest: RingBuffer) -> None:
    """Add up one class's moments of one feature afresh, as when a wild value or the last of a rare one has left."""
    moments = model.moments_by_class[slot, y]
    moments[COUNT, feature] = moments[MEAN, feature] = moments[SQUARES, feature] = 0.0
    for number in range(rest.oldest[slot], rest.arrived[slot]):
        place = rest.position_of(number)
        value = rest.inputs[slot, place, model.columns.numeric[feature]]
        if rest.labels[slot, place] == y and value == value:
            accumulate(moments, feature, value, rest.weights[slot, place])
    # The feature may now be constant, and then nothing else would clear these.
    model.overall[slot, _VARIANCE, feature] = 0.0
    for label in range(model.prior.shape[1]):
        model.moments_by_class[slot, label, PRECISION, feature] = 0.0


@kernel.inlined
def _fit(model: NaiveBayesState, slot: int, label: int) -> None:
    """Bring a class's precisions up to date, and its height to within the lag."""
    moments, overall, prior = model.moments_by_class[slot, label], model.overall[slot], model.prior[slot, label]
    # Factors are multiplied up and logged together, for as long as their product stays in range.
    height, product = 0.0, prior
    for feature in range(0, moments.shape[1], LANES):
        variance = load(overall, _VARIANCE, feature)
        squares = load(moments, SQUARES, feature) + where(variance > 0, variance, math.inf)
        precision = (load(moments, COUNT, feature) + 1) / squares
        store(precision, moments, PRECISION, feature)
        factors = where(variance > 0, precision * variance, 1.0)
        if 1e-60 < product < 1e60 and not any_lane((factors < 1e-9) | (factors > 1e9)):
            product = product * factors[0] * factors[1] * factors[2] * factors[3]
        else:
            height, product = _multiply_within_range(height, product, factors, variance)
    peak, logged = product * prior, model.peaks[slot, label, _LOGGED]
    if height != 0 or not abs(peak - logged) < _LAG * logged:
        model.log_constants[slot, label] = height + math.log(peak)
        model.peaks[slot, label, _LOGGED] = peak = 0.0 if height != 0 else peak
    model.peaks[slot, label, _LATEST] = peak


@kernel.noinline
def _multiply_within_range(height: float, product: float, factors: Vec4, variance: Vec4) -> tuple[float, float]:
    for lane in range(LANES):
        product *= factors[lane]
        if variance[lane] > 0 and not 1e-100 < product < 1e100:
            height, product = height + math.log(product), 1.0
    return height, product


@kernel.inlined
def _pool(moments_by_class: Floats, prior: Floats, overall: Floats) -> float:
    """Refresh each feature's overall centre and variance, and return the weight seen."""
    for feature in range(overall.shape[1]):
        count = centre = squares = 0.0
        for label in range(prior.size):
            weight = moments_by_class[label, COUNT, feature]
            if weight > 0:
                deviation = moments_by_class[label, MEAN, feature] - centre
                squares += moments_by_class[label, SQUARES, feature] + deviation * deviation * count * weight / (
                    count + weight
                )
                count += weight
                centre += deviation * (weight / count)
        overall[_CENTRE, feature] = centre
        if squares > MIN_VARIANCE * count:
            overall[_VARIANCE, feature] = squares / count
        for label in range(prior.size):
            if moments_by_class[label, COUNT, feature] == 0:
                moments_by_class[label, MEAN, feature] = centre
    return total(prior)


def create_naive_bayes(schema: Schema, slots: int) -> NaiveBayesState:
    columns, classes = columns_of(schema), len(schema.classes)
    return NaiveBayesState(
        columns,
        prior=zeros(slots, classes),
        log_constants=zeros(slots, classes),
        peaks=zeros(slots, classes, 2),
        moments_by_class=zeros(slots, classes, 4, padded(len(columns.numeric))),
        overall=zeros(slots, 2, padded(len(columns.numeric))),
        fresh_for=zeros(slots),
        category_counts=zeros(slots, classes, columns.offsets[-1] + len(columns.nominal)),
        distinct=zeros(slots, 0 if columns.declared_counts.all() else len(columns.nominal)),
    )
