import functools
import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.jit import kernel
from driftlab.learners.core.arrays import append, fill, zeros
from driftlab.learners.core.base import LearnerFacts
from driftlab.learners.core.protocol import BuildContext, LearnerState, StoredExamples
from driftlab.learners.univariate.base import MAX_WINDOW, UnivariateLearner
from driftlab.learners.univariate.consistent import neighbours
from driftlab.learners.univariate.orientation import answer, orient


class OneInclusion(UnivariateLearner):
    """The strategy behind Bartlett's best bound: of any sample, at most d points are mistakes when they come last.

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
    method: Literal["closed-form", "graph"] = parameter("closed-form", "How the edges get their direction.")
    size: int = parameter(10**6, "The most that it keeps.", unit="examples", ge=1, le=MAX_WINDOW)

    @property
    def needs_dimension(self) -> bool:
        return self.method == "graph"

    def facts(self) -> LearnerFacts:
        closed = self.method == "closed-form"
        window = self.size if closed else min(self.size, GRAPH_WINDOW)
        return LearnerFacts(
            stores="examples" if closed else "", window=window, dimension=self.d, one_inclusion=True, consistent=closed
        )

    def build(self, context: BuildContext) -> LearnerState:
        if self.method == "graph":
            return graph_windows(context, self.dimension(context), min(self.size, GRAPH_WINDOW))
        return neighbours(context, self.size, nearest=False)


# MERGED: The one-inclusion graph's answers, looked up for a window of a few examples.

GRAPH_WINDOW = 11
_NO_FUNCTION = -1


@kernel.state
class OneInclusionGraphState(NamedTuple):
    inputs: Floats
    """[slot, place in the ring]; NaN where empty, or where a newer example has the same input."""
    labels: Integers
    arrived: Integers
    misfits: Integers
    """[slot]: the examples that met a window that no function of the class fits."""
    answers: NDArray[np.int8]
    """[stored points, those of them above the query, vertex]"""

    def look_up(self, slot: int, query: float) -> int:
        inputs = self.inputs[slot]
        points = above = vertex = 0
        for place in range(len(inputs)):
            if inputs[place] == query:
                return self.labels[slot, place]
            if inputs[place] == inputs[place]:
                bit = int(query > inputs[place])
                points, above = points + 1, above + 1 - bit
                for other in range(len(inputs)):
                    bit += int(inputs[other] > inputs[place])
                vertex |= self.labels[slot, place] << bit
        return self.answers[points, above, vertex]

    def predict(self, slot: int, x: Floats) -> int:
        label, nearest = self.look_up(slot, x[0]), -math.inf
        if label == _NO_FUNCTION:
            label = 0
            for place in range(self.inputs.shape[1]):
                if nearest < self.inputs[slot, place] <= x[0]:
                    label, nearest = self.labels[slot, place], self.inputs[slot, place]
        return int(label)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        if x[0] != x[0]:
            return
        self.misfits[slot] += self.look_up(slot, x[0]) == _NO_FUNCTION
        for place in range(self.inputs.shape[1]):
            if self.inputs[slot, place] == x[0]:
                self.inputs[slot, place] = math.nan
        place = self.arrived[slot] % self.inputs.shape[1]
        self.inputs[slot, place], self.labels[slot, place] = x[0], y
        self.arrived[slot] += 1

    def reset(self, slot: int) -> None:
        fill(self.inputs[slot], math.nan)
        self.arrived[slot] = self.misfits[slot] = 0

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        for place in range(self.inputs.shape[1]):
            if self.inputs[slot, place] == self.inputs[slot, place]:
                count = append(found, count, self.inputs[slot, place])
        return count

    def note(self) -> str:
        misfits = int(self.misfits.sum())
        return f"No function of its class fitted its window {misfits:,} times" if misfits else ""

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        arrived, size = self.arrived[slot], self.inputs.shape[1]
        updates = np.arange(max(arrived - size, 0), arrived)
        updates = updates[~np.isnan(self.inputs[slot, updates % size])]
        rows = slot, updates % size
        return StoredExamples.unweighted(self.inputs[rows][:, None], self.labels[rows], updates, len(updates))

    def memory_bytes(self, slot: int) -> float:
        return self.inputs[slot].nbytes + self.labels[slot].nbytes


def graph_windows(context: BuildContext, d: int, size: int) -> OneInclusionGraphState:
    labels, arrived, misfits = (zeros(context.slots, *shape, dtype=np.int64) for shape in ((size,), (), ()))
    return OneInclusionGraphState(zeros(context.slots, size) + math.nan, labels, arrived, misfits, _answers(d, size))


def labellings(points: int, d: int) -> list[int]:
    """The vertices of the functions that change at most d times, from a 0 at the far left."""
    return [vertex for vertex in range(1 << points) if (vertex ^ vertex >> 1).bit_count() <= d]


@functools.lru_cache(maxsize=16)
def _answers(d: int, size: int) -> NDArray[np.int8]:
    """Any points on a line carry the same labellings, so the graph depends only on how many there are."""
    table = np.full((size + 1, size + 1, 2 << size), _NO_FUNCTION, np.int8)
    for stored in range(size + 1):
        arrows = orient(labellings(stored + 1, d), d)
        for bit in range(stored + 1):
            for vertex in arrows:
                table[stored, bit, vertex & ~(1 << bit)] = answer(arrows, vertex, 1 << bit) == 1
    return table
