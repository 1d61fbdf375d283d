from typing import Self

import numpy as np
from pydantic import model_validator

from driftlab.core.component import parameter
from driftlab.core.errors import InputError
from driftlab.core.schema import Floats
from driftlab.numeric import rng
from driftlab.studies.base import PlotSpec, Series, Study, StudyState, Tables, TrialAverages

_ORDERS = {"teacher": "Teacher", "hardest": "Hardest first", "random": "Random order"}


class Teaching(Study):
    """A teacher who knows the target needs far fewer examples than random sampling does.

    Inputs are standard normal, and a plane through the origin labels them. The learner is logistic regression, which
    starts at 0 and takes one gradient step an example. Its true risk is exact: its angle to the target over π.

    Three orders draw on the same pool, and use no example twice. The teacher shows the one after which the risk is
    least. Hardest first shows the one with the largest loss, which takes every label but no knowledge of the target.
    Bounds for independent examples apply to neither.
    """

    title = "Teaching"
    percent_columns = "reached_goal", "final_risk"
    formula = (r"w \leftarrow w + \frac{\eta \, y x}{1 + e^{y \, w \cdot x}}, \quad R(w) = \angle(w, w^*) / \pi",)
    citation = (
        "After Liu and others (2017), Iterative machine teaching, ICML, with the risk as what the teacher lowers."
    )

    kind: str = "teaching"
    features: int = parameter(10, "The number of inputs.", ge=2, le=100)
    pool: int = parameter(500, "How many examples there are to choose from.", unit="examples", ge=2, le=5000)
    lessons: int = parameter(200, "How many of them are shown.", unit="examples", ge=2, le=1000)
    step_size: float = parameter(0.3, "η: the learner's step size.", ge=0.001, le=10)
    goal: float = parameter(0.1, "The true risk that counts as having learned.", ge=0.001, le=0.5)
    trials: int = parameter(200, "How many pools to draw.", ge=1, le=10**5)

    @model_validator(mode="after")
    def _require_enough_examples(self) -> Self:
        if self.lessons > self.pool:
            raise InputError(f"cannot be more than the pool, {self.pool:,}", ("lessons",))
        return self

    def start(self, seed: int) -> StudyState:
        return _TeachingState(self, seed)

    def plot_specs(self) -> dict[str, PlotSpec]:
        x_axis = "examples", "Examples shown"
        risks = tuple(Series.banded(*order, colour) for colour, order in enumerate(_ORDERS.items()))
        shares = tuple(Series(*order, colour) for colour, order in enumerate(_ORDERS.items()))
        risks += (Series("goal", "Goal", 0, "guide"),)
        reached = f"Trials that have reached a risk of {100 * self.goal:g}%"
        return {
            "risk": PlotSpec("True risk", "risk", *x_axis, "Mean over trials", risks, log_x=True, is_rate=True),
            "reached": PlotSpec(reached, "reached", *x_axis, "Share of trials", shares, log_x=True, is_rate=True),
        }


class _TeachingState(TrialAverages):
    def __init__(self, study: Teaching, seed: int) -> None:
        risks = dict.fromkeys(_ORDERS, study.lessons)
        super().__init__(seed, study.kind, study.pool * study.features, reached=(len(_ORDERS), study.lessons), **risks)
        self._study = study

    def measure(self, draws: Floats) -> dict[str, Floats]:
        # The inputs have no favoured direction, so the target may as well be the first axis. A row is then y x.
        pool = rng.normals(draws).reshape(self._study.pool, -1)
        pool *= np.copysign(1, pool[:, :1])
        risks = self._train(pool)
        reached = np.minimum.accumulate(risks, axis=1) <= self._study.goal
        return {"reached": reached, **dict(zip(_ORDERS, risks, strict=True))}

    def tables(self) -> Tables:
        study, reached = self._study, self.mean("reached")
        examples = np.arange(1, study.lessons + 1)
        summary = {
            "order": np.array([*_ORDERS.values()]),
            "median_examples": np.where(reached[:, -1] >= 0.5, examples[(reached >= 0.5).argmax(axis=1)], np.nan),
            "reached_goal": reached[:, -1],
            "final_risk": np.array([self.mean(order)[-1] for order in _ORDERS]),
        }
        risk = {"examples": examples, "goal": np.full(study.lessons, study.goal)}
        for order in _ORDERS:
            risk |= self.banded(order)
        shares = dict(zip(_ORDERS, reached, strict=True))
        return {"summary": summary, "risk": risk, "reached": {"examples": examples, **shares}}

    def _train(self, pool: Floats) -> Floats:
        """The true risk after each example, as [order, example]."""
        from scipy.special import expit

        study, orders = self._study, np.arange(len(_ORDERS))
        weights = np.zeros((study.lessons + 1, len(orders), study.features))
        used = np.zeros((len(orders), study.pool))
        squares = (pool * pool).sum(axis=1)
        for step in range(study.lessons):
            current = weights[step]
            margins = current @ pool.T
            step_sizes = study.step_size * expit(-margins[0])
            lengths = np.sqrt(current[0] @ current[0] + step_sizes * (2 * margins[0] + step_sizes * squares))
            cosines = (current[0, 0] + step_sizes * pool[:, 0]) / lengths
            # The pool is in random order as it is drawn.
            shown = [(used[0] - cosines).argmin(), (used[1] + margins[1]).argmin(), step]
            used[orders, shown] = np.inf
            weights[step + 1] = current + study.step_size * expit(-margins[orders, shown])[:, None] * pool[shown]
        return np.arctan2(np.linalg.norm(weights[1:, :, 1:], axis=2), weights[1:, :, 0]).T / np.pi
