"""Drawing a generator's examples according to its schedule."""

import copy
import functools
from typing import Any

import numpy as np

from driftlab.core.schema import Floats, Integers, Labels
from driftlab.numeric import rng
from driftlab.streams.base import Request
from driftlab.streams.generators.concepts import Concept, ConceptFamily
from driftlab.streams.noise import add_label_noise
from driftlab.streams.timeline import Blend


class Sampler:
    """Each example has its own random numbers, so it does not depend on the blocks or recur after a change."""

    def __init__(self, family: ConceptFamily, request: Request, role: str = "") -> None:
        assert request.length is not None, "a session fills in a generator's length"
        self.family, self.repeats = family, request.repeats
        self.timeline, self._steering = family.drift.steered(family.concepts, request.length, request.steering)
        self.classes = len(family.base_schema().classes)
        self.uses_rejection = family.drift.what in ("inputs", "balance")
        """Whether the drift is made by rejection sampling, which leaves the accepted examples as they were."""
        self._draws = family.draws
        self._walk = family.walk(request) if family.random_walk else None
        self._keys = functools.cache(lambda name: request.keys(role + name))

    def at(self, elapsed: int) -> "Sampler":
        """The sampler to use after this many examples, given the interventions so far."""
        steered = copy.copy(self)
        steered.family = self.family.with_steering(self._steering, elapsed)
        return steered

    def read(self, start: int, count: int) -> tuple[Floats, Labels]:
        parts = [
            self.at(first).draw(first, size, blend, self._walk(first, size) if self._walk else None)
            for first, size, blend in self._steering.timeline_segments(self.timeline, start, count)
        ]
        x, y = parts[0] if len(parts) == 1 else (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
        return self.add_extra_features(x, start), y

    def walk_at(self, step: int, count: int) -> Floats | None:
        """The walk's parameters at one step, repeated for ``count`` examples."""
        return self._walk(step - 1, 1).repeat(count, axis=1) if self._walk else None

    def draw(self, start: int, count: int, blend: Blend, walk: Floats | None) -> tuple[Floats, Labels]:
        """Examples with the family's own features, as [repeat, step]."""
        if blend.moving and self.family.drift.kind == "gradual":
            is_new = rng.uniforms(self._keys("mixture"), start, count, 1)[..., 0] < blend.fraction
            (x, y), (new_x, new_y) = (self.draw(start, count, Blend(stage, stage), walk) for stage in blend[:2])
            if self.uses_rejection or not self.family.deterministic:
                np.copyto(x, new_x, where=is_new[..., None])
            return x, y + is_new * (new_y - y)
        if blend.moving:
            blend = blend._replace(fraction=np.broadcast_to(blend.fraction, (self.repeats, count)).reshape(-1, 1))
        concept = self.concept(blend, walk)
        x, y = self.candidates(start, count, concept)
        if self.uses_rejection and (blend.old or blend.new):
            self._resample_rejected(x, y, start, count, blend, concept)
        if self.family.noisy_labels and np.any(concept.noise):
            draws = rng.uniforms(self._keys("noise"), start, count, 1).reshape(-1, 1)
            add_label_noise(y[:, None], draws, concept.noise, self.classes)
        return x.reshape(self.repeats, count, x.shape[1]), y.reshape(self.repeats, count)

    def candidates(self, start: int, count: int, concept: Concept) -> tuple[Floats, Labels]:
        """Flat rows as the family draws them, before rejection and label noise."""
        draws = rng.uniforms(self._keys("inputs"), start, count, self._draws)
        return self.family.draw(draws.reshape(-1, self._draws), concept)

    def add_extra_features(self, x: Floats, start: int) -> Floats:
        if not self.family.extra_features:
            return np.ascontiguousarray(x)
        extra = rng.uniforms(self._keys("irrelevant"), start, x.shape[1], self.family.extra_features)
        return np.concatenate([x, extra], axis=2)

    def concept(self, blend: Blend, walk: Floats | None) -> Concept:
        family = self.family
        numbers = Blend(family.concept_at(blend.old), family.concept_at(blend.new), blend.fraction)
        noise = blend.mix(family.noise_at) if family.drift.what == "noise" else family.noise
        return Concept(numbers, noise, None if walk is None else walk.reshape(-1, walk.shape[-1]))

    def acceptance(self, x: Floats, y: Labels | Integers, blend: Blend) -> Floats:
        """The probability that each example is accepted, as [row, 1]."""

        def favoured(stage: int) -> Any:
            if self.family.drift.what == "balance":
                return y == (stage - 1) % self.classes
            feature, median, below = self.family.favoured_half_at(stage)
            return (x[:, feature] < median) == below

        def probabilities(stage: int) -> Floats:
            return 1 - self.family.drift.strength * ~favoured(stage)[:, None] if stage else np.ones((len(x), 1))

        return blend.mix(probabilities)

    def _resample_rejected(self, x: Floats, y: Labels, start: int, count: int, blend: Blend, concept: Concept) -> None:
        """Redraw each rejected example, in place, until one is accepted."""
        rows, attempt = np.arange(len(y)), 0
        while len(rows):
            repeats, steps = np.divmod(rows, count)
            keys = self._keys(f"attempt {attempt}")[repeats]
            draws = rng.uniforms_at(keys, start + steps, 1 + self._draws)
            row_blend = blend._replace(fraction=blend.fraction[rows]) if blend.moving else blend
            rejected = draws[:, 0] >= self.acceptance(x[rows], y[rows], row_blend)[:, 0]
            rows, attempt = rows[rejected], attempt + 1
            walk = None if concept.walk is None else concept.walk[rows]
            x[rows], y[rows] = self.family.draw(draws[rejected, 1:], concept._replace(walk=walk))
