import numpy as np
import pytest

from tests.learners.helpers import drifting, predictions, separable


@pytest.mark.parametrize("standardise", [False, True])
def test_the_perceptron_follows_the_textbook_rule(standardise):
    x, y = separable(300, noise=0.2)
    x[5:][np.isnan(drifting(300)[0][5:])] = np.nan
    weights, expected = np.zeros((3, 6)), []
    for seen, (row, label) in enumerate(zip(x, y, strict=True)):
        numbers, past = row[::2], x[:seen, ::2]
        if standardise:
            numbers = (numbers - np.nanmean(past, 0)) / np.nanstd(past, 0) if seen > 1 else np.zeros(2)
            numbers = numbers.clip(-10, 10)
        vector = np.array([*np.nan_to_num(numbers), *(np.arange(3) == row[1]), 1])
        expected.append((weights @ vector).argmax())
        if expected[-1] != label:
            weights[label] += vector
            weights[expected[-1]] -= vector
    assert predictions({"kind": "perceptron", "standardise": standardise}, x, y).tolist() == expected
