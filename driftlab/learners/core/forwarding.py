"""What every wrapper passes on to its base."""

from typing import TYPE_CHECKING

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.learners.core.base import Learner, LearnerFacts
from driftlab.learners.core.label_budget import margin
from driftlab.learners.core.protocol import (
    LearnerState,
    StoredExamples,
    finish,
    free_capacity,
    list_breakpoints,
    list_members,
    list_weights,
    measure_positive,
    note,
    probabilities,
    reseed,
    signal,
    stored_count,
    stored_examples,
    training_error,
)


def forwarded_facts(base: Learner) -> LearnerFacts:
    """What stays true of a learner inside a wrapper. What bounds assume of it, such as its window, does not."""
    facts = base.facts()
    return LearnerFacts(
        max_members=facts.max_members, stores=facts.stores, detects=facts.detects, wrapped=facts.wrapped or facts
    )


class Forwarding:
    """A mixin for a state with a ``base``, which answers every question from the model in use.

    A wrapper adds how it learns and is reset, and overrides only what it really changes.
    """

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def base(self) -> LearnerState: ...

    def model_in_use(self, slot: int) -> int:
        """The base's slot that predicts for one of the wrapper's."""
        return slot

    def predict(self, slot: int, x: Floats) -> int:
        return self.base.predict(self.model_in_use(slot), x)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        return probabilities(self.base, self.model_in_use(slot), x, out)

    def margin(self, slot: int, x: Floats, scratch: Floats) -> float:
        return margin(self.base, self.model_in_use(slot), x, scratch)

    def signal(self, slot: int) -> int:
        return signal(self.base, self.model_in_use(slot))

    def finish(self, slot: int) -> None:
        finish(self.base, self.model_in_use(slot))

    def reseed(self, slot: int, key: np.uint64) -> None:
        reseed(self.base, self.model_in_use(slot), key)

    def list_members(self, slot: int, numbers: Integers, weights: Floats) -> None:
        list_members(self.base, self.model_in_use(slot), numbers, weights)

    def list_weights(self, slot: int, found: Floats) -> int:
        return list_weights(self.base, self.model_in_use(slot), found)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return list_breakpoints(self.base, self.model_in_use(slot), found, count)

    def measure_positive(self, slot: int, edges: Floats, lengths: Floats) -> bool:
        return measure_positive(self.base, self.model_in_use(slot), edges, lengths)

    def training_error(self, slot: int) -> float:
        return training_error(self.base, self.model_in_use(slot))

    def stored_count(self, slot: int) -> float:
        return stored_count(self.base, self.model_in_use(slot))

    def stored_examples(self, slot: int, limit: int) -> StoredExamples | None:
        return stored_examples(self.base, self.model_in_use(slot), limit)

    def free_capacity(self) -> int:
        return free_capacity(self.base)

    def note(self) -> str:
        return note(self.base)
