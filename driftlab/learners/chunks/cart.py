from driftlab.component import parameter
from driftlab.learners.chunks.trees import TreeLearner


class Cart(TreeLearner):
    """An unpruned binary decision tree, grown on a whole chunk by the Gini index.

    On its own it is fitted afresh on each chunk, and forgets all earlier ones. A nominal split parts one category
    from the rest. A missing number goes to the side where it fitted best, or else to the larger one.
    """

    title = "CART"
    formula = (r"\text{split to minimise } \sum_{\text{sides}} n \, (1 - \sum_c p_c^2)",)
    citation = "Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees."
    revision = 2

    kind: str = "cart"
    min_split: int = parameter(10, "A node with fewer examples is not split.", unit="examples", ge=2, le=10**7)
    max_depth: int | None = parameter(None, "The most splits from root to leaf.", unset="no limit", ge=1, le=1000)

    def limits(self) -> dict[str, int | None]:
        return {"min_samples_split": self.min_split, "max_depth": self.max_depth}
