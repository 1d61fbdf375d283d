"""Bounds on the regret of a learner that draws its experts by exponential weights."""

import math

import numpy as np

from driftlab.bounds.assumptions import prompt_labels
from driftlab.bounds.base import Assumption, Bound, BoundContext, GuaranteeType, given, typeset
from driftlab.bounds.monitor import BlockRecord, BoundMonitor, BoundValue, Overlay
from driftlab.core.component import parameter
from driftlab.core.schema import Integers
from driftlab.numeric.running_sums import divide_or_nan, steps_in_block, with_last_point
from driftlab.streams.base import StreamFacts
from driftlab.theory.experts import fixed_share, weighted_majority

MOST_SWITCHES = 10_000


def comparator(switches: int) -> str:
    """What regret is measured against."""
    return f"≤ {switches:,} switch{'es' if switches > 1 else ''}" if switches else "best expert"


class HedgeBound(Bound):
    """How many more mistakes than its best expert Hedge can be expected to make in T examples.

    The expected loss of a step is the total weight of the experts that are wrong, so the bound holds on any data
    and is checked at every step of every repeat. It is drawn on the regret panel. It does not cover the mistakes
    of the draws really made, which the error panel shows.
    """

    title = "Hedge regret"
    formula = (r"\sum_{t} \sum_i w_{t,i} \, \ell_{t,i} - \min_i L_i \leq \frac{\ln N}{\eta} + \frac{\eta T}{8}",)
    citation = "Cesa-Bianchi and Lugosi (2006), Prediction, Learning, and Games."
    guarantee = GuaranteeType.SURE
    quantity = "the expected loss less the best expert's"
    is_rate = False

    kind: str = "hedge"

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        alpha = situation.learner.shared_weight
        sharing = f"This learner shares α = {alpha:g} of its weights; the fixed-share bound covers that."
        return [_draws(situation), Assumption("No weight is shared", alpha == 0, sharing), prompt_labels(situation)]

    def create_monitor(self, situation: BoundContext, steps: Integers) -> BoundMonitor:
        return _Regret(situation, steps[1:], 0, self.exaggeration)

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        experts, rounds, eta = len(situation.learner.experts), reading.terms["T"], situation.learner.learning_rate
        terms = rf"\frac{{\ln {experts}}}{{{typeset(eta)}}} + {_rate_term(eta, rounds)}"
        return given(N=experts, T=rounds, eta=eta), f"{terms} = {typeset(reading.value)}"


class FixedShareBound(Bound):
    """How many more mistakes fixed share can be expected to make than the best sequence of experts with s switches.

    That sequence is chosen with hindsight, afresh at every step, and may switch anywhere and fewer times. The
    expected loss of a step is the total weight of the experts that are wrong, so the bound holds on any data and
    is checked at every step of every repeat. It is drawn on the regret panel.
    """

    title = "Fixed-share regret"
    formula = (
        r"\text{regret} \leq \frac{C}{\eta} + \frac{\eta T}{8}",
        r"C = \ln N + s \ln \frac{N - 1}{\alpha} - (T - 1 - s) \ln (1 - \alpha)",
    )
    citation = "Herbster and Warmuth (1998), Tracking the best expert, Machine Learning 32."
    guarantee = GuaranteeType.SURE
    quantity = "the expected loss less that of the best sequence of experts with at most s switches"
    is_rate = False

    kind: str = "fixed-share"
    s: int | None = parameter(
        None, "The most switches that the sequence may make.", unset="the stream's changes", ge=0, le=MOST_SWITCHES
    )

    def switches(self, stream: StreamFacts) -> int:
        return len(stream.drifts) if self.s is None else self.s

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        learner, draws = situation.learner, _draws(situation)
        s, alpha, experts = self.switches(situation.stream), learner.shared_weight, len(learner.experts)
        return [
            draws,
            Assumption(
                "Some weight is shared, unless s = 0",
                alpha > 0 or s == 0,
                f"With α = 0 the learner cannot follow s = {s:,} switches." if draws.holds else "",
            ),
            # Past this, staying costs more than switching, and the formula covers exactly s switches only.
            Assumption(
                "α ≤ (N − 1) / N, unless s = 0",
                alpha * experts <= max(experts - 1, 0) or s == 0,
                f"α = {alpha:g} is above (N − 1) / N for N = {experts} experts.",
            ),
            Assumption(
                f"The run has room for s = {s:,} switches",
                situation.length is None or s < situation.length,
                f"The run is too short for {s:,} switches.",
            ),
            prompt_labels(situation),
        ]

    def create_monitor(self, situation: BoundContext, steps: Integers) -> BoundMonitor:
        return _Regret(situation, steps[1:], self.switches(situation.stream), self.exaggeration)

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        learner, rounds, s = situation.learner, reading.terms["T"], reading.terms["s"]
        experts, eta, alpha = len(learner.experts), learner.learning_rate, typeset(learner.shared_weight)
        switching = rf" + {typeset(s)} \ln \frac{{{experts - 1}}}{{{alpha}}}" if s else ""
        return (
            given(N=experts, T=rounds, s=s, eta=eta, alpha=learner.shared_weight),
            rf"C = \ln {experts}{switching} - {typeset(rounds - 1 - s)} \ln (1 - {alpha})",
            rf"\frac{{C}}{{{typeset(eta)}}} + {_rate_term(eta, rounds)} = {typeset(reading.value)}",
        )


