"""Intervals and paired tests, from the statistics of units whose errors are independent."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rescorer.ranking.significance import interval, resampled
from rescorer.runtime.arrays import Array

_FEWEST_UNITS = 6  # With fewer, no paired test can reach a p of 0.05.
_GROUPS = 5_000  # More units than this are resampled in this many groups.
_PERMUTATIONS = 1_000


def are_enough(lengths: Array) -> bool:
    """Say whether units of these lengths can be resampled."""
    return round(_effective_number(lengths)) >= _FEWEST_UNITS


def _effective_number(lengths: Array) -> float:
    """Kish's effective sample size, in which one long recording and a few words count as one."""
    return float(lengths.sum() ** 2 / max(np.square(lengths, dtype=float).sum(), 1))


def summed(values: Array, groups: Array) -> Array:
    """Add up the rows that have the same group."""
    _, numbers = np.unique(groups, return_inverse=True)
    sums = np.zeros((numbers.max() + 1, *values.shape[1:]))
    np.add.at(sums, numbers, values)
    return sums


class Resampling:
    def __init__(self, statistics: Array, lengths: Array, figure: Callable[[Array], Array]) -> None:
        """`statistics` runs over the units and then the transcripts, and `lengths` over units."""
        self._units, self._figure = summed(statistics, np.arange(len(statistics)) % _GROUPS), figure
        self._totals = self._units.sum(axis=0)
        deviations = figure(resampled(self._units)) - figure(self._totals)
        self._deviations = deviations * _expansion(_effective_number(lengths))

    def margins(self, n: int, beside: int | None = None) -> list[float]:
        """Return how far the 95% interval reaches from a figure, or from a difference of two."""
        other = 0 if beside is None else self._deviations[:, beside]
        return interval(self._deviations[:, n] - other)

    def p_value(self, n: int, beside: int) -> float:
        """Test a difference by approximate randomisation: the two swap each unit at random."""
        random, gaps = np.random.default_rng(0), self._units[:, n] - self._units[:, beside]
        swaps = (random.integers(2, size=len(gaps)) @ gaps for _ in range(_PERMUTATIONS))
        moved = np.array([np.zeros(gaps.shape[1]), *swaps])  # The first is what was observed.
        first, second = self._totals[n] - moved, self._totals[beside] + moved
        sizes = np.abs(self._figure(first) - self._figure(second))
        return float(np.mean(sizes >= sizes[0] - 1e-9))


def _expansion(units: float) -> float:
    """Return how much too narrow the bootstrap of so few units is (Hesterberg 2015).

    Its variance is short by (n - 1) / n, and it uses the normal quantile where Student's is due.
    Student's comes from its Cornish-Fisher series.
    """
    z, freedom = NormalDist().inv_cdf(0.975), units - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return float(t / z * (units / freedom) ** 0.5)
