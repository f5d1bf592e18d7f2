"""The paired bootstrap (Koehn 2004) over the statistics of each item, and rank correlation."""

from collections.abc import Sequence

import numpy as np

from rescorer.runtime.arrays import Array

_RESAMPLES = 1_000


def resampled(statistics: Array) -> Array:
    """For each resample of the items, which run along the first axis, their sum."""
    random, size = np.random.default_rng(0), len(statistics)
    rows = statistics.reshape(size, -1).astype(float)
    draws = (random.integers(size, size=size) for _ in range(_RESAMPLES))
    sums = [np.bincount(draw, minlength=size).astype(float) @ rows for draw in draws]
    return np.reshape(sums, (_RESAMPLES, *statistics.shape[1:]))


def interval(values: Array) -> list[float]:
    """The 95% interval of a figure, from its value in each resample."""
    return np.quantile(values, [0.025, 0.975]).tolist()


def p_value(differences: Array) -> float:
    """Two-sided: how often a resample's difference is on the far side of 0."""
    fewer = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return min(2 * (int(fewer) + 1) / (len(differences) + 1), 1.0)


def spearman(first: Sequence[float], second: Sequence[float]) -> float | None:
    """None if either has no spread. Ties share their mean rank."""
    ranks = [
        np.sort(v).searchsorted(v) + np.sort(v).searchsorted(v, "right") for v in (first, second)
    ]
    return float(np.corrcoef(ranks)[0, 1]) if all(map(np.ptp, ranks)) else None
