"""Confidence in each list's winner: the softmax of the totals, at a fitted scale."""

import numpy as np

from rescorer.runtime.arrays import Array


def confidences(totals: Array, starts: Array, winners: Array, texts: Array) -> Array:
    """Return the share of each list's softmax that falls on the winner's text."""
    winner = np.repeat(winners, np.diff(starts))
    odds = np.exp(totals - totals[winner])
    own = odds * (texts == texts[winner])
    return np.add.reduceat(own, starts[:-1]) / np.add.reduceat(odds, starts[:-1])


def calibrated_scale(
    totals: Array, starts: Array, winners: Array, texts: Array, right: Array
) -> float:
    """Find the factor on the totals that gives the confidences the lowest Brier score.

    `right` says for each list whether its winner is a best candidate.
    """
    gaps = totals[np.repeat(winners, np.diff(starts))] - totals
    if not gaps.any():
        return 1.0
    scales = np.geomspace(0.03, 100, 72) / np.median(gaps[gaps > 0])
    # Add-one smoothing of the targets keeps a small tuning set from justifying a confidence of 1.
    target = (right * len(right) + 1) / (len(right) + 2)
    errors = [
        np.square(confidences(totals * s, starts, winners, texts) - target).sum() for s in scales
    ]
    return float(scales[np.argmin(errors)])
