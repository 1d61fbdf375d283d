import functools
from typing import Any

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Labels, Schema
from driftlab.numeric import rng
from driftlab.streams.generators.base import Generator
from driftlab.streams.generators.concepts import Concept, log_sum_and_softmax, make_schema

# Rounding can leave a squared distance a little below 0.
_MIN_SQUARED_DISTANCE = 1e-24


class Rbf(Generator):
    """Clusters around random centres in the unit cube, each with a random class, weight and spread.

    An example is a centre, picked by weight, moved in a random direction by a normal distance. A change moves every
    centre along a straight line of its own, which is reflected by the walls of the cube.
    """

    title = "Random RBF"
    formula = (r"x = c_i + \sigma_i \, z \, u, \quad z \sim N(0, 1), \quad |u| = 1",)
    citation = (
        "Bifet, Holmes, Pfahringer, Kirkby and Gavaldà (2009), New ensemble methods for evolving data streams, KDD."
    )
    unlimited = interpolates = True
    extra_draws = 2

    kind: str = "rbf"
    features: int = parameter(10, "The number of features.", ge=1, le=1000)
    classes: int = parameter(2, "The number of classes.", ge=2, le=100)
    centres: int = parameter(50, "The number of clusters.", ge=1, le=1000)
    distance: float = parameter(0.5, "How far each change moves a centre.", ge=0, le=1000)
    model: int = parameter(1, "The seed of the clusters, which all repeats share.", ge=0, lt=2**64)

    def concepts_differ(self, on_the_way: bool = False) -> bool:
        return self.distance > 0

    def base_schema(self) -> Schema:
        return make_schema(self.features, self.classes)

    def draw(self, draws: Floats, concept: Concept) -> tuple[Floats, Labels]:
        clusters = self._clusters()
        chosen = np.searchsorted(clusters.weights.cumsum()[:-1], draws[:, 0], side="right")
        normals = rng.normals(draws[:, 1:])
        offsets = _unit(normals[:, 1:]) * (normals[:, 0] * clusters.spreads[chosen])[:, None]
        centres = self._centres(concept, chosen) if concept.blend.moving else self._centres(concept)[chosen]
        return centres + offsets, clusters.labels[chosen]

    def densities(self, x: Floats, concept: Concept) -> tuple[Floats, Floats]:
        clusters, centres = self._clusters(), self._centres(concept)
        squares = (centres**2).sum(axis=1)[:, None] - 2 * centres @ x.T + (x**2).sum(axis=1)
        squares = np.maximum(squares, _MIN_SQUARED_DISTANCE)
        # The normal density of the distance, spread over the sphere of that radius.
        logs = np.log(clusters.weights / clusters.spreads)[:, None] - squares / (2 * clusters.spreads[:, None] ** 2)
        density, posteriors = log_sum_and_softmax(logs - (self.features - 1) / 2 * np.log(squares))
        return density, (np.arange(self.classes)[:, None] == clusters.labels) @ posteriors

    def _clusters(self) -> "_Clusters":
        return _cached_clusters(self.model, self.centres, self.features, self.classes)

    def _centres(self, concept: Concept, chosen: Any = slice(None)) -> Floats:
        clusters, travelled = self._clusters(), concept.blend.mix(lambda number: number * self.distance)
        unfolded = clusters.starts[chosen] + travelled * clusters.directions[chosen]
        return np.abs(unfolded - 2 * np.rint(unfolded / 2))


class _Clusters:
    def __init__(self, model: int, centres: int, features: int, classes: int) -> None:
        self.starts, directions, rest = (
            rng.uniforms(rng.keys(model, 1, f"rbf {role}"), 0, centres, width)[0]
            for role, width in (("starts", features), ("headings", features), ("clouds", 3))
        )
        self.directions = _unit(rng.normals(directions))
        self.labels, weights, self.spreads = (rest[:, 0] * classes).astype(np.int16), 1 - rest[:, 1], 1 - rest[:, 2]
        self.weights = weights / weights.sum()


_cached_clusters = functools.lru_cache(maxsize=4)(_Clusters)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.maximum((vectors**2).sum(axis=1, keepdims=True), _MIN_SQUARED_DISTANCE))
