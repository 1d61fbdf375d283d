"""``Session``: the validated, immutable description of an experiment."""

import functools
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, field_validator, model_serializer, model_validator

import driftlab.catalog  # noqa: F401  (a session may name any built-in kind)
from driftlab.bounds.base import AnyBound, Applicability, Bound, BoundContext
from driftlab.bounds.experts import FixedShareBound
from driftlab.bounds.interventions import steered_applicability
from driftlab.bounds.sliding_window import WindowDrift
from driftlab.core.component import FilePath, Settings, UnknownKind, did_you_mean, parameter
from driftlab.core.errors import InputError, SessionPath, SuggestedFix
from driftlab.core.progress import ProgressCallback, no_progress
from driftlab.core.schema import Task
from driftlab.core.times import format_count
from driftlab.learners.adapters.logged import Logged
from driftlab.learners.core.base import HintContext, Learners
from driftlab.metrics.registry import METRICS
from driftlab.metrics.selection import basic_metric, metrics_of
from driftlab.plugins import load_installed
from driftlab.session.axes import Axes, invalid_axes
from driftlab.session.checksums import references, require_data
from driftlab.session.detector_names import name_by_detector
from driftlab.session.migration import migrate
from driftlab.session.plugin_origins import LOAD_ADVICE, without_origins
from driftlab.session.retraining import Retraining
from driftlab.session.run import Run
from driftlab.session.task_lookup import find_task
from driftlab.session.validation_messages import validated
from driftlab.session.view import View
from driftlab.streams.base import MAX_RUN_LENGTH, AnyStream, Request, Source, Stream, StreamFacts
from driftlab.streams.steering import (
    MAX_INTERVENTIONS,
    Intervention,
    Steering,
    resolve_interventions,
    sort_interventions,
)
from driftlab.streams.table_stream import TableStream
from driftlab.studies.base import AnyStudy
from driftlab.tables.time_axis import NEEDS_CLOCK, TimeAxis, examples_before

MAX_NESTING = 16
"""Levels of JSON. A wrapper's base takes one, and a list of experts two."""
EXPERIMENT_KEYS = "stream", "learners", "bounds"
"""The keys that a study replaces."""


