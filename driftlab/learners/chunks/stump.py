from driftlab.learners.chunks.trees import TreeLearner


class Stump(TreeLearner):
    """A decision tree with a single split, chosen on a whole chunk by the Gini index.

    On its own it is fitted afresh on each chunk. It can tell only two classes apart.
    """

    title = "Decision stump"
    formula = (r"\hat{y} = a \text{ if } x_j \leq \theta, \text{ else } b",)
    citation = "Iba and Langley (1992), Induction of one-level decision trees, ICML."
    revision = 2

    kind: str = "stump"

    def limits(self) -> dict[str, int | None]:
        return {"max_depth": 1}
