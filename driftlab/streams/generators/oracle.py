"""What is true of a generator's laws, worked out from their densities on samples."""

import copy
import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from driftlab.core.schema import Floats, Labels
from driftlab.streams.base import BayesError, Request
from driftlab.streams.generators.concepts import ConceptFamily, log_sum_and_softmax
from driftlab.streams.generators.sampler import Sampler
from driftlab.streams.timeline import Blend

# A rule gives each example a term of 0 or 1. Overlapping classes give smooth terms, which cost more and vary less.
_RULED_EXAMPLES, _OVERLAPPING_EXAMPLES = 20_000, 4000
_MOST_DRAWS, _FEWEST_EXAMPLES = 200_000, 200


class GeneratorOracle:
    def __init__(self, family: ConceptFamily, request: Request) -> None:
        self._family, self._request = family, request
        self._wanders = family.random_walk
        self._probes = Sampler(family, request, "probe ")
        self._bayes = self._laws(request.repeats if self._wanders else 1)
        # One for each end, since a walk is quick only forwards.
        self._earlier, self._later = self._laws(1), self._laws(1)
        self._known: dict[tuple[object, ...], tuple[float, ...]] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Another thread may be working out distances, so what those use is not looked into.
        twin = copy.copy(self)
        twin._probes, twin._bayes = copy.deepcopy((self._probes, self._bayes), memo)
        twin._earlier, twin._later, twin._known = self._laws(1), self._laws(1), self._known.copy()
        return twin

    def sample(self, step: int, start: int, count: int) -> tuple[Floats, Labels]:
        probes = self._probes.at(step - 1)
        x, y = probes.draw(start, count, probes.timeline.at(step), probes.walk_at(step, count))
        return probes.padded(x, start), y

    def probabilities(self, step: int, x: Floats) -> Floats:
        return _Noiseless(self._first, len(x), step).densities(x[:, : x.shape[1] - self._family.extra_features])[1]

    def bayes_error(self, step: int) -> BayesError:
        family, law = self._family, self._bayes(step)
        mixes_rules = law.blend.moving and (family.drift.kind, family.drift.what) == ("gradual", "rule")
        if family.deterministic and not mixes_rules:
            return BayesError(float(self._probes.at(step - 1).concept(law.blend, None).noise), estimated=False)
        key = (law.key,)
        if self._wanders or key not in self._known:
            _, probabilities = law.densities(law.inputs())
            self._known[key] = (float(1 - probabilities.max(axis=0).mean()),)
        return BayesError(self._known[key][0], estimated=True)

    def distances(self, earlier: int, later: int) -> tuple[float, float, float]:
        """Of the first repeat. Each is the mass that the later law has in excess, so its sample is enough."""
        before, after = self._earlier(earlier), self._later(later)
        key = before.key, after.key
        if before.key == after.key and not self._wanders:
            return 0.0, 0.0, 0.0
        if self._wanders or key not in self._known:
            x = after.inputs()
            (log_old, old), (log_new, new) = before.densities(x), after.densities(x)
            ratio = np.exp(np.minimum(log_old - log_new, 700))
            if self._probes.selective:
                # Both laws then cover the same inputs, so the mean is known to be 1.
                ratio /= ratio.mean()
            excesses = 1 - ratio, new - old, new - ratio * old
            self._known[key] = tuple(float(np.maximum(excess, 0).sum() / len(x)) for excess in excesses)
        inputs, rule, joint = self._known[key]
        return inputs, rule, joint

    @functools.cached_property
    def _first(self) -> Sampler:
        return Sampler(self._family, replace(self._request, repeats=1), "truth ")

    def _laws(self, repeats: int) -> Callable[[int], "_Law"]:
        family = self._family
        size = min(_RULED_EXAMPLES if family.deterministic else _OVERLAPPING_EXAMPLES, _MOST_DRAWS // family.draws)
        sampler = Sampler(family, replace(self._request, repeats=repeats), "truth ")
        return functools.partial(_Law, sampler, math.ceil(max(size, _FEWEST_EXAMPLES) / repeats))


class _Law:
    _noisy = True

    def __init__(self, sampler: Sampler, count: int, step: int) -> None:
        self._sampler, self._count, self._step = sampler.at(step - 1), count, step
        self.blend = sampler.timeline.at(step)
        self.key = self.blend, self._sampler.family.concept, self._sampler.family.noise
        """What tells it from the laws of other steps, any walk aside."""

    def inputs(self) -> Floats:
        x, _ = self._sampler.draw(0, self._count, self.blend, self._walk)
        return x.reshape(-1, x.shape[2])

    def densities(self, x: Floats) -> tuple[Floats, Floats]:
        """As ``ConceptFamily.densities``, with the schedule and the noise."""
        old, new, fraction = self.blend
        if not (self.blend.moving and self._sampler.family.drift.kind == "gradual"):
            return self._weigh_one(x, self.blend)
        (log_old, before), (log_new, after) = (self._weigh_one(x, Blend(stage, stage)) for stage in (old, new))
        density, sides = log_sum_and_softmax(np.stack([log_old + math.log1p(-fraction), log_new + math.log(fraction)]))
        return density, sides[0] * before + sides[1] * after

    @functools.cached_property
    def _walk(self) -> Floats | None:
        return self._sampler.walk_at(self._step, self._count)

    def _weigh_one(self, x: Floats, blend: Blend) -> tuple[Floats, Floats]:
        sampler, classes = self._sampler, self._sampler.classes
        concept = sampler.concept(blend, self._walk)
        density, probabilities = sampler.family.densities(x, concept)
        if sampler.selective:
            probabilities = probabilities * [
                sampler.kept(x, np.full(len(x), label), blend)[:, 0] for label in range(classes)
            ]
            kept = probabilities.sum(axis=0)
            density, probabilities = density + np.log(kept / self._share_kept(blend)), probabilities / kept
        if self._noisy and sampler.family.noisy_labels:
            probabilities = probabilities * (1 - concept.noise) + (1 - probabilities) * (concept.noise / (classes - 1))
        return density, probabilities

    def _share_kept(self, blend: Blend) -> float:
        sampler = self._sampler
        x, y = sampler.candidates(0, self._count, sampler.concept(blend, self._walk))
        return float(sampler.kept(x, y, blend).mean())


class _Noiseless(_Law):
    _noisy = False
