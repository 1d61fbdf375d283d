import functools
import random
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.core.component import parameter
from driftlab.core.errors import InputError, SuggestedFix
from driftlab.core.schema import Feature, Floats, Integers, Schema
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, make_schema, numbered_names, numeric_features

_MAX_LEAVES = 10**6


class RandomTree(RuleGenerator):
    """Uniform inputs, labelled by a decision tree that splits at random and has random classes at its leaves.

    Each concept is a new tree, and all repeats share it. A numeric split is uniform within what is left of its
    feature's range; a nominal one has a branch for each category, and is made at most once on a path.
    """

    title = "Random tree"
    formula = (r"y = \text{the class of the leaf that } x \text{ reaches}",)
    citation = "Domingos and Hulten (2000), Mining high-speed data streams, KDD."
    unlimited = True

    kind: str = "random-tree"
    numeric: int = parameter(5, "The number of numeric features.", ge=0, le=1000)
    nominal: int = parameter(5, "The number of nominal features.", ge=0, le=1000)
    categories: int = parameter(5, "The number of categories of each nominal feature.", ge=2, le=100)
    classes: int = parameter(2, "The number of classes.", ge=2, le=100)
    depth: int = parameter(5, "The depth at which every node is a leaf.", ge=1, le=19)
    first_leaves: int = parameter(3, "The minimum depth of a leaf.", ge=0, le=19)
    leaf_chance: float = parameter(0.15, "The probability that a node is a leaf, from that depth on.", ge=0, le=1)

    def check(self) -> None:
        super().check()
        if not self.numeric + self.nominal:
            path = "stream", "numeric"
            raise InputError("a tree needs at least one feature", path, SuggestedFix("Add a numeric feature", path, 1))
        if self._max_leaves(self.depth) > _MAX_LEAVES:
            depth = max(depth for depth in range(self.depth) if self._max_leaves(depth) <= _MAX_LEAVES)
            path, reason = ("stream", "depth"), f"the tree could have more than {_MAX_LEAVES:,} leaves"
            raise InputError(reason, path, SuggestedFix(f"Make it {depth} deep", path, depth))

    def base_schema(self) -> Schema:
        categories = numbered_names(self.categories)
        nominal = (Feature(feature.name, categories) for feature in numeric_features(self.nominal, "c"))
        return make_schema([*numeric_features(self.numeric), *nominal], self.classes)

    def medians(self) -> dict[int, float]:
        return dict(enumerate([0.5] * self.numeric + [self.categories // 2] * self.nominal))

    def inputs(self, draws: Floats) -> Floats:
        draws[:, self.numeric :] = np.floor(self.categories * draws[:, self.numeric :])
        return draws

    def rule(self, x: Floats, concept: Concept) -> Integers:
        node_features, thresholds, first_children, labels = _grow_tree(self, concept.number)
        rows, nodes = np.arange(len(x)), np.zeros(len(x), np.int64)
        for _ in range(self.depth):
            features = node_features[nodes]
            values = x[rows, features]
            branches = np.where(features < self.numeric, values >= thresholds[nodes], values.astype(np.int64))
            nodes = np.where(features < 0, nodes, first_children[nodes] + branches)
        return labels[nodes]

    def _max_leaves(self, depth: int) -> int:
        wide = min(depth, self.nominal)
        return self.categories**wide * 2 ** (depth - wide if self.numeric else 0)


@functools.lru_cache(maxsize=8)
def _grow_tree(settings: RandomTree, number: int) -> tuple[NDArray[Any], ...]:
    """The nodes' features (-1 for a leaf), thresholds, first children and labels, in breadth-first order."""
    # Of the random module's functions, only random() is the same in every version of Python.
    draw = random.Random(number).random
    nodes: list[tuple[int, float, int, int]] = []
    queue: deque[tuple[int, dict[int, tuple[float, float]], tuple[int, ...]]] = deque()
    queue.append((0, {}, tuple(range(settings.numeric + settings.nominal))))
    while queue:
        depth, ranges, free = queue.popleft()
        if depth == settings.depth or not free or (depth >= settings.first_leaves and draw() < settings.leaf_chance):
            nodes.append((-1, 0.0, 0, int(draw() * settings.classes)))
            continue
        feature = free[int(draw() * len(free))]
        low, high = ranges.get(feature, (0.0, 1.0))
        threshold = low + draw() * (high - low)
        nodes.append((feature, threshold, len(nodes) + 1 + len(queue), 0))
        if feature < settings.numeric:
            queue += [(depth + 1, ranges | {feature: side}, free) for side in ((low, threshold), (threshold, high))]
        else:
            queue += [(depth + 1, ranges, tuple(other for other in free if other != feature))] * settings.categories
    return tuple(map(np.array, zip(*nodes, strict=True)))
