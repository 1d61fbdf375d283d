"""How a sweep is shown."""

from typing import Literal

from pydantic import NonNegativeInt

from driftlab.core.component import Settings, parameter

MeasureName = Literal["error", "risk", "kappa", "kappa_t", "kappa_m", "macro_f1", "seconds", "memory"]


class SweepView(Settings):
    chart: Literal["auto", "heat-map", "lines", "differences", "ranks"] = parameter(
        "auto", "The chart in view. Auto takes a heat map for two paths or more, and otherwise lines."
    )
    measure: MeasureName = parameter("error", "What is drawn and ranked.")
    learner: int | None = parameter(
        None,
        "The learner of the heat map, whom the differences are taken from, counted from 0.",
        unset="the first that is varied",
        ge=0,
        lt=100,
    )
    across: str | None = parameter(None, "The path on the horizontal axis.", unset="the first")
    up: str | None = parameter(None, "The path on a heat map's vertical axis.", unset="the next")
    at: tuple[NonNegativeInt, ...] = parameter(
        (), "For each path in turn, the value that it is held at while on no axis, counted from 0."
    )
