"""The base class of the univariate learners."""

from driftlab.core.component import parameter
from driftlab.core.errors import InputError
from driftlab.learners.core.base import Learner
from driftlab.learners.core.protocol import BuildContext

MAX_WINDOW = 10**7


class UnivariateLearner(Learner):
    """Its hypothesis class, of VC dimension d, is every function that starts at 0 and changes at most d times."""

    group = "Learning theory"

    d: int | None = parameter(
        None,
        "The VC dimension of its hypothesis class: 1 for thresholds, 2j for unions of j intervals.",
        unset="the stream's",
        ge=1,
        le=1000,
    )

    @property
    def needs_dimension(self) -> bool:
        return True

    def dimension(self, context: BuildContext) -> int:
        return self.d or context.dimension or 0

    def check(self, context: BuildContext) -> None:
        features = context.schema.features
        if len(features) != 1 or features[0].categories or context.classes > 2:
            has = f"{len(features):,} features" if len(features) != 1 else "a nominal feature"
            has = f"{context.classes:,} classes" if context.classes > 2 else has
            reason = f"{self.kind} needs one numeric feature and two classes, as intervals has; this stream has {has}"
            raise InputError(reason)
        if self.needs_dimension and not self.dimension(context):
            raise InputError("must be given, since this stream has no class of its own to take it from", ("d",))
