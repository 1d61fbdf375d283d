import numpy as np

from driftlab.bounds.base import Assumption, Bound, BoundContext, GuaranteeType, given, typeset
from driftlab.bounds.monitor import BlockRecord, BoundMonitor, BoundValue, Overlay
from driftlab.bounds.violation import share_above
from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.numeric.running_sums import RecentFlags, RunningSums, divide_or_nan
from driftlab.theory.concentration import hoeffding


class WindowConfidence(Bound):
    """How far the error over a window can be from the learner's true chance of a mistake there, by luck alone.

    The chance of a mistake at a step is taken given all that came before, so the bound holds for any learner on
    any stream. It is drawn above and below the error over the last m examples. It holds for one window chosen
    in advance, not for all at once, and says nothing of future error. It is checked where the true risk is exact.
    """

    title = "Window confidence"
    formula = (r"\left| \hat{e} - \frac{1}{m} \sum_i r_i \right| \leq \sqrt{\frac{\ln(2/\delta)}{2m}}",)
    citation = "Hoeffding (1963); Azuma (1967)."
    guarantee = GuaranteeType.PROBABLE
    quantity = "the gap between a window's error and its mean chance of a mistake"

    kind: str = "window-confidence"
    m: int = parameter(1000, "m: the length of the window.", unit="examples", ge=1, le=2 * 10**9)
    delta: float = parameter(0.05, "δ: the chance allowed of being wrong.", gt=0, lt=1)

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        fits = situation.length is None or self.m <= situation.length
        return [
            Assumption("Each example is predicted before it is learned", True),
            Assumption("The window fits in the run", fits, f"The run is shorter than the window of {self.m:,}."),
        ]

    def create_monitor(self, situation: BoundContext, steps: Integers) -> "_Windows":
        return _Windows(self, steps, situation)

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        m, delta = reading.terms["m"], typeset(self.delta)
        radius = rf"\sqrt{{\frac{{\ln(2/{delta})}}{{2 \cdot {typeset(m)}}}}}"
        return given(m=m, delta=self.delta), f"{radius} = {typeset(reading.value)}"


class _Windows(BoundMonitor):
    """Keeps sums at both ends of every window, so that each is exactly m long whatever the run's grid."""

    needs_every_risk = True

    def __init__(self, bound: WindowConfidence, grid: Integers, situation: BoundContext) -> None:
        ends = grid[grid >= bound.m]
        self._bound, self._ends, self._chance = bound, ends, situation.guessing_error
        steps = np.union1d(ends, ends - bound.m)
        self._last, self._first = np.searchsorted(steps, ends), np.searchsorted(steps, ends - bound.m)
        self._scored, self._mistakes = RunningSums(steps, situation.repeats), RunningSums(steps, situation.repeats)
        self._risks = RunningSums(steps, situation.repeats, np.float64)
        self._recent_scored, self._recent_mistakes = (RecentFlags(grid, situation.repeats) for _ in range(2))
        self._errors, self._radii = np.empty(len(ends)), np.empty(len(ends))
        self._done = 0
        self._latest = BoundValue()

    def observe(self, evidence: BlockRecord) -> None:
        every = evidence.risks.per_step if evidence.risks else None
        self._scored.add(evidence.scored)
        self._mistakes.add(evidence.mistakes)
        self._recent_scored.add(evidence.scored, evidence.scored)
        self._recent_mistakes.add(evidence.mistakes, evidence.scored)
        if every is not None:
            self._risks.add(every * evidence.scored)
        new = slice(self._done, int(np.searchsorted(self._last, len(self._scored.recorded()))))
        if new.start == new.stop:
            return

        def in_windows(sums: RunningSums) -> Floats:
            return sums.recorded()[self._last[new]] - sums.recorded()[self._first[new]]

        counts, delta = in_windows(self._scored), self._bound.delta
        errors, fewest = divide_or_nan(in_windows(self._mistakes), counts), counts.min(axis=1)
        radii = self._radius(fewest)
        self._errors[new], self._radii[new], self._done = errors.mean(axis=1), radii, new.stop
        measured, violated = None, self._latest.violated
        if every is not None and not np.isnan(self._risks.totals).any():
            gaps = np.abs(errors - divide_or_nan(in_windows(self._risks), counts))
            measured = float(gaps[-1].mean())
            violated = violated or share_above(radii < gaps.T, delta, len(self._ends))
        radius, step = float(radii[-1]), int(self._ends[new][-1])
        self._latest = BoundValue(radius, measured, violated, (), radius >= self._chance, step, {"m": int(fewest[-1])})

    def current_value(self) -> BoundValue:
        ends, errors, radii = self._ends[: self._done], self._errors[: self._done], self._radii[: self._done]
        m, end = self._bound.m, self._recent_scored.end
        if m <= self._recent_scored.flags.shape[1] and end not in ends:
            counts, mistakes = (one.flags[:, -m:].sum(axis=1) for one in (self._recent_scored, self._recent_mistakes))
            at = np.searchsorted(ends, end)
            ends, errors = np.insert(ends, at, end), np.insert(errors, at, divide_or_nan(mistakes, counts).mean())
            radii = np.insert(radii, at, self._radius(counts.min()))
        label = f"{100 - 100 * self._bound.delta:.10g}% bound over {self._bound.m:,}"
        overlay = Overlay("windowed", label, ends, errors + radii, errors - radii)
        return self._latest._replace(overlays=(overlay,))

    def _radius(self, counts: Floats) -> Floats:
        """Unscored examples shorten a window, which widens the bound."""
        return hoeffding(np.where(counts > 0, counts, np.nan), self._bound.delta) / self._bound.exaggeration
