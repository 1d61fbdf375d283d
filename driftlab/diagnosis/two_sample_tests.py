"""The tests of one sample."""

from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import UNLABELLED, Feature, Flags, Floats
from driftlab.diagnosis.bins import binned, histogram, label_column
from driftlab.diagnosis.block_length import find_dependence
from driftlab.diagnosis.cross_fitting import CrossFit, mistakes
from driftlab.diagnosis.findings import SIGNIFICANCE_LEVEL, Inputs, PermutationImportance, Rule, Shift
from driftlab.diagnosis.marginals import PERMUTATIONS, corrected_p_values, shift
from driftlab.diagnosis.matching import Contrast
from driftlab.diagnosis.sample import MIN_PERIOD_LENGTH, Sample
from driftlab.diagnosis.segmentation import Segmentation, changed_rows, segment

MIN_OVERLAP = 0.15

_SMALLEST_P = 1e-12
_MOST_TRIED, _MOST_CUTS = 16, 4
_ALLOWANCE = 0.06
"""Matching is never exact, so where the inputs moved, this much correlation for each unit of that is no evidence."""


class Evidence:
    def __init__(self, sample: Sample, report: ProgressCallback) -> None:
        self.sample, self._report = sample, report
        self._pulse = partial(report, "Fitting the models", None)
        self._nominal = np.array([bool(feature.categories) for feature in sample.schema.features], bool)
        codes = np.empty((len(self._nominal) + 1, len(sample.y)), np.int8)
        for index, nominal in enumerate(self._nominal):
            report("Sorting the values", index / len(codes))
            codes[index] = binned(sample.x[:, index], nominal)
        codes[-1] = binned(label_column(sample.y), nominal=True)
        self._codes, self._classes = codes[:-1], codes[-1]
        self._segmentations = segment(
            [*sample.x.T, label_column(sample.y)], codes, [*self._nominal, True], sample.sizes[0], report
        )
        self.dependence = find_dependence(codes, sample.sizes[0], [one.cuts for one in self._segmentations])
        self._blocks = self.dependence.blocks(sample)

    @cached_property
    def labelled(self) -> Sample | None:
        """The rows that have a label, if each period has enough."""
        rows = self.sample.only(self.sample.y != UNLABELLED)
        return rows if min(rows.sizes) >= MIN_PERIOD_LENGTH else None

    @cached_property
    def features(self) -> tuple[Shift, ...]:
        sample, shifts = self.sample, list[Shift]()
        p_values = corrected_p_values(self._codes, self._nominal, sample.late, self._blocks, self._report)
        for index, feature in enumerate(sample.schema.features):
            self._report("Counting the histograms", index / len(p_values))
            shifts.append(_shift(feature, sample.x[:, index], sample, p_values[index], self._segmentations[index]))
        return tuple(sorted(shifts, key=lambda one: (not one.moved, -one.size)))

    @cached_property
    def balance(self) -> Shift | None:
        if (rows := self.labelled) is None:
            return None
        classes, blocks = label_column(rows.y), self.dependence.blocks(rows)
        codes = binned(classes, nominal=True)[None]
        (p,) = corrected_p_values(codes, np.array([True]), rows.late, blocks, self._report)
        return _shift(Feature(rows.schema.label, rows.schema.classes), classes, rows, p, self.class_segmentation)

    @cached_property
    def class_segmentation(self) -> Segmentation:
        """Of the labelled rows alone, since labels that stop coming are no change of the balance."""
        rows = self.labelled
        if rows is None or len(rows.y) == len(self.sample.y):
            return self._segmentations[-1]
        classes = label_column(rows.y)
        return segment([classes], binned(classes, nominal=True)[None], [True], rows.sizes[0], self._report)[0]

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
        if self.part is None:
            return self._whole_rule
        found, every = self.part._whole_rule, self.labelled
        assert found.p is not None and found.size is not None and every is not None
        share = min(np.divide(self.part.sample.sizes, every.sizes).tolist())
        return found._replace(p=2 * found.p, size=share * found.size)

    @cached_property
    def part(self) -> "Evidence | None":
        """That of a segment which has a new rule, if it is too small for the rule to show in its whole period."""
        if self._whole_rule.p is None or self._whole_rule.moved or (rows := self._relabelled_segment()) is None:
            return None
        part = Evidence(rows, self._report)
        return part if part._whole_rule.p is not None and 2 * part._whole_rule.p <= SIGNIFICANCE_LEVEL else None

    def _relabelled_segment(self) -> Sample | None:
        """One period, and that segment of the other in which a model's mistakes, or else the classes, changed."""
        rows = self.labelled
        assert rows is not None
        kinds = mistakes(self.sample, self._codes, self._classes, self._blocks, self._pulse)
        codes = binned(kinds, nominal=True)
        (found,) = segment([kinds], codes[None], [True], rows.sizes[0], self._report)
        if not found.differs:
            codes, found = self._classes[self.sample.y != UNLABELLED], self.class_segmentation
        if not found.differs:
            return None
        changed = changed_rows(codes, found.cuts, rows.sizes[0])
        chosen = rows.late != rows.late[changed.start]
        chosen[changed] = True
        return rows.only(chosen) if changed.stop - changed.start >= MIN_PERIOD_LENGTH else None

    @cached_property
    def _whole_rule(self) -> Rule:
        if self.labelled is None:
            return Rule(obstacle="labels")
        if self.inputs.overlap < MIN_OVERLAP or not all(half.can_match for half in self._halves):
            return Rule(obstacle="overlap" if self.inputs.overlap < 0.5 else "labels")
        size = float(np.clip(np.mean([half.relabelled() for half in self._halves]), 0, 1))
        allowance = _ALLOWANCE * (1 - self.inputs.overlap) * self.inputs.moved
        rule = Rule(self._p([half.rule().less(allowance) for half in self._halves]), size)
        if not rule.moved:
            return rule
        if all(half.confounded for half in self._halves):
            return Rule(obstacle="width")
        return rule._replace(features=self._reliances())

    def _reliances(self) -> tuple[PermutationImportance, ...]:
        orders = [list(dict.fromkeys(half.owners.tolist())) for half in self._halves]
        used, tried = ({one for order in orders for one in order[:most]} - {-1} for most in (None, _MOST_TRIED))
        losses = {feature: [half.reliance(feature) for half in self._halves] for feature in sorted(tried)}
        ranked = sorted(losses, key=lambda feature: -sum(loss.z for loss in losses[feature]))
        found = (
            PermutationImportance(self.sample.schema.features[one].name, len(used) * self._p(losses[one]))
            for one in ranked
        )
        return tuple(one for one in found if one.p <= SIGNIFICANCE_LEVEL)

    @cached_property
    def _halves(self) -> list[CrossFit]:
        sample, dependent = self.sample, self.dependence.found
        first = self._first_halves() if dependent else self._blocks % 2 == 0
        shared = sample, self._codes, self._classes, self._blocks, dependent
        return [CrossFit(*shared, training, self._pulse) for training in (first, ~first)]

    def _first_halves(self) -> Flags:
        """Dependent rows are cut in the middle of each stretch without a change, and not dealt out in turn.

        A model could know a row by its neighbours, but it must learn from every stretch that it is judged on.
        """
        edges, least = [0, self.sample.sizes[0], len(self._blocks)], self.dependence.block_length(self.sample)
        for cut in (cut for one in reversed(self._segmentations) for cut in one.cuts):
            if len(edges) < 3 + _MOST_CUTS and min(abs(cut - edge) for edge in edges) >= least / 2:
                edges.append(cut)
        return np.concatenate([2 * np.arange(end - start) < end - start for start, end in pairwise(sorted(edges))])

    def _p(self, contrasts: list[Contrast]) -> float:
        """One-sided. The mean of the halves' scores varies no more than one does, however they are correlated."""
        from scipy.special import stdtr

        units = int(self._blocks[-1]) + 1 if self.dependence.found else len(self._blocks)
        return max(float(stdtr(units // 2 - 1, -np.mean([one.z for one in contrasts]))), _SMALLEST_P)


def _shift(feature: Feature, values: Floats, sample: Sample, p: float, found: Segmentation) -> Shift:
    size = shift(values, bool(feature.categories), sample.late)
    # Permuting blocks cannot show a change that fills only a few. Change points are a test at the least p it gives.
    p = 1 / PERMUTATIONS if found.differs else round(float(p), 9)
    places = found.cuts if sample.positions is None else tuple(sample.positions[list(found.cuts)].tolist())
    return Shift(feature.name, size, p, histogram(values, feature, sample.late), places)
