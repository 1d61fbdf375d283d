from typing import Literal, NamedTuple, get_args

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Keys
from driftlab.jit import kernel
from driftlab.learners.core.arrays import normalise, thinned_range
from driftlab.learners.core.base import MemoryNeed
from driftlab.learners.core.protocol import BuildContext, StoredExamples
from driftlab.learners.neighbours.store import (
    ARRIVAL,
    END,
    SCORE,
    UPDATES,
    WEIGHT,
    NeighbourLearner,
    NeighbourStore,
    blend,
    end_lesson,
    example_bytes,
    push,
    search,
    survey_from,
    vote,
)
from driftlab.numeric import rng

Forgetting = Literal["oldest", "outlier", "merge", "reservoir", "never"]
_OLDEST, _OUTLIER, _MERGE, _RESERVOIR, _NEVER = range(5)

# How far one new neighbour moves an example's doubt.
_DOUBT_RATE = 0.25


class Knn(NeighbourLearner):
    """The k nearest stored examples vote, and a tie goes to the nearest. When it is full it forgets by a rule.

    With oldest it is a sliding window. With outlier it drops the example whose class is most in doubt, or the oldest
    if no doubt is above a half: a new example moves the doubt of its k neighbours a quarter of the way to 1 if they
    differ from it in class, and to 0 if not. With merge the oldest example and the nearest of its class become one,
    at their centre of gravity. With reservoir it keeps a uniform sample of the whole stream (Vitter 1985). With never
    it ignores the size, and stores every example until it reaches its memory cap.

    Beyond the paper: each feature is scaled by its range and by how well it parts the stored examples' classes.
    """

    title = "Nearest neighbours (kNN)"
    formula = (r"\hat{y} = \operatorname{argmax}_c \sum_{i \in N_k(x)} w_i \, [y_i = c]",)
    citation = "Cover and Hart (1967), Nearest neighbor pattern classification, IEEE Trans. Information Theory."

    kind: str = "knn"
    k: int = parameter(10, "How many neighbours vote.", ge=1, le=10**4)
    size: int = parameter(1000, "How many examples it keeps.", unit="examples", ge=1, le=10**9)
    forget: Forgetting = parameter("oldest", "Which example makes way for a new one.")
    max_memory: float = parameter(32.0, "The most that its examples may take up.", unit="MiB", gt=0, le=4096)

    def memory_need(self, length: int, batch: int, features: int) -> MemoryNeed:
        affordable = int(self.max_memory * 2**20) // example_bytes(features)
        return MemoryNeed(examples=affordable if self.forget == "never" else min(self.size, affordable))

    def build(self, context: BuildContext) -> "KnnState":
        affordable = max(1, int(self.max_memory * 2**20) // example_bytes(len(context.schema.features)))
        capped = self.forget == "never" or affordable < self.size
        store = self.store(context, affordable if capped else self.size, self.k)
        return KnnState(store, context.keys, self.k, get_args(Forgetting).index(self.forget), capped)


@kernel.state
class KnnState(NamedTuple):
    store: NeighbourStore
    """An example's mark is its doubt."""
    keys: Keys
    k: int
    forgetting: int
    capped: bool
    """Whether it is the memory cap that limits it, rather than the size."""

    def predict(self, slot: int, x: Floats) -> int:
        return vote(self.store, slot, search(self.store, slot, x, self.k))

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        self.predict(slot, x)
        return normalise(self.store.ballot, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        found = search(self.store, slot, x, self.k)
        guess = vote(self.store, slot, found)
        _admit(self, slot, x, y, weight, found)
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        _admit(self, slot, x, y, weight, search(self.store, slot, x, self.k) if self.forgetting == _OUTLIER else 0)

    def reset(self, slot: int) -> None:
        self.store.reset(slot)

    def free_capacity(self) -> int:
        return self.store.free_capacity()

    def stored_count(self, slot: int) -> float:
        return float(self.store.counters[slot, END])

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        end = self.store.counters[slot, END]
        return self.store.examples_at(slot, thinned_range(0, end, limit), end)

    def memory_bytes(self, slot: int) -> float:
        return self.store.memory_bytes(slot)

    def note(self) -> str:
        full = self.capped and self.store.counters[:, UPDATES].max() > self.store.most_places
        return f"stopped growing at its memory cap of {self.store.most_places:,} examples" if full else ""


@kernel.noinline
def _admit(knn: KnnState, slot: int, x: Floats, y: int, weight: float, found: int) -> None:
    """Learn an example whose ``found`` neighbours have just been searched for."""
    store = knn.store
    size, place = store.most_places, store.counters[slot, UPDATES]
    doubts = store.attributes[slot, SCORE]
    for rank in range(found if knn.forgetting == _OUTLIER else 0):
        neighbour = store.nearest_places[rank]
        doubts[neighbour] += _DOUBT_RATE * (int(store.labels[slot, neighbour] != y) - doubts[neighbour])
    if place >= size:
        if knn.forgetting == _OUTLIER:
            place = _most_doubted(doubts, store.attributes[slot, ARRIVAL])
        elif knn.forgetting == _RESERVOIR:
            place = int(rng.uniform(knn.keys[slot], place) * (place + 1))
        elif knn.forgetting != _NEVER:
            place %= size
            if knn.forgetting == _MERGE:
                _merge_away(store, slot, place)
    if place < size:
        push(store, slot, place, x, y, weight, 0.0)
    end_lesson(store, slot, 0, 0)


@kernel.inlined
def _most_doubted(doubts: Floats, births: Floats) -> int:
    worst, most = 0, 0.0
    for place in range(len(doubts)):
        # Were any doubt enough, the classes would be worn back from their borders.
        doubt = max(doubts[place], 0.5)
        if doubt > most or (doubt == most and births[place] < births[worst]):
            worst, most = place, doubt
    return worst


@kernel.inlined
def _merge_away(store: NeighbourStore, slot: int, place: int) -> None:
    """The partner keeps its age, and their mean weight: summed weights would let the past outvote the present."""
    labels, weights, squares = store.labels[slot], store.attributes[slot, WEIGHT], store.squares
    survey_from(store, slot, place, 0, len(labels))
    partner = -1
    for other in range(len(labels)):
        if other != place and labels[other] == labels[place] and (partner < 0 or squares[other] < squares[partner]):
            partner = other
    if partner >= 0:
        blend(store, slot, place, partner, weights[place] / (weights[place] + weights[partner]))
        weights[partner] = (weights[place] + weights[partner]) / 2
