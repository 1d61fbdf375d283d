"""The entry point: backtesting the retraining policies of a session."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.core.schema import Floats, Integers
from driftlab.core.times import format_count
from driftlab.learners.adapters.logged import Logged
from driftlab.retraining.alarms import watches_rare_class
from driftlab.retraining.comparison import (
    Resampling,
    comparison_margins,
    interval_half_widths,
    is_steady,
    plan_resampling,
)
from driftlab.retraining.defaults import fill_in, provides
from driftlab.retraining.deployment import Deployment, Deployments
from driftlab.retraining.models import Fitter, Output
from driftlab.retraining.recommendation import with_cost
from driftlab.retraining.replay import FIT_COPIES, Replay, read_replay
from driftlab.retraining.result import Backtest, LoggedScore, Policy, PolicyScore
from driftlab.retraining.scoring import Scoring
from driftlab.session.checksums import ChecksumRecord, references
from driftlab.session.defaults import stream_defaults
from driftlab.session.model import Session
from driftlab.session.retraining import ALARM, ALL, NEVER, Retraining
from driftlab.simulation.engine.limits import machine_memory
from driftlab.simulation.engine.thread_pool import worker_count

_MIN_PERIODS, _MAX_PERIODS, _PER_PERIOD, _RARE_PER_PERIOD = 4, 24, 200, 40
_DEPENDENT = "The errors stay correlated for much of the span, so the intervals may be too narrow."


def resolved_settings(session: Session, report: ProgressCallback = no_progress) -> Retraining:
    """The session's ``retraining``, with what it leaves unset chosen for the data. Nothing is fitted."""
    return fill_in(session, read_replay(session, report))


def backtest(session: Session, report: ProgressCallback = no_progress, workers: int | None = None) -> Backtest:
    """Score the policies of ``session.retraining`` on the first repeat, and recommend one."""
    record = ChecksumRecord(references(session.stream, ("stream",)), session.require_checksums, report)
    replay, workers = read_replay(session, report), worker_count(workers)
    settings = fill_in(session, replay)
    assert settings.model and settings.metric and settings.initial
    scoring = Scoring(settings.metric, replay, start := replay.step_after(settings.initial))
    policies = list_policies(settings)
    ranks_positives = any(policy.every == ALARM for policy in policies) and watches_rare_class(
        settings.detector, replay
    )
    wants_scores = scoring.metric.needs_scores or ranks_positives
    workers = min(workers, _workers_in_memory(replay, len(policies), wants_scores))
    report("Preparing the model", None)
    player = Deployments(settings, replay, Fitter(settings.model, replay, wants_scores), report)
    deployments = player.play(policies, workers)

    edges = _period_edges(replay, scoring)
    periods = np.split(scoring.rows, edges[:-1])
    scores, margins, resampling = _score_policies(deployments, scoring, periods, report)
    notes = _training_warnings(deployments, replay, start) + [_DEPENDENT] * resampling.outlasts_blocks
    frozen = next((scoring.completed(each.output) for each in deployments if each.policy.every == NEVER), None)
    logged = (
        LoggedScore(name, column, scoring.score(output, scoring.rows), _curve(scoring, output, periods))
        for name, column, output in _logged_outputs(session, replay, scoring, report)
    )
    schema, positive = replay.context.schema, replay.positive
    result = Backtest(
        session.model_copy(update={"retraining": settings}),
        settings.metric,
        (start, replay.end),
        scores,
        margins,
        curve_steps=scoring.rows[edges - 1] + 1,
        length=len(replay.y),
        examples=len(scoring.rows),
        blocks=resampling.weights.shape[1],
        fits=player.fits,
        is_steady=frozen is not None and is_steady(partial(scoring.resampled, frozen, resampling.blocks), resampling),
        label=schema.label,
        task=schema.task,
        positives=None if positive is None else int(np.count_nonzero(replay.y[scoring.rows] == positive)),
        logged=tuple(logged),
        time_axis=replay.context.time_axis,
        warnings=(*replay.warnings, *notes),
        checksums=record.checksums(),
        alarms_on_positives=ranks_positives and settings.model.facts().scores is not None,
    )
    return with_cost(result, settings.cost)


def list_policies(settings: Retraining) -> list[Policy]:
    """Each schedule with each history. Never retraining needs none, and so comes once."""
    assert settings.every and settings.history
    return [
        Policy(every, each) for every in settings.every for each in ((ALL,) if every == NEVER else settings.history)
    ]


