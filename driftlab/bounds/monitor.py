"""What a bound is given during a run, and what it reports."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers
from driftlab.learners.core.protocol import BlockLearner
from driftlab.numeric.running_sums import with_last_point
from driftlab.streams.base import Source


class Risks(NamedTuple):
    """The true risk of the hypothesis that predicts each recorded example of a block. NaN where it is unknown."""

    steps: Integers
    values: Floats
    """[repeat, recorded step]"""
    training_errors: Floats
    """The same hypothesis's error on the examples that its learner has stored."""
    per_step: Floats | None = None
    """[repeat, step], if a watch needs it and the learner can give it."""

    def select_steps(self, columns: slice) -> "Risks":
        return self._replace(
            steps=self.steps[columns], values=self.values[:, columns], training_errors=self.training_errors[:, columns]
        )


class CumulativeLosses(NamedTuple):
    """Losses since the start of the run, as [repeat, step], for a learner that draws its experts by weight."""

    expected: Floats
    best: Mapping[int, Integers]
    """That of the best sequence of experts, by the most switches that it may make."""


class BlockRecord(NamedTuple):
    """One learner's block, as [repeat, step]."""

    start: int
    scored: Flags
    mistakes: Flags
    expert_mistakes: Flags | None
    """[expert, repeat, step]"""
    risks: Risks | None = None
    totals: CumulativeLosses | None = None
    last_risk: Risks | None = None
    """That of the block's last step, if it is not a recorded one. It ends a curve, and is no test of a bound."""


class Overlay(NamedTuple):
    """A bound's curve, and the one measured curve against which it is a guarantee."""

    plot: Literal["windowed", "cumulative", "risk", "regret"]
    label: str
    steps: Integers
    upper: Floats | None
    lower: Floats | None = None


class PeriodTerms(NamedTuple):
    """The terms of a bound on an ensemble over one period of fixed weights, averaged over repeats."""

    start: int
    stop: int
    terms: Floats
    """The source error, λ, half the divergence and the sampling term."""
    origins: Integers
    """[expert, start or stop]: the chunk that it was fitted on."""
    shares: Floats
    """[expert, 4]: its weight, and its part of the first three terms."""
    clipped: bool
    """Whether any weight was negative."""
    loss: float
    vote_loss: float
    risk: float
    vote_risk: float


class BoundValue(NamedTuple):
    """The bound and the quantity that it bounds at the latest step; None where unknown."""

    value: float | None = None
    measured: float | None = None
    violated: bool | None = None
    overlays: tuple[Overlay, ...] = ()
    vacuous: bool | None = None
    """Whether it allows an error as large as that of guessing."""
    step: int | None = None
    terms: Mapping[str, float] = {}
    """What the run has contributed to its formula, by symbol."""
    rounds: tuple[PeriodTerms, ...] = ()

    @property
    def ratio_to_measured(self) -> float | None:
        """The bound over what was measured."""
        if self.value is None or self.measured is None or not self.measured > 0:
            return None
        return self.value / self.measured


class BoundMonitor(ABC):
    """A bound following one run."""

    needs_every_risk = False
    seconds = 0.0
    """The time that it has spent inside the model, which is not the learner's."""
    switches: int | None = None
    """The entry of ``CumulativeLosses.best`` that it needs."""
    until: float = math.inf
    """The last step that it is shown, at which a block ends."""

    def attach(self, model: BlockLearner, source: Source) -> None:  # noqa: B027
        """Called before the first example, for a watch that must see more than the evidence."""

    @abstractmethod
    def observe(self, evidence: BlockRecord) -> None: ...

    @abstractmethod
    def current_value(self) -> BoundValue: ...


class RiskMonitor(BoundMonitor):
    """Collects the curve from the steps at which the risk is recorded."""

    def __init__(self, label: str, looks: int) -> None:
        self.looks = looks
        self.latest = BoundValue(violated=False)
        self._label = label
        self._steps, self._upper = np.empty(looks, np.int64), np.empty(looks)
        self._done = 0
        self._last_risk: Risks | None = None

    @abstractmethod
    def judge(self, risks: Risks) -> tuple[Floats, BoundValue]:
        """The curve at these steps, NaN where nothing is claimed, and the reading that they alone would give."""

    def observe(self, evidence: BlockRecord) -> None:
        risks, self._last_risk = evidence.risks, evidence.last_risk
        if risks is None or not len(risks.steps):
            return
        upper, reading = self.judge(risks)
        new = slice(self._done, self._done + len(upper))
        self._steps[new], self._upper[new], self._done = risks.steps, upper, new.stop
        self.latest = reading._replace(
            violated=self.latest.violated or reading.violated,
            vacuous=None if np.isnan(upper[-1]) else bool(upper[-1] >= 0.5),
            step=int(risks.steps[-1]),
        )

    def current_value(self) -> BoundValue:
        curve = self._steps[: self._done], self._upper[: self._done]
        if last := self._last_risk:
            curve = with_last_point(int(last.steps[0]), self.judge(last)[0], *curve)
        return self.latest._replace(overlays=(Overlay("risk", self._label, *curve),))
