import math

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.numeric import rng
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.studies.base import PlotSpec, Series, Study, StudyState, Tables
from driftlab.theory.concentration import chernoff_kl_tail, finite_class, hoeffding, hoeffding_tail, mcdiarmid

_POINTS = 30
_MIN_PROBABILITY = 1e-6
_MAX_DRAWS = 1 << 18


class Concentration(Study):
    """How far a statistic of m independent examples deviates from its expectation, compared with tail bounds.

    Three plots show the probability of exceeding the expectation by ε or more: for the mean of m losses of 0 or 1;
    for a mean whose weights fade with age; and for the share of m bins that m random balls leave empty, which is not
    a mean of independent terms. The fourth shows the worst gap between error and risk among N hypotheses. They err
    independently, so the union bound is nearly tight.

    The table gives the deviation that each bound allows at δ, and the share of trials that went beyond it.
    """

    title = "Concentration"
    percent_columns = "may_fail", "failed"
    formula = (
        r"\Pr(\hat{p} \geq p + \epsilon) \leq e^{-m \, \mathrm{kl}(p + \epsilon, p)} \leq e^{-2 m \epsilon^2}",
        r"\Pr(f \geq \mathrm{E} f + \epsilon) \leq e^{-2 \epsilon^2 / \sum_i c_i^2}",
        r"\max_h |R(h) - \hat{R}(h)| \leq \sqrt{\ln(2N / \delta) / 2m}",
    )
    citation = (
        "Hoeffding (1963), Probability inequalities for sums of bounded random variables, JASA. "
        "McDiarmid (1989), On the method of bounded differences, Surveys in Combinatorics."
    )

    kind: str = "concentration"
    m: int = parameter(100, "The size of a sample.", unit="examples", ge=2, le=10_000)
    p: float = parameter(0.2, "The risk: the probability that a loss is 1.", ge=0.001, le=0.999)
    fading: float = parameter(0.95, "In the weighted mean, each weight over the next newer one.", ge=0.01, le=1)
    hypotheses: int = parameter(1000, "N: the size of the largest class.", ge=2, le=100_000)
    delta: float = parameter(0.05, "δ: the share of trials in which a bound may fail.", ge=1e-6, le=0.5)
    trials: int = parameter(30_000, "How many samples to draw.", ge=1, le=10**7)

    def start(self, seed: int) -> StudyState:
        return _ConcentrationState(self, seed)

    def plot_specs(self) -> dict[str, PlotSpec]:
        simulated = Series("simulated", "Simulated", 0, "points")
        binomial = (
            Series("exact", "Exact", 0, "ink"),
            Series("chernoff", "Chernoff", 2, "bound", 1),
            Series("hoeffding", "Hoeffding", 1, "bound"),
        )
        bounded = (Series("mcdiarmid", "McDiarmid", 1, "bound"),)
        tails = {
            "mean": (f"The mean of {self.m:,} losses", binomial),
            "weighted-mean": (f"A mean whose weights fade by {self.fading:g}", bounded),
            "empty-bins": ("Not a mean: the share of empty bins", bounded),
        }
        axes = "eps", "ε, above the expectation", "Probability of ε or more"
        worst = (
            Series("mean", "Mean", 0),
            Series("quantile", f"{100 * (1 - self.delta):g}% quantile", 2),
            Series("finite_class", "Finite-class bound", 2, "bound"),
        )
        plots = {
            name: PlotSpec(title, name, *axes, (simulated, *others), log_y=True, y_range=(_MIN_PROBABILITY, 1.5))
            for name, (title, others) in tails.items()
        }
        gap_axes = "hypotheses", "N", "|error − risk|"
        return plots | {"worst-gap": PlotSpec("The worst of N hypotheses", "worst-gap", *gap_axes, worst, log_x=True)}


class _TailCounts:
    """Counts the trials in which a statistic reached each of some levels."""

    def __init__(self, expected: float, differences: list[float], denominator: int = 0) -> None:
        """Input i moves it by at most ``differences[i]``. With a ``denominator``, it is a count divided by that."""
        self.expected, self._differences = expected, differences
        highest = min(expected + self.deviation_at(_MIN_PROBABILITY), 1)
        self.levels = np.linspace(expected, highest, _POINTS)
        if denominator:
            steps = np.arange(denominator + 1) / denominator
            steps = steps[(steps >= expected) & (steps <= highest + 1 / denominator)]
            self.levels = steps[:: math.ceil(len(steps) / _POINTS)]
        self._reached = np.zeros(len(self.levels), np.int64)

    def deviation_at(self, delta: float) -> float:
        """The deviation at which McDiarmid's bound is delta."""
        return math.hypot(*self._differences) * hoeffding(1, 2 * delta)

    def add(self, values: Floats) -> None:
        self._reached += (values[:, None] >= self.levels).sum(axis=0)

    def simulated(self, trials: int) -> dict[str, Floats]:
        return {"eps": self.levels - self.expected, "simulated": divide_or_nan(self._reached, trials)}

    def bound(self) -> dict[str, Floats]:
        return {"mcdiarmid": np.array([mcdiarmid(self._differences, eps) for eps in self.levels - self.expected])}


