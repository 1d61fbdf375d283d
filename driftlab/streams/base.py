"""The stream family."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from driftlab.core.component import Component, any_of
from driftlab.core.errors import InputError
from driftlab.core.progress import ProgressCallback
from driftlab.core.schema import Floats, Integers, Keys, Labels, Ratio, Schema
from driftlab.numeric import rng
from driftlab.numeric.distributions import DistributionsAt
from driftlab.streams.steering import UNSTEERED, InterventionKind, Steering
from driftlab.streams.timeline import Span, Timeline
from driftlab.tables.time_axis import TimeAxis

MAX_RUN_LENGTH = 2 * 10**9


@dataclass(frozen=True)
class Request:
    """What a run asks of its stream."""

    seed: int
    repeats: int
    length: int | None
    report: ProgressCallback
    steering: Steering = UNSTEERED

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # It never changes, and its report may lead to a thread.
        return self

    def keys(self, role: str) -> Keys:
        return rng.keys(self.seed, self.repeats, f"stream {role}")


@dataclass(frozen=True)
class StreamFacts:
    """What is true of a stream by construction. Bounds and charts read these, never a class."""

    drifts: tuple[int, ...] = ()
    """The number of examples before each change starts."""
    spans: tuple[Span, ...] = ()
    """Those of the changes that take time."""
    random_walk: bool = False
    """Whether its law also moves by chance, in each repeat its own way."""
    gamma: float | None = None
    """Where examples are independent and their laws known: no step moves the law further, in total variation."""
    noise: float | None = None
    """The largest chance that a label differs from the target's, where there is a known target."""
    fixed_target: bool | None = None
    dimension: int | None = None
    """The VC dimension of a class of unions of intervals that holds every target."""
    forces: Literal["drift", "sampling"] | None = None
    """The term of the lower bound that it forces on every learner at its last step."""
    scheduled: bool = False
    """Whether it has a schedule, which may be one of no changes."""
    continuous_drift: bool = False
    """Whether its law also moves a little at every step, between the changes that are listed."""

    @property
    def lists_every_change(self) -> bool:
        """Whether it is taken to hold still apart from its ``drifts``."""
        return not (self.random_walk or self.continuous_drift) and (
            bool(self.drifts) or self.scheduled or self.gamma == 0
        )

    def with_changes(self, changes: tuple[Span, ...]) -> "StreamFacts":
        drifts = sorted({*self.drifts, *(change.start for change in changes)})
        spans = sorted({*self.spans, *(change for change in changes if change.end > change.start)})
        return replace(self, drifts=tuple(drifts), spans=tuple(spans))

    def change_steps(self, most: int) -> Integers:
        """The numbers of examples at which changes start and end, or an even choice of them if there are many."""
        edges = np.unique(np.array([*self.drifts, *(span.end for span in self.spans)], np.int64))
        return edges[:: len(edges) // most + 1]


class BayesError(NamedTuple):
    value: float
    estimated: bool


class Oracle(Protocol):
    """What a generator knows of the law of the example at any step, counted from 1. Asking changes no run."""

    def sample(self, step: int, start: int, count: int) -> tuple[Floats, Labels]:
        """Part of an endless labelled sample from that law, as [repeat, example], independent of the run's examples.

        All steps use the same random numbers, so that samples differ only as far as their laws do.
        """

    def probabilities(self, step: int, x: Floats) -> Floats:
        """Each class's chance at these inputs, in the first repeat and before any label noise, as [class, row]."""

    def bayes_error(self, step: int) -> BayesError:
        """The least risk that any hypothesis has under that law, averaged over repeats."""


Distances = Callable[[int, int], tuple[float, float, float]]
"""Estimates of how far the law at one step is from that at a later one, in the terms of ``laws.DriftMagnitude``."""


@dataclass(frozen=True)
class Source:
    """A stream opened for one run."""

    schema: Schema
    length: int
    read: Callable[[int, int], tuple[Floats, Labels]]
    """Given a start and a count, the inputs and labels as [repeat, step]. Blocks are read in order."""
    missing_labels: bool = False
    """Whether some examples have no label."""
    warnings: tuple[str, ...] = ()
    truth: DistributionsAt | None = None
    time_axis: TimeAxis | None = None
    """The time of each example, where the time axis is to show that."""
    oracle: Oracle | None = None
    distances: Distances | None = None
    ratio: Ratio | None = None
    injected: tuple[Span, ...] = ()
    """Changes that are not among the stream's facts, since their places depend on the length of its data."""
    clip_outliers: bool = False
    """Whether learners are to get its rows through an ``OutlierClipper``. Its first rows can then be read twice."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """One that goes on by itself from the same place. Functions are shared, so none may hold any state."""
        own = {name: part for name, part in vars(self).items() if name not in ("schema", "time_axis", "injected")}
        return replace(self, **copy.deepcopy(own, memo))


class Stream(Component):
    """A sequence of labelled examples."""

    group: ClassVar[str] = "Generators"
    default_length: ClassVar[int | None] = 50_000
    """The length of a run that gives none; None for a stream that ends by itself."""

    @property
    def caption(self) -> str:
        """What a figure calls it."""
        return self.title

    def facts(self, length: int | None) -> StreamFacts:
        return StreamFacts()

    def steered_facts(self, length: int | None, steering: Steering) -> StreamFacts:
        """The same under interventions that it does not refuse, and that lie within the run."""
        return self.facts(length).with_changes(steering.changes(self.initial_noise))

    @property
    def initial_noise(self) -> float:
        """The noise until an intervention sets it."""
        return getattr(self, "noise", 0.0)

    def unsupported_reason(self, kind: InterventionKind) -> str:
        """Why it cannot take interventions of a kind, as a sentence; nothing if it can."""
        return "This stream cannot be steered."

    def timeline(self, length: int) -> Timeline | None:
        """When it changes, if it has a schedule."""
        return None

    def describe_stage(self, stage: int) -> str:
        """A word or two on a stage of that timeline."""
        return ""

    def unused_parameters(self) -> set[str]:
        """Its parameters, and those of its schedule, that make no difference, given the others."""
        return set()

    def drift_titles(self) -> dict[str, str]:
        """What a form calls those choices of its schedule whose own names would mislead."""
        return {}

    def check(self) -> None:
        """Raise ``InputError`` for settings that are valid one by one, but cannot run together."""

    def open(self, request: Request) -> Source:
        # The bare class stands in for the stream of a study.
        raise InputError("this session is a study, which has no stream")

    def steer(self, unsteered: Source, request: Request) -> Source:
        """What it opened unsteered, under the request's steering. Reading goes on where it had got to."""
        return self.open(request)


AnyStream = Annotated[Stream, *any_of(Stream)]
