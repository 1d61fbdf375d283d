"""Estimates of the density of a target sample over that of a source sample, at each source input."""

import numpy as np

from driftlab.core.schema import Floats, Schema
from driftlab.learners.chunks.design_matrix import design
from driftlab.learners.chunks.lazy_sklearn import import_sklearn

_MOST_CENTRES, _FOLDS = 100, 5
_WIDTHS = 0.25, 0.5, 1.0, 2.0, 4.0
_RIDGES = 1e-3, 1e-2, 1e-1, 1.0


def logistic_ratio(source: Floats, target: Floats, schema: Schema) -> Floats:
    """The odds of a classifier that tells the samples apart.

    It is given the squares of the features too, so it can be exact for independent normal features.
    """
    table = _pooled(source, target, schema)
    table = np.hstack([table, table**2 / 2])
    classifier = import_sklearn("sklearn.linear_model").LogisticRegression(max_iter=1000)
    classifier.fit(table, np.arange(len(table)) >= len(source))
    return np.exp(classifier.decision_function(table[: len(source)]).clip(max=50)) * len(source) / len(target)


def ulsif_ratio(source: Floats, target: Floats, schema: Schema) -> Floats:
    """Unconstrained least-squares importance fitting: a sum of Gaussian bumps on some of the target's inputs.

    Their width and the ridge are chosen by five folds, where the paper leaves one out.
    """
    from scipy.spatial.distance import cdist

    folds = min(_FOLDS, len(source), len(target))
    if folds < 2:
        return np.ones(len(source))
    table = _pooled(source, target, schema)
    squares = cdist(table, table[len(source) :: -(-len(target) // _MOST_CENTRES)], "sqeuclidean")
    usual, identity = np.median(squares[len(source) :]) or 1.0, np.eye(squares.shape[1])
    least, best = np.inf, np.ones(len(source))
    for width in _WIDTHS:
        below, above = np.split(np.exp(-squares / (2 * usual * width**2)), [len(source)])
        moments = np.array([part.T @ part / len(part) for part in (below[fold::folds] for fold in range(folds))])
        means = np.array([above[fold::folds].mean(axis=0) for fold in range(folds)])
        other_moments, other_means = ((each.sum(axis=0) - each) / (folds - 1) for each in (moments, means))
        for ridge in _RIDGES:
            heights = np.linalg.solve(other_moments + ridge * identity, other_means[..., None])
            loss = (heights * (moments @ heights / 2 - means[..., None])).sum()
            if loss < least:
                least = loss
                best = below @ np.linalg.solve(moments.mean(axis=0) + ridge * identity, means.mean(axis=0))
    return best.clip(0)


def _pooled(source: Floats, target: Floats, schema: Schema) -> Floats:
    both = np.vstack([source, target])
    return design(both, schema).table(both)


ESTIMATORS = {"logistic": logistic_ratio, "ulsif": ulsif_ratio}
