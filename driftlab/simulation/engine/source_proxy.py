"""A run's source, which steering replaces while learners and bounds hold on to it."""

from dataclasses import replace

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.numeric.distributions import Distributions
from driftlab.streams.base import Source


class SourceProxy:
    def __init__(self, plain: Source) -> None:
        self.plain = self.source = plain

    def relayed(self) -> Source:
        """One whose examples, laws and density ratio are always those of the present source."""
        plain = self.plain
        return replace(plain, read=self._read, truth=plain.truth and self._truth, ratio=plain.ratio and self._ratio)

    def _read(self, start: int, count: int) -> tuple[Floats, Labels]:
        return self.source.read(start, count)

    def _truth(self, steps: Integers) -> Distributions:
        assert self.source.truth is not None
        return self.source.truth(steps)

    def _ratio(self, x: Floats, y: Labels, source: range, target: range) -> Floats:
        assert self.source.ratio is not None
        return self.source.ratio(x, y, source, target)
