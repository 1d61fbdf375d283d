"""What the tests of the two weighted votes share."""

import numpy as np

from tests.learners.helpers import build_context, drifting, learner

X, Y = drifting(300)


def weighted_vote(votes, weights):
    return np.bincount(votes, weights, minlength=3).argmax()


def members_at_the_end(description, x=X, y=Y):
    output = learner(description).model(build_context()).advance(x[None], y[None], np.array([len(y) - 1]))
    return {number: weight for number, weight in zip(*(rows[0] for rows in output.members[:2]), strict=True) if number}
