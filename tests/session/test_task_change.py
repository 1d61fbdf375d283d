import numpy as np
import polars as pl
import pytest

import driftlab
from driftlab import InputError, Session
from driftlab.core.progress import no_progress
from driftlab.learners.core.base import Learner
from driftlab.session import edits
from driftlab.session.defaults import stream_defaults
from driftlab.session.examples import blank
from driftlab.session.revisions import revisions_of
from driftlab.session.task_change import assign, follow_task, require_sweep_fit, with_task
from driftlab.session.task_lookup import without_reading
from driftlab.streams import table_cache
from driftlab.sweeps.grid import SweepGrid

REGRESSORS = ["no-change", "rls", "fimt-dd"]


def session_of(stream, *learners, **rest):
    learners = [{"kind": each} if isinstance(each, str) else each for each in learners]
    stream = {"kind": stream} if isinstance(stream, str) else stream
    return Session.from_dict({"stream": stream, "learners": learners, **rest})


def write_log(path, rows=400):
    random = np.random.default_rng(0)
    x = random.random(rows)
    price = 100 + 10 * x + random.normal(size=rows)
    columns = x, random.integers(1, 6, rows), price + 1, random.random(rows), price
    np.savetxt(path, np.column_stack(columns), "%g", ",", header="x,stars,y_pred,confidence,price", comments="")
    return {"kind": "file", "path": str(path)}


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.csv")


def refusal(session):
    with pytest.raises(InputError) as caught:
        driftlab.run(session)
    return caught.value


def switched(session, kind):
    return follow_task(session, edits.assign(session, ("stream", "kind"), kind))


def test_a_regression_file_starts_with_its_predictions_and_a_window_that_fits(log):
    session = driftlab.run(log, length=50).session
    assert session.names == ["y_pred", *REGRESSORS] and session.run.window == 40


@pytest.mark.parametrize("stream", [{"kind": "friedman"}, {"kind": "linear"}], ids=["friedman", "linear"])
def test_a_generator_starts_with_regressors(stream):
    defaults = stream_defaults(session_of(stream, "no-change").stream, no_progress)
    assert [learner["kind"] for learner in defaults["learners"]] == REGRESSORS and defaults["run"] == {}


@pytest.mark.parametrize(
    ("label", "name", "other"),
    [
        ("temp", "temp_pred", "x"),
        ("temp", "predicted_temp", "x"),
        ("actual_minutes", "predicted_minutes", "measured_speed"),
        ("minutesObserved", "prediction", "x"),
    ],
)
def test_a_prediction_column_that_names_a_quantity_makes_it_the_label(label, name, other):
    x, y = np.random.default_rng(0).random((2, 300))
    result = driftlab.run(pl.DataFrame({label: 20 + y, other: x, name: 21 + y}), length=20)
    assert result.label == label and result.session.names == [name, *REGRESSORS]


def test_sparse_targets_get_a_longer_window():
    y = np.where(np.arange(40_000) % 100, np.nan, np.random.default_rng(0).random(40_000))
    session = driftlab.run(np.arange(40_000.0)[:, None] % 7, y, length=300).session
    assert session.names == REGRESSORS and session.run.window == 5000


@pytest.mark.parametrize("kind", [name for name, kind in Learner.kinds.items() if "regression" in kind.tasks])
def test_every_way_of_naming_a_kind_gives_the_same_regressor(kind, log, tmp_path):
    direct = session_of(log, kind)
    (learner,) = direct.learners
    assert all("regression" in part.supported_tasks for _, part in learner.tree())
    other = session_of(log, "mean" if kind != "mean" else "rls")
    grid = SweepGrid(edits.with_sweep(other, {"learners.0.kind": [kind]}))
    driftlab.save(direct, tmp_path / "saved.driftlab")
    for session in (
        edits.assign(other, ("learners", 0, "kind"), kind),
        edits.remove(edits.append(other, ("learners",), {"kind": kind}), ("learners", 0)),
        grid.session(0),
        driftlab.load(tmp_path / "saved.driftlab"),
        Session.from_dict(direct.to_dict()),
    ):
        assert session.learners[0].model_dump() == learner.model_dump()
        assert revisions_of(session.learners) == revisions_of(learner)


@pytest.mark.parametrize("kind", list(Learner.kinds))
@pytest.mark.parametrize("stream, other, task", [("sea", "linear", "regression"), ("linear", "sea", "classification")])
def test_one_fix_makes_any_learner_fit_the_other_task(kind, stream, other, task):
    session = with_task(switched(session_of(stream, kind, "no-change"), other), task)
    assert all(task in part.supported_tasks for learner in session.learners for _, part in learner.tree())


def test_defaults_are_filled_in_at_any_depth_but_never_replace_a_given_value():
    hedge = {"kind": "hedge", "experts": [{"kind": "river"}, {"kind": "river", "estimator": "GaussianNB"}]}
    first, second = session_of("linear", hedge).learners[0].experts
    assert (first.estimator, second.estimator) == ("HoeffdingTreeRegressor", "GaussianNB")
    assert session_of("sea", hedge).learners[0].experts[0].estimator == "HoeffdingTreeClassifier"


def test_untouched_starting_learners_follow_the_stream():
    regression = switched(blank(), "friedman")
    assert regression.names == REGRESSORS
    assert switched(regression, "sea").names == ["no-change", "naive-bayes", "dwm"]
    assert switched(blank(), "stagger").names == ["naive-bayes"]


