"""Estimates of the density of a target sample over that of a source sample, at each source input."""

import numpy as np

from driftlab.core.schema import Floats, Schema
from driftlab.learners.chunks.design_matrix import fit_design_matrix
from driftlab.learners.chunks.lazy_sklearn import import_sklearn

_MAX_CENTRES, _FOLDS = 100, 5
_WIDTHS = 0.25, 0.5, 1.0, 2.0, 4.0
_RIDGES = 1e-3, 1e-2, 1e-1, 1.0


def logistic_ratio(source: Floats, target: Floats, schema: Schema) -> Floats:
    """The odds of a classifier that separates the two samples.

    It is given the squares of the features too, so it can be exact for independent normal features.
    """
    encoded = _encode_together(source, target, schema)
    encoded = np.hstack([encoded, encoded**2 / 2])
    classifier = import_sklearn("sklearn.linear_model").LogisticRegression(max_iter=1000)
    classifier.fit(encoded, np.arange(len(encoded)) >= len(source))
    return np.exp(classifier.decision_function(encoded[: len(source)]).clip(max=50)) * len(source) / len(target)


def ulsif_ratio(source: Floats, target: Floats, schema: Schema) -> Floats:
    """Unconstrained least-squares importance fitting: a sum of Gaussian kernels on some of the target's inputs.

    Their width and the ridge are chosen by five folds, where the paper leaves one out.
    """
    from scipy.spatial.distance import cdist

    folds = min(_FOLDS, len(source), len(target))
    if folds < 2:
        return np.ones(len(source))
    encoded = _encode_together(source, target, schema)
    squares = cdist(encoded, encoded[len(source) :: -(-len(target) // _MAX_CENTRES)], "sqeuclidean")
    median, identity = np.median(squares[len(source) :]) or 1.0, np.eye(squares.shape[1])
    best_loss, best = np.inf, np.ones(len(source))
    for width in _WIDTHS:
        source_kernel, target_kernel = np.split(np.exp(-squares / (2 * median * width**2)), [len(source)])
        source_folds = [source_kernel[fold::folds] for fold in range(folds)]
        moments = np.array([part.T @ part / len(part) for part in source_folds])
        means = np.array([target_kernel[fold::folds].mean(axis=0) for fold in range(folds)])
        other_moments, other_means = ((part.sum(axis=0) - part) / (folds - 1) for part in (moments, means))
        for ridge in _RIDGES:
            coefficients = np.linalg.solve(other_moments + ridge * identity, other_means[..., None])
            loss = (coefficients * (moments @ coefficients / 2 - means[..., None])).sum()
            if loss < best_loss:
                best_loss = loss
                best = source_kernel @ np.linalg.solve(moments.mean(axis=0) + ridge * identity, means.mean(axis=0))
    return best.clip(0)


def _encode_together(source: Floats, target: Floats, schema: Schema) -> Floats:
    both = np.vstack([source, target])
    return fit_design_matrix(both, schema).transform(both)


ESTIMATORS = {"logistic": logistic_ratio, "ulsif": ulsif_ratio}
