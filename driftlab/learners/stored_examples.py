"""Reading back the examples that a learner has stored. Nothing here is compiled, or changes a state."""

import functools
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.learners.core.delegate import Delegate
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.ring_buffer import RingBuffer
from driftlab.learners.forgetting.base import ForgettingState
from driftlab.learners.forgetting.recurring import RecurringState
from driftlab.learners.forgetting.reset_on_drift import ResetOnDriftState
from driftlab.learners.gradient.batch_gradient import FullBatch
from driftlab.learners.gradient.linear import LinearState
from driftlab.learners.neighbours.knn import KnnState
from driftlab.learners.neighbours.local_forgetting import LocalForgettingState
from driftlab.learners.neighbours.sam_knn import SamKnnState
from driftlab.learners.neighbours.store import ARRIVAL, END, SCORE, NeighbourStore
from driftlab.learners.univariate.incremental_erm import ErmState
from driftlab.learners.univariate.neighbours import NeighbourLabelState
from driftlab.learners.univariate.one_inclusion_table import OneInclusionGraphState
from driftlab.learners.univariate.treap import Treap


class Recalled(NamedTuple):
    """Copies of stored examples: all of them, or an even choice."""

    x: Floats
    y: Integers
    updates: Integers
    """How many examples the learner had learned before each."""
    strengths: Floats
    """The share of its first weight that each has left."""
    lasting: Flags
    """Whether each is in a long-term memory."""
    total: int
    """How many are stored."""


@functools.singledispatch
def recall(state: object, slot: int, most: int) -> Recalled | None:
    """What a model or a state holds in a slot; None if it keeps no examples, or its members each keep their own."""
    return None


@recall.register
def _(model: PrequentialLoop, slot: int, most: int) -> Recalled | None:
    return recall(model.state, slot, most)


@recall.register
def _(state: Delegate, slot: int, most: int) -> Recalled | None:
    return recall(state.base, slot, most)


@recall.register
def _(state: ResetOnDriftState | RecurringState, slot: int, most: int) -> Recalled | None:
    return recall(state.base, state.model_in_use(slot), most)


@recall.register
def _(state: ForgettingState, slot: int, most: int) -> Recalled | None:
    return recall(state.shelf if state.counts_examples else state.base, slot, most)


@recall.register
def _(state: LinearState, slot: int, most: int) -> Recalled | None:
    return recall(state.optimiser.shelf, slot, most) if isinstance(state.optimiser, FullBatch) else None


@recall.register
def _(shelf: RingBuffer, slot: int, most: int) -> Recalled:
    updates = _spaced(shelf.oldest[slot], shelf.arrived[slot], most)
    places = updates % shelf.size
    return _plain(shelf.inputs[slot, places], shelf.labels[slot, places], updates, shelf.held(slot))


@recall.register
def _(state: KnnState, slot: int, most: int) -> Recalled:
    end = state.store.counters[slot, END]
    return _from_shelves(state.store, slot, _spaced(0, end, most), end)


@recall.register
def _(state: LocalForgettingState, slot: int, most: int) -> Recalled:
    end = state.store.counters[slot, END]
    places = _spaced(0, end, most)
    return _from_shelves(state.store, slot, places, end)._replace(strengths=state.store.attributes[slot, SCORE, places])


@recall.register
def _(state: SamKnnState, slot: int, most: int) -> Recalled:
    long_end, short_start = state.borders[slot, :2]
    stored = np.concatenate([np.arange(long_end), np.arange(short_start, state.store.counters[slot, END])])
    places = stored[_spaced(0, len(stored), most)]
    return _from_shelves(state.store, slot, places, len(stored))._replace(lasting=places < long_end)


@recall.register
def _(state: ErmState, slot: int, most: int) -> Recalled:
    _, _, labels, _ = state.weights[slot].T
    found = _from_tree(state.tree, slot, most, labels)
    return found._replace(strengths=state.growth ** (found.updates - found.updates.max(initial=0.0)))


@recall.register
def _(state: NeighbourLabelState, slot: int, most: int) -> Recalled:
    return _from_tree(state.tree, slot, most, state.cells[slot, :, 0])


@recall.register
def _(state: OneInclusionGraphState, slot: int, most: int) -> Recalled:
    arrived, size = state.arrived[slot], state.inputs.shape[1]
    updates = np.arange(max(arrived - size, 0), arrived)
    updates = updates[~np.isnan(state.inputs[slot, updates % size])]
    return _plain(state.inputs[slot, updates % size, None], state.labels[slot, updates % size], updates, len(updates))


def _spaced(first: int, end: int, most: int) -> Integers:
    """The multiples of a power of two, so that the choice holds still while a window slides or grows."""
    stride = 1 << (max(int(end - first) - 1, 0) // most).bit_length()
    return np.arange(first + -first % stride, end, stride)


def _plain(x: Floats, y: Integers | Floats, updates: Integers | Floats, total: int) -> Recalled:
    count = len(y)
    return Recalled(x, y.astype(np.int64), updates.astype(np.int64), np.ones(count), np.zeros(count, bool), int(total))


def _from_shelves(store: NeighbourStore, slot: int, places: Integers, total: int) -> Recalled:
    x, births = store.points[slot].T[places], store.attributes[slot, ARRIVAL, places]
    return _plain(x, store.labels[slot, places].astype(np.int64), births, total)


def _from_tree(tree: Treap, slot: int, most: int, labels: Floats) -> Recalled:
    _, arrived, gone = tree.counters[slot]
    updates = _spaced(gone, arrived, most)
    nodes = updates % tree.size + 1
    return _plain(tree.inputs[slot, nodes, None], labels[nodes], updates, tree.held(slot))
