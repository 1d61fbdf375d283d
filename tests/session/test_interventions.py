import pytest

import driftlab
from driftlab.core.errors import InputError
from driftlab.session import edits, storage
from driftlab.session.edits import intervene
from driftlab.streams.steering import MAX_INTERVENTIONS
from tests.experiments import experiment, steered, summary


def listed(session):
    return [(intervention.at, intervention.label) for intervention in session.interventions]


def test_interventions_are_sorted_and_the_last_of_a_kind_at_a_step_is_kept(tmp_path):
    script = (90, "drift"), (20, "noise", 0.1), (90, "drift"), (20, "speed", 0), (20, "noise", 0.25)
    storage.save(steered(experiment(), *script), tmp_path / "a.driftlab")
    assert listed(driftlab.load(tmp_path / "a.driftlab")) == [(20, "noise 25%"), (20, "frozen"), (90, "drift")]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([{"at": 5, "kind": "nois", "value": 0}], r"interventions\[0\]\.kind: .*did you mean 'noise'"),
        ([{"at": 9, "kind": "drift"}, {"at": 5, "kind": "speed"}], r"interventions\[1\]\.value: is required for speed"),
        ([{"at": 5, "kind": "drift", "value": 1}], r"\.value: a drift takes none"),
        ([{"at": 5, "kind": "noise", "value": 0.5}], r"\.value: must be below 0.5"),
        ([{"at": 5, "kind": "speed", "value": -1}], r"\.value: must be at least 0"),
        ([{"at": -1, "kind": "drift"}], r"\.at: must be at least 0"),
        ([{"kind": "drift"}], r"\.at: is required"),
        ([{"at": at, "kind": "drift"} for at in range(MAX_INTERVENTIONS + 1)], "at most 200 entries"),
    ],
)
def test_a_bad_intervention_is_refused_with_its_place(entries, message):
    with pytest.raises(InputError, match=message):
        edits.assign(experiment(), ("interventions",), entries)


def test_a_study_takes_no_interventions():
    with pytest.raises(InputError, match="interventions: cannot stand beside a study"):
        driftlab.Session.from_dict({"study": {"kind": "boosting"}, "interventions": [{"at": 1, "kind": "drift"}]})


def test_an_intervention_that_changes_nothing_is_left_out():
    plain = experiment()
    noisy = intervene(intervene(plain, 50, "noise", 0.2), 50, "noise", 0.3)
    assert listed(noisy) == [(50, "noise 30%")] and not edits.same_results(plain, noisy)
    assert intervene(noisy, 80, "noise", 0.3) == noisy
    assert intervene(noisy, 50, "noise", plain.stream.noise) == plain == intervene(plain, 10, "speed", 1)


def test_interventions_past_the_end_of_a_shortened_run_are_kept_and_do_nothing():
    short = edits.assign(steered(experiment("naive-bayes"), (300, "drift")), ("run", "length"), 300)
    actual, plain = summary(short), summary(experiment("naive-bayes", length=300))
    assert listed(short) == [(300, "drift")]
    assert actual["warnings"] == ["The run ends at 300, so the interventions from 300 on do nothing."]
    assert (actual["stream"], actual["learners"][0]["digest"]) == (
        plain["stream"],
        plain["learners"][0]["digest"],
    )


def test_another_stream_keeps_the_interventions_and_offers_to_remove_those_that_it_cannot_take():
    session = steered(experiment(), (10, "drift"), (20, "speed", 2))
    session = edits.assign(session, ("stream", "kind"), "black-and-white")
    with pytest.raises(InputError, match=r"interventions\[1\]\.kind") as refusal:
        driftlab.run(session)
    fixed = edits.assign(session, *refusal.value.fix[1:])
    assert summary(fixed)["stream"]["drifts"] == [10]
