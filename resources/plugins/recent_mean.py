import numpy as np

import driftlab


class Means:
    def __init__(self, schema, rate):
        self.means = np.zeros((len(schema.classes), len(schema.features)))
        self.rate = rate

    def predict(self, x):
        return int(np.nansum((self.means - x) ** 2, axis=1).argmin())

    def learn(self, x, y, weight):
        self.means[y] += min(self.rate * weight, 1) * np.nan_to_num(x - self.means[y])


@driftlab.register
class RecentMean(driftlab.PythonLearner):
    """Predicts the class whose recent mean is nearest."""

    title = "Recent mean"

    kind: str = "recent-mean"
    rate: float = driftlab.parameter(0.02, "How far a mean moves towards an example.", gt=0, le=1)

    def create(self, schema, random):
        return Means(schema, self.rate)
