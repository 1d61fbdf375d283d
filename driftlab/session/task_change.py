"""Fitting a session to its stream's task: the refusal of what does not fit, and the edits that mend it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from driftlab.core.errors import InputError, SessionPath, SuggestedFix
from driftlab.core.parameters import Parameter
from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import Labels, Schema, Task, is_labelled
from driftlab.learners.core.base import BOTH_TASKS, Learner
from driftlab.metrics.selection import metrics_of, require_task
from driftlab.session import edits
from driftlab.session.defaults import BLANK_LEARNER, DEFAULT_LEARNERS, unread_defaults
from driftlab.session.model import Session
from driftlab.session.revisions import format_changes
from driftlab.session.run import Run
from driftlab.session.task_lookup import find_task
from driftlab.session.view import View
from driftlab.streams.file import File

_PLURALS: dict[Task, str] = {"classification": "classifiers", "regression": "regressors"}
"""As the value of ``learners`` in an edit, such a word asks for ``with_task``."""
_COUNTERPARTS = {
    **dict.fromkeys(("naive-bayes", "svm", "batch-gradient"), "rls"),
    **dict.fromkeys(("logistic", "perceptron", "linear-svm"), "linear-regression"),
    **dict.fromkeys(("sam-knn", "local-forgetting"), "knn"),
    **dict.fromkeys(("srp", "leveraging-bagging", "soknl"), "arf"),
    **dict.fromkeys(("oob", "uob"), "online-bagging"),
    "oza-boost": "sgbt",
    "weighted-majority": "hedge",
    "majority": "mean",
    "mean": "majority",
    "linear-regression": "logistic",
    "fimt-dd": "hat",
}
"""The nearest kind for the other task."""
_FALLBACKS: dict[Task, str] = {"classification": "naive-bayes", "regression": "fimt-dd"}
_OWN_PANELS: dict[Task, set[str]] = {"classification": {"confusion", "calibration"}, "regression": {"targets"}}
_TASK_KEYS = (), ("task",), ("label",), ("labels",), ("path",), ("name",)
_MAX_LIKELY_CLASSES = 100


def implied_task(session: Session) -> Task | None:
    """The only task that all of its learners serve, or else its stream's, if that is known without reading."""
    parts = [part for learner in session.learners for _, part in learner.tree()]
    served = [task for task in BOTH_TASKS if all(task in part.supported_tasks for part in parts)]
    return served[0] if len(served) == 1 else session.stream.known_task


def offered_task(session: Session) -> Task | None:
    """The task whose learners a picker offers, or None for all: a file may be unread, and a sweep may replace it."""
    task = session.stream.known_task
    return task if task in BOTH_TASKS and not (_sweeps_task(session) or session.study) else None


def _sweeps_task(session: Session) -> bool:
    """Whether the cells of its sweep may have another task than its own stream."""
    return any(axis.scope[0] == "stream" and axis.scope[1:] in _TASK_KEYS for axis in session.sweep)


def offered_choices(session: Session, place: SessionPath, parameter: Parameter) -> tuple[str, ...]:
    """A parameter's choices, without those of a learner that are for the other task."""
    if place[0] == "learners" and (task := offered_task(session)):
        trees = (learner.tree(("learners", index)) for index, learner in enumerate(session.learners))
        if owner := dict(chain(*trees)).get(place[:-1]):
            return owner.choices_for(task).get(parameter.name, parameter.choices)
    return parameter.choices


def assign(session: Session, place: SessionPath, value: Any) -> Session:
    """As ``edits.assign``, but ``learners`` may also be "classifiers" or "regressors"."""
    for task, word in _PLURALS.items():
        if place == ("learners",) and value == word and not session.study:
            return with_task(session, task)
    return edits.assign(session, place, value)


def follow_task(before: Session, after: Session, keep_kinds: bool = False) -> Session:
    """If an edit gave the stream the other task, move what was at its default to that task's. The rest stays.

    Unless ``keep_kinds``, that includes the learners themselves, if they are still those that a session starts with.
    """
    has_defaults = any(part.regression_defaults for learner in after.learners for _, part in learner.tree())
    has_settings = has_defaults or after.retraining or after.view != View()
    if before.stream == after.stream or (keep_kinds and not has_settings):
        return after
    old, task = implied_task(before), find_task(after.stream)
    if task is None or task not in BOTH_TASKS or task == old:
        return after
    if not keep_kinds and _has_starting_learners(after, _other(task)):
        return with_task(after, task)
    return _with_settings_for(_with_defaults_for(after, task) if old in BOTH_TASKS else after, task)