def _draws(situation: BoundContext) -> Assumption:
    return Assumption(
        "The learner draws one of a fixed list of experts by exponential weights",
        situation.learner.learning_rate is not None,
        "This learner is not one like hedge or fixed-share.",
    )


def _rate_term(eta: float | None, rounds: float) -> str:
    return rf"\frac{{{typeset(eta)} \cdot {typeset(rounds)}}}{{8}}"


class _Regret(BoundMonitor):
    """Hedge's bound is that of fixed share with no switch and no sharing."""

    switches: int

    def __init__(self, situation: BoundContext, steps: Integers, switches: int, exaggeration: float) -> None:
        self.switches = switches
        self._situation, self._steps, self._exaggeration = situation, steps, exaggeration
        self._scored = np.zeros((situation.repeats, 1), np.int64)
        self._limits = np.empty(len(steps))
        self._done = 0
        self._latest = BoundValue(violated=False)

    def observe(self, evidence: BlockRecord) -> None:
        assert evidence.totals is not None
        learner, best = self._situation.learner, evidence.totals.best[self.switches]
        # An example without a label is no round.
        self._scored = self._scored[:, -1:] + evidence.scored.cumsum(axis=1)
        rounds = np.maximum(self._scored, 1)
        # T rounds have room for T − 1 switches at most, so early on the same sequences are covered by a smaller s.
        s = np.minimum(self.switches, rounds - 1)
        with np.errstate(over="ignore"):
            eta = learner.learning_rate or math.nan
            limit = fixed_share(len(learner.experts), rounds, s, eta, learner.shared_weight) / self._exaggeration
            value, new = float(limit[:, -1].mean()), steps_in_block(self._steps, evidence.start, rounds.shape[1])
            self._limits[new] = limit[:, self._steps[new] - evidence.start - 1].mean(axis=0)
        self._done = new.stop
        regret = evidence.totals.expected - best
        self._latest = BoundValue(
            value,
            float(regret[:, -1].mean()),
            bool(self._latest.violated or not (regret <= limit).all()),
            vacuous=bool(value + best[:, -1].mean() >= self._situation.guessing_error * self._scored[:, -1].mean()),
            step=evidence.start + rounds.shape[1],
            terms={"T": float(rounds[:, -1].mean()), "s": float(s[:, -1].mean())},
        )

    def current_value(self) -> BoundValue:
        label, done = f"bound vs {comparator(self.switches)}", slice(self._done)
        curve = with_last_point(self._latest.step or 0, self._latest.value, self._steps[done], self._limits[done])
        return self._latest._replace(overlays=(Overlay("regret", label, *curve),))


