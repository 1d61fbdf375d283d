"""The two classes that a generator derives from."""

from dataclasses import replace

import numpy as np

from driftlab.core.schema import Flags, Floats, Integers, Labels
from driftlab.streams.base import Request, Source
from driftlab.streams.generators.concepts import Concept, ConceptFamily, numeric_features
from driftlab.streams.generators.oracle import GeneratorOracle
from driftlab.streams.generators.sampler import Sampler


class Generator(ConceptFamily):
    """A family of concepts, of which each is a joint law of input and label."""

    def open(self, request: Request) -> Source:
        self.check()
        own, sampler, oracle = self.base_schema(), Sampler(self, request), GeneratorOracle(self, request)
        schema = replace(own, features=own.features + numeric_features(self.extra_features, "irrelevant"))
        return Source(schema, sampler.timeline.length, sampler.read, oracle=oracle, distances=oracle.distances)


class RuleGenerator(Generator):
    """One whose concepts are rules that label the same law of inputs."""

    deterministic = True

    def inputs(self, draws: Floats) -> Floats:
        """Make inputs of draws, which may be overwritten."""
        return draws

    def rule(self, x: Floats, concept: Concept) -> Flags | Integers:
        raise NotImplementedError

    def draw(self, draws: Floats, concept: Concept) -> tuple[Floats, Labels]:
        x = self.inputs(draws)
        return x, self.rule(x, concept).astype(np.int16)

    def densities(self, x: Floats, concept: Concept) -> tuple[Floats, Floats]:
        classes = np.arange(len(self.base_schema().classes))
        return np.zeros(len(x)), (classes[:, None] == self.rule(x, concept)).astype(float)
