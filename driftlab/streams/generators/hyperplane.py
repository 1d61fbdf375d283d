import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Flags, Floats, Keys, Schema
from driftlab.jit import kernel
from driftlab.numeric import rng
from driftlab.streams.base import Request
from driftlab.streams.generators.base import RuleGenerator
from driftlab.streams.generators.concepts import Concept, Drift, Walk, make_schema, noise_parameter
from driftlab.streams.steering import InterventionKind

_REVERSAL_PROBABILITY = 0.1


class Hyperplane(RuleGenerator):
    """Points in the unit cube, split by a plane through its centre that turns a little with every example.

    The weights start uniform between 0 and 1, and differ between repeats. After each example every weight moves
    by the speed in its own direction, which it then reverses with probability 0.1.

    A scheduled change comes on top of that, and reverses the sign of the next quarter of the weights.
    """

    title = "Rotating hyperplane"
    formula = (r"y = 1 \text{ if } \sum_j w_j x_j \geq \frac{1}{2} \sum_j w_j",)
    citation = "Hulten, Spencer and Domingos (2001), Mining time-changing data streams, KDD."
    unlimited = interpolates = random_walk = True

    kind: str = "hyperplane"
    features: int = parameter(10, "The number of features.", ge=1, le=10_000)
    noise: float = noise_parameter(0.05)
    speed: float = parameter(0.001, "How far each weight moves.", unit="per example", ge=0, le=1)
    drift: Drift = parameter(Drift(kind="none"), "When and how it changes besides. By default, it does not.")

    def base_schema(self) -> Schema:
        return make_schema(self.features)

    def unsupported_reason(self, kind: InterventionKind) -> str:
        return "" if self.speed else super().unsupported_reason(kind)

    def drift_titles(self) -> dict[str, str]:
        return {"none": "only the steady turning"} if self.speed else {}

    def walk(self, request: Request) -> Walk:
        return _WeightWalk(self, request).read

    def rule(self, x: Floats, concept: Concept) -> Flags:
        weights = concept.walk
        if concept.number or concept.blend.moving:
            weights = weights * concept.blend.mix(self._signs)
        return np.einsum("ij,ij->i", weights, x) >= np.einsum("ij->i", weights) / 2

    def _signs(self, number: int) -> Floats:
        reversals = number * -(-self.features // 4)
        return np.where((reversals + np.arange(self.features)[::-1]) // self.features % 2, -1.0, 1.0)


class _WeightWalk:
    """Continues from the position of the last read, or restarts if an earlier one is asked for."""

    def __init__(self, plane: Hyperplane, request: Request) -> None:
        self._plane, self._request, self._keys = plane, request, request.keys("reversals")
        self._position: int | None = None

    def read(self, start: int, count: int) -> Floats:
        features, speed, keys = self._plane.features, self._plane.speed, self._request.keys
        if self._position is None or start < self._position:
            self._position, self._weights = 0, rng.uniforms(keys("weights"), 0, 1, features)[:, 0]
            self._moves = np.where(rng.events(keys("directions"), 0, features, 0.5), speed, -speed)
        out = np.empty((len(self._keys), count, features))
        # It stops at the last step rather than after it, so that asking for that one again costs nothing.
        last = start + max(count - 1, 0)
        steering = self._request.steering
        for first, moves in steering.segments(self._position + 1, last - self._position):
            speed_factor, self._position = steering.speed(first), first + moves - 1
            _walk_weights(self._keys, self._weights, self._moves, speed_factor, first - 1, start, self._position, out)
        return out


@kernel.EntryPoint
def _walk_weights(
    keys: Keys, weights: Floats, moves: Floats, speed_factor: float, position: int, start: int, last: int, out: Floats
) -> None:
    features = weights.shape[1]
    for repeat in range(len(keys)):
        key = keys[repeat]
        for step in range(position, last + 1):
            if 0 <= step - start < out.shape[1]:
                for feature in range(features):
                    out[repeat, step - start, feature] = weights[repeat, feature]
            if step < last:
                for feature in range(features):
                    weights[repeat, feature] += speed_factor * moves[repeat, feature]
                    reverses = rng.uniform(key, step * features + feature) < _REVERSAL_PROBABILITY
                    moves[repeat, feature] *= 1 - 2 * reverses
