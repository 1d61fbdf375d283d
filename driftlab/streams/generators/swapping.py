"""Drift for generators that were published without any: the relevant features change places."""

from typing import ClassVar

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.streams.generators.base import Generator


class SwappingGenerator(Generator):
    """Its irrelevant features are of the same kind as the others, so that they can take their places."""

    relevant: ClassVar[int]
    unlimited = True

    swaps: int = parameter(
        3,
        "How many features trade places with irrelevant ones in each later concept. With too few of those, all "
        "features move one place along instead.",
        ge=1,
        le=7,
    )

    @property
    def width(self) -> int:
        return self.relevant + self.irrelevant

    @property
    def extra_features(self) -> int:
        return 0

    def unused_parameters(self) -> set[str]:
        return super().unused_parameters() | (set() if self.irrelevant else {"swaps"})

    def permute(self, x: Floats, number: int) -> Floats:
        """Move the features of inputs that have the relevant ones first to their places in a concept."""
        return x.take(self._order(number), axis=1) if number else x

    def relevant_features(self, x: Floats, number: int) -> Floats:
        """The relevant features of a concept's inputs, in their original order."""
        return x.take(np.argsort(self._order(number)), axis=1)[:, : self.relevant]

    def _order(self, number: int) -> Integers:
        order = np.arange(self.width)
        if not number or self.irrelevant < self.swaps:
            return np.roll(order, number)
        relevant = ((number - 1) * self.swaps + np.arange(self.swaps)) % self.relevant
        irrelevant = self.relevant + ((number - 1) * (self.swaps + 1) + np.arange(self.swaps)) % self.irrelevant
        order[relevant], order[irrelevant] = irrelevant, relevant
        return order
