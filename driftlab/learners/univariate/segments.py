"""The cheapest union of intervals, given what each stretch of the line costs."""

import numpy as np

from driftlab.core.schema import Floats, Integers


def min_cost_intervals(cumulative: Floats, d: int) -> tuple[float, Integers]:
    """The least cost of a set that begins and ends at d places in all, and those places.

    ``cumulative[i]`` is the cost of taking in everything before place i. After an odd number of places the set runs
    to the end. Two places that coincide cancel, and of equally cheap places the last is chosen.
    """
    best, offers = np.zeros(len(cumulative)), []
    for change in range(d):
        offers.append(best + (cumulative if change % 2 else -cumulative))
        best = np.minimum.accumulate(offers[-1])
    places, end = np.empty(d, np.int64), len(cumulative) - 1
    for change in reversed(range(d)):
        end = places[change] = end - int(offers[change][end::-1].argmin())
    return float(best[-1] + (cumulative[-1] if d % 2 else 0)), places
