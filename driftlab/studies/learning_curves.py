"""What the studies of real learners share: a sample from a stream, and a test after every few of its examples."""

from typing import NamedTuple

import numpy as np

from driftlab.core.errors import InputError, SessionPath
from driftlab.core.schema import UNLABELLED, Floats, Integers, Labels, Schema
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext
from driftlab.numeric import rng
from driftlab.streams.auxiliary import open_auxiliary
from driftlab.streams.base import Stream
from driftlab.studies.base import Study

TEST_HELP = "How many further examples of the source every model is tested on."


class SampleStudy(Study):
    """One that declares these three, and a ``source``."""

    examples: int
    tests: int
    trials: int

    @property
    def length(self) -> int:
        return self.trials

    @property
    def source_length(self) -> int:
        return self.examples + self.tests


class Sample(NamedTuple):
    schema: Schema
    x: Floats
    y: Labels
    test_x: Floats
    test_y: Labels


def draw_sample(stream: Stream, seed: int, examples: int, tests: int) -> Sample:
    """The stream's first examples to learn, and the next ones to test on."""
    try:
        source = open_auxiliary(stream, seed, 1, examples + tests)
    except InputError as error:
        raise InputError(error.reason, ("study", *error.place)) from None
    x, y = (np.array(part[0], order="C") for part in source.read(0, examples + tests))
    if (y == UNLABELLED).any():
        raise InputError(f"some of its first {len(y):,} examples have no label", ("study", "source"))
    return Sample(source.schema, x[:examples], y[:examples], x[examples:], y[examples:])


def check(learner: Learner, sample: Sample, place: SessionPath) -> None:
    learner.check_all(BuildContext(sample.schema, rng.keys(0, 1, learner.kind), length=len(sample.y)), place)


def answers(learner: Learner, sample: Sample, stops: Integers, seed: int) -> Labels:
    """What a new learner predicts for the test examples once it has learned so many, as [stop, test example]."""
    context = BuildContext(sample.schema, rng.keys(seed, 1, learner.kind), length=len(sample.y))
    model, found = learner.model(context), []
    for start, end in zip([0, *stops], stops, strict=False):
        model.advance(sample.x[None, start:end], sample.y[None, start:end], np.empty(0, np.int64))
        found.append(model.predict(sample.test_x[None])[0])
    return np.array(found)
