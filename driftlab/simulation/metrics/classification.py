"""Prequential error, the kappas and macro-F1. Each is computed for every repeat, and then averaged."""

import functools
import math
from typing import NamedTuple

import numpy as np

from driftlab.core.schema import Floats, Integers
from driftlab.numeric.running_sums import divide_or_nan
from driftlab.simulation.metrics.recorder import ACTUAL, CORRECT, PREDICTED


class Scores(NamedTuple):
    error: float | None = None
    error_ci: tuple[float, float] | None = None
    kappa: float | None = None
    kappa_t: float | None = None
    kappa_m: float | None = None
    macro_f1: float | None = None


def compute_scores(class_counts: Integers, baseline_mistakes: Integers) -> Scores:
    actual, predicted, correct = (class_counts[:, row].astype(float) for row in (ACTUAL, PREDICTED, CORRECT))
    scored = actual.sum(axis=1)
    mistakes = scored - correct.sum(axis=1)
    errors = divide_or_nan(mistakes, scored)
    guessing_mistakes = scored - divide_or_nan((actual * predicted).sum(axis=1), scored)
    seen = actual + predicted
    f1 = divide_or_nan((2 * correct / np.maximum(seen, 1)).sum(axis=1), (seen > 0).sum(axis=1))
    error, margin = finite_or_none(errors.mean()), float(margin_of_mean(errors))
    kappas = (1 - divide_or_nan(mistakes, baseline) for baseline in (guessing_mistakes, *baseline_mistakes))
    interval = (max(error - margin, 0.0), min(error + margin, 1.0)) if error is not None and margin > 0 else None
    kappa, kappa_t, kappa_m = (finite_or_none(values.mean()) for values in kappas)
    return Scores(error, interval, kappa, kappa_t, kappa_m, finite_or_none(f1.mean()))


def margin_of_mean(values: Floats) -> Floats:
    """Half the width of Student's 95% interval for the mean over the last axis; 0 where nothing differs."""
    repeats = values.shape[-1]
    if repeats < 2:
        return np.zeros(values.shape[:-1])
    return _t_quantile(repeats - 1) * (values - values[..., :1]).std(axis=-1, ddof=1) / math.sqrt(repeats)


def finite_or_none(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


@functools.cache
def _t_quantile(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))
