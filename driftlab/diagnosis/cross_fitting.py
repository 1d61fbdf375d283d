"""Cross-fitting: models that are trained on one half of each period, and tested on the other."""

from functools import cached_property

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.diagnosis.design_matrix import BinnedSample, build_design_matrix
from driftlab.diagnosis.forest import Forest
from driftlab.diagnosis.matching import Contrast, contrast, group_neighbours

_MIN_MATCHED = 10
"""The fewest labelled rows of each period, in each half."""

_MIN_PROPENSITY = 0.05
_MIN_LEAF, _MIN_CHANGE_LEAF = 3, 8


class CrossFit:
    """One fold. It distinguishes the periods by the inputs alone, and then by the labels of similar inputs."""

    def __init__(self, data: BinnedSample, dependent: bool, training: Flags) -> None:
        self._x, self.column_features, self.confounded = build_design_matrix(data, training)
        self._data, self._is_after, self._dependent, self._training = data, data.sample.is_after, dependent, training
        prior = self._is_after[training].mean()
        # A leaf must be large enough to expect rows of the shorter period.
        leaf = round(_MIN_LEAF / min(prior, 1 - prior))
        self._period_model = self._fit(self._x[training], self._is_after[training, None].astype(float), training, leaf)
        self._propensity = np.empty(len(training))
        self._propensity[training] = self._period_model.out_of_bag[:, 0]
        self._propensity[~training] = self._period_model.predict(self._x[~training])[:, 0]
        # The propensity is the probability of the later period. This is what it would be with equally long periods.
        self._balanced = self._propensity * (1 - prior) / (self._propensity * (1 - 2 * prior) + prior)
        overlapping = np.abs(self._balanced - 0.5) <= 0.5 - _MIN_PROPENSITY
        self._train = training & data.is_labelled
        self._test = ~training & data.is_labelled & overlapping

    def inputs(self) -> Contrast:
        rows = ~self._training
        return self._contrast(self._propensity[rows], rows, np.zeros(rows.sum(), np.int64))

    def accuracy(self) -> float:
        """The balanced accuracy of predicting an input's period."""
        correct = (self._balanced > 0.5) == self._is_after
        return float(np.mean([correct[~self._training & side].mean() for side in (self._is_after, ~self._is_after)]))

    @property
    def can_match(self) -> bool:
        sides = self._is_after, ~self._is_after
        return all((rows & side).sum() >= _MIN_MATCHED for rows in (self._train, self._test) for side in sides)

    def rule(self) -> Contrast:
        return self._contrast((self._direction * self._residuals).sum(axis=1), self._test, self._cells)

    def relabelled_fraction(self) -> float:
        """How much more probable the classes that were predicted to gain at each input have in fact become."""
        scores = ((self._direction > 0) * self._residuals).sum(axis=1)
        return self._contrast(scores, self._test, self._cells).difference

    def permutation_importance(self, feature: int) -> Contrast:
        """How much evidence of a new rule is lost when a feature is shuffled."""
        x, columns = self._x[self._test], self.column_features == feature
        if not columns.any():
            return Contrast(0.0, 0.0, 0)
        self._data.check_cancelled()
        x[:, columns] = x[np.random.default_rng(0).permutation(len(x))][:, columns]
        shuffled = self._change_model.predict(np.hstack([x, self._label_model.predict(x)]))
        # The direction is also larger where the periods overlap more, which would name a feature that only shifted.
        shuffled *= _variance(self._propensity[self._test, None]) / _variance(self._period_model.predict(x))
        lost = self._direction - shuffled
        return self._contrast((lost * self._residuals).sum(axis=1), self._test, self._cells)

    @cached_property
    def _targets(self) -> Floats:
        return 1.0 * (self._data.classes[:, None] == np.unique(self._data.classes[self._data.is_labelled]))

    @cached_property
    def _label_model(self) -> Forest:
        """One model for both periods, so that it has to extrapolate to neither."""
        return self._fit(self._x[self._train], self._targets[self._train], self._train, _MIN_LEAF)

    @cached_property
    def _change_model(self) -> Forest:
        """Predicts where each class gained: its residual times the period's, whose mean is 0 if the rule held."""
        rows, probabilities = self._train, self._label_model.out_of_bag
        products = (self._is_after - self._propensity)[rows, None] * (self._targets[rows] - probabilities)
        return self._fit(np.hstack([self._x[rows], probabilities]), products, rows, _MIN_CHANGE_LEAF)

    @cached_property
    def _probabilities(self) -> Floats:
        return self._label_model.predict(self._x[self._test])

    @cached_property
    def _residuals(self) -> Floats:
        return self._targets[self._test] - self._probabilities

    @cached_property
    def _direction(self) -> Floats:
        return self._change_model.predict(np.hstack([self._x[self._test], self._probabilities]))

    @cached_property
    def _cells(self) -> Integers:
        """Groups of test rows with similar probabilities of each period and class, and then with similar inputs."""
        x = self._x[self._test]
        points = np.column_stack([2 * self._balanced[self._test], self._probabilities, x / np.sqrt(x.shape[1])])
        return group_neighbours(points)

    def _fit(self, x: Floats, targets: Floats, rows: Flags, min_leaf: int) -> Forest:
        return Forest(x, targets, self._data.blocks[rows], min_leaf, self._data.check_cancelled)

    def _contrast(self, scores: Floats, rows: Flags, cells: Integers) -> Contrast:
        return contrast(scores, self._is_after[rows], cells, self._data.blocks[rows] if self._dependent else None)


def out_of_bag_mistakes(data: BinnedSample) -> Floats:
    """For each labelled row, its class if a forest that has not seen its block misclassifies it, or else -1."""
    x, rows = build_design_matrix(data, data.blocks % 2 == 0).x, data.is_labelled
    _, labels = np.unique(data.classes[rows], return_inverse=True)
    forest = Forest(x[rows], np.eye(labels.max() + 1)[labels], data.blocks[rows], _MIN_LEAF, data.check_cancelled)
    return np.where(forest.out_of_bag.argmax(axis=1) == labels, -1.0, labels)


def _variance(propensity: Floats) -> Floats:
    """The variance of the period, given an input."""
    return np.maximum(propensity * (1 - propensity), _MIN_PROPENSITY / 2)
