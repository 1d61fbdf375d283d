"""Where interventions end a bound."""

import bisect
from collections.abc import Callable

from driftlab.bounds.base import Applicability, Assumption, Bound, BoundContext
from driftlab.bounds.monitor import BoundValue
from driftlab.streams.base import StreamFacts
from driftlab.streams.steering import Intervention, Steering


def steered_applicability(
    bound: Bound, planned: BoundContext, steering: Steering, facts: Callable[[Steering], StreamFacts]
) -> Applicability:
    """The verdict on a whole steered run. A bound is set up for the unsteered stream, and keeps those constants."""
    verdict = bound.applicability(planned)

    def assumptions(at: int) -> list[Assumption]:
        so_far = facts(Steering(one for one in steering.interventions if one.at <= at))
        return bound.assumptions_if_steered(planned, so_far)

    steps = sorted({one.at for one in steering.interventions}) if verdict.status != "not-applicable" else []
    # Facts are about the run as a whole, so what one intervention breaks no later one mends.
    first = bisect.bisect_left(steps, True, key=lambda at: not all(one.holds for one in assumptions(at)))
    if first == len(steps):
        return verdict
    at = steps[first]
    found = tuple(assumptions(at))
    causes = " ".join(dict.fromkeys(one.otherwise for one in found if not one.holds))
    reason = f"Void after step {at:,} ({intervention_labels(steering.interventions, at)}), and {verdict.status} up to there. {causes}"
    return Applicability("not-applicable", reason, found, verdict.guarantee, at)


def intervention_labels(interventions: tuple[Intervention, ...], at: int) -> str:
    return ", ".join(one.label for one in interventions if one.at == at)


def voided_value(reading: BoundValue) -> BoundValue:
    """What is left of the last reading of a bound that is void: its curve, and whether that was crossed."""
    return BoundValue(violated=reading.violated, overlays=reading.overlays, rounds=reading.rounds)
