import math
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers, Keys
from driftlab.jit import kernel
from driftlab.learners.core.arrays import argmax, fill, normalise, thinned_range, zeros
from driftlab.learners.core.protocol import BuildContext, StoredExamples
from driftlab.learners.neighbours.long_term import agreement, clean, halve, sift
from driftlab.learners.neighbours.store import (
    END,
    UPDATES,
    WEIGHT,
    NeighbourLearner,
    NeighbourStore,
    distances,
    end_lesson,
    example_bytes,
    gather,
    push,
    relocate,
    survey_from,
)

# A slot's places: long-term memory from 0, a gap, then short-term memory in order of age.
_LONG_END, _SHORT_START, _WINDOWS = range(3)
# Whose record is kept. The short-term memory's windows follow, the whole of it first and each half of the last.
_SHORT, _LONG, _BOTH, _WHOLE = range(4)
_CLOSEST = 1e-9


class SamKnn(NeighbourLearner):
    """Nearest neighbours with a short-term memory for the present concept and a long-term one for the past.

    The short-term memory is a window, cut to its latest half, quarter and so on whenever that would have made fewer
    mistakes. What is cut passes to the long-term memory, less any examples that contradict the window. When both
    are full, each class in the long-term memory is clustered to half its size. The neighbours vote by inverse
    distance, from whichever has been right most often over the window: either memory, or both together.

    Beyond the paper: features are scaled as for kNN. The windows' errors are running counts, and a shorter window
    is replayed exactly before it is adopted. Clustering is k-means++ with one update.
    """

    title = "Self-adjusting memory (SAM-kNN)"
    formula = (r"\hat{y} = \operatorname{argmax}_c \sum_{i \in N_k(x, M)} \frac{[y_i = c]}{d(x_i, x)}",)
    citation = "Losing, Hammer and Wersing (2016), KNN classifier with self adjusting memory, ICDM."

    kind: str = "sam-knn"
    k: int = parameter(5, "How many neighbours vote.", ge=1, le=10**4)
    size: int = parameter(5000, "The most that both memories hold together.", unit="examples", ge=2, le=10**6)
    min_window: int = parameter(50, "The shortest that the window is cut.", unit="examples", ge=1, le=10**6)
    long_term_share: float = parameter(0.4, "The long-term memory's share of the size when it is full.", ge=0, le=0.9)

    def build(self, context: BuildContext) -> "SamKnnState":
        records = _WHOLE + max(1, ((self.size + 1) // self.min_window).bit_length())
        return SamKnnState(
            # The spare places let the window slide for a while before it has to be moved back.
            self.store(context, self.size + 1 + self.size // 8, self.k),
            context.keys,
            borders=zeros(context.slots, 3, dtype=np.int64),
            records=zeros(context.slots, records, self.size + 2, dtype=np.int32),
            ballots=zeros(_WHOLE, context.classes),
            seed_of=zeros(self.size + 1, dtype=np.int64),
            k=self.k,
            most_examples=self.size,
            long_limit=int(self.long_term_share * self.size),
            min_window=self.min_window,
        )


@kernel.state
class SamKnnState(NamedTuple):
    store: NeighbourStore
    keys: Keys
    borders: Integers
    records: Integers
    """[slot, record, lesson], a ring of running counts of right answers. Only differences mean anything."""
    ballots: Floats
    seed_of: Integers
    k: int
    most_examples: int
    long_limit: int
    min_window: int

    def predict(self, slot: int, x: Floats) -> int:
        _consult(self, slot, x)
        return argmax(self.store.ballot)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        _consult(self, slot, x)
        return normalise(self.store.ballot, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        return _study(self, slot, x, y, weight)

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        _study(self, slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.store.reset(slot)
        fill(self.borders[slot], 0)

    def free_capacity(self) -> int:
        return self.store.free_capacity()

    def stored_count(self, slot: int) -> float:
        return float(self.borders[slot, _LONG_END] + _window(self, slot))

    def stored_examples(self, slot: int, limit: int) -> StoredExamples:
        long_end, short_start = self.borders[slot, :2]
        used = np.r_[:long_end, short_start : self.store.counters[slot, END]]
        places = used[thinned_range(0, len(used), limit)]
        return self.store.examples_at(slot, places, len(used))._replace(long_term=places < long_end)

    def memory_bytes(self, slot: int) -> float:
        each = example_bytes(len(self.store.probe)) + self.records[slot, :, 0].nbytes
        return self.store.metric.units[slot].nbytes + each * self.stored_count(slot)


@kernel.inlined
def _window(sam: SamKnnState, slot: int) -> int:
    return sam.store.counters[slot, END] - sam.borders[slot, _SHORT_START]


@kernel.noinline
def _vote(store: NeighbourStore, slot: int, found: int, votes: Floats) -> int:
    fill(votes, 0.0)
    for rank in range(found):
        place = store.nearest_places[rank]
        distance = max(math.sqrt(store.squares[place]), _CLOSEST)
        votes[store.labels[slot, place]] += store.attributes[slot, WEIGHT, place] / distance
    return argmax(votes) if found else -1


@kernel.inlined
def _hits(record: Integers, updates: int, latest: int) -> int:
    return record[updates % len(record)] - record[(updates - latest) % len(record)]


@kernel.inlined
def _note(record: Integers, lesson: int, right: bool) -> None:
    record[(lesson + 1) % len(record)] = record[lesson % len(record)] + int(right)


@kernel.inlined
def _most_trusted(sam: SamKnnState, slot: int) -> int:
    records, updates, window = sam.records[slot], sam.store.counters[slot, UPDATES], _window(sam, slot)
    best = _SHORT
    for memory in range(_LONG, _WHOLE):
        if _hits(records[memory], updates, window) > _hits(records[best], updates, window):
            best = memory
    return best if sam.borders[slot, _LONG_END] else _SHORT


@kernel.noinline
def _consult(sam: SamKnnState, slot: int, x: Floats) -> None:
    store, memory, found = sam.store, _most_trusted(sam, slot), 0
    if memory != _LONG:
        start, end = sam.borders[slot, _SHORT_START], store.counters[slot, END]
        distances(store, slot, x, start, end)
        found = gather(store, slot, start, end, found, sam.k)
    if memory != _SHORT:
        distances(store, slot, x, 0, sam.borders[slot, _LONG_END])
        found = gather(store, slot, 0, sam.borders[slot, _LONG_END], found, sam.k)
    _vote(store, slot, found, store.ballot)


@kernel.noinline
def _study(sam: SamKnnState, slot: int, x: Floats, y: int, weight: float) -> int:
    """One survey serves the prediction, the record of every memory and window, and the cleaning."""
    store, borders, records, k = sam.store, sam.borders[slot], sam.records[slot], sam.k
    lesson, end, window = store.counters[slot, UPDATES], store.counters[slot, END], _window(sam, slot)
    trusted = _most_trusted(sam, slot)
    distances(store, slot, x, end - window, end)
    distances(store, slot, x, 0, borders[_LONG_END])

    # The windows are nested, so the search of each goes on from that of the next shorter.
    found, searched, right = 0, end, False
    for level in range(max(borders[_WINDOWS], 1) - 1, -1, -1):
        start = end + 1 - ((window + 1) >> level)
        found, searched = gather(store, slot, start, searched, found, k), start
        right = _vote(store, slot, found, sam.ballots[_SHORT]) == y
        _note(records[_WHOLE + level], lesson, right)
    _note(records[_SHORT], lesson, right)
    radius = agreement(store, slot, found, y) if window >= k else -1.0
    found = gather(store, slot, 0, borders[_LONG_END], found, k)
    _note(records[_BOTH], lesson, _vote(store, slot, found, sam.ballots[_BOTH]) == y)
    found = gather(store, slot, 0, borders[_LONG_END], 0, k)
    _note(records[_LONG], lesson, _vote(store, slot, found, sam.ballots[_LONG]) == y)
    borders[_LONG_END] = clean(store, slot, found, y, radius, borders[_LONG_END])

    if end == store.most_places:
        for index in range(window):
            relocate(store, slot, end - window + index, borders[_LONG_END] + index)
        borders[_SHORT_START] = borders[_LONG_END]
        store.counters[slot, END] = borders[_LONG_END] + window
    push(store, slot, store.counters[slot, END], x, y, weight, 0.0)
    end_lesson(store, slot, borders[_LONG_END], borders[_SHORT_START])
    _adapt(sam, slot)
    if borders[_LONG_END] + _window(sam, slot) > sam.most_examples:
        _compress(sam, slot)
    return argmax(sam.ballots[trusted])


@kernel.inlined
def _adapt(sam: SamKnnState, slot: int) -> None:
    """Cut the short-term memory to the window with the least test-then-train error."""
    store, borders, records = sam.store, sam.borders[slot], sam.records[slot, _WHOLE:]
    updates, end, window = store.counters[slot, UPDATES], store.counters[slot, END], _window(sam, slot)
    best, best_rate, level = 0, _hits(records[0], updates, window) / window, 1
    while window >> level >= sam.min_window:
        length = window >> level
        if level >= borders[_WINDOWS] or _hits(records[level], updates, length) / length > best_rate:
            _replay(store, slot, length, sam.k, records[level])
            if _hits(records[level], updates, length) / length > best_rate:
                best, best_rate = level, _hits(records[level], updates, length) / length
        level += 1
    borders[_WINDOWS] = level - best
    if best:
        for level in range(borders[_WINDOWS]):
            for lesson in range(records.shape[1]):
                records[level, lesson] = records[level + best, lesson]
        start = end - (window >> best)
        _retire(sam, slot, sift(store, slot, end - window, start, end, sam.k))
        borders[_SHORT_START] = start


@kernel.noinline
def _replay(store: NeighbourStore, slot: int, length: int, k: int, record: Integers) -> None:
    """Rewrite a record as if the latest examples were all that there had been."""
    updates, end = store.counters[slot, UPDATES], store.counters[slot, END]
    for place in range(end - length, end):
        survey_from(store, slot, place, end - length, place)
        guess = _vote(store, slot, gather(store, slot, end - length, place, 0, k), store.ballot)
        _note(record, updates - end + place, guess == store.labels[slot, place])


@kernel.noinline
def _retire(sam: SamKnnState, slot: int, end: int) -> None:
    """Pass the short-term memory's places before ``end`` to the long-term memory."""
    borders = sam.borders[slot]
    for place in range(borders[_SHORT_START], end):
        relocate(sam.store, slot, place, borders[_LONG_END])
        borders[_LONG_END] += 1
    borders[_SHORT_START] = end


@kernel.inlined
def _compress(sam: SamKnnState, slot: int) -> None:
    borders = sam.borders[slot]
    _retire(sam, slot, borders[_SHORT_START] + max(sam.long_limit + 1 - borders[_LONG_END], 0))
    # A class of one example cannot be halved, so with many classes some may have to go.
    kept = halve(sam.store, slot, borders[_LONG_END], sam.keys[slot], sam.seed_of)
    borders[_LONG_END] = min(kept, sam.most_examples - _window(sam, slot), sam.long_limit)
    while borders[_WINDOWS] > 1 and _window(sam, slot) >> (borders[_WINDOWS] - 1) < sam.min_window:
        borders[_WINDOWS] -= 1
