"""A small regression forest whose trees also see a straight-line fit, which trees alone imitate badly."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftlab.core.schema import Floats, Integers

_TREES = 32
_TRIED = 12
_RIDGE = 1.0


class Forest:
    """Each tree learns from some of the blocks, so that the others give ``unseen``: predictions out of the bag."""

    def __init__(self, x: Floats, targets: Floats, blocks: Integers, leaf: int, pulse: Callable[[], None]) -> None:
        pulse()
        import sklearn
        from sklearn.tree import ExtraTreeRegressor

        generator, numbers = np.random.default_rng(0), np.unique(blocks, return_inverse=True)[1]
        self._members: list[tuple[Floats, Any]] = []
        self._middle = x.mean(axis=0)
        x = x - self._middle
        total, count = np.zeros(targets.shape), np.zeros((len(x), 1))
        for seed in range(_TREES):
            pulse()
            bag = (generator.permutation(numbers.max() + 1) <= 0.6 * numbers.max())[numbers]
            own, wanted = x[bag], targets[bag]
            slopes = np.linalg.solve(own.T @ own + _RIDGE * np.eye(x.shape[1]), own.T @ (wanted - wanted.mean(axis=0)))
            tried = min(max(_TRIED, x.shape[1] // 2), x.shape[1] + targets.shape[1])
            tree = ExtraTreeRegressor(min_samples_leaf=leaf, max_features=tried, random_state=seed)
            # Checking the arguments would take longer than growing the tree.
            with sklearn.config_context(skip_parameter_validation=True):
                tree.fit(_extended(own, slopes), wanted, check_input=False)
            self._members.append((slopes, tree.tree_))
            total[~bag] += _predict(x[~bag], *self._members[-1])
            count[~bag] += 1
        self.unseen: Floats = np.where(count > 0, total / np.maximum(count, 1), targets.mean(axis=0))

    def predict(self, x: Floats) -> Floats:
        x = x - self._middle
        return np.sum([_predict(x, *member) for member in self._members], axis=0) / _TREES


def _extended(x: Floats, slopes: Floats) -> Any:
    return np.ascontiguousarray(np.hstack([x, x @ slopes]), np.float32)


def _predict(x: Floats, slopes: Floats, tree: Any) -> Floats:
    return tree.value[tree.apply(_extended(x, slopes)), :, 0]
