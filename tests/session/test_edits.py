import pytest

from driftlab import InputError
from driftlab.session.edits import append, assign, assign_text, duplicate, remove, same_results
from tests.experiments import experiment

SESSION = experiment(
    {"kind": "vfdt", "name": "Tree", "delta": 0.1},
    "dwm",
    bounds=[{"kind": "window-confidence", "learner": name} for name in ("Tree", "dwm")],
    view={"hidden": ["dwm", "bounds.1"], "weights_of": "dwm"},
)


@pytest.mark.parametrize(
    ("text", "read", "value"),
    [
        ("run.seed=7", lambda session: session.run.seed, 7),
        ("learners[1].beta=0.25", lambda session: session.learners[1].beta, 0.25),
        ("learners.1.base.kind=vfdt", lambda session: session.learners[1].base.name, "vfdt"),
        ("stream.drift.at=[5, 9]", lambda session: session.stream.drift.at, (5, 9)),
        ("stream.drift.kind=none", lambda session: session.stream.drift.kind, "none"),
        ("title=a=b", lambda session: session.title, "a=b"),
        ("learners.0.name=1.50", lambda session: session.bounds[0].learner, "1.50"),
        ("bounds.1.kind=weighted-majority", lambda session: session.bounds[1].learner, "dwm"),
        ("learners.0.kind=vfdt", lambda session: session.learners[0].delta, 0.1),
        ("learners.0.kind=majority", lambda session: session.names, ["majority", "dwm"]),
        ("learners.1.kind=majority", lambda session: session.names, ["Tree", "majority"]),
        ("stream.kind=hyperplane", lambda session: session.run.length, 400),
        ("stream.kind=dataset", lambda session: session.run.length, None),
    ],
)
def test_an_assignment_sets_its_value_and_updates_dependent_ones(text, read, value):
    assert read(assign_text(SESSION, text)) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run.seed", "not of the form PATH=VALUE"),
        ("=1", "not of the form PATH=VALUE"),
        ("run.sed=1", "run.sed: unknown key; did you mean 'seed'?"),
        ("run.seed=x", "run.seed: must be a whole number"),
        ("run.seed.x=1", "run.seed: is a single value"),
        ("learners.2.name=x", "learners[2]: there is no such entry"),
        ("learners.1.name=Tree", "already called 'Tree'"),
        ("learners.0.kind=[]", "learners[0].kind: unknown learner"),
    ],
)
def test_a_bad_assignment_is_explained(text, message):
    with pytest.raises(InputError) as caught:
        assign_text(SESSION, text)
    assert message in str(caught.value)


def test_bounds_and_the_view_follow_a_renamed_learner():
    session = assign(SESSION, ("learners", 1, "name"), "Vote")
    assert (session.bounds[1].learner, session.view.weights_of) == ("Vote", "Vote")
    assert session.view.hidden == ("Vote", "bounds.1")


def test_added_and_duplicated_learners_get_unique_names():
    session = duplicate(duplicate(append(SESSION, ("learners",), {"kind": "dwm"}), ("learners", 0)), ("learners", 1))
    assert session.names == ["Tree", "Tree 2", "Tree 3", "dwm", "dwm 2"]
    assert session.learners[2].delta == 0.1


def test_removing_a_learner_removes_its_bounds():
    session = remove(SESSION, ("learners", 1))
    assert (session.names, [bound.learner for bound in session.bounds], session.view.hidden) == (["Tree"], ["Tree"], ())
    with pytest.raises(InputError, match="needs at least 1"):
        remove(session, ("learners", 0))


@pytest.mark.parametrize(
    ("edit", "place", "hidden"),
    [
        (remove, ("bounds", 0), ["bounds.0"]),
        (remove, ("bounds", 1), []),
        (remove, ("learners", 0), ["bounds.0"]),
        (duplicate, ("bounds", 0), ["bounds.2"]),
    ],
)
def test_a_hidden_bound_stays_the_hidden_one_when_the_list_changes(edit, place, hidden):
    assert edit(SESSION, place).view.hidden == ("dwm", *hidden)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        *((text, True) for text in ("title=x", "run.window=5", "view.log_time=true", "learners.1.name=x")),
        *((text, False) for text in ("run.seed=2", "stream.noise=0", "learners.1.beta=0.1", "bounds.0.learner=dwm")),
    ],
)
def test_only_names_and_view_settings_leave_the_results_the_same(text, same):
    assert same_results(SESSION, assign_text(SESSION, text)) is same
