"""The paired bootstrap (Koehn 2004), over the stored statistics of each item."""

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts import Metric

_RESAMPLES = 1_000


def gain_interval(before: Array, after: Array, metric: Metric) -> tuple[float, float]:
    """The 95% interval of the fall in the metric's loss. Each array has a row for each item."""
    random, size = np.random.default_rng(0), len(before)
    sums = np.empty((2, _RESAMPLES, before.shape[1]))
    for resample in range(_RESAMPLES):
        counts = np.bincount(random.integers(size, size=size), minlength=size).astype(float)
        sums[:, resample] = counts @ before, counts @ after
    gains = metric.loss(sums[0]) - metric.loss(sums[1])
    low, high = np.quantile(gains, [0.025, 0.975]).tolist()
    return low, high
