"""The data that every learner in the catalog must cope with."""

import math

import numpy as np
import pytest

from driftlab.core.schema import LARGEST_VALUE, Feature, Schema
from driftlab.learners.core.prequential import PrequentialLoop
from driftlab.learners.core.protocol import probabilities
from tests.learners.catalog_cases import (
    IGNORE_FEATURES,
    TOO_SIMPLE,
    UNIVARIATE,
    examples,
    for_each_learner,
    second_half_error,
    with_long_chunks,
)
from tests.learners.helpers import advance, model, predictions, separable


def trained(description, x, y, **options):
    """Its predictions, once the probabilities that it ends up with have been found finite."""
    one = model(with_long_chunks(description), **options)
    predicted = advance(one, x, y)
    if isinstance(one, PrequentialLoop):
        out = np.empty(len(options["schema"].classes) if options else 3)
        for row in (x[-1], x[0] * math.nan):
            probabilities(one.state, 0, row, out)
            assert out.min() >= 0 and out.sum() == pytest.approx(1)
    return predicted


def numeric(features, classes):
    return Schema(tuple(Feature(f"x{index}") for index in range(features)), tuple(map(str, range(classes))))


@for_each_learner(excluded=UNIVARIATE)
def test_the_only_class_seen_is_predicted(description):
    x, y = examples(description)
    assert set(predictions(description, x, np.full_like(y, 2))[20:]) == {2}


@for_each_learner(excluded=TOO_SIMPLE)
@pytest.mark.parametrize("column", [0, 1], ids=["numeric", "nominal"])
@pytest.mark.parametrize("useless", [0.0, 0.1, math.nan, LARGEST_VALUE], ids=["zero", "constant", "missing", "huge"])
def test_an_easy_concept_is_learned_beside_a_useless_column(description, column, useless):
    x, y = separable(2000, column=column)
    x[:, 2] = useless
    assert second_half_error(trained(description, x, y), y) < 0.05


@for_each_learner(excluded=TOO_SIMPLE)
@pytest.mark.parametrize("scale", [1e-30, 1e90])
def test_the_scale_of_a_feature_does_not_matter(description, scale):
    x, y = separable(2000)
    x[:, 0] *= scale
    assert second_half_error(trained(description, x, y), y) < 0.05


@for_each_learner(excluded=TOO_SIMPLE)
def test_one_outlier_does_not_spoil_the_other_features(description):
    x, y = separable(2000)
    x[300, 2] = -LARGEST_VALUE
    assert second_half_error(trained(description, x, y), y) < 0.05


@for_each_learner(excluded=TOO_SIMPLE)
def test_missing_values_do_not_spoil_the_complete_examples(description):
    x, y = separable(3000, missing=0.1)
    complete = ~np.isnan(x).any(axis=1)
    assert second_half_error(trained(description, x, y)[complete], y[complete]) < 0.15


@for_each_learner(excluded=IGNORE_FEATURES)
@pytest.mark.parametrize("categories", [(), tuple("abcdefg")], ids=["numeric", "nominal"])
def test_a_single_feature_is_enough(description, categories):
    y = np.random.default_rng(0).integers(2, size=1000).astype(np.int16)
    schema = Schema((Feature("only", categories),), tuple("abcde"))
    assert second_half_error(trained(description, 6.0 * y[:, None], 4 * y, schema=schema), 4 * y) < 0.05


@for_each_learner(excluded=TOO_SIMPLE)
def test_a_column_equal_to_the_label_is_used(description):
    x, y = separable(2000)
    x[:, 0] = y
    assert second_half_error(trained(description, x, y), y) < 0.05


@for_each_learner(excluded={"frozen", *TOO_SIMPLE})
def test_a_class_that_first_appears_late_is_learned(description):
    x, y = separable(6000)
    kept = (y < 2) | (np.arange(len(y)) > 1500)
    x, y = x[kept], y[kept]
    last = (y == 2) & (np.arange(len(y)) > len(y) - 1000)
    assert np.mean(trained(description, x, y)[last] == 2) > 0.8


@for_each_learner(excluded=TOO_SIMPLE)
def test_forty_classes_are_told_apart_far_better_than_by_guessing(description):
    random = np.random.default_rng(0)
    y = random.integers(40, size=3000).astype(np.int16)
    x = (y[:, None] >> np.arange(6) & 1) + 0.05 * random.normal(size=(len(y), 6))
    assert second_half_error(trained(description, x, y, schema=numeric(6, 40)), y) < 0.5


@for_each_learner(excluded=IGNORE_FEATURES)
def test_five_hundred_features_neither_overflow_nor_drown_the_class(description):
    random = np.random.default_rng(0)
    y = random.integers(2, size=1100).astype(np.int16)
    x = 4.0 * y[:, None] + random.normal(size=(len(y), 500))
    assert second_half_error(trained(description, x, y, schema=numeric(500, 2)), y) < 0.1
