"""Cross-fitting: models that are trained on one half of each period, and tested on the other."""

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.diagnosis.design_matrix import BinnedSample, DesignMatrix
from driftlab.diagnosis.forest import Forest
from driftlab.diagnosis.matching import Contrast, contrast, group_neighbours

_MIN_MATCHED = 10
"""The fewest labelled rows of each period, in each half."""

_MIN_PROPENSITY = 0.05
_MIN_LEAF, _MIN_CHANGE_LEAF = 3, 8


class CrossFit:
    """One fold: its design matrix, and a model that distinguishes the periods by the inputs alone."""

    def __init__(self, data: BinnedSample, dependent: bool, training: Flags) -> None:
        self.design = DesignMatrix(data, training)
        self.x = self.design.x
        self.data, self._is_after, self._dependent, self._training = data, data.sample.is_after, dependent, training
        prior = self._is_after[training].mean()
        # A leaf must be large enough to expect rows of the shorter period.
        leaf = round(_MIN_LEAF / min(prior, 1 - prior))
        self.period_model = _fit(data, self.x[training], self._is_after[training, None].astype(float), training, leaf)
        self.propensity = np.empty(len(training))
        self.propensity[training] = self.period_model.out_of_bag[:, 0]
        self.propensity[~training] = self.period_model.predict(self.x[~training])[:, 0]
        # The propensity is the probability of the later period. This is what it would be with equally long periods.
        self.balanced = self.propensity * (1 - prior) / (self.propensity * (1 - 2 * prior) + prior)
        overlapping = np.abs(self.balanced - 0.5) <= 0.5 - _MIN_PROPENSITY
        self.train = training & data.is_labelled
        self.test = ~training & data.is_labelled & overlapping

    def inputs(self) -> Contrast:
        rows = ~self._training
        return self.contrast(self.propensity[rows], rows, np.zeros(rows.sum(), np.int64))

    def accuracy(self) -> float:
        """The balanced accuracy of predicting an input's period."""
        correct = (self.balanced > 0.5) == self._is_after
        return float(np.mean([correct[~self._training & side].mean() for side in (self._is_after, ~self._is_after)]))

    @property
    def can_match(self) -> bool:
        sides = self._is_after, ~self._is_after
        return all((rows & side).sum() >= _MIN_MATCHED for rows in (self.train, self.test) for side in sides)

    def contrast(self, scores: Floats, rows: Flags, cells: Integers) -> Contrast:
        return contrast(scores, self._is_after[rows], cells, self.data.blocks[rows] if self._dependent else None)


class RuleFit:
    """Distinguishes the periods of a fold by the labels of similar inputs. The fold must be able to match them."""

    def __init__(self, fold: CrossFit) -> None:
        self._fold, data, train, test = fold, fold.data, fold.train, fold.test
        targets = 1.0 * (data.classes[:, None] == np.unique(data.classes[data.is_labelled]))
        # One model for both periods, so that it has to extrapolate to neither.
        self._label_model = _fit(data, fold.x[train], targets[train], train, _MIN_LEAF)
        # This one predicts where each class gained: its residual times the period's, whose mean is 0 if the rule held.
        out_of_bag = self._label_model.out_of_bag
        products = (data.sample.is_after - fold.propensity)[train, None] * (targets[train] - out_of_bag)
        self._change_model = _fit(data, np.hstack([fold.x[train], out_of_bag]), products, train, _MIN_CHANGE_LEAF)

        x = fold.x[test]
        probabilities = self._label_model.predict(x)
        self._residuals = targets[test] - probabilities
        self._direction = self._change_model.predict(np.hstack([x, probabilities]))
        # Test rows are grouped by similar probabilities of each period and class, and then by similar inputs.
        points = np.column_stack([2 * fold.balanced[test], probabilities, x / np.sqrt(x.shape[1])])
        self._cells = group_neighbours(points)

    def rule(self) -> Contrast:
        return self._contrast(self._direction)

    def relabelled_fraction(self) -> float:
        """How much more probable the classes that were predicted to gain at each input have in fact become."""
        return self._contrast(self._direction > 0).difference

    def permutation_importance(self, feature: int) -> Contrast:
        """How much evidence of a new rule is lost when a feature is shuffled."""
        fold = self._fold
        x, columns = fold.x[fold.test], fold.design.column_features == feature
        if not columns.any():
            return Contrast(0.0, 0.0, 0)
        fold.data.check_cancelled()
        x[:, columns] = x[np.random.default_rng(0).permutation(len(x))][:, columns]
        shuffled = self._change_model.predict(np.hstack([x, self._label_model.predict(x)]))
        # The direction is also larger where the periods overlap more, which would name a feature that only shifted.
        shuffled *= _variance(fold.propensity[fold.test, None]) / _variance(fold.period_model.predict(x))
        return self._contrast(self._direction - shuffled)

    def _contrast(self, weights: Floats | Flags) -> Contrast:
        return self._fold.contrast((weights * self._residuals).sum(axis=1), self._fold.test, self._cells)


def out_of_bag_mistakes(data: BinnedSample) -> Floats:
    """For each labelled row, its class if a forest that has not seen its block misclassifies it, or else -1."""
    x, rows = DesignMatrix(data, data.blocks % 2 == 0).x, data.is_labelled
    _, labels = np.unique(data.classes[rows], return_inverse=True)
    forest = _fit(data, x[rows], np.eye(labels.max() + 1)[labels], rows, _MIN_LEAF)
    return np.where(forest.out_of_bag.argmax(axis=1) == labels, -1.0, labels)


def _fit(data: BinnedSample, x: Floats, targets: Floats, rows: Flags, min_leaf: int) -> Forest:
    return Forest(x, targets, data.blocks[rows], min_leaf, data.check_cancelled)


def _variance(propensity: Floats) -> Floats:
    """The variance of the period, given an input."""
    return np.maximum(propensity * (1 - propensity), _MIN_PROPENSITY / 2)
