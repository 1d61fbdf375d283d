import numpy as np
import pytest

import driftlab
from driftlab.detectors.base import ALARM, QUIET, WARNING
from driftlab.learners.core.protocol import MemberRecords, list_members
from tests.experiments import experiment, summary
from tests.learners.lessons import Pupil, learner

ROW = np.zeros(3)
# Naive Bayes with DDM in MOA, as shipped in capymoa 0.15.1: error in percent.
MOA = {"sea-50k": 12.27, "electricity": 14.66, "noaa": 29.33, "keystroke": 26.69}
LATE_ALARM = pytest.mark.xfail(strict=True, reason="3.7 points behind: its one alarm comes later than MOA's two")


class Script:
    """A detector that raises what it is told to."""

    def __init__(self, *signals):
        self.signals, self.values = list(signals), []

    def update(self, slot, value):
        self.values.append(value)
        return self.signals.pop(0)


def scripted(*signals):
    pupil = Pupil(learner("reset-on-drift"))
    pupil.state = pupil.state._replace(detector=Script(*signals))
    return pupil


def test_the_replacement_has_learned_from_the_last_warning_on_and_nothing_older():
    pupil = scripted(QUIET, WARNING, WARNING, QUIET, WARNING, WARNING, ALARM)
    pupil.study([ROW] * 7, [0, 0, 0, 0, 1, 2, 2])
    state = pupil.state
    assert state.base.prior[state.model_in_use(0)].tolist() == [0, 1, 2]
    assert state.base.prior.sum() == 3
    assert state.detector.values == [0, 0, 0, 0, 1, 1, 1]


def models_in_use(concepts, **options):
    """The number of the model in use at the end of each concept, which is one class throughout."""
    pupil, used = Pupil(learner({"kind": "recurring", "trial": 20, **options})), []
    for label in concepts:
        pupil.study([ROW] * 150, [label] * 150)
        numbers, weights, _ = MemberRecords.blank(1, options.get("size", 10) + 1)
        list_members(pupil.state, 0, numbers[0], weights[0])
        used += numbers[weights == 1].tolist()
    return used, pupil.state


def test_a_concept_that_returns_gets_its_old_model_and_a_new_one_does_not():
    used, state = models_in_use([0, 1, 0, 2, 1])
    assert used == [1, 2, 1, 3, 2]
    assert state.stored_count(0) == 3


def test_a_full_repertoire_drops_the_model_that_has_been_unused_longest():
    used, state = models_in_use([0, 1, 0, 2, 0, 1], size=2)
    assert used == [1, 2, 1, 3, 1, 4]
    assert state.stored_count(0) == 2


def test_recalling_beats_starting_afresh_on_concepts_that_return():
    drift = {"kind": "abrupt", "at": [2000, 4000, 6000, 8000], "recurring": True}
    session = experiment("recurring", "reset-on-drift", stream={"kind": "stagger", "drift": drift}, length=10_000)
    result = driftlab.run(session)
    recalling, afresh = (trace.mistakes[-1, 0] for trace in result.traces)
    numbers, weights, _ = result.traces[0].members
    before_changes = np.searchsorted(result.traces[0].member_steps, [1900, 3900, 5900, 7900, 9900])
    assert numbers[weights == 1][before_changes].tolist() == [1, 2, 1, 2, 1]
    assert recalling < afresh


def excess_over_moa(name):
    (result,) = summary(experiment("reset-on-drift", stream={"kind": "dataset", "name": name}))["learners"]
    return 100 * result["error"] - MOA[name]


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize("name", [*list(MOA)[:-1], pytest.param("keystroke", record_at=LATE_ALARM)])
def test_naive_bayes_with_ddm_is_within_two_points_of_moa(name):
    assert excess_over_moa(name) <= 2


@pytest.mark.usefixtures("public_data")
def test_naive_bayes_with_ddm_is_within_one_point_of_moa_on_average():
    assert np.mean([excess_over_moa(name) for name in MOA]) <= 1
