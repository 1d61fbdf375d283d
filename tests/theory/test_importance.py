import math

import pytest

from driftlab.theory import importance
from driftlab.theory.concentration import hoeffding


@pytest.mark.parametrize(("d2", "d", "n", "delta"), [(1, 1, 62, 0.05), (1.5, 3, 5000, 0.5), (40, 9, 10**12, 1e-9)])
def test_the_tail_at_the_unbounded_gap_is_delta_and_the_power_is_looser(d2, d, n, delta):
    gap = importance.iw_unbounded(d2, d, n, delta)
    assert importance.iw_unbounded_tail(d2, d, n, gap) == pytest.approx(delta, rel=1e-10, abs=0)
    capacity = math.log((2 * n + 1) * (2 * math.e * n / d) ** d * 4 / delta)
    published = 2 ** (5 / 4) * math.sqrt(d2) * (capacity / n) ** (3 / 8)
    assert gap < importance.iw_unbounded_power(d2, d, n, delta) == pytest.approx(published)


def test_without_a_shift_bounded_weights_give_hoeffdings_interval():
    assert importance.iw_bounded(1, 1, 300, 0.05) == hoeffding(300, 0.05) == importance.iw_bounded(2, 1, 1200, 0.05)


def test_the_second_moment_gap_covers_a_rare_heavy_weight():
    # Every loss is 1, and the test inputs cover a twentieth of the training inputs: the risk is 1 and d2 is 20.

    n, delta = 400, 0.1
    gap = importance.iw_second_moment(20, 1, n, delta)
    short = [hits for hits in range(n + 1) if 1 - 20 * hits / n > gap]
    assert delta / 20 < sum(math.comb(n, hits) * 0.05**hits * 0.95 ** (n - hits) for hits in short) <= delta
