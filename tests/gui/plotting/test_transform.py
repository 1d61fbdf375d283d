import numpy as np
import pytest
from PySide6.QtCore import QRectF

from driftlab.gui.plotting.transform import Transform

BOX = QRectF(10, 20, 200, 100)


@pytest.mark.parametrize(("log", "values"), [(False, [0, 1, 2]), (True, [1, 10, 100])])
def test_values_map_to_the_box_with_y_upwards_and_back(log, values):
    transform = Transform(BOX, (0, 2), (0, 2), log_x=log, log_y=log)
    assert (transform.x(values).tolist(), transform.y(values).tolist()) == ([10, 110, 210], [120, 70, 20])
    assert transform.x.invert([10, 110, 210]) == pytest.approx(values)
    assert transform.y.invert([120, 70, 20]) == pytest.approx(values)


def test_a_zero_on_a_logarithmic_axis_is_far_below_the_box_and_a_gap_stays_a_gap():
    zero, gap = Transform(BOX, (0, 1), (-2, 0), log_y=True).y([0, np.nan])
    assert BOX.bottom() + 1000 < zero < np.inf and np.isnan(gap)


def test_x_is_clamped_only_on_request():
    scale = Transform(BOX, (0, 1)).x
    assert (scale([-1, 1000]).tolist(), scale([-1, 1000], margin=2).tolist()) == ([-190, 200_010], [8, 212])
