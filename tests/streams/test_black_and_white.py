import numpy as np
import pytest

import driftlab
from driftlab.session.examples import load_path_or_example
from tests.streams.reading import examples

WORLD = {"kind": "black-and-white"}


@pytest.mark.parametrize(("half", "noise", "changes"), [(10, 0, 1 / 20), (1, 0, 1 / 2), (4, 0, 1 / 8), (10, 0.5, 0.5)])
def test_the_colours_are_even_at_every_step_and_change_as_often_as_the_middle_is_crossed(half, noise, changes):
    x, y = examples({**WORLD, "half": half, "noise": noise}, 200, repeats=4000)
    assert (x == 1).all()
    assert y.mean(axis=0) == pytest.approx(0.5, abs=0.03)
    assert np.mean(y[:, 1:] != y[:, :-1]) == pytest.approx(changes, rel=0.05)


def test_tracking_beats_converging_and_the_best_fixed_prediction_in_hindsight():
    session = load_path_or_example("black-and-white")
    white = examples(WORLD, session.run.length, repeats=session.run.repeats)[1].mean(axis=1)
    best_fixed = np.minimum(white, 1 - white).mean()
    converging, short, long, adapted = (trace.scores.error for trace in driftlab.run(session).learners)
    assert long < adapted < 0.1 < short < best_fixed < converging