class _ConcentrationState(StudyState):
    def __init__(self, study: Concentration, seed: int) -> None:
        from scipy.special import bdtr, bdtrc

        self._study, self._seed = study, seed
        m, p, delta = study.m, study.p, study.delta
        self._weights = study.fading ** np.arange(m)
        self._weights /= self._weights.sum()
        self._tails = {
            "mean": (mean := _TailCounts(p, [1 / m] * m, m)),
            "weighted-mean": (weighted := _TailCounts(p, self._weights.tolist())),
            "empty-bins": (empty := _TailCounts((1 - 1 / m) ** m, [1 / m] * m, m)),
        }
        binomial = {
            "exact": bdtrc(np.rint(mean.levels * m).astype(np.int64) - 1, m, p),
            "chernoff": np.array([chernoff_kl_tail(m, p, level) for level in mean.levels]),
            # Halved, for one tail of the two.
            "hoeffding": np.array([hoeffding_tail(m, level - p) / 2 for level in mean.levels]),
        }
        self._theory = {"mean": binomial, "weighted-mean": weighted.bound(), "empty-bins": empty.bound()}

        self._sizes = np.unique(np.geomspace(1, study.hypotheses, _POINTS).round().astype(np.int64))
        self._cdf = bdtr(np.arange(m), m, p)
        self._gaps, self._ranks = np.unique(np.abs(np.arange(m + 1) / m - p), return_inverse=True)
        self._worst = np.zeros((len(self._sizes), len(self._gaps)), np.int64)

        self._deviations_allowed = (
            ("Hoeffding", "mean", hoeffding(m, 2 * delta)),
            ("Chernoff", "mean", _chernoff_deviation(m, p, delta)),
            ("McDiarmid", "weighted-mean", weighted.deviation_at(delta)),
            ("McDiarmid", "empty-bins", empty.deviation_at(delta)),
            ("Finite class", "worst-gap", finite_class(study.hypotheses, m, delta)),
        )
        self._failures = np.zeros(len(self._deviations_allowed), np.int64)

    def run_trials(self, start: int, stop: int) -> None:
        block_size = max(_MAX_DRAWS // max(self._study.m, self._study.hypotheses), 1)
        for first in range(start, stop, block_size):
            statistics, ranks = self._simulate(first, min(block_size, stop - first))
            np.add.at(self._worst, (np.arange(len(self._sizes)), ranks), 1)
            deviations = {"worst-gap": self._gaps[ranks[:, -1]]}
            for name, tail in self._tails.items():
                tail.add(statistics[name])
                deviations[name] = statistics[name] - tail.expected
            self._failures += [(deviations[name] > allowed).sum() for _, name, allowed in self._deviations_allowed]

    def tables(self) -> Tables:
        study, done = self._study, self.done
        bounds, names, allowed = map(np.array, zip(*self._deviations_allowed, strict=True))
        summary = {
            "bound": bounds,
            "statistic": names,
            "allowed_deviation": allowed,
            "may_fail": np.full(len(bounds), study.delta),
            "failed": divide_or_nan(self._failures, done),
        }
        covered = done - self._worst.cumsum(axis=1) <= study.delta * done
        worst = {
            "hypotheses": self._sizes,
            "mean": divide_or_nan((self._worst * self._gaps).sum(axis=1), done),
            "quantile": np.where(done, self._gaps[covered.argmax(axis=1)], np.nan),
            "finite_class": np.array([finite_class(size, study.m, study.delta) for size in self._sizes.tolist()]),
        }
        tails = {name: tail.simulated(done) | self._theory[name] for name, tail in self._tails.items()}
        return {"summary": summary, **tails, "worst-gap": worst}

    def _simulate(self, start: int, count: int) -> tuple[dict[str, Floats], Integers]:
        """Each trial's statistics, and the rank of its worst gap as [trial, class size]."""
        study, m = self._study, self._study.m

        def draws(role: str, width: int) -> Floats:
            return rng.uniforms(rng.keys(self._seed, 1, role), start, count, width)[0]

        losses = draws("losses", m) < study.p
        empty = np.ones((count, m), bool)
        np.put_along_axis(empty, (draws("balls", m) * m).astype(np.int64), False, axis=1)
        statistics = {
            "mean": losses.sum(axis=1) / m,
            "weighted-mean": (losses * self._weights).sum(axis=1),
            "empty-bins": empty.sum(axis=1) / m,
        }
        # One draw gives a hypothesis its binomial count of mistakes, and only the fewest and the most can be worst.
        uniforms, ends = draws("hypotheses", study.hypotheses), self._sizes - 1
        extremes = [extreme.accumulate(uniforms, axis=1)[:, ends] for extreme in (np.minimum, np.maximum)]
        return statistics, self._ranks[np.searchsorted(self._cdf, extremes, side="right")].max(axis=0)


def _chernoff_deviation(m: int, p: float, delta: float) -> float:
    """The deviation at which Chernoff's bound is delta, or else the largest that there can be."""
    from scipy.optimize import brentq

    if chernoff_kl_tail(m, p, 1) >= delta:
        return 1 - p
    return brentq(lambda level: chernoff_kl_tail(m, p, level) - delta, p, 1) - p
