"""How sure a ranking is of each winner: the softmax of the totals, at a fitted scale."""

from collections.abc import Iterable

import numpy as np

from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.runtime.arrays import Array


def text_ids(lists: Iterable[CandidateList]) -> Array:
    """For each candidate, the place in its list of the first with the same text."""
    ids: list[int] = []
    for item in lists:
        first: dict[str, int] = {}
        ids += [first.setdefault(c.text, place) for place, c in enumerate(item.candidates)]
    return np.array(ids)


def confidences(totals: Array, starts: Array, winners: Array, texts: Array) -> Array:
    """The share of each list's softmax that falls on the winner's text."""
    winner = np.repeat(winners, np.diff(starts))
    odds = np.exp(totals - totals[winner])
    own = odds * (texts == texts[winner])
    return np.add.reduceat(own, starts[:-1]) / np.add.reduceat(odds, starts[:-1])


def calibrated_scale(
    totals: Array, starts: Array, winners: Array, texts: Array, right: Array
) -> float:
    """The factor on the totals whose confidences best foretell `right`, by the Brier score."""
    gaps = totals[np.repeat(winners, np.diff(starts))] - totals
    if not gaps.any():
        return 1.0
    scales = np.geomspace(0.03, 100, 72) / np.median(gaps[gaps > 0])
    # One more list of each outcome keeps a few lists from proving certainty.
    target = (right * len(right) + 1) / (len(right) + 2)
    errors = [
        np.square(confidences(totals * s, starts, winners, texts) - target).sum() for s in scales
    ]
    return float(scales[np.argmin(errors)])
