import numpy as np
import pytest

import driftlab


def test_the_teacher_needs_fewer_examples(study):
    results = study("teaching", trials=25)
    teacher, hardest, random = results["summary"]["median_examples"]
    assert 3 * teacher < hardest < random / 2
    assert (results["risk"]["teacher_high"] < results["risk"]["random_low"]).all()


def test_one_example_in_the_plane_leaves_the_risk_of_a_uniform_angle(study):
    risk = study("teaching", features=2, pool=4, lessons=2, trials=1000)["risk"]
    # The angle is uniform up to a right angle, and the teacher has the least of four.
    assert [risk["random"][0], risk["teacher"][0]] == pytest.approx([0.5 / 2, 0.5 / 5], abs=0.015)
    assert risk["random_high"][0] - risk["random"][0] == pytest.approx(1.96 * 0.5 / np.sqrt(12 * 1000), rel=0.1)


def test_with_tiny_steps_every_order_of_the_whole_pool_ends_alike(study):
    final = study("teaching", pool=20, lessons=20, step_size=0.001, trials=5)["summary"]["final_risk"]
    assert final == pytest.approx(final[2], abs=0.001)


def test_a_goal_that_is_not_reached_has_no_median(study):
    summary = study("teaching", lessons=5, goal=0.001, trials=3)["summary"]
    assert np.isnan(summary["median_examples"]).all() and not summary["reached_goal"].any()


def test_more_lessons_than_the_pool_holds_are_refused(study):
    with pytest.raises(driftlab.InputError, match=r"study\.lessons: cannot be more than the pool"):
        study("teaching", pool=100)
