import driftlab


@driftlab.register
class Seasons(driftlab.PythonStream):
    """Whether a day feels warm, by a standard that is higher every other season."""

    title = "Seasons"
    features = ("temperature", "wind")
    classes = ("cold", "warm")

    kind: str = "seasons"
    period: int = driftlab.parameter(5000, "The length of a season.", unit="examples", ge=100)

    def example(self, step, random):
        temperature, wind = random.normal(15, 8), random.exponential(4)
        standard = 18 if step // self.period % 2 else 8
        return (temperature, wind), "warm" if temperature - wind / 2 > standard else "cold"

    def drifts(self, length):
        return range(self.period, length, self.period)