class Session(Settings):
    """An experiment: a stream, learners, bounds, and how to run and show them. Or else a study."""

    format: Literal[2] = 2
    title: str = parameter("", "Shown above the plots and on exported figures.", max_length=300)
    notes: str = parameter("", "What the experiment is for, and what to look for.", shape="prose", max_length=20_000)
    stream: AnyStream = Stream(kind="none")
    learners: Learners = Field((), min_length=1, max_length=100)
    bounds: tuple[AnyBound, ...] = Field((), max_length=100)
    interventions: tuple[Intervention, ...] = Field((), max_length=MAX_INTERVENTIONS)
    study: AnyStudy | None = None
    run: Run = Run()
    view: View = View()
    retraining: Retraining | None = None
    """The policies that ``driftlab retrain`` compares. A run ignores them."""
    sweep: Axes = ()
    sweep_checksums: tuple[tuple[FilePath, str], ...] = ()
    """The checksums of the data files among the sweep's values, as a picture records them."""
    require_checksums: bool = False
    """Whether a data file whose checksum differs is refused, as it is for a picture, rather than warned of."""

    @classmethod
    def from_dict(cls, raw: Any, folder: str | Path = ".") -> "Session":
        """Validate a session given as JSON values, in any format, whose relative paths start at ``folder``."""
        _refuse_unwritable(raw)
        raw = without_origins(migrate(raw))
        try:
            return validated(cls, raw, folder=folder)
        except UnknownKind:
            plugin_errors = load_installed()
        try:
            return validated(cls, raw, folder=folder)
        except UnknownKind as error:
            advice = f"If a plug-in has it, load that first, {LOAD_ADVICE}"
            raise UnknownKind(". Note: ".join([f"{error.reason} {advice}", *plugin_errors]), error.place) from None

    def to_dict(self) -> dict[str, Any]:
        """Every value, as JSON values, with absolute paths."""
        return self.model_dump(mode="json")

    @model_serializer(mode="wrap")
    def _omit_unused_keys(self, write: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # With a return type, pydantic would take that for the session's schema.
        unused: tuple[str, ...] = (*EXPERIMENT_KEYS, "interventions") if self.study else ("study",)
        unused += tuple(key for key in ("sweep", "sweep_checksums", "require_checksums") if not getattr(self, key))
        unused += () if self.retraining else ("retraining",)
        return {key: value for key, value in write(self).items() if key not in unused}

    _name = field_validator("learners", mode="wrap")(name_by_detector)
    _sort = field_validator("interventions")(sort_interventions)

    @model_validator(mode="after")
    def _fill_in(self) -> Self:
        for key in EXPERIMENT_KEYS:
            if self.study and key in self.model_fields_set:
                raise InputError("cannot stand beside a study, which replaces it", (key,))
            if not self.study and key != "bounds" and key not in self.model_fields_set:
                raise InputError("is required", (key,))
        if self.study:
            if self.interventions:
                raise InputError("cannot stand beside a study, which has no stream to steer", ("interventions",))
            return self
        if isinstance(self.run.length, str) and not isinstance(self.stream, TableStream):
            raise InputError(f"{self.run.length} {NEEDS_CLOCK}", ("run", "length"))
        for index, change in enumerate(self.interventions):
            if change.needs_regression and self.stream.find_task() != "regression":
                cause = f"on this stream the noise at {format_count(change.at)} is the probability of a wrong label"
                reason = f"must be below 0.5, not {change.value!r}, since {cause}"
                raise InputError(reason, ("interventions", index, "value"))
        names = self.names
        for index, bound in enumerate(self.bounds):
            for key, name in bound.learner_names.items():
                if name not in names:
                    reason = f"no learner is called {name!r}; {did_you_mean(name, names)}"
                    raise InputError(reason, ("bounds", index, key))
        # The model is frozen, but nobody has seen it yet.
        if any(learner.needs_task for learner in self.learners) and find_task(self.stream) == "regression":
            vars(self).update(learners=tuple(learner.with_regression_defaults() for learner in self.learners))
        model = self.retraining and self.retraining.model
        if self.retraining and model and model.needs_task and find_task(self.stream) == "regression":
            vars(self).update(retraining=self.retraining.model_copy(update={"model": model.with_regression_defaults()}))
        vars(self).update(
            bounds=tuple(bound.with_default_learners(names) for bound in self.bounds),
            run=self.run.model_copy(update={"length": self.run.length or self.stream.default_length}),
        )
        return self

    @model_validator(mode="after")
    def _check_sweep(self) -> Self:
        for error in invalid_axes(self.sweep, self.to_dict()).values() if self.sweep else ():
            raise error
        return self

    @property
    def names(self) -> list[str]:
        return [learner.label for learner in self.learners]

    @property
    def logged_learners(self) -> list[Logged]:
        return [learner for learner in self.learners if isinstance(learner, Logged)]

    @property
    def replayed_columns(self) -> tuple[str, ...]:
        return tuple(column for learner in self.learners for column in learner.replayed_columns)

    @property
    def recorded_metrics(self) -> tuple[str, ...]:
        """The keys of the metrics that a run records, as far as the task is known without reading anything."""
        return self.metrics_for(self.stream.known_task or "classification")

    def metrics_for(self, task: Task) -> tuple[str, ...]:
        """The keys of the metrics that a run of this task records."""
        keys = metrics_of(task)
        if (chosen := self.run.metrics) is not None:
            return tuple(key for key in keys if key == basic_metric(task) or key in chosen)
        return tuple(key for key in keys if isinstance(self.stream, TableStream) or not METRICS[key].needs_scores)

    def learner_index(self, bound: Bound) -> int:
        """The position of the learner that a bound is about."""
        return self.names.index(bound.learner or self.names[0])

    def open_stream(self, report: ProgressCallback = no_progress, repeats: int | None = None) -> Source:
        """Open the examples that a run sees, in all its repeats or only the first ``repeats``."""
        require_data(references(self.stream, ("stream",)), self.require_checksums, report)
        request = Request(self.run.seed, repeats or self.run.repeats, self.run.known_length, report)
        request = replace(request, predictions=self.replayed_columns)
        source = self.stream.open(request)
        if isinstance(end := self.run.length, str):
            if not (length := examples_before(end, source.time_axis, ("run", "length"))):
                raise InputError(f"no example comes before {end}", ("run", "length"))
            source = self.stream.open(replace(request, length=length))
        return self.steer_stream(source, repeats)

    def steer_stream(self, unsteered: Source, repeats: int | None = None) -> Source:
        """Apply the interventions to the session's stream, which was opened without them."""
        unsupported = self.stream.unsupported_reason
        for index, change in enumerate(self.interventions):
            if refusal := unsupported(change.kind):
                rest = [other.model_dump() for other in self.interventions if not unsupported(other.kind)]
                fix = SuggestedFix("Remove those that it cannot take", ("interventions",), rest)
                reason = f"{self.stream.kind} cannot take the {change.kind} at {format_count(change.at)}. {refusal}"
                raise InputError(reason.removesuffix("."), ("interventions", index, "kind"), fix)
        resolved = self.resolved(unsteered.time_axis)
        steering = resolved.steering(unsteered.length)
        request = Request(self.run.seed, repeats or self.run.repeats, self.run.known_length, no_progress, steering)
        request = replace(request, predictions=self.replayed_columns)
        source = self.stream.steer(unsteered, request) if steering.interventions else unsteered
        if late := resolved.interventions[len(steering.interventions) :]:
            warning = f"The run ends at {unsteered.length:,}, so the interventions from {late[0].step:,} on do nothing."
            return replace(source, warnings=(*source.warnings, warning))
        return source

    def resolved(self, axis: TimeAxis | None) -> Self:
        """A copy whose interventions are all at whole steps, given the time axis of its opened stream."""
        if all(isinstance(change.at, int) for change in self.interventions):
            return self
        return self.model_copy(update={"interventions": resolve_interventions(self.interventions, axis)})

    def steering(self, length: int | None = None) -> Steering:
        """The interventions that take effect. Those at dates are left out, until the session is ``resolved``."""
        end = length or self.run.known_length or MAX_RUN_LENGTH
        in_time = (change for change in self.interventions if isinstance(change.at, int) and change.at < end)
        return Steering(change for change in in_time if not self.stream.unsupported_reason(change.kind))

    def stream_facts(self, length: int | None = None) -> StreamFacts:
        """What is known of the steered stream. A file's ``length`` comes once it has been read."""
        length, steering = length or self.run.known_length, self.steering(length)
        return self.stream.steered_facts(length, steering) if steering.interventions else self.stream.facts(length)

    def applicability(self, bound: Bound, context: BoundContext | None = None) -> Applicability:
        """Whether one of its bounds applies, and if an intervention voids it, up to which step."""
        context = context or self.bound_context(self.learner_index(bound))
        facts = functools.partial(self.stream.steered_facts, context.length)
        return steered_applicability(bound, context, self.steering(context.length), facts)

    def bound_context(self, learner: int, length: int | None = None, classes: int = 2) -> BoundContext:
        """What a bound on a learner may know. A file's ``length`` and ``classes`` come once it has been read.

        Like the hint context, it describes the unsteered stream: a live run is set up before anybody intervenes.
        """
        length, run = length or self.run.known_length, self.run
        facts = self.stream.facts(length), self.learners[learner].facts()
        label_times = self.stream.has_label_times
        context = BoundContext(*facts, length, run.repeats, run.batch, run.delay, classes, run.budget, label_times)
        others = {other.label: other.facts() for index, other in enumerate(self.learners) if index != learner}
        context = replace(context, others=others)
        # The window asks before a file has been read, and must not wait for that.
        return replace(context, task=self.stream.known_task or self.learners[learner].supported_tasks[0])

    def hint_context(self, learner: int) -> HintContext:
        """What the hints of a learner, and of those nested in it, may know."""
        bounds = [bound for bound in self.bounds if self.learner_index(bound) == learner]
        delta = next((bound for bound in bounds if isinstance(bound, WindowDrift)), WindowDrift()).delta
        tracking = next((bound for bound in bounds if isinstance(bound, FixedShareBound)), FixedShareBound())
        stream = self.stream.facts(self.run.known_length)
        return HintContext(stream.gamma, stream.dimension, self.run.known_length, delta, tracking.switches(stream))


def _refuse_unwritable(raw: Any, place: SessionPath = ()) -> None:
    """Refuse what JSON can express but a session cannot hold: endless nesting, and half a surrogate pair."""
    if len(place) >= MAX_NESTING:
        raise InputError(f"the session is nested more than {MAX_NESTING} levels deep")
    if isinstance(raw, str) and re.search(r"[\ud800-\udfff]", raw):
        raise InputError(f"{raw[:40]!r} is not valid Unicode text", place)
    for key, part in raw.items() if isinstance(raw, dict) else enumerate(raw) if isinstance(raw, list) else ():
        _refuse_unwritable(key, place)
        _refuse_unwritable(part, (*place, key))
