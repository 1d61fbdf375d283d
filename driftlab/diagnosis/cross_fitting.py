"""Models that learn from one half of each period, and are judged on the other."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.diagnosis.bins import MISSING, Codes
from driftlab.diagnosis.design_matrix import design
from driftlab.diagnosis.forest import Forest
from driftlab.diagnosis.matching import Contrast, cells_of, contrast
from driftlab.diagnosis.sample import Sample

FEWEST_MATCHED = 10
"""Labelled rows of each period, in each half."""

_LEAST_CHANCE = 0.05
_LEAF = 3


class CrossFit:
    """What tells the periods apart: first by the inputs alone, and then by the labels of like inputs."""

    def __init__(
        self,
        sample: Sample,
        codes: Codes,
        classes: Codes,
        blocks: Integers,
        dependent: bool,
        training: Flags,
        pulse: Callable[[], None],
    ) -> None:
        self._x, self.owners, self.confounded = design(sample, codes, classes, training, pulse)
        self._late, self._blocks, self._dependent, self._pulse = sample.late, blocks, dependent, pulse
        self._training, self._classes = training, classes
        share = self._late[training].mean()
        # A leaf must be large enough to expect rows of the shorter period.
        leaf = round(_LEAF / min(share, 1 - share))
        targets = sample.late[training, None].astype(float)
        self._period = Forest(self._x[training], targets, blocks[training], leaf, pulse)
        self._propensity = np.empty(len(training))
        self._propensity[training] = self._period.unseen[:, 0]
        self._propensity[~training] = self._period.predict(self._x[~training])[:, 0]
        # The chance of the period after, were both periods equally long.
        self._even = self._propensity * (1 - share) / (self._propensity * (1 - 2 * share) + share)
        shared = np.abs(self._even - 0.5) <= 0.5 - _LEAST_CHANCE
        self._taught = training & (classes != MISSING)
        self._judged = ~training & (classes != MISSING) & shared

    def inputs(self) -> Contrast:
        rows = ~self._training
        return self._contrast(self._propensity[rows], rows, np.zeros(rows.sum(), np.int64))

    def accuracy(self) -> float:
        """At telling an input's period, with both periods weighted alike."""
        right = (self._even > 0.5) == self._late
        return float(np.mean([right[~self._training & side].mean() for side in (self._late, ~self._late)]))

    @property
    def can_match(self) -> bool:
        sides = self._late, ~self._late
        return all((rows & side).sum() >= FEWEST_MATCHED for rows in (self._taught, self._judged) for side in sides)

    def rule(self) -> Contrast:
        return self._contrast((self._direction * self._surprise).sum(axis=1), self._judged, self._cells)

    def relabelled(self) -> float:
        """How much likelier the classes that seemed to gain at each input have indeed become."""
        scores = ((self._direction > 0) * self._surprise).sum(axis=1)
        return self._contrast(scores, self._judged, self._cells).difference

    def reliance(self, feature: int) -> Contrast:
        """What the evidence of a new rule loses when a feature is shuffled."""
        x, own = self._x[self._judged], self.owners == feature
        if not own.any():
            return Contrast(0.0, 0.0, 0)
        self._pulse()
        x[:, own] = x[np.random.default_rng(0).permutation(len(x))][:, own]
        shuffled = self._change.predict(np.hstack([x, self._label.predict(x)]))
        # The direction is also larger where the periods overlap more, which would name a feature that only shifted.
        shuffled *= _mixing(self._propensity[self._judged, None]) / _mixing(self._period.predict(x))
        lost = self._direction - shuffled
        return self._contrast((lost * self._surprise).sum(axis=1), self._judged, self._cells)

    @cached_property
    def _targets(self) -> Floats:
        return 1.0 * (self._classes[:, None] == np.unique(self._classes[self._classes != MISSING]))

    @cached_property
    def _label(self) -> Forest:
        """One rule for both periods, so that it extrapolates to neither."""
        rows = self._taught
        return Forest(self._x[rows], self._targets[rows], self._blocks[rows], 3, self._pulse)

    @cached_property
    def _change(self) -> Forest:
        """Where each class gained: its residual times the period's, whose mean is 0 at any input if the rule held."""
        rows, chances = self._taught, self._label.unseen
        products = (self._late - self._propensity)[rows, None] * (self._targets[rows] - chances)
        return Forest(np.hstack([self._x[rows], chances]), products, self._blocks[rows], 8, self._pulse)

    @cached_property
    def _chances(self) -> Floats:
        return self._label.predict(self._x[self._judged])

    @cached_property
    def _surprise(self) -> Floats:
        return self._targets[self._judged] - self._chances

    @cached_property
    def _direction(self) -> Floats:
        return self._change.predict(np.hstack([self._x[self._judged], self._chances]))

    @cached_property
    def _cells(self) -> Integers:
        """Alike in the chance of each period and each class, and then in the inputs themselves."""
        x = self._x[self._judged]
        return cells_of(np.column_stack([2 * self._even[self._judged], self._chances, x / np.sqrt(x.shape[1])]))

    def _contrast(self, scores: Floats, rows: Flags, cells: Integers) -> Contrast:
        return contrast(scores, self._late[rows], cells, self._blocks[rows] if self._dependent else None)


def mistakes(sample: Sample, codes: Codes, classes: Codes, blocks: Integers, pulse: Callable[[], None]) -> Floats:
    """For each labelled row, its class if a forest that has not seen its block gets that wrong, or else -1."""
    rows = classes != MISSING
    x, (_, labels) = (
        design(sample, codes, classes, blocks % 2 == 0, pulse).x,
        np.unique(classes[rows], return_inverse=True),
    )
    forest = Forest(x[rows], np.eye(labels.max() + 1)[labels], blocks[rows], _LEAF, pulse)
    return np.where(forest.unseen.argmax(axis=1) == labels, -1.0, labels)


def _mixing(propensity: Floats) -> Floats:
    """The variance of the period, given an input."""
    return np.maximum(propensity * (1 - propensity), _LEAST_CHANCE / 2)