def with_task(session: Session, task: Task) -> Session:
    """Replace each learner that does not serve the task by its counterpart, and drop the other task's metrics."""
    if _has_starting_learners(session, _other(task)):
        defaults = unread_defaults(session.stream, task)
        if session.run.window == Run().window and (window := defaults["run"].get("window")):
            session = edits.assign(session, ("run", "window"), window)
        session = edits.assign(session, ("learners",), defaults["learners"])
        return _with_settings_for(_with_retraining_defaults_for(session, task), task)
    if implied_task(session) == _other(task):
        session = _with_defaults_for(session, task)
    misfits = list(_misfits(session, task))
    for place, learner in misfits:
        session = edits.assign(session, place, _counterpart(learner, task))
    # Several learners may have the same counterpart.
    for place, _ in reversed(misfits):
        values = [_values(learner) for learner in session.learners]
        if len(place) == 2 and values.count(values[int(place[1])]) > 1:
            session = edits.remove(session, place)
    session = _with_settings_for(session, task)
    return edits.assign(session, ("run", "spend"), "random") if task == "regression" else session


def require_fit(session: Session, schema: Schema, targets: Labels | None = None) -> None:
    """Refuse learners of the other task, or several such settings, with one fix for all. ``targets`` are a table's."""
    task, misfits = schema.task, list(_misfits(session, schema.task))
    kinds = list(dict.fromkeys(_counterpart_name(learner, task) for _, learner in misfits))
    if _has_starting_learners(session, _other(task)):
        kinds = list(DEFAULT_LEARNERS[task][1:])
    named = _PLURALS[task] if len(kinds) > 2 else format_changes(kinds or [f"the metrics of {task}"])
    fix = SuggestedFix(f"Use {named} instead", ("learners",), _PLURALS[task])
    for place, learner in misfits[:1]:
        try:
            learner.check_task(schema)
        except InputError as error:
            reason = f"{error.reason}; use {_counterpart_name(learner, task)}"
            if targets is not None and session.stream.kind != "dataset" and _may_have_other_task(schema, targets):
                meaning = "classes" if schema.is_regression else "quantities"
                reason += f", or if its values are {meaning}, set the stream's task to {_other(task)}"
                if not schema.is_regression and isinstance(session.stream, File):
                    fix = SuggestedFix(f"Treat {schema.label!r} as a number", ("stream", "task"), "regression")
            raise InputError(reason, place + error.place, fix) from None
    if len(list(_changed_settings(session, task))) > 1:
        try:
            require_task(session.view.metric, task, ("view", "metric"))
            require_task(session.view.columns, task, ("view", "columns"))
        except InputError as error:
            raise InputError(error.reason, error.place, fix) from None


def require_sweep_fit(session: Session, report: ProgressCallback) -> None:
    """Refuse a whole sweep, with the fix, if a learner of the other task would be refused in every cell."""
    if session.study or _sweeps_task(session) or (task := session.stream.known_task) is None:
        return
    places = [place for place, _ in _misfits(session, task)] if task in BOTH_TASKS else []
    replaced = [axis.scope[:-1] if axis.scope[-1] == "estimator" else axis.scope for axis in session.sweep]
    if places and not any(place[: len(scope)] == scope for place in places for scope in replaced):
        require_fit(session, session.open_stream(report, repeats=1).schema)


def _other(task: Task) -> Task:
    return "classification" if task == "regression" else "regression"


def _may_have_other_task(schema: Schema, targets: Labels) -> bool:
    """Whether a label holds numbers that can be read either way, as ratings can."""
    if schema.is_regression:
        values = np.unique(targets[is_labelled(targets)])
        return len(values) <= _MAX_LIKELY_CLASSES and not (values % 1).any()
    with suppress(ValueError):
        return len([float(name) for name in schema.classes]) > 2
    return False


