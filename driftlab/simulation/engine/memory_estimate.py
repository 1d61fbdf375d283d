"""What a run is sure to need, worked out before any of it is built.

Every figure is a least one: what depends on the data, such as a tree's growth, is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from driftlab.core.errors import SessionPath
from driftlab.learners.chunks.ensemble_base import ChunkEnsemble
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext
from driftlab.learners.core.python import PythonLearner
from driftlab.learners.ensembles.dwm import Dwm
from driftlab.learners.forests.bagging import Resampling
from driftlab.learners.forgetting.adaptive_window import AdaptiveWindow
from driftlab.learners.forgetting.batch_selection import BatchSelection
from driftlab.learners.forgetting.pretrained import Pretrained
from driftlab.learners.forgetting.recurring import Recurring
from driftlab.learners.forgetting.window import Window
from driftlab.learners.gradient.batch_gradient import BatchGradient
from driftlab.learners.neighbours.knn import Knn
from driftlab.learners.neighbours.store import example_bytes
from driftlab.learners.univariate.window_erm import WindowErm
from driftlab.numeric.running_sums import Grid

_REPEATS: SessionPath = ("run", "repeats")


class MemoryNeed(NamedTuple):
    amount: float
    """In one repeat."""
    what: str
    place: SessionPath
    """The parameter that makes it large, or else the learner."""


class Part(NamedTuple):
    """A learner at its place in a nesting."""

    learner: Learner
    place: SessionPath
    seen: float
    """How many examples each busy copy is sure to learn between two resets."""
    copies: int = 1
    """How many of it one repeat may have."""
    busy: int = 1
    """How many of them are in use from the start."""
    widest: tuple[int, SessionPath] = (1, ())
    """The largest of the sizes whose product is ``copies``, and where it is set."""
    pooled: bool = True
    """Whether the copies of all repeats share their arrays, as they do except under a chunk ensemble."""

    @property
    def inner(self) -> list[tuple[SessionPath, Learner]]:
        learner, place = self.learner, self.place
        nested = [(at, one) for at, one in learner.tree(place) if at != place]
        if not nested and isinstance(learner, Resampling):
            return [(place, learner.member())]
        return [(at, one) for at, one in nested if sum(isinstance(key, str) for key in at[len(place) :]) == 1]


def parts(part: Part, length: int, batch: int) -> Iterator[Part]:
    """A part and all those nested in it."""
    yield part
    learner, size, key = part.learner, 1, "size"
    within = part._replace(seen=part.seen if learner.facts().experts else 0)
    match learner:
        case Resampling():
            # A member that draws the weight 0 passes over an example.
            size, within = learner.size, part._replace(busy=part.busy * learner.size, seen=part.seen / 2)
        case Dwm():
            size, key = learner.max_members, "max_members"
        case Recurring():
            size = learner.size
        case ChunkEnsemble():
            size, within = learner.size, within._replace(pooled=False)
            if learner.base.facts().chunked:
                # Such experts take no room before they are fitted.
                size = min(size, -(-length // learner.facts().chunk_length(batch, length)))
    widest = (size, (*part.place, key)) if size > part.widest[0] else part.widest
    for place, one in part.inner:
        inner = within._replace(learner=one, place=place, copies=part.copies * size, widest=widest)
        yield from parts(inner, length, batch)


def members(every: list[Part]) -> list[MemoryNeed]:
    return [MemoryNeed(part.copies, "members", part.widest[1] or part.place) for part in every if not part.inner]


def records(learners: Sequence[Learner], context: BuildContext) -> MemoryNeed:
    """A count of mistakes at each point of the grid for every learner and expert, and a regret where it is kept."""
    facts = [learner.facts() for learner in learners]
    a_point = 4 + sum(4 + 4 * len(one.experts) + 8 * (one.learning_rate is not None) for one in facts)
    return MemoryNeed(a_point * len(Grid.for_length(context.length or 1).steps), "recorded curves", _REPEATS)


def waiting(every: list[Part], context: BuildContext) -> MemoryNeed:
    """All learners hold the same blocks, so only the longest wait counts."""
    waits: list[tuple[int, SessionPath]] = [(context.delay, ("run", "delay")), (context.batch, ("run", "batch"))]
    for part in every:
        if len(part.place) == 2 and (facts := part.learner.facts()).chunked:
            waits.append((facts.chunk_length(context.batch, context.length), (*part.place, "chunk")))
    steps, place = max(waits, key=lambda wait: wait[0])
    steps = min(steps + (context.delay if place[-1] != "delay" else 0), context.length or 0)
    return MemoryNeed(steps * (8 * len(context.schema.features) + 2), "examples that wait to be learned", place)


def stored(part: Part, context: BuildContext) -> tuple[int, SessionPath]:
    """How many examples a busy copy comes to hold, and where that is set."""
    match learner := part.learner:
        case Pretrained():
            return learner.examples, (*part.place, "examples")
        case Window() | AdaptiveWindow() | BatchGradient() | WindowErm():
            most = learner.size
        case BatchSelection():
            most = learner.size * learner.chunk_in(context)
        case Knn():
            affordable = int(learner.max_memory * 2**20) // example_bytes(len(context.schema.features))
            most = affordable if learner.forget == "never" else min(learner.size, affordable)
        case _:
            most = 0
    return int(min(most, part.seen)), (*part.place, "size")


def fresh_state(part: Part, context: BuildContext) -> tuple[float, int]:
    """The bytes that a new copy has in use, and those that it adds to the largest array. It builds one, and two."""
    learner = part.learner
    is_own = type(learner).__module__.startswith("driftlab.") and not isinstance(learner, PythonLearner)
    if part.inner or not is_own or learner.facts().chunked or part.copies * context.slots <= 2:
        return 0, 0
    try:
        one, two = (learner.build(replace(context, keys=np.zeros(slots, np.uint64))) for slots in (1, 2))
    except Exception:
        # Its own lane will report that, and the others go on.
        return 0, 0
    growth = (after - before for before, after in zip(_array_sizes(one), _array_sizes(two), strict=True))
    return one.memory_bytes(0), max(growth, default=0)


def _array_sizes(state: Any) -> list[int]:
    if isinstance(state, tuple):
        return [size for part in state for size in _array_sizes(part)]
    return [state.nbytes] if isinstance(state, np.ndarray) else []
