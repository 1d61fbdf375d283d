"""Taking a model through a block while its exact risk is measured."""

import numpy as np

from driftlab.bounds.monitor import Risks
from driftlab.core.schema import Floats, Integers, Labels
from driftlab.learners.core.exact_risk import create_risk_request, risks_between_blocks
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import BlockLearner, BlockOutput, MemberRecords
from driftlab.numeric.distributions import DistributionsAt
from driftlab.numeric.running_sums import Grid, steps_in_block

# A model that is no compiled loop has to be stopped for each measurement, so it gets fewer.
_STOPS = 200


class ExactRiskMeter:
    def __init__(self, truth: DistributionsAt, model: BlockLearner, share: slice, grid: Grid, every_step: bool) -> None:
        """``share`` is the repeats that the model has."""
        self._truth, self._model, self._share = truth, model, share
        in_loop = isinstance(model, PrequentialLoop)
        self._every_step = every_step and in_loop
        self.steps = (grid if in_loop else Grid.for_length(int(grid.steps[-1]), _STOPS)).steps[1:]
        """The steps at which the risk is recorded."""

    def advance(self, start: int, x: Floats, y: Labels, record_at: Integers) -> tuple[BlockOutput, Risks]:
        """The risks are those at its recorded steps and at its last, where the run may stop."""
        repeats, count = y.shape
        recorded = self.steps[steps_in_block(self.steps, start, count)]
        recorded = np.union1d(recorded, [start + count]) if count else recorded
        steps = np.arange(start + 1, start + count + 1) if self._every_step else recorded
        laws, positions = self._truth(steps), steps - start - 1
        laws = laws._replace(point_ones=laws.point_ones[self._share])
        if isinstance(self._model, PrequentialLoop):
            paper = create_risk_request(laws, positions, count, repeats)
            outcome = self._model.advance(x, y, record_at, paper)
            if not self._every_step:
                return outcome, Risks(steps, paper.risks, paper.training_errors)
            columns = recorded - start - 1
            return outcome, Risks(recorded, paper.risks[:, columns], paper.training_errors[:, columns], paper.risks)

        risks, outcomes = np.empty((repeats, len(steps))), []
        for row, (first, last) in enumerate(zip([0, *positions], [*positions, count], strict=True)):
            inputs, labels = x[:, first:last].copy(), y[:, first:last].copy()
            outcomes.append(
                self._model.advance(inputs, labels, record_at[(record_at >= first) & (record_at < last)] - first)
            )
            if row < len(steps):
                risks[:, row] = risks_between_blocks(self._model, laws, row, repeats)
        return _joined(outcomes), Risks(steps, risks, np.full_like(risks, np.nan))


def _joined(outcomes: list[BlockOutput]) -> BlockOutput:
    """Every part but the members has the step as its last axis."""
    parts = dict(zip(BlockOutput._fields, zip(*outcomes, strict=True), strict=True))
    members = MemberRecords(*map(np.concatenate, zip(*parts.pop("members"), strict=True)))
    rest = {name: np.concatenate(blocks, axis=-1) for name, blocks in parts.items() if blocks[0] is not None}
    return BlockOutput(members=members, **rest)
