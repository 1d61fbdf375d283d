import math

from driftlab.core.component import parameter
from driftlab.streams.generators.covariate_shift import SHIMODAIRA_CITATION, TwoNormals
from driftlab.studies.base import PlotSpec, Series, Study, StudyState, Tables
from driftlab.studies.weighted_fits import WeightedFits
from driftlab.studies.weighted_gaps import WeightedGaps, weight_moments

_SOURCE, _TARGET, _THIRD, _FOURTH = 1, 0, 2, 3


class ImportanceWeighting(TwoNormals, Study):
    """The benefit and the cost of weighting by the density ratio, when a straight line is fitted to a parabola.

    Each trial draws a sample from the source distribution, and fits lines by weighted least squares: to noisy values
    of the parabola, and to the classes above and below it. Their risks under the target distribution are computed by
    quadrature. The fits shown are those of the first trial.

    A second sample gives the gap between the target risk and the weighted training error, at its worst over a
    fixed list of rules that put a threshold on the second feature. The bounds are on that gap.
    """

    title = "Importance weighting"
    formula = (r"R_P(h) \leq \frac{1}{n} \sum_i w(x_i) \, \ell_i(h) + \text{gap}, \quad w = p / q",)
    citation = (
        f"{SHIMODAIRA_CITATION} Cortes, Mansour and Mohri (2010), Learning bounds for importance weighting, NIPS 23."
    )

    kind: str = "importance-weighting"
    examples: int = parameter(40, "The size of the sample that lines are fitted to.", ge=5, le=10_000)
    noise: float = parameter(1.5, "The standard deviation of the noise in the regression.", ge=0, le=10)
    hypotheses: int = parameter(20, "N: how many thresholds the gap is taken over.", ge=1, le=1000)
    longest: int = parameter(10_000, "The largest n for the gap.", unit="examples", ge=100, le=10**5)
    delta: float = parameter(0.05, "δ: the share of trials in which a bound may fail.", ge=1e-6, le=0.5)
    trials: int = parameter(2000, "How many samples to draw.", ge=1, le=50_000)

    def start(self, seed: int) -> StudyState:
        gaps = WeightedGaps(self, seed, self.trials, self.hypotheses, self.longest, self.delta)
        return _ImportanceWeightingState(gaps, WeightedFits(self, seed, self.trials, self.examples, self.noise))

    def warnings(self) -> tuple[str, ...]:
        largest, second = weight_moments(self)
        always = "The bounds are for the true ratio. Estimated, flattened, clipped or normalised weights have none."
        if math.isinf(second):
            return "The largest weight and the second moment are infinite, so all three guarantees are lost.", always
        if math.isinf(largest):
            return "The largest weight is infinite, so iw-bounded is lost. The other two guarantees hold.", always
        return (always,)

    def plot_specs(self) -> dict[str, PlotSpec]:
        def fits(task: str, truth: str) -> tuple[Series, ...]:
            return (
                Series("curve", truth, 0, "ink"),
                Series(f"{task}_unweighted", "Unweighted", _SOURCE),
                Series(f"{task}_weighted", "Weighted", _TARGET),
            )

        def points(column: str, label: str, colour: int) -> Series:
            return Series(column, label, colour, "points", table="sample")

        densities = Series("source", "Source q", _SOURCE), Series("target", "Target p", _TARGET)
        weights = Series("weight", "w = p / q", _TARGET), Series("flattened", "Flattened, λ = 0.5", _THIRD)
        values = points("y", "Sample", _THIRD), *fits("regression", "Truth")
        classes = points("above", "Class 1", _THIRD), points("below", "Class 0", _FOURTH), *fits("boundary", "Truth")
        parts = (
            Series("excess_risk", "Risk above the noise", 0, "ink"),
            Series("squared_bias", "Squared bias", _SOURCE),
            Series("variance", "Variance", _TARGET),
        )
        largest, second = weight_moments(self)
        bounds = enumerate(zip(WeightedGaps.BOUNDS, (largest, second, second), strict=True))
        gaps = (
            Series("gap", "Weighted", _TARGET),
            Series("unweighted_gap", "Unweighted", _SOURCE),
            *(Series(name, name, _TARGET, "bound", index) for index, (name, moment) in bounds if math.isfinite(moment)),
        )
        quantile = f"Worst gap against n, {100 * (1 - self.delta):.6g}% quantile"
        x_axis, lambda_axis = ("line", "x", "First feature"), ("flatten", "flatten", "λ")
        return {
            "densities": PlotSpec("Densities", *x_axis, "Density", densities),
            "weights": PlotSpec("Weight function", *x_axis, "Weight", weights),
            "regression": PlotSpec("Regression", *x_axis, "Value", values, y_range=(-4, 8)),
            "classification": PlotSpec("Classification", *x_axis, "Second feature", classes, y_range=(-3, 3)),
            "flatten": PlotSpec("Regression's target risk against λ", *lambda_axis, "Squared error", parts, log_y=True),
            "gap": PlotSpec(quantile, "gap", "n", "Examples", "Gap", gaps, log_x=True, log_y=True),
        }


class _ImportanceWeightingState(StudyState):
    def __init__(self, gaps: WeightedGaps, fits: WeightedFits) -> None:
        self._gaps, self._fits = gaps, fits

    def run_trial(self, trial: int) -> None:
        self._gaps.run_trial(trial)
        self._fits.run_trial(trial)

    def tables(self) -> Tables:
        return self._gaps.tables(self.done) | self._fits.tables(self.done)