def _workers_in_memory(replay: Replay, policies: int, wants_scores: bool) -> int:
    """How many fits there is room for, beside the examples and all the policies' predictions."""
    outputs = 8 * policies * len(replay.y) * (2 + replay.context.classes * wants_scores)
    if (spare := machine_memory() * 3 // 4 - replay.x.nbytes - outputs) < 0:
        reason = f"the predictions of {policies:,} policies do not fit into this machine's memory; try fewer"
        raise InputError(reason, ("retraining", "every"))
    return max(spare // (FIT_COPIES * replay.x.nbytes), 1)


def _period_edges(replay: Replay, scoring: Scoring) -> Integers:
    """How many scored examples there are up to the end of each period of the curves."""
    count = len(scoring.rows)
    periods = count // _PER_PERIOD
    if replay.has_rare_class:
        periods = min(periods, (count - np.bincount(replay.y[scoring.rows]).max()) // _RARE_PER_PERIOD)
    periods = min(max(periods, _MIN_PERIODS), _MAX_PERIODS)
    return np.arange(1, periods + 1) * count // periods


def _curve(scoring: Scoring, output: Output, periods: list[Integers]) -> Floats:
    return np.array([scoring.score(output, rows) for rows in periods])


def _score_policies(
    deployments: list[Deployment], scoring: Scoring, periods: list[Integers], report: ProgressCallback
) -> tuple[tuple[PolicyScore, ...], Floats, Resampling]:
    metric, outputs = scoring.metric, [scoring.completed(each.output) for each in deployments]
    scores = np.array([scoring.score(output, scoring.rows) for output in outputs])
    if not np.isfinite(scores).all():
        reason = f"{metric.title} is undefined on the scored examples, as when they are all of one class"
        raise InputError(f"{reason}; choose another metric, or a shorter initial fit", ("retraining", "metric"))
    mean_loss = sum(map(scoring.losses, outputs), np.zeros(len(scoring.rows))) / len(outputs)
    differences = (scoring.losses(output) - mean_loss for output in outputs)
    resampling = plan_resampling(len(scoring.rows), differences, mean_loss)
    sign, resampled = 1 if metric.higher_is_better else -1, []
    for index, output in enumerate(outputs):
        report("Comparing the policies", index / len(outputs))
        resampled.append(sign * scoring.resampled(output, resampling.blocks, resampling.weights))
    # A resample may lack a class that the metric needs.
    usable = np.array(resampled)[:, np.isfinite(resampled).all(axis=0)]
    half_widths = interval_half_widths(usable, resampling, scoring.resolution)
    intervals = (scores[:, None] + np.outer(half_widths, [-1, 1])).clip(*metric.limits).tolist()
    entries = tuple(
        PolicyScore(each.policy, tuple(each.steps), score, (low, high), _curve(scoring, output, periods))
        for each, output, score, (low, high) in zip(deployments, outputs, scores.tolist(), intervals, strict=True)
    )
    return entries, comparison_margins(usable, resampling, scoring.resolution), resampling


def _training_warnings(deployments: list[Deployment], replay: Replay, start: int) -> list[str]:
    warnings = []
    if not replay.can_fit(replay.training_set(start), start):
        warnings.append("The initial fit has examples of only one class. Try a longer one.")
    if short := dict.fromkeys(format_count(each.policy.history) for each in deployments if each.skipped):
        lack = "no label that had arrived" + ", or only one class" * (not replay.context.is_regression)
        warnings.append(f"A history of {' or '.join(short)} at times held {lack}. The model was then kept.")
    return warnings


def _logged_outputs(
    session: Session, replay: Replay, scoring: Scoring, report: ProgressCallback
) -> Iterator[tuple[str, str, Output]]:
    """The name, column and output of each logged learner, or else prediction column, that has this metric."""
    if (table_rows := replay.context.table_rows) is None:
        return
    defaults = stream_defaults(session.stream, report)["learners"]
    for learner in session.logged_learners or [Logged(**entry) for entry in defaults if entry["kind"] == "logged"]:
        logged, rows = learner.read(replay.context), table_rows.indices[0]
        if provides(logged.kind, scoring.metric.key):
            output = Output(logged.predicted[rows], logged.scores[rows] if logged.kind else None)
            yield learner.label, learner.column_in(table_rows.table), scoring.completed(output)