def test_a_change_of_task_keeps_the_users_learners_until_the_fix_is_chosen():
    river = {"kind": "river", "name": "mine", "standardise": False}
    view = {"metric": "kappa", "columns": ["kappa"], "panels": ["error", "confusion"], "log_time": True}
    before = session_of("sea", river, {"kind": "vfdt", "grace_period": 7}, "hat", "majority", view=view)
    after = switched(before, "friedman")
    assert after.learners[1:] == before.learners[1:]
    assert (after.learners[0].estimator, after.learners[0].standardise) == ("HoeffdingTreeRegressor", False)
    assert (after.view.metric, after.view.columns, after.view.panels) == (None, None, ("error",))
    error = refusal(after)
    assert error.place == ("learners", 1, "kind") and "vfdt predicts only classes" in error.reason
    assert error.fix.text == "Use fimt-dd and mean instead"
    fixed = assign(after, error.fix.place, error.fix.value)
    assert fixed.names == ["mine", "fimt-dd", "mean"] and fixed.view.log_time


def test_the_fix_for_an_unread_file_brings_its_predictions_and_drops_the_metric(log):
    session = session_of(log, "no-change", "naive-bayes", "dwm", view={"metric": "kappa"})
    fix = refusal(session).fix
    fixed = assign(session, fix.place, fix.value)
    assert fix.text == "Use rls and fimt-dd instead"
    assert fixed.names == ["y_pred", *REGRESSORS] and fixed.view.metric is None and fixed.run.window == 40


def test_a_metric_of_the_other_task_is_refused_with_a_fix():
    error = refusal(session_of("linear", "no-change", view={"metric": "kappa"}))
    assert error.place == error.fix.place == ("view", "metric") and error.fix.value is None


def test_ratings_can_be_treated_as_numbers(log):
    session = session_of(log | {"label": "stars"}, "rls")
    error = refusal(session)
    assert "rls predicts only numbers" in error.reason and error.fix.text == "Treat 'stars' as a number"
    assert driftlab.run(assign(session, error.fix.place, error.fix.value)).to_dict()["metric"] == "mae"


def test_a_sweep_over_streams_gives_each_cell_the_defaults_of_its_task():
    sweep = {"learners.1.estimator": ["SGDClassifier"], "stream.kind": ["sea", "friedman"]}
    grid = SweepGrid(session_of("sea", "river", "sklearn", sweep=sweep))
    estimators = [[learner.estimator for learner in grid.session(cell).learners] for cell in range(2)]
    assert estimators == [["HoeffdingTreeClassifier", "SGDClassifier"], ["HoeffdingTreeRegressor", "SGDClassifier"]]


def test_a_file_is_read_for_its_task_only_once_and_only_if_that_is_allowed(log, monkeypatch):
    reads, read_table = [], table_cache.read_table
    monkeypatch.setattr(table_cache, "read_table", lambda *args: reads.append(args) or read_table(*args))
    session_of(log, "no-change", {"kind": "river", "estimator": "AMRules"})
    with without_reading() as assumption:
        session_of(log, "river")
    assert assumption.was_needed and not reads
    for _ in range(2):
        assert session_of(log, "river").learners[0].estimator == "HoeffdingTreeRegressor"
        table_cache._cached_table.clear()
    assert len(reads) == 1


def test_a_sweep_whose_every_cell_would_be_refused_is_refused_with_the_fix():
    session = session_of("linear", "majority", "no-change", sweep={"run.seed": [1, 2]})
    with pytest.raises(InputError, match="majority predicts only classes") as caught:
        driftlab.sweep(session)
    fixed = assign(session, caught.value.fix.place, caught.value.fix.value)
    assert fixed.names == ["mean", "no-change"] and fixed.sweep == session.sweep
    require_sweep_fit(edits.with_sweep(session, {"learners.0.kind": ["mean", "rls"]}), no_progress)


@pytest.mark.parametrize("kind", [name for name, kind in Learner.kinds.items() if kind.regression_defaults])
def test_a_retraining_model_keeps_its_regression_defaults_through_an_edit_and_a_save(kind, tmp_path):
    session = edits.assign(session_of("friedman", "rls"), ("retraining", "model"), {"kind": kind})
    driftlab.save(edits.assign(session, ("run", "seed"), 2), tmp_path / "plan.driftlab")
    model = driftlab.load(tmp_path / "plan.driftlab").retraining.model
    expected = Learner.kinds[kind].with_defaults("regression")
    assert edits.without_names(model.model_dump()) == edits.without_names(expected.model_dump())


@pytest.mark.parametrize(("learner", "keep_kinds"), [("knn", False), ("knn", True), ("naive-bayes", False)])
def test_the_retraining_settings_follow_the_stream_to_the_other_task(learner, keep_kinds):
    before = session_of("sea", learner, retraining={"model": {"kind": "window", "size": 70}, "metric": "error"})
    after = follow_task(before, edits.assign(before, ("stream",), {"kind": "friedman"}), keep_kinds)
    assert (after.retraining.model.base.kind, after.retraining.model.size, after.retraining.metric) == ("rls", 70, None)
    back = follow_task(after, edits.assign(after, ("stream",), {"kind": "sea"}), keep_kinds)
    assert back.retraining.model == before.retraining.model


def test_replacing_the_learners_of_the_other_task_also_mends_the_retraining_model():
    session = session_of("friedman", "vfdt", retraining={"model": {"kind": "window", "base": {"kind": "naive-bayes"}}})
    assert with_task(session, "regression").retraining.model.base.kind == "rls"
