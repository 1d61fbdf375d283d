import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftlab import InputError
from driftlab.session.edits import assign
from driftlab.streams.schedule import Schedule
from tests.experiments import experiment, summary
from tests.streams.reading import examples, opened

REVERSING = {"kind": "mixed"}


def reversed_fraction(drift, length, repeats=4000):
    """At each step, the fraction of repeats that follow the second concept, in which every label is the opposite."""
    _, stationary = examples(REVERSING | {"drift": {"kind": "none"}}, length, repeats=repeats)
    return (examples(REVERSING | {"drift": drift}, length, repeats=repeats)[1] != stationary).mean(axis=0)


@pytest.mark.parametrize(
    ("rate", "quarters"),
    [("constant", [0.25, 0.5, 0.75]), ("sinusoidal", [0.146, 0.5, 0.854]), ("exponential", [0.032, 0.119, 0.356])],
)
def test_a_gradual_change_mixes_at_its_rate_and_only_within_its_width(rate, quarters):
    fractions = reversed_fraction({"kind": "gradual", "at": [10], "width": 100, "rate": rate}, 120)
    assert not fractions[:10].any() and fractions[110:].all()
    assert [fractions[step - 1 : step + 1].mean() for step in (35, 60, 85)] == pytest.approx(quarters, abs=0.02)


@pytest.mark.parametrize("at", [0, 1, 9])
@pytest.mark.parametrize("width", [0, 1])
def test_widths_0_and_1_work_anywhere(at, width):
    fractions = reversed_fraction({"kind": "gradual", "at": [at], "width": width}, 10)
    assert fractions == pytest.approx([0] * at + [0.5] * width + [1] * (10 - at - width), abs=0.03)


def test_an_incremental_change_moves_the_parameter():
    drift = {"kind": "incremental", "at": [10, 40], "width": 20}
    x, y = examples({"kind": "sea", "noise": 0, "drift": drift}, 70, repeats=500)
    thresholds = np.interp(np.arange(70) + 0.5, [10, 30, 40, 60], [8, 9, 9, 7])
    assert np.array_equal(y, x[..., 0] + x[..., 1] <= thresholds)


def test_a_recurring_schedule_goes_back_at_every_second_change():
    x, y = examples({"kind": "sea", "noise": 0, "drift": {"recurring": True}}, 100, repeats=300)
    assert np.array_equal(y, x[..., 0] + x[..., 1] <= np.repeat([8, 9, 8, 9], 25))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.integers(0, 99), max_size=8), st.integers(0, 150), st.sampled_from(["constant", "sinusoidal"]))
def test_overlapping_changes_neither_start_early_nor_end_late(starts, width, rate):
    timeline = Schedule(kind="gradual", at=sorted(starts), width=width, rate=rate).timeline(4, 100)
    progress = timeline.progress(np.arange(100))
    assert (np.diff(progress) >= 0).all()
    for number, start in enumerate(sorted(starts)):
        assert (progress[:start] <= number).all() and (progress[start + width :] >= number + 1).all()


def test_changes_are_reported_by_their_starts_and_shaded_as_far_as_the_run_goes():
    session = experiment(stream={"kind": "sea", "drift": {"kind": "gradual", "at": [50, 350, 900], "width": 100}})
    assert summary(session)["stream"]["drifts"] == [50, 350]
    assert session.stream.facts(400).spans == ((50, 150), (350, 400))
    assert assign(session, ("stream", "drift", "width"), None).stream.facts(400).spans == ((50, 100), (350, 400))
    assert assign(session, ("stream", "drift", "kind"), "abrupt").stream.facts(400).spans == ()


@pytest.mark.parametrize("kind", ["stagger", "agrawal", "sine", "mixed", "led", "random-tree", "waveform"])
def test_incremental_is_rejected_with_a_suggested_fix_where_the_rule_cannot_move(kind):
    stream = {"kind": kind, "drift": {"kind": "incremental"}}
    with pytest.raises(InputError, match=f"stream.drift.kind: .* rule of {kind} has none to move") as caught:
        opened(stream, 100)
    _, place, value = caught.value.fix
    assert summary(assign(experiment(stream=stream), place, value))["examples"] == 400
    assert opened({"kind": kind, "drift": {"kind": "incremental", "what": "noise"}}, 100).length == 100
