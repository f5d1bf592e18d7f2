"""At the fitted weights, the gradient of the log posterior is 0."""

import numpy as np
import pytest

from rescorer.ranking.logistic_regression import logistic_regression


@pytest.mark.parametrize("size", [1, 3])
def test_the_fit_is_the_mode_of_the_posterior(size):
    random, prior, strength = np.random.default_rng(0), np.array([1.0, 0.0]), 2.0
    features = random.normal(0, 3, (50, size, 2))
    chosen, counts = random.integers(0, size + 1, 50), random.integers(1, 4, 50)
    right = chosen[:, None] == np.arange(size)  # The outcome `size` is that of no row.
    groups = np.repeat(np.arange(50), size)
    weights = logistic_regression(
        features.reshape(-1, 2), right.ravel(), prior, strength, groups, counts[groups]
    )
    odds = np.exp(features @ weights)
    errors = (right - odds / (1 + odds.sum(axis=1, keepdims=True))) * counts[:, None]
    gradient = np.einsum("gr,grf->f", errors, features) - strength * (weights - prior)
    assert gradient == pytest.approx([0, 0], abs=1e-4)


def test_without_examples_the_fit_is_the_prior():
    assert logistic_regression(np.empty((0, 1)), np.empty(0, bool), np.ones(1), 1.0) == [1]
