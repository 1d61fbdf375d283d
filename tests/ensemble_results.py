"""A result whose ensemble has weights of a test's choosing."""

from dataclasses import replace

import numpy as np

import driftlab
from driftlab.learners.core.protocol import MemberRecords
from tests.experiments import experiment


def with_members(weights, **view):
    """The members are there, with these weights, from the first step to the last."""
    result = driftlab.run(experiment("dwm", view=view))
    [trace] = result.learners
    rows = len(trace.member_steps), 1
    numbers = np.tile(np.arange(1, len(weights) + 1), rows)
    members = MemberRecords(numbers, np.tile(np.array(weights, float), rows), np.zeros(len(numbers)))
    return replace(result, learners=(replace(trace, members=members),))
