import math
from typing import NamedTuple

from driftlab.core.component import parameter
from driftlab.core.schema import Floats
from driftlab.jit import kernel
from driftlab.learners.core.arrays import normalise, thinned_range
from driftlab.learners.core.protocol import BuildContext, StoredExamples
from driftlab.learners.neighbours.store import (
    ARRIVAL,
    END,
    SCORE,
    WEIGHT,
    NeighbourLearner,
    NeighbourStore,
    end_lesson,
    push,
    relocate,
    search,
    vote,
)


class LocalForgetting(NeighbourLearner):
    """Nearest neighbours that forget an example only when newer ones arrive near it.

    A new example decays the weights of its nearest neighbours, more the closer they are, and those that fall below
    a threshold go. A part of the input space that the stream has left keeps its examples for as long as it is away.

    Beyond the paper, which builds a tree on the examples that are left: the k nearest vote by weight. Features are
    scaled as for kNN. When it is full, the oldest example goes.
    """

    title = "Local forgetting"
    formula = (r"w_i \leftarrow w_i \left(\tau + (1 - \tau) \frac{d_i^2}{d_m^2}\right), \quad i \le m = \beta n",)
    citation = "Salganicoff (1993), Density-adaptive learning and forgetting, ICML."

    kind: str = "local-forgetting"
    k: int = parameter(10, "How many neighbours vote.", ge=1, le=10**4)
    reach: float = parameter(0.03, "β: the share of the stored examples that a new one decays.", gt=0, le=1)
    decay: float = parameter(0.8, "τ: the factor on the weight of an example in the very same place.", ge=0, le=1)
    threshold: float = parameter(0.1, "The share of its first weight below which an example goes.", gt=0, lt=1)
    size: int = parameter(5000, "The most examples that it keeps.", unit="examples", ge=1, le=10**7)

    def build(self, context: BuildContext) -> "LocalForgettingState":
        store = self.store(context, self.size, max(self.k, math.ceil(self.reach * self.size)))
        return LocalForgettingState(store, self.k, self.reach, self.decay, self.threshold)


@kernel.state
class LocalForgettingState(NamedTuple):
    store: NeighbourStore
    """An example's mark is the share of its first weight that it has left."""
    k: int
    decayed_share: float
    deepest_decay: float
    least_mark: float

    def predict(self, slot: int, x: Floats) -> int:
        return vote(self.store, slot, search(self.store, slot, x, self.k))

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.predict(slot, x)
        return normalise(self.store.ballot, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        store = self.store
        reached = math.ceil(self.decayed_share * store.counters[slot, END])
        guess = vote(store, slot, min(self.k, search(store, slot, x, max(self.k, reached))))
        _decay(self, slot, reached)
        place = store.counters[slot, END]
        if place == store.most_places:
            place = _oldest(store.attributes[slot, ARRIVAL])
        push(store, slot, place, x, y, weight, 1.0)
        end_lesson(store, slot, 0, 0)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.store.reset(slot)

    def free_capacity(self) -> int:
        return self.store.free_capacity()

    def stored_count(self, slot: int) -> float:
        return float(self.store.counters[slot, END])

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        end = self.store.counters[slot, END]
        places = thinned_range(0, end, limit)
        return self.store.examples_at(slot, places, end)._replace(weights=self.store.attributes[slot, SCORE, places])

    def memory_bytes(self, slot: int) -> float:
        return self.store.memory_bytes(slot)


@kernel.noinline
def _decay(memories: LocalForgettingState, slot: int, reached: int) -> None:
    store, deepest = memories.store, memories.deepest_decay
    nearest, record_at = store.nearest_places, store.attributes[slot, SCORE]
    for rank in range(reached):
        place, edge = nearest[rank], store.squares[nearest[reached - 1]]
        factor = deepest + (1 - deepest) * (store.squares[place] / edge if edge > 0 else 0.0)
        record_at[place] *= factor
        store.attributes[slot, WEIGHT, place] *= factor
    for rank in range(reached):
        # The example that fills the gap may itself be due to go.
        while nearest[rank] < store.counters[slot, END] and record_at[nearest[rank]] < memories.least_mark:
            store.counters[slot, END] -= 1
            relocate(store, slot, store.counters[slot, END], nearest[rank])


@kernel.inlined
def _oldest(births: Floats) -> int:
    oldest = 0
    for place in range(len(births)):
        if births[place] < births[oldest]:
            oldest = place
    return oldest