class WeightedMajorityBound(Bound):
    """The most mistakes that a weighted majority of N experts can make, when its best expert has made L.

    It assumes nothing about the data. It is checked at every step of every repeat, and is drawn on the regret
    panel, less L, and on the cumulative error, over the number of examples.
    """

    title = "Mistake bound"
    formula = (r"M \leq \frac{\ln N + L \ln(1/\beta)}{\ln(2/(1+\beta))}",)
    citation = "Littlestone and Warmuth (1994), Information and Computation 108."
    guarantee = GuaranteeType.SURE
    quantity = "the total number of mistakes"
    is_rate = False

    kind: str = "weighted-majority"

    def assumptions(self, situation: BoundContext) -> list[Assumption]:
        return [
            Assumption(
                "The learner is a weighted majority of a fixed list of experts",
                situation.learner.vote_penalty is not None,
                "This learner is not a weighted majority of a fixed list of experts.",
            ),
            prompt_labels(situation),
        ]

    def create_monitor(self, situation: BoundContext, steps: Integers) -> "_Mistakes":
        return _Mistakes(situation, steps[1:], self.exaggeration)

    def worked_formula(self, situation: BoundContext, reading: BoundValue) -> tuple[str, ...]:
        experts, best, beta = len(situation.learner.experts), reading.terms["L"], situation.learner.vote_penalty
        top, penalty = rf"\ln {experts} + {typeset(best)} \ln(1/{typeset(beta)})", typeset(beta)
        return given(
            N=experts, L=best, beta=beta
        ), rf"\frac{{{top}}}{{\ln(2/(1+{penalty}))}} = {typeset(reading.value)}"


class _Mistakes(BoundMonitor):
    def __init__(self, situation: BoundContext, steps: Integers, exaggeration: float) -> None:
        self._chance, self._exaggeration = situation.guessing_error, exaggeration
        self._beta = situation.learner.vote_penalty or math.nan
        self._steps = steps
        self._experts = np.zeros((len(situation.learner.experts), situation.repeats, 1), np.int64)
        self._own = np.zeros((situation.repeats, 1), np.int64)
        self._scored = np.zeros((situation.repeats, 1), np.int64)
        self._regret, self._rate = np.empty(len(steps)), np.empty(len(steps))
        self._done = 0
        self._last_regret = self._last_rate = 0.0
        self._latest = BoundValue(violated=False)

    def observe(self, evidence: BlockRecord) -> None:
        assert evidence.expert_mistakes is not None
        self._experts = self._experts[..., -1:] + evidence.expert_mistakes.cumsum(axis=-1)
        self._own = self._own[:, -1:] + evidence.mistakes.cumsum(axis=-1)
        self._scored = self._scored[:, -1:] + evidence.scored.cumsum(axis=-1)
        best = self._experts.min(axis=0)
        limit = weighted_majority(len(self._experts), best, self._beta) / self._exaggeration
        violated = bool(self._latest.violated or (self._own > limit).any())
        value = float(limit[:, -1].mean())
        self._latest = BoundValue(
            value,
            float(self._own[:, -1].mean()),
            violated,
            vacuous=bool(value >= self._chance * self._scored[:, -1].mean()),
            step=evidence.start + best.shape[1],
            terms={"L": float(best[:, -1].mean())},
        )

        new = steps_in_block(self._steps, evidence.start, best.shape[1])
        columns = self._steps[new] - evidence.start - 1
        self._regret[new] = (limit[:, columns] - best[:, columns]).mean(axis=0)
        self._rate[new] = divide_or_nan(limit[:, columns], self._scored[:, columns]).mean(axis=0)
        self._done = new.stop
        self._last_regret = (limit[:, -1] - best[:, -1]).mean()
        self._last_rate = divide_or_nan(limit[:, -1], self._scored[:, -1]).mean()

    def current_value(self) -> BoundValue:
        done, step, label = slice(self._done), self._latest.step or 0, "mistake bound"
        regret = with_last_point(step, self._last_regret, self._steps[done], self._regret[done])
        rate = with_last_point(step, self._last_rate, self._steps[done], self._rate[done])
        return self._latest._replace(overlays=(Overlay("regret", label, *regret), Overlay("cumulative", label, *rate)))
