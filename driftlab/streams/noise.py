"""Label noise."""

from typing import Any

import numpy as np

from driftlab.core.schema import UNLABELLED, Floats, Labels


def add_label_noise(y: Labels, draws: Floats, noise: Any, classes: int) -> None:
    """Replace by another each label whose draw is below its noise. One that is missing stays so."""
    hit = (draws < noise) & (y != UNLABELLED)
    if classes == 2:
        y ^= hit
    else:
        # Below the noise, the same draw is uniform again, and picks among the other classes.
        within = draws[hit] / np.broadcast_to(noise, draws.shape)[hit]
        y[hit] = (y[hit] + 1 + (within * (classes - 1)).astype(np.int16)) % classes
