import functools
import math
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, fill, zeros
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext, LearnerState, StoredExamples
from driftlab.learners.univariate.base import MAX_WINDOW, UnivariateLearner
from driftlab.learners.univariate.consistent import NeighbourLabelState
from driftlab.learners.univariate.orientation import orient, predict_label

_GRAPH_WINDOW = 11
_NO_FUNCTION = -1


class OneInclusion(UnivariateLearner):
    """The strategy behind Bartlett's best bound: on any sample, it makes at most d leave-one-out mistakes.

    For thresholds and unions of intervals it has a closed form, whatever d is: copy the label of the nearest stored
    example at or left of the query, and predict 0 if there is none.

    The graph method follows the general construction instead. It lists the class's labellings of the stored points
    and the query, joins those that differ at one point, and orients the edges so that at most d leave any. It keeps
    11 examples at most. Where no labelling fits them it says so in the results, and copies from the left.
    """

    title = "One-inclusion"
    formula = (r"\hat{y} = y_j, \quad x_j = \max \{ x_i : x_i \leq x \}",)
    citation = "Haussler, Littlestone and Warmuth (1990), Predicting {0,1}-functions on randomly drawn points."

    kind: str = "one-inclusion"
    method: Literal["closed-form", "graph"] = parameter("closed-form", "How the edges are oriented.")
    size: int = parameter(10**6, "The most examples that it keeps.", unit="examples", ge=1, le=MAX_WINDOW)

    @property
    def needs_dimension(self) -> bool:
        return self.method == "graph"

    def facts(self) -> LearnerFacts:
        closed = self.method == "closed-form"
        window = self.size if closed else min(self.size, _GRAPH_WINDOW)
        return LearnerFacts(
            stores="examples" if closed else "", window=window, dimension=self.d, one_inclusion=True, consistent=closed
        )

    def build(self, context: BuildContext) -> LearnerState:
        if self.method == "graph":
            return OneInclusionGraphState.empty(context, self.dimension(context), min(self.size, _GRAPH_WINDOW))
        return NeighbourLabelState.empty(context, self.size, nearest=False)


@kernel.state
class OneInclusionGraphState(NamedTuple):
    """Looks up the one-inclusion graph's precomputed prediction for a window of a few examples."""

    inputs: Floats
    """[slot, position in a ring buffer]; NaN where empty, or where a newer example has the same input."""
    labels: Integers
    arrived: Integers
    unfitted: Integers
    """[slot]: the updates at which no function of the class fitted the window."""
    predictions: NDArray[np.int8]
    """[stored points, those of them above the query, vertex]"""

    @classmethod
    def empty(cls, context: BuildContext, d: int, size: int) -> Self:
        labels, arrived, unfitted = (zeros(context.slots, *shape, dtype=np.int64) for shape in ((size,), (), ()))
        return cls(zeros(context.slots, size) + math.nan, labels, arrived, unfitted, _prediction_table(d, size))

    def look_up(self, slot: int, query: float) -> int:
        inputs = self.inputs[slot]
        points = above = vertex = 0
        for index in range(len(inputs)):
            if inputs[index] == query:
                return self.labels[slot, index]
            if inputs[index] == inputs[index]:
                bit = int(query > inputs[index])
                points, above = points + 1, above + 1 - bit
                for other in range(len(inputs)):
                    bit += int(inputs[other] > inputs[index])
                vertex |= self.labels[slot, index] << bit
        return self.predictions[points, above, vertex]

    def predict(self, slot: int, x: Floats) -> int:
        label, nearest = self.look_up(slot, x[0]), -math.inf
        if label == _NO_FUNCTION:
            label = 0
            for index in range(self.inputs.shape[1]):
                if nearest < self.inputs[slot, index] <= x[0]:
                    label, nearest = self.labels[slot, index], self.inputs[slot, index]
        return int(label)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if x[0] != x[0]:
            return
        self.unfitted[slot] += self.look_up(slot, x[0]) == _NO_FUNCTION
        for index in range(self.inputs.shape[1]):
            if self.inputs[slot, index] == x[0]:
                self.inputs[slot, index] = math.nan
        index = self.arrived[slot] % self.inputs.shape[1]
        self.inputs[slot, index], self.labels[slot, index] = x[0], y
        self.arrived[slot] += 1

    def reset(self, slot: int) -> None:
        fill(self.inputs[slot], math.nan)
        self.arrived[slot] = self.unfitted[slot] = 0

    def list_breakpoints(self, slot: int, out: Floats, count: int) -> int:
        for index in range(self.inputs.shape[1]):
            if self.inputs[slot, index] == self.inputs[slot, index]:
                count = append(out, count, self.inputs[slot, index])
        return count

    def note(self) -> str:
        unfitted = int(self.unfitted.sum())
        return f"No function of its class fitted its window {unfitted:,} times" if unfitted else ""

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        arrived, size = self.arrived[slot], self.inputs.shape[1]
        updates = np.arange(max(arrived - size, 0), arrived)
        updates = updates[~np.isnan(self.inputs[slot, updates % size])]
        rows = slot, updates % size
        return StoredExamples.unweighted(self.inputs[rows][:, None], self.labels[rows], updates, len(updates))

    def memory_bytes(self, slot: int) -> float:
        return self.inputs[slot].nbytes + self.labels[slot].nbytes


def labellings(points: int, d: int) -> list[int]:
    """Return the vertices of the functions that change at most d times, from a 0 at the far left."""
    return [vertex for vertex in range(1 << points) if (vertex ^ vertex >> 1).bit_count() <= d]


@functools.lru_cache(maxsize=16)
def _prediction_table(d: int, size: int) -> NDArray[np.int8]:
    """All sets of points on a line have the same labellings, so the graph depends only on their number."""
    table = np.full((size + 1, size + 1, 2 << size), _NO_FUNCTION, np.int8)
    for stored in range(size + 1):
        graph = orient(labellings(stored + 1, d), d)
        for bit in range(stored + 1):
            for vertex in graph:
                table[stored, bit, vertex & ~(1 << bit)] = predict_label(graph, vertex, 1 << bit) == 1
    return table
