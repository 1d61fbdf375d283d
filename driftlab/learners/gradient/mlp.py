import math
import zlib
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers, Keys, Schema
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append_rows, argmax, fill, softmax, zeros
from driftlab.learners.core.encoder import Encoder, encoder
from driftlab.learners.core.known_classes import KnownClasses, known_classes
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.gradient.descent import STEP_FORMULA, Descent, GradientLearner, dot
from driftlab.numeric import rng

# Where the draws for undeclared categories begin, beyond those of any other input.
_BY_NAME = 1 << 60


class Mlp(GradientLearner):
    """A neural network with one hidden layer of rectified units, trained by back-propagation on each example.

    It can follow a curved boundary, and needs more examples than a linear model to find a straight one. Inputs
    are those of logistic regression. Hidden weights start at random, and output weights at 0. An example's weight
    multiplies the step, up to a limit set by S, the rate at which the step moves the scores.
    """

    title = "Neural network (MLP)"
    formula = (r"\ell = -\ln \operatorname{softmax}(V \max(0, U x) + b)_y", STEP_FORMULA % "S")
    citation = "Rumelhart, Hinton and Williams (1986), Nature 323."

    kind: str = "mlp"
    hidden: int = parameter(32, "The width of the hidden layer.", unit="units", ge=1, le=4096)

    def build(self, context: BuildContext) -> "MlpState":
        inputs = encoder(context, standardise=True)
        lower = zeros(context.slots, self.hidden, len(inputs.vector))
        draws, fan_in = _draw_numbers(context.schema)
        _draw_all(context.keys, draws, fan_in, lower)
        upper = zeros(context.slots, context.classes, self.hidden + 1)
        scratch = zeros(self.hidden + 1), zeros(self.hidden), zeros(context.classes)
        return MlpState(
            inputs, known_classes(context), self.descent(context), context.keys, draws, fan_in, lower, upper, *scratch
        )


@kernel.state
class MlpState(NamedTuple):
    inputs: Encoder
    known: KnownClasses
    descent: Descent
    keys: Keys
    first_draws: Integers
    fan_in: int
    lower_layer: Floats
    """[slot, hidden unit, input]"""
    upper_layer: Floats
    """[slot, class, hidden unit], and then the bias."""
    activations: Floats
    hidden_slopes: Floats
    outputs: Floats

    def predict(self, slot: int, x: Floats) -> int:
        self.probabilities(slot, x, self.outputs)
        return argmax(self.outputs)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.inputs.encode(slot, x)
        for unit in range(len(self.hidden_slopes)):
            self.activations[unit] = max(dot(self.lower_layer[slot, unit], self.inputs.vector), 0.0)
        self.activations[-1] = 1.0
        for label in range(len(out)):
            out[label] = dot(self.upper_layer[slot, label], self.activations) + self.known.score_mask[slot, label]
        return softmax(out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        guess = self.predict(slot, x)
        slopes, back, vector = self.outputs, self.hidden_slopes, self.inputs.vector
        slopes[y] -= 1
        self.known.add_class(slot, y)
        fill(back, 0.0)
        for label in range(len(slopes)):
            for unit in range(len(back)):
                back[unit] += slopes[label] * self.upper_layer[slot, label, unit] * (self.activations[unit] > 0)
        sensitivity, steepness = dot(self.activations, self.activations), dot(slopes, slopes)
        if steepness > 0:
            sensitivity += dot(vector, vector) * dot(back, back) / steepness
        stride = self.descent.next_stride(slot, weight, sensitivity)
        for label in range(len(slopes)):
            self.descent.move_unit(self.upper_layer[slot, label], slopes[label], self.activations, stride)
        for unit in range(len(back)):
            self.descent.move_unit(self.lower_layer[slot, unit], back[unit], vector, stride)
        self.inputs.observe_clipped(slot, x)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.inputs.reset(slot)
        self.descent.reset(slot)
        fill(self.upper_layer[slot], 0.0)
        self.known.reset(slot)
        _draw_layer(self.keys[slot], self.first_draws, self.fan_in, self.lower_layer[slot])

    def list_weights(self, slot: int, found: Floats) -> int:
        return append_rows(found, append_rows(found, 0, self.lower_layer[slot]), self.upper_layer[slot])

    def memory_bytes(self, slot: int) -> float:
        return sum(array[slot].nbytes for array in (self.lower_layer, self.upper_layer, self.inputs.moments))


def _draw_numbers(schema: Schema) -> tuple[Integers, int]:
    """The number of the draw for each input's weight in the first unit, and the fan-in.

    Neither may depend on which other categories a file holds. So a feature whose categories are not declared counts as
    one input, since only one of them is ever 1, and each of them draws by its name.
    """
    fan_in = sum(not feature.categories for feature in schema.features)
    draws = list(range(fan_in))
    for column, feature in enumerate(schema.features):
        if feature.declared:
            draws += range(fan_in, fan_in + len(feature.categories))
            fan_in += len(feature.categories)
        else:
            draws += (_BY_NAME + (zlib.crc32(f"{column} {name}".encode()) << 24) for name in feature.categories)
            fan_in += 1
    return np.array([*draws, fan_in], np.int64), fan_in + 1


@kernel.EntryPoint
def _draw_all(keys: Keys, draws: Integers, fan_in: int, layers: Floats) -> None:
    for slot in range(len(keys)):
        _draw_layer(keys[slot], draws, fan_in, layers[slot])


@kernel.inlined
def _draw_layer(key: np.uint64, draws: Integers, fan_in: int, layer: Floats) -> None:
    """Uniform, and such that standardised inputs give each unit a variance of 1."""
    for unit in range(len(layer)):
        for index in range(len(draws)):
            layer[unit, index] = (2 * rng.uniform(key, draws[index] + unit * fan_in) - 1) * math.sqrt(3 / fan_in)
