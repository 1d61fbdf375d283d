import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftlab
from driftlab.core.errors import InputError
from driftlab.diagnosis.change_points import (
    list_alarms,
    periods_around,
    periods_around_drift,
    periods_around_step,
    split_in_half,
)
from driftlab.streams.base import StreamFacts
from driftlab.streams.timeline import Span
from tests.experiments import experiment


@pytest.mark.parametrize(("seed", "delay"), [(1, 0), (2, 0), (3, 400)])
def test_the_periods_of_an_alarm_lie_on_either_side_of_the_change_that_it_was_late_for(seed, delay):
    stream = {"kind": "sea", "concept": 3, "drift": {"at": [4000]}}
    learner = {"kind": "reset-on-drift", "detector": {"kind": "ddm"}, "base": {"kind": "naive-bayes"}}
    result = driftlab.run(experiment(learner, stream=stream, length=9000, seed=seed, delay=delay))
    alarm = next(point for point in list_alarms(result) if point.step > 4000 + delay)
    before, after = periods_around(result, alarm)
    assert before.end <= 4000 < after.start == alarm.step - delay
    assert min(before.length, after.length) >= 1000


@pytest.mark.parametrize(
    ("spans", "periods"),
    [
        ([(5000, 5000)], ((3000, 5000), (5000, 7000))),
        ([(5000, 6000), (4000, 4500), (6700, 6700)], ((4500, 5000), (6000, 6700))),
        ([(5000, 9000), (1000, 5000)], ((5000, 6000), (8000, 9000))),
    ],
)
def test_the_periods_of_a_known_change_keep_clear_of_the_others(spans, periods):
    assert periods_around_drift(StreamFacts().with_changes(tuple(Span(*span) for span in spans)), 5000, 9000) == periods


@given(st.integers(80, 5000), st.floats(0, 1))
def test_any_step_gets_valid_periods(length, fraction):
    periods_around_step(round(fraction * length), length).check(length)


def test_a_stream_too_short_for_two_periods_says_so():
    with pytest.raises(InputError, match="at least 80 examples, and the stream has 79"):
        split_in_half(79)
