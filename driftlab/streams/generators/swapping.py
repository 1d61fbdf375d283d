"""Drift for problems that were published without any: the features that matter change places."""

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
        """Inputs that have the relevant features first, as a concept shows them."""
        return x.take(self._order(number), axis=1) if number else x

    def found(self, x: Floats, number: int) -> tuple[Floats, Floats]:
        """The relevant features of a concept's inputs, and the others."""
        x = x.take(np.argsort(self._order(number)), axis=1)
        return x[:, : self.relevant], x[:, self.relevant :]

    def _order(self, number: int) -> Integers:
        order = np.arange(self.width)
        if not number or self.irrelevant < self.swaps:
            return np.roll(order, number)
        own = ((number - 1) * self.swaps + np.arange(self.swaps)) % self.relevant
        others = self.relevant + ((number - 1) * (self.swaps + 1) + np.arange(self.swaps)) % self.irrelevant
        order[own], order[others] = others, own
        return order
