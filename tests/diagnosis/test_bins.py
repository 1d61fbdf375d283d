import numpy as np
import pytest

from driftlab.core.schema import Feature
from driftlab.diagnosis.bins import histogram


def test_whole_numbers_fill_the_bars_evenly():
    bars = histogram(np.arange(960.0) % 48, Feature("hour"), np.arange(960) >= 480)
    assert bars.before == pytest.approx([1 / 16] * 16)