def _misfits(session: Session, task: Task) -> Iterator[tuple[SessionPath, Learner]]:
    """The outermost learners that do not serve the task."""
    last: SessionPath = ("none",)
    for index, learner in enumerate(session.learners):
        for place, part in learner.tree(("learners", index)):
            if task not in part.supported_tasks and place[: len(last)] != last:
                yield (last := place), part


def _counterpart(learner: Learner, task: Task) -> dict[str, Any]:
    """As JSON values."""
    if task in type(learner).tasks:
        # The kind serves both, and it is the library's estimator that does not.
        values = _default_values(type(learner), task)
        for key, choices in learner.choices_for(task).items():
            stem = getattr(learner, key).removesuffix("Classifier").removesuffix("Regressor")
            values[key] = next((name for name in choices if name.startswith(stem)), values[key])
        return values
    kinds = (Learner.kinds[name] for name in (_COUNTERPARTS.get(learner.kind), _FALLBACKS[task]) if name)
    return _default_values(next(kind for kind in kinds if task in kind.tasks), task)


def _counterpart_name(learner: Learner, task: Task) -> str:
    values = _counterpart(learner, task)
    return values.get("estimator", values["kind"])


def _values(learner: Learner) -> dict[str, Any]:
    return edits.without_names(learner.model_dump(mode="json"))


def _default_values(kind: type[Learner], task: Task) -> dict[str, Any]:
    return kind.with_defaults(task).model_dump(mode="json")


def _has_starting_learners(session: Session, task: Task) -> bool:
    """Whether its learners are those that a session of this task starts with, and nothing refers to them."""
    kinds = tuple(learner.kind for learner in session.learners if learner.kind != "logged")
    usual = DEFAULT_LEARNERS[task]
    starts = (usual, (*usual, "majority"), (BLANK_LEARNER,)) if task == "classification" else (usual,)
    if session.bounds or session.sweep or kinds not in starts:
        return False
    return all(
        learner.name == learner.default_name
        and _values(learner) | {"column": None} == _values(learner.with_defaults(task)) | {"column": None}
        for learner in session.learners
    )


def _with_defaults_for(session: Session, task: Task) -> Session:
    for index, learner in enumerate(session.learners):
        for place, value in _changed_defaults(learner, ("learners", index), task):
            session = edits.assign(session, place, value)
    return _with_retraining_defaults_for(session, task)


def _with_retraining_defaults_for(session: Session, task: Task) -> Session:
    if session.retraining and (model := session.retraining.model):
        for place, value in _changed_defaults(model, ("retraining", "model"), task):
            session = edits.assign(session, place, value)
    return session


def _changed_defaults(learner: Learner, place: SessionPath, task: Task) -> Iterator[tuple[SessionPath, Any]]:
    """The parameters that are at the other task's default, with this task's."""
    kind, values = type(learner), _values(learner)
    if task not in kind.tasks:
        return
    old, new = _values(kind.with_defaults(_other(task))), _default_values(kind, task)
    changed = [key for key in old if values[key] == old[key] != edits.without_names(new[key])]
    yield from (((*place, key), new[key]) for key in changed)
    for path, inner in learner.children(place):
        if path[len(place)] not in changed:
            yield from _changed_defaults(inner, path, task)


def _with_settings_for(session: Session, task: Task) -> Session:
    for place, value in _changed_settings(session, task):
        session = edits.assign(session, place, value)
    return session


def _changed_settings(session: Session, task: Task) -> Iterator[tuple[SessionPath, Any]]:
    """Leave out the metrics and panels of the other task. A setting that has none left returns to its default."""
    view, others = session.view, set(metrics_of(_other(task)))
    for place, key in ((("view", "metric"), view.metric), (("view", "sweep", "measure"), view.sweep.measure)):
        if key in others:
            yield place, None
    for name, keys, unfit in (("columns", view.columns, others), ("panels", view.panels, _OWN_PANELS[_other(task)])):
        if keys and unfit.intersection(keys):
            yield ("view", name), [each for each in keys if each not in unfit] or None
    if session.run.metrics and others.issuperset(session.run.metrics):
        yield ("run", "metrics"), None
    if session.retraining and session.retraining.metric in others:
        yield ("retraining", "metric"), None
