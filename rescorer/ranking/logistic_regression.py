"""Logistic regression with a Gaussian prior, by Newton's method.

It is multinomial (McFadden's conditional logit): each group of rows competes with one more outcome,
whose log odds are 0. With one row in each group, that is binary logistic regression.
"""

import numpy as np

from rescorer.runtime.arrays import Array

_MAX_STEPS, _CONVERGED = 25, 1e-5
_MAX_LOG_ODDS = 200  # Higher log odds are capped, so that their exponentials cannot overflow.


def softmax(odds: Array, groups: Array) -> Array:
    """Return the softmax within each group, which has one more outcome with log odds of 0."""
    shares = np.exp(np.minimum(odds, _MAX_LOG_ODDS))
    return shares / (1 + np.bincount(groups, shares))[groups]


def logistic_regression(
    features: Array,
    right: Array,
    prior: Array,
    strength: float | Array,
    groups: Array | None = None,
    sample_weights: Array | None = None,
) -> Array:
    """Return the weights with the highest posterior. `right` marks the rows that were chosen.

    The prior is centred on `prior`, with the precision `strength` for all weights or for each. The
    rows of a group must be consecutive, and have one sample weight. By default each row is a group.
    """
    counts = np.ones(len(right)) if sample_weights is None else sample_weights
    groups = np.arange(len(right)) if groups is None else groups
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    weights, precision = prior, strength * np.eye(len(prior))

    def loss(point: Array) -> float:
        odds = features @ point
        totals = np.log1p(np.bincount(groups, np.exp(np.minimum(odds, _MAX_LOG_ODDS))))
        penalty = (point - prior) @ precision @ (point - prior) / 2
        return totals @ counts[firsts] - odds[right] @ counts[right] + penalty

    for _ in range(_MAX_STEPS if len(right) else 0):
        shares = softmax(features @ weights, groups)
        weighted = features * shares[:, None]
        means = np.add.reduceat(weighted, firsts)
        hessian = (features.T * counts) @ weighted - (means.T * counts[firsts]) @ means + precision
        gradient = features.T @ ((shares - right) * counts) + precision @ (weights - prior)
        step = np.linalg.solve(hessian, gradient)
        # A full step can overshoot, so shorter ones are tried too.
        weights = min((weights - step / 4**k for k in range(4)), key=loss)
        if np.abs(step).max() < _CONVERGED:
            break
    return weights
