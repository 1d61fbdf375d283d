"""The tests of one sample."""

from functools import cached_property, partial

import numpy as np

from driftlab.diagnosis.bins import binned, histogram, label_column
from driftlab.diagnosis.dependence import find_dependence
from driftlab.diagnosis.findings import LEVEL, Inputs, Reliance, Rule, Shift
from driftlab.diagnosis.halves import Half
from driftlab.diagnosis.marginals import corrected_p_values, shift
from driftlab.diagnosis.matching import Contrast
from driftlab.diagnosis.sample import SHORTEST, Sample
from driftlab.schema import UNLABELLED, Feature, Floats
from driftlab.streams.base import Report

LEAST_OVERLAP = 0.15

_SMALLEST_P = 1e-12
_MOST_TRIED = 16
_ALLOWANCE = 0.06
"""Matching is never exact, so where the inputs moved, this much correlation for each unit of that is no evidence."""


class Evidence:
    def __init__(self, sample: Sample, report: Report) -> None:
        self.sample, self._report = sample, report
        self._nominal = np.array([bool(feature.categories) for feature in sample.schema.features], bool)
        codes = np.empty((len(self._nominal) + 1, len(sample.y)), np.int8)
        for index, nominal in enumerate(self._nominal):
            report("Sorting the values", index / len(codes))
            codes[index] = binned(sample.x[:, index], nominal)
        codes[-1] = binned(label_column(sample.y), nominal=True)
        self._codes, self._classes = codes[:-1], codes[-1]
        self.dependence = find_dependence(codes, sample.late)
        self._blocks = self.dependence.blocks(sample)

    @cached_property
    def labelled(self) -> Sample | None:
        """The rows that have a label, if each period has enough."""
        rows = self.sample.only(self.sample.y != UNLABELLED)
        return rows if min(rows.sizes) >= SHORTEST else None

    @cached_property
    def features(self) -> tuple[Shift, ...]:
        sample, shifts = self.sample, list[Shift]()
        p_values = corrected_p_values(self._codes, self._nominal, sample.late, self._blocks, self._report)
        for index, feature in enumerate(sample.schema.features):
            self._report("Counting the histograms", index / len(p_values))
            shifts.append(_shift(feature, sample.x[:, index], sample, p_values[index]))
        return tuple(sorted(shifts, key=lambda one: (not one.moved, -one.size)))

    @cached_property
    def balance(self) -> Shift | None:
        if (rows := self.labelled) is None:
            return None
        classes, blocks = label_column(rows.y), self.dependence.blocks(rows)
        codes = binned(classes, nominal=True)[None]
        (p,) = corrected_p_values(codes, np.array([True]), rows.late, blocks, self._report)
        return _shift(Feature(rows.schema.label, rows.schema.classes), classes, rows, p)

    @cached_property
    def inputs(self) -> Inputs:
        joint = self._p([half.inputs() for half in self._halves])
        single = min((feature.p for feature in self.features), default=1.0)
        accuracy = float(np.mean([half.accuracy() for half in self._halves]))
        # Each of these is at most the total variation, but for chance.
        apart = max(0, 2 * accuracy - 1, *(feature.size for feature in self.features if feature.moved))
        return Inputs(min(2 * joint, 2 * single, 1.0), joint, accuracy, 1 - apart)

    @cached_property
    def rule(self) -> Rule:
        if self.labelled is None:
            return Rule(obstacle="labels")
        if self.inputs.overlap < LEAST_OVERLAP or not all(half.can_match for half in self._halves):
            return Rule(obstacle="overlap" if self.inputs.overlap < 0.5 else "labels")
        size = float(np.clip(np.mean([half.relabelled() for half in self._halves]), 0, 1))
        allowance = _ALLOWANCE * (1 - self.inputs.overlap) * self.inputs.moved
        rule = Rule(self._p([half.rule().less(allowance) for half in self._halves]), size)
        if not rule.moved:
            return rule
        if all(half.confounded for half in self._halves):
            return Rule(obstacle="width")
        return rule._replace(features=self._reliances())

    def _reliances(self) -> tuple[Reliance, ...]:
        orders = [list(dict.fromkeys(half.owners.tolist())) for half in self._halves]
        used, tried = ({one for order in orders for one in order[:most]} - {-1} for most in (None, _MOST_TRIED))
        losses = {feature: [half.reliance(feature) for half in self._halves] for feature in sorted(tried)}
        ranked = sorted(losses, key=lambda feature: -sum(loss.z for loss in losses[feature]))
        found = (Reliance(self.sample.schema.features[one].name, len(used) * self._p(losses[one])) for one in ranked)
        return tuple(one for one in found if one.p <= LEVEL)

    @cached_property
    def _halves(self) -> list[Half]:
        """Dependent rows are cut in the middle of each period, since a model could know a row by its neighbours."""
        sample, dependent = self.sample, self.dependence.found
        first = 2 * sample.places() < np.where(sample.late, *sample.sizes[::-1]) if dependent else self._blocks % 2 == 0
        pulse = partial(self._report, "Fitting the models", None)
        shared = sample, self._codes, self._classes, self._blocks, dependent
        return [Half(*shared, training, pulse) for training in (first, ~first)]

    def _p(self, contrasts: list[Contrast]) -> float:
        """One-sided. The mean of the halves' scores varies no more than one does, however they are correlated."""
        from scipy.special import stdtr

        units = int(self._blocks[-1]) + 1 if self.dependence.found else len(self._blocks)
        return max(float(stdtr(units // 2 - 1, -np.mean([one.z for one in contrasts]))), _SMALLEST_P)


def _shift(feature: Feature, values: Floats, sample: Sample, p: float) -> Shift:
    size = shift(values, bool(feature.categories), sample.late)
    return Shift(feature.name, size, round(float(p), 9), histogram(values, feature, sample.late))
